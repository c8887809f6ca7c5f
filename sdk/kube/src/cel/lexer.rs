//! Splits an expression into tokens.

use super::{Error, Result, Value};

/// Longer ones first, so that the first match is the longest.
const SYMBOLS: [&str; 24] = [
    "&&", "||", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "!", "?", ":", ".", ",",
    "(", ")", "[", "]", "{", "}",
];

#[derive(Clone)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Symbol(&'static str),
    /// Kept apart from other literals, as whether it is in range depends on a sign before it.
    Integer(u64),
    Literal(Value),
    End,
}

/// Each token with its byte offset. The last is [`Token::End`].
pub(super) fn tokens(source: &str) -> Result<Vec<(usize, Token<'_>)>> {
    let (mut tokens, mut rest) = (Vec::new(), source);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0c']);
        let at = source.len() - rest.len();
        if rest.starts_with("//") {
            take_while(&mut rest, |c| c != '\n');
        } else if rest.is_empty() {
            tokens.push((at, Token::End));
            return Ok(tokens);
        } else {
            tokens.push((at, token(&mut rest).map_err(|message| Error::at(at, message))?));
        }
    }
}

fn token<'a>(rest: &mut &'a str) -> Result<Token<'a>, String> {
    if starts_with_digit(rest.strip_prefix('.').unwrap_or(rest)) {
        return number(rest).ok_or_else(|| "the number is out of range".to_owned());
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| eat(rest, symbol)) {
        return Ok(Token::Symbol(symbol));
    }
    let word = take_while(rest, |c| c.is_ascii_alphanumeric() || c == '_');
    let prefix = word.to_ascii_lowercase();
    if rest.starts_with(['"', '\'']) && ["", "r", "b", "br"].contains(&prefix.as_str()) {
        return Ok(Token::Literal(quoted(rest, prefix.contains('r'), prefix.contains('b'))?));
    }
    Ok(match word {
        "" => return Err(unexpected(rest.chars().next().unwrap_or_default())),
        "true" => Token::Literal(Value::Bool(true)),
        "false" => Token::Literal(Value::Bool(false)),
        "null" => Token::Literal(Value::Null),
        "in" => Token::Symbol("in"),
        _ => Token::Word(word),
    })
}

fn unexpected(found: char) -> String {
    match found {
        '=' | '&' | '|' => format!("unexpected `{found}`; did you mean `{found}{found}`?"),
        _ => format!("unexpected character {found:?}"),
    }
}

fn number<'a>(rest: &mut &'a str) -> Option<Token<'a>> {
    let start = *rest;
    let is_hex = |digits: &str| digits.starts_with(|c: char| c.is_ascii_hexdigit());
    let radix =
        if rest.strip_prefix("0x").is_some_and(is_hex) && eat(rest, "0x") { 16 } else { 10 };
    let digits = take_while(rest, |c| c.is_digit(radix));
    if radix == 10 && (digits_after(rest, &["."]) | digits_after(rest, EXPONENTS)) {
        let double: f64 = start[..start.len() - rest.len()].parse().ok()?;
        return double.is_finite().then_some(Token::Literal(Value::Double(double)));
    }
    let integer = u64::from_str_radix(digits, radix).ok()?;
    let unsigned = eat(rest, "u") || eat(rest, "U");
    Some(if unsigned { Token::Literal(Value::Uint(integer)) } else { Token::Integer(integer) })
}

const EXPONENTS: &[&str] = &["e", "e+", "e-", "E", "E+", "E-"];

/// Skips one of `marks` and the digits after it, if there are any.
fn digits_after(rest: &mut &str, marks: &[&str]) -> bool {
    let mut tails = marks.iter().filter_map(|mark| rest.strip_prefix(mark));
    let Some(digits) = tails.find(|tail| starts_with_digit(tail)) else { return false };
    *rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    true
}

fn quoted(rest: &mut &str, is_raw: bool, is_bytes: bool) -> Result<Value, &'static str> {
    const UNCLOSED: &str = "the string has no closing quote";
    let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|q| eat(rest, q)).ok_or(UNCLOSED)?;
    let mut content = Vec::new();
    while !eat(rest, quote) {
        let character = match next(rest).ok_or(UNCLOSED)? {
            '\n' | '\r' if quote.len() == 1 => return Err(UNCLOSED),
            '\r' => {
                eat(rest, "\n");
                '\n'
            }
            '\\' if !is_raw => {
                let code = escape(rest, is_bytes).ok_or(
                    "the string has an unknown escape; double the backslash, or write r'...'",
                )?;
                if is_bytes {
                    content.push(code as u8);
                    continue;
                }
                code
            }
            character => character,
        };
        content.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    Ok(if is_bytes { Value::bytes(&content) } else { (*String::from_utf8_lossy(&content)).into() })
}

fn escape(rest: &mut &str, is_bytes: bool) -> Option<char> {
    if rest.starts_with(['0', '1', '2', '3']) {
        return code_point(rest, 3, 8);
    }
    match next(rest)? {
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        plain @ ('\\' | '\'' | '"' | '`' | '?') => Some(plain),
        'x' | 'X' => code_point(rest, 2, 16),
        'u' if !is_bytes => code_point(rest, 4, 16),
        'U' if !is_bytes => code_point(rest, 8, 16),
        _ => None,
    }
}

fn code_point(rest: &mut &str, length: usize, radix: u32) -> Option<char> {
    let digit = |code, _| Some(code * radix + next(rest)?.to_digit(radix)?);
    char::from_u32((0..length).try_fold(0, digit)?)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn next(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|tail| *rest = tail).is_some()
}

fn take_while<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, tail) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = tail;
    taken
}
