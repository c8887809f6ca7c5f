//! JSON as Go's `encoding/json` writes it. Hashes are taken of it, so every byte matters.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Data, Value, strconv};

/// A value that JSON cannot hold: NaN, an infinity or a complex number.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("JSON cannot hold NaN, an infinity or a complex number")]
pub struct UnsupportedValue;

/// How to write JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Go's `Marshal`: compact, with `<`, `>` and `&` escaped.
    Compact,
    /// Go's `MarshalIndent` with two spaces.
    Indented,
    /// Compact, with `<`, `>` and `&` as they are.
    Raw,
}

/// Go's `json.Marshal`.
pub fn marshal(value: &Value) -> Result<String, UnsupportedValue> {
    marshal_with(value, Style::Compact)
}

/// Writes a value in the given style.
pub fn marshal_with(value: &Value, style: Style) -> Result<String, UnsupportedValue> {
    let mut writer = Writer { out: String::new(), style, depth: 0 };
    writer.data(&value.data)?;
    Ok(writer.out)
}

struct Writer {
    out: String,
    style: Style,
    depth: usize,
}

impl Writer {
    fn data(&mut self, data: &Data) -> Result<(), UnsupportedValue> {
        match data {
            Data::Nil | Data::NilList | Data::NilMap => self.out.push_str("null"),
            Data::Bool(boolean) => self.out.push_str(&boolean.to_string()),
            Data::Int(number) => self.out.push_str(&number.to_string()),
            Data::Uint(number) => self.out.push_str(&number.to_string()),
            Data::Float(number) if number.is_finite() => self.out.push_str(&float(*number)),
            Data::Float(_) | Data::Complex(..) => return Err(UnsupportedValue),
            Data::String(text) => self.string(text),
            Data::Bytes(bytes) => self.string(BASE64_STANDARD.encode(bytes).as_bytes()),
            Data::List(items) => self.members(['[', ']'], items.iter().map(|item| (None, item)))?,
            Data::Map(entries) => {
                self.members(['{', '}'], entries.iter().map(|(key, item)| (Some(&**key), item)))?;
            }
            Data::Struct(fields) => {
                let fields = fields.iter().map(|(name, field)| (Some(name.as_bytes()), field));
                self.members(['{', '}'], fields)?;
            }
            Data::Stringer(_, inner) => self.data(inner)?,
        }
        Ok(())
    }

    fn members<'v>(
        &mut self,
        [open, close]: [char; 2],
        members: impl ExactSizeIterator<Item = (Option<&'v [u8]>, &'v Value<'v>)>,
    ) -> Result<(), UnsupportedValue> {
        let is_empty = members.len() == 0;
        self.out.push(open);
        self.depth += 1;
        for (index, (key, value)) in members.enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            self.new_line();
            if let Some(key) = key {
                self.string(key);
                self.out.push_str(if self.style == Style::Indented { ": " } else { ":" });
            }
            self.data(&value.data)?;
        }
        self.depth -= 1;
        if !is_empty {
            self.new_line();
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self) {
        if self.style == Style::Indented {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n("  ", self.depth));
        }
    }

    fn string(&mut self, text: &[u8]) {
        self.out.push('"');
        for chunk in text.utf8_chunks() {
            for c in chunk.valid().chars() {
                match c {
                    '"' | '\\' => self.out.extend(['\\', c]),
                    '\x08' => self.out.push_str("\\b"),
                    '\x0c' => self.out.push_str("\\f"),
                    '\n' => self.out.push_str("\\n"),
                    '\r' => self.out.push_str("\\r"),
                    '\t' => self.out.push_str("\\t"),
                    '<' | '>' | '&' if self.style == Style::Raw => self.out.push(c),
                    '\0'..='\x1f' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                        self.out.push_str(&format!("\\u{:04x}", c as u32));
                    }
                    _ => self.out.push(c),
                }
            }
            self.out.extend(chunk.invalid().iter().map(|_| "\\ufffd"));
        }
        self.out.push('"');
    }
}

fn float(number: f64) -> String {
    match number.abs() {
        1e21.. => strconv::shortest(number).replace('e', "e+"),
        magnitude if magnitude < 1e-6 && magnitude != 0.0 => strconv::shortest(number),
        _ => strconv::positional(number),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::go::Numbers;

    #[test]
    fn writes_what_go_writes() {
        let json = json!({"b": [3.0, 1e20, 1e21, 1e-6, 1e-7], "a": "<&\u{2028}\u{1}é\n"});
        assert_eq!(
            marshal(&Value::from_json(&json, Numbers::Float64)).unwrap(),
            r#"{"a":"\u003c\u0026\u2028\u0001é\n","b":[3,100000000000000000000,1e+21,0.000001,1e-7]}"#
        );
        assert_eq!(marshal(&f64::NAN.into()), Err(UnsupportedValue));
    }
}
