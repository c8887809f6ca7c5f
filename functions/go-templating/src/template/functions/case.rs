//! Changes of case, and between the conventions for joining words.

use std::sync::LazyLock;

use crossfn_kube::go::regex::Regex;
use crossfn_kube::go::strings::{self, lower, upper};

use crate::template::Library;
use crate::template::value::Text;

pub fn add(library: &mut Library) {
    library.add("upper", |text: Text| strings::to_upper(&text));
    library.add("lower", |text: Text| strings::to_lower(&text));
    library.add("title", |text: Text| {
        let parts_words =
            |c: char| c.is_whitespace() || c.is_ascii() && !(c.is_alphanumeric() || c == '_');
        map_after(&text, |before, c| if parts_words(before) { title(c) } else { c })
    });
    library.add("untitle", |text: Text| {
        map_after(&text, |before, c| if before.is_whitespace() { lower(c) } else { c })
    });
    library.add("swapcase", |text: Text| {
        map_after(&text, |before, c| match c {
            _ if lower(c) != c => lower(c),
            _ if before.is_whitespace() => title(c),
            _ => upper(c),
        })
    });
    library.add("snakecase", |text: Text| joined_by('_', &text));
    library.add("kebabcase", |text: Text| joined_by('-', &text));
    library.add("camelcase", camel_case);
}

/// Maps each character, given the one before it. A space comes before the first.
fn map_after(text: &[u8], map: impl Fn(char, char) -> char) -> String {
    let before = [' '].into_iter().chain(strings::chars(text));
    before.zip(strings::chars(text)).map(|(before, c)| map(before, c)).collect()
}

/// Title case is upper case but for four digraphs, and Georgian, which has none.
fn title(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => c,
        _ => upper(c),
    }
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

fn is_punctuation(c: char) -> bool {
    static PUNCTUATION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\pP").ok());
    if c.is_ascii() {
        return c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c);
    }
    PUNCTUATION.as_ref().is_some_and(|class| class.is_match(c.encode_utf8(&mut [0; 4])))
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Digit,
    Other,
}

impl Class {
    fn of(c: char) -> Self {
        let is_ideograph = matches!(c, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
        match c {
            _ if is_connector(c) => Self::Connector,
            _ if c.is_uppercase() => Self::Upper,
            _ if c.is_numeric() => Self::Digit,
            _ if c.is_alphabetic() && !is_ideograph => Self::Lower,
            _ if is_punctuation(c) => Self::Punctuation,
            _ => Self::Other,
        }
    }
}

/// Cuts text into runs of one class. A capital takes the small letters after it: `HTTP`, `Server`.
fn words(mut text: &[char]) -> Vec<(Class, &[char])> {
    let mut words = Vec::new();
    while let Some(&first) = text.first() {
        let class = Class::of(first);
        let run_of = |wanted| 1 + text[1..].iter().take_while(|&&c| Class::of(c) == wanted).count();
        let length = match (class, run_of(class)) {
            (Class::Punctuation, _) => text.iter().take_while(|&&c| is_punctuation(c)).count(),
            (Class::Upper, 1) => run_of(Class::Lower),
            (Class::Upper, length)
                if text.get(length).is_some_and(|&c| Class::of(c) == Class::Lower) =>
            {
                length - 1
            }
            (_, length) => length,
        };
        words.push((class, &text[..length]));
        text = &text[length..];
    }
    words
}

/// Digits stay with the word before them, unless small letters follow: `bld4_floor_3rd`.
fn joined_by(connector: char, text: &[u8]) -> String {
    let text: Vec<char> = strings::chars(text).collect();
    let words = words(&text);
    let class_at = |index: usize| words.get(index).map(|(class, _)| *class);
    let is_break = |class| matches!(class, Class::Connector | Class::Punctuation);
    let (mut out, mut before, mut in_number) = (String::new(), Class::Connector, false);
    for (index, &(class, word)) in words.iter().enumerate() {
        let continues = match class {
            Class::Lower => in_number,
            Class::Digit => in_number || class_at(index + 1) != Some(Class::Lower),
            _ => false,
        };
        if !(continues || is_break(class) || is_break(before)) {
            out.push(connector);
        }
        out.extend(word.iter().map(|&c| match class {
            Class::Connector => connector,
            Class::Upper => lower(c),
            _ => c,
        }));
        in_number = class == Class::Digit || class == Class::Lower && in_number;
        before = class;
    }
    out
}

/// Drops the last connector before each word but the first, and lowers its leading capitals.
fn camel_case(text: Text) -> String {
    let mut out = String::new();
    let (mut started, mut in_capitals, mut before) = (false, false, ' ');
    for c in strings::chars(&text) {
        if is_connector(c) {
            out.push(c);
        } else if is_connector(before) {
            if std::mem::replace(&mut started, true) {
                out.pop();
            }
            in_capitals = c.is_uppercase();
            out.push(upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { lower(c) } else { c });
        }
        before = c;
    }
    // Sprig repeats the last character of text that has only connectors.
    if !started && !text.is_empty() {
        out.push(before);
    }
    out
}
