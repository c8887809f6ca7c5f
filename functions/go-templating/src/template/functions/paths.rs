//! Paths with slashes. The `os` variants are those of Linux, on every system.

use crate::template::Library;
use crate::template::value::Text;

pub fn add(library: &mut Library) {
    library.add("base osBase", |path: Text| match parts(&path).rfind(|part| !part.is_empty()) {
        Some(last) => Text::from(last),
        None => Text::from(if path.is_empty() { "." } else { "/" }),
    });
    library.add("dir osDir", |path: Text| clean(&path[..path.len() - file_name(&path).len()]));
    library.add("clean osClean", |path: Text| clean(&path));
    library.add("ext osExt", |path: Text| {
        let name = file_name(&path);
        Text::from(&name[name.iter().rposition(|&byte| byte == b'.').unwrap_or(name.len())..])
    });
    library.add("isAbs osIsAbs", |path: Text| path.starts_with(b"/"));
}

fn parts(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
}

fn file_name(path: &[u8]) -> &[u8] {
    parts(path).next_back().unwrap_or(path)
}

fn clean(path: &[u8]) -> Vec<u8> {
    let is_absolute = path.starts_with(b"/");
    let mut kept: Vec<&[u8]> = Vec::new();
    for part in parts(path) {
        match part {
            b"" | b"." => {}
            b".." if is_absolute || kept.last().is_some_and(|last| last != b"..") => _ = kept.pop(),
            _ => kept.push(part),
        }
    }
    match kept.join(&b'/') {
        relative if is_absolute => [b"/", &*relative].concat(),
        relative if relative.is_empty() => b".".to_vec(),
        relative => relative,
    }
}
