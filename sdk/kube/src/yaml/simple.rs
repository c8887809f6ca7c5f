//! A quick reader for the plainest YAML, which is what most templates write: indented mappings and
//! lists of one-line scalars. It gives up on anything else, and the full parser then decides.

use serde_json::{Value, json};

use super::parse::{MAX_DEPTH, Tree};

/// Well below the length at which YAML no longer takes a key for one.
const LONGEST_KEY: usize = 256;

/// The mapping that `text` holds, if it is that plain.
pub(super) fn document(text: &str) -> Option<Value> {
    // Not `all`, whose early exit keeps the compiler from checking many bytes at once.
    if !text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n')) {
        return None;
    }
    let mut reader = Reader { rest: text, line: None };
    reader.advance();
    let root = reader.mapping(reader.line?.indent, 1)?;
    reader.line.is_none().then_some(root)
}

/// What is unread of a line, and the column at which that starts.
#[derive(Clone, Copy)]
struct Line<'a> {
    indent: usize,
    text: &'a str,
}

impl<'a> Line<'a> {
    fn new(column: usize, text: &'a str) -> Self {
        let unindented = text.trim_ascii_start();
        Self { indent: column + text.len() - unindented.len(), text: unindented.trim_ascii_end() }
    }

    fn item(self) -> Option<Self> {
        Some(Self::new(self.indent + 2, self.text.strip_prefix("- ")?))
    }

    fn entry(self) -> Option<(&'a str, &'a str)> {
        let in_key = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
        let (key, rest) = self.text.split_at(self.text.bytes().position(|byte| !in_key(byte))?);
        let value = if rest == ":" { "" } else { rest.strip_prefix(": ")? };
        let is_key = key.starts_with(char::is_alphanumeric) && key.len() <= LONGEST_KEY;
        is_key.then_some((key, value.trim_ascii_start()))
    }
}

struct Reader<'a> {
    rest: &'a str,
    line: Option<Line<'a>>,
}

impl Reader<'_> {
    fn advance(&mut self) {
        self.line = None;
        while self.line.is_none() && !self.rest.is_empty() {
            let end = memchr::memchr(b'\n', self.rest.as_bytes());
            let (line, rest) = self.rest.split_at(end.map_or(self.rest.len(), |end| end + 1));
            self.rest = rest;
            self.line = Some(Line::new(0, line))
                .filter(|line| !line.text.is_empty() && !line.text.starts_with('#'));
        }
    }

    /// A line that belongs to no node, such as a scalar's second, is left for `document` to find.
    fn node(&mut self, line: Line<'_>, depth: usize) -> Option<Value> {
        // Two levels may follow: this node, and an empty one as a value in it.
        if depth + 2 > MAX_DEPTH {
            None
        } else if line.item().is_some() {
            self.list(line.indent, depth + 1)
        } else if line.entry().is_some() {
            self.mapping(line.indent, depth + 1)
        } else {
            self.advance();
            scalar(line.text)
        }
    }

    fn list(&mut self, indent: usize, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while let Some(item) = self.line.filter(|line| line.indent == indent).and_then(Line::item) {
            self.line = Some(item);
            items.push(self.node(item, depth)?);
        }
        Some(Value::list(items))
    }

    fn mapping(&mut self, indent: usize, depth: usize) -> Option<Value> {
        let mut map = Default::default();
        while let Some(line) = self.line.filter(|line| line.indent == indent) {
            let (key, text) = line.entry()?;
            self.advance();
            let is_below = |next: &Line<'_>| {
                next.indent > indent || next.indent == indent && next.item().is_some()
            };
            let value = match self.line.filter(is_below) {
                _ if !text.is_empty() => scalar(text)?,
                Some(next) => self.node(next, depth)?,
                None => Value::Null,
            };
            Value::insert(&mut map, Value::plain(key.into()).ok()?, value).ok()?;
        }
        Some(Value::map(map))
    }
}

fn scalar(text: &str) -> Option<Value> {
    match text.as_bytes() {
        b"{}" => Some(json!({})),
        b"[]" => Some(json!([])),
        [quote @ (b'"' | b'\''), inside @ .., last] if last == quote => {
            let is_literal = !inside.contains(quote) && !inside.contains(&b'\\');
            is_literal.then(|| text[1..text.len() - 1].into())
        }
        [first, ..] if br#"-?:,[]{}#&*!|>'"%@`"#.contains(first) => None,
        [.., b':'] => None,
        bytes if bytes.windows(2).any(|pair| pair == b": " || pair == b" #") => None,
        _ => Value::plain(text.into()).ok(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::super::parse::{self, Budget, Trailing};
    use super::*;

    fn in_full(text: &str) -> Option<Value> {
        parse::document(text, Trailing::Refuse, &mut Budget::default()).ok().flatten()
    }

    #[test]
    fn a_usual_resource_is_read() {
        let text = "\n# A note\nkind: Role\nspec:\n  rules:\n  - verbs:\n      - get\n      - - 010\n    \
                    arn: arn:aws:s3:::a/*\n  - \"1\"\n  \n  tags: {}\n  on:\n";
        let rules = json!([{"verbs": ["get", [8]], "arn": "arn:aws:s3:::a/*"}, "1"]);
        let spec = json!({"rules": rules, "tags": {}, "true": null});
        assert_eq!(document(text), Some(json!({"kind": "Role", "spec": spec})));
    }

    #[test]
    fn what_nests_too_deep_is_left_to_the_full_parser() {
        let nested = |depth| (0..depth).map(|at| " ".repeat(at) + "a:\n").collect::<String>();
        for text in
            [nested(MAX_DEPTH + 1), nested(MAX_DEPTH - 1) + &" ".repeat(MAX_DEPTH) + "a: []"]
        {
            assert_eq!((document(&text), in_full(&text)), (None, None));
        }
    }

    fn line() -> impl Strategy<Value = String> {
        const STARTS: &[&str] =
            &["a:", "b: ", "c: ", "1: ", "y:", "a.b/c:  ", "- ", "- a: ", "-  b:", "- - ", "", "-"];
        const PARTS: &[&str] = &[
            "", "", "", "", "", "", "x", "x", "x", "7", "no", "~", " ", ":", "#", "'", "\"", "\\",
            "'q'", "\"q\"", "{}", "[]", ",", "-", "?", "|", "&", "*", "!", "%", "...", "<<", "=",
        ];
        let indent = select(&["", "", "", " ", "  ", "  ", "    "][..]);
        (indent, select(STARTS), select(PARTS), select(PARTS))
            .prop_map(|parts| <[_; 4]>::from(parts).concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_full_parser_agrees_with_whatever_is_read(lines in prop::collection::vec(line(), 1..5)) {
            let text = format!("top:\n{}", lines.join("\n"));
            if let Some(value) = document(&text) {
                prop_assert_eq!(Some(value), in_full(&text));
            }
        }
    }
}
