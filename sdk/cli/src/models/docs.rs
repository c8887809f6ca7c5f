//! Descriptions as doc comments that stay prose, whatever they hold.

const WIDTH: usize = 90;

/// `text` as `///` lines after `indent`. No line is indented or opens a fence, so rustdoc finds no
/// code block to run as a test.
pub fn comment(text: &str, indent: &str) -> String {
    let mut lines = Vec::<String>::new();
    for source_line in text.trim().lines() {
        let mut line = String::new();
        for word in escape(source_line).split_whitespace() {
            if !line.is_empty() && line.len() + word.len() >= WIDTH {
                lines.push(std::mem::take(&mut line));
            }
            line = line + " " + word;
        }
        if !line.is_empty() || lines.last().is_some_and(|last| !last.is_empty()) {
            lines.push(line);
        }
    }
    lines.iter().map(|line| format!("{indent}///{line}\n")).collect()
}

fn escape(line: &str) -> String {
    let keeps_code_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let mut escaped = String::new();
    let mut in_code = false;
    for c in line.chars() {
        match c {
            '`' if keeps_code_spans => in_code = !in_code,
            '`' => escaped.push('\\'),
            '~' if line.contains("~~") => escaped.push('\\'),
            '<' | '\\' if !in_code => escaped.push('\\'),
            _ => {}
        }
        // The compiler refuses a lone carriage return and changes of text direction.
        let is_refused =
            c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        escaped.push(if is_refused { ' ' } else { c });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_blocks_become_prose() {
        assert_eq!(
            comment("Use `<id>` or <name>:\n\n\n    panic!()\n```\nx\r}\n~~~", "  "),
            "  /// Use `<id>` or \\<name>:\n  ///\n  /// panic!()\n  /// \\`\\`\\`\n  /// x }\n  /// \\~\\~\\~\n"
        );
    }
}
