//! Regular expressions as Go has them: RE2's syntax, and Go's rules for replacing and splitting.

mod syntax;

use std::ops::Range;

use regex::Captures;

/// A pattern that Go would refuse, or that is too large to compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid regular expression {pattern:?}: {problem}")]
pub struct Error {
    pattern: String,
    /// What is wrong, without the pattern.
    pub problem: &'static str,
}

/// A compiled pattern. Searches are unanchored, leftmost-first and take linear time.
#[derive(Clone, Debug)]
pub struct Regex {
    compiled: regex::Regex,
    /// The name of each group, from group 0. Kept here because Go lets a name be used twice.
    names: Vec<Option<String>>,
}

impl Regex {
    /// Compiles a pattern written in Go's syntax.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        let error = |problem| Error { pattern: pattern.to_owned(), problem };
        let translation = syntax::translate(pattern).map_err(error)?;
        let compiled = regex::Regex::new(&translation.pattern).map_err(|cause| match cause {
            regex::Error::CompiledTooBig(_) => error("it is too large"),
            _ => error("it nests too deeply, or names an unknown Unicode class"),
        })?;
        Ok(Self { compiled, names: translation.names })
    }

    /// Whether the pattern matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.compiled.is_match(text)
    }

    /// The first match.
    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.compiled.find(text).map(|found| found.as_str())
    }

    /// Every match, without overlaps.
    pub fn find_all<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        self.compiled.find_iter(text).map(|found| found.as_str())
    }

    /// Where each group of the first match is, from group 0. `None` for a group that took no part.
    /// A byte that is not UTF-8 matches as U+FFFD.
    pub fn captures(&self, text: impl AsRef<[u8]>) -> Option<Vec<Option<Range<usize>>>> {
        let (mut valid, mut replaced) = (String::new(), Vec::new());
        for chunk in text.as_ref().utf8_chunks() {
            valid.push_str(chunk.valid());
            for _ in chunk.invalid() {
                replaced.push(valid.len());
                valid.push(char::REPLACEMENT_CHARACTER);
            }
        }
        // Each replacement is two bytes longer than the byte that it stands for.
        let original = |offset| offset - 2 * replaced.partition_point(|&start| start < offset);
        let captures = self.compiled.captures(&valid)?;
        let place = |group| captures.get(group).map(|m| original(m.start())..original(m.end()));
        Some((0..self.names.len()).map(place).collect())
    }

    /// The pieces between matches. With a `limit`, the last piece is the rest of the text.
    pub fn split<'t>(&self, text: &'t str, limit: Option<usize>) -> Vec<&'t str> {
        let Some(cuts) = limit.unwrap_or(usize::MAX).checked_sub(1) else { return Vec::new() };
        if text.is_empty() && !self.compiled.as_str().is_empty() {
            return vec![""];
        }
        let mut pieces = Vec::new();
        let mut last = 0..0;
        // An empty match at either end of the text makes no piece.
        for found in self.compiled.find_iter(text).filter(|found| found.end() > 0).take(cuts) {
            pieces.push(&text[last.end..found.start()]);
            last = found.range();
        }
        if last.start != text.len() {
            pieces.push(&text[last.end..]);
        }
        pieces
    }

    /// Replaces every match by `template`, in which `$1`, `$name` and `${name}` stand for groups
    /// and `$$` for a dollar sign.
    pub fn replace_all(&self, text: &str, template: &str) -> String {
        self.compiled.replace_all(text, |found: &Captures| self.expand(template, found)).into()
    }

    /// Replaces every match by `replacement` as it stands.
    pub fn replace_all_literal(&self, text: &str, replacement: &str) -> String {
        self.compiled.replace_all(text, regex::NoExpand(replacement)).into()
    }

    fn expand(&self, mut template: &str, captures: &Captures) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = template.split_once('$') {
            expanded.push_str(before);
            if let Some((name, rest)) = reference(after) {
                expanded.push_str(self.group(name, captures).unwrap_or_default());
                template = rest;
            } else {
                expanded.push('$');
                template = after.strip_prefix('$').unwrap_or(after);
            }
        }
        expanded + template
    }

    fn group<'t>(&self, name: &str, captures: &Captures<'t>) -> Option<&'t str> {
        let found = match name.parse() {
            Ok(number) if name == "0" || !name.starts_with('0') => captures.get(number),
            _ => (0..self.names.len())
                .filter(|&group| self.names[group].as_deref() == Some(name))
                .find_map(|group| captures.get(group)),
        };
        found.map(|found| found.as_str())
    }
}

/// The `name` or `{name}` that starts `text`, and what follows it.
fn reference(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let rest = if braced.is_some() { rest.strip_prefix('}')? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}

/// A pattern that matches exactly `text`.
pub fn quote_meta(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    for c in text.chars() {
        if r"\.+*?()|[]{}^$".contains(c) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn finds_what_go_finds() {
        for (pattern, text, found) in [
            (r"\d+", "٣42", Some("42")),
            (r"\w+", "éa_1", Some("a_1")),
            (r"\s", "\u{b}\u{a0}", None),
            (r"\bb", "éb", Some("b")),
            (r"\Qa.b\E+", "axb a.bb", Some("a.bb")),
            (r"\101\x42\x{43}\0", "ABC\0", Some("ABC\0")),
            (r"a{,2}b{01}{", "a{,2}b{01}{", Some("a{,2}b{01}{")),
            (r"[[a]+", "x[a", Some("[a")),
            (r"[]a]+", "x]a", Some("]a")),
            (r"[[:alpha:][:digit:]]+", "-a1-", Some("a1")),
            (r"[\w-.]+", "/a-b.c/", Some("a-b.c")),
            (r"[a-c-e]+", "d-e", Some("-e")),
            (r"[a&&b~~]+", "a&b~", Some("a&b~")),
            (r"[^\D]", "a1", Some("1")),
            (r"\<a\>", "<a>", Some("<a>")),
            (r"^*-db$", "main-db", Some("-db")),
            (r"a$", "a\n", None),
            (r"(?m)a$", "a\n", Some("a")),
            (r"(a(?i)b|c)d", "CD Cd", Some("Cd")),
            (r"(?sU)a.+", "a\nb", Some("a\n")),
            (r"\p{Greek}\p{^L}\PN", "aα1b", Some("α1b")),
            (r"a b#c", "a b#c", Some("a b#c")),
        ] {
            assert_eq!(Regex::new(pattern).unwrap().find(text), found, "{pattern}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        let patterns = r"( ) [a [b-a] [a-\d] [[:nope:]] * |+ a** a{2}{3} a{1001} a{3,2} (a{100}){11}
            (?x)a (?u)a (?-) (?=a) (?<!a) (?P<>a) (?P<a-b>a) \u0041 \1 \8 \Z \x4 \x{110000} \p{Nope} \é \";
        for pattern in patterns.split_whitespace() {
            assert!(Regex::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn refuses_deep_nesting() {
        let pattern = "(".repeat(100_000) + &")".repeat(100_000);
        assert!(Regex::new(&pattern).unwrap_err().problem.contains("nests too deeply"));
    }

    #[test]
    fn reports_groups_that_took_no_part() {
        let captures = Regex::new("(a)|(b)(c){0}").unwrap().captures("xb");
        assert_eq!(captures, Some(vec![Some(1..2), None, Some(1..2), None]));
    }

    #[test]
    fn places_groups_among_bytes_that_are_not_utf8() {
        let captures = Regex::new("a(.)").unwrap().captures(b"\xffa\xfeb");
        assert_eq!(captures, Some(vec![Some(1..3), Some(2..3)]));
    }

    #[test]
    fn expands_templates() {
        let regex = Regex::new("(?P<n>a)|(?<n>b)").unwrap();
        assert_eq!(regex.replace_all("ab", "<$n>"), "<a><b>");
        assert_eq!(regex.replace_all("a", "${1}x|$1x|$01|$$1|$|${1|$0"), "ax|||$1|$|${1|a");
        assert_eq!(regex.replace_all_literal("a", "$1"), "$1");
        assert_eq!(Regex::new("a*").unwrap().replace_all("baaac", "-"), "-b-c-");
    }

    #[test]
    fn splits() {
        let split = |pattern, text, limit| Regex::new(pattern).unwrap().split(text, limit);
        assert_eq!(split(",", ",a,b,", None), ["", "a", "b", ""]);
        assert_eq!(split(",", "a,b,c", Some(2)), ["a", "b,c"]);
        assert_eq!(split("x*", "ab", None), ["a", "b"]);
        assert_eq!(split(",", "", None), [""]);
        assert!(split(",", "a", Some(0)).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn quoted_text_matches_itself(text in "[ -~é\n]{0,12}") {
            let regex = Regex::new(&quote_meta(&text)).unwrap();
            prop_assert_eq!(regex.find(&text), Some(text.as_str()));
        }
    }
}
