//! The `string` transform.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crossfn::{ErrorContext, Result, bail};
use crossfn_kube::go::{self, strings};
use serde_json::Value;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::{Datum, regex};
use crate::checks::{Checked, Invalid, filled, present};
use crate::input::{StringTransform, or_empty};

/// A chain of transforms can grow a string exponentially. Crossplane accepts no larger response.
const MAX_LENGTH: usize = 4 << 20;

pub enum Operation<'a> {
    Format(&'a str),
    Convert(&'a str),
    TrimPrefix(&'a str),
    TrimSuffix(&'a str),
    Regexp { pattern: &'a str, group: i64 },
    Join(&'a str),
    Replace { search: &'a str, with: &'a str },
}

impl<'a> Operation<'a> {
    pub fn of(string: &'a StringTransform) -> Checked<Self> {
        Ok(match or_empty(&string.kind) {
            "Format" => Self::Format(present("fmt", &string.fmt)?),
            "Convert" => Self::Convert(present("convert", &string.convert)?),
            "TrimPrefix" => Self::TrimPrefix(present("trim", &string.trim)?),
            "TrimSuffix" => Self::TrimSuffix(present("trim", &string.trim)?),
            "Join" => Self::Join(or_empty(&present("join", &string.join)?.separator)),
            "Regexp" => {
                let regexp = present("regexp", &string.regexp)?;
                let group = regexp.group.map_or(0, |group| group.0);
                Self::Regexp { pattern: or_empty(&regexp.pattern), group }
            }
            "Replace" => {
                let replace = present("replace", &string.replace)?;
                Self::Replace {
                    search: or_empty(&replace.search),
                    with: or_empty(&replace.replace),
                }
            }
            other => {
                let why = "use Format, Convert, TrimPrefix, TrimSuffix, Regexp, Join or Replace";
                return Err(Invalid::value("type", other, why));
            }
        })
    }

    pub fn check(&self) -> Checked {
        match self {
            Self::Regexp { pattern, .. } => {
                filled("regexp.match", pattern.is_empty())?;
                regex("regexp.match", pattern).map(drop)
            }
            Self::Replace { search, .. } => filled("replace.search", search.is_empty()),
            _ => Ok(()),
        }
    }

    pub fn run(self, input: &Datum) -> Result<Vec<u8>> {
        let output = match self {
            Self::Format(format) => go::fmt::sprintf(format.as_bytes(), &[input.to_go()]),
            Self::Convert(conversion) => convert(conversion, input)?,
            Self::TrimPrefix(prefix) => {
                let text = input.text();
                text.strip_prefix(prefix.as_bytes()).unwrap_or(&text).into()
            }
            Self::TrimSuffix(suffix) => {
                let text = input.text();
                text.strip_suffix(suffix.as_bytes()).unwrap_or(&text).into()
            }
            Self::Regexp { pattern, group } => capture(pattern, group, &input.text())?,
            Self::Join(separator) => join(input, separator)?,
            Self::Replace { search, with } => replace(&input.text(), search, with)?,
        };
        check_length(&output)?;
        Ok(output)
    }
}

fn check_length(text: &[u8]) -> Result {
    if text.len() > MAX_LENGTH {
        bail!("the result is longer than the limit of {} MiB", MAX_LENGTH >> 20);
    }
    Ok(())
}

fn convert(conversion: &str, input: &Datum) -> Result<Vec<u8>> {
    let json = || go::json::marshal(&input.to_go()).map(String::into_bytes);
    let hashed = || if let Datum::String(bytes) = input { Ok(bytes.clone()) } else { json() };
    Ok(match conversion {
        "ToUpper" => strings::to_upper(&input.text()),
        "ToLower" => strings::to_lower(&input.text()),
        "ToBase64" => BASE64_STANDARD.encode(input.text()).into(),
        "FromBase64" => strings::from_base64(&input.text())?,
        "ToJson" => json()?,
        "ToSha1" => hex(&Sha1::digest(hashed()?)),
        "ToSha256" => hex(&Sha256::digest(hashed()?)),
        "ToSha512" => hex(&Sha512::digest(hashed()?)),
        "ToAdler32" => strings::adler32(&hashed()?).to_string().into(),
        other => return Err(Invalid::value("string.convert", other, "unknown conversion").into()),
    })
}

fn hex(bytes: &[u8]) -> Vec<u8> {
    go::fmt::sprintf(b"%x", &[bytes.into()])
}

fn capture(pattern: &str, group: i64, text: &[u8]) -> Result<Vec<u8>> {
    let groups = regex("string.regexp.match", pattern)?.captures(text);
    let groups = groups.with_context(|| format!("{pattern:?} does not match it"))?;
    let place = usize::try_from(group).ok().and_then(|group| groups.get(group));
    let place = place.with_context(|| format!("{pattern:?} has no group {group}"))?;
    Ok(text[place.clone().unwrap_or_default()].into())
}

fn join(input: &Datum, separator: &str) -> Result<Vec<u8>> {
    let Datum::Other(Value::Array(items), numbers) = input else {
        bail!("the input must be a list");
    };
    let mut joined = Vec::new();
    for item in items {
        go::fmt::write_text(&mut joined, &go::Value::from_json(item, *numbers));
        joined.extend(separator.bytes());
        check_length(&joined)?;
    }
    // Upstream takes off one byte of the last separator, however long it is.
    if !separator.is_empty() {
        joined.pop();
    }
    Ok(joined)
}

/// Go's `ReplaceAll`, in which an empty `search` is found around every character.
fn replace(mut text: &[u8], search: &str, with: &str) -> Result<Vec<u8>> {
    let mut replaced = Vec::with_capacity(text.len());
    loop {
        check_length(&replaced)?;
        if let Some(rest) = text.strip_prefix(search.as_bytes()) {
            replaced.extend(with.bytes());
            text = rest;
            if !search.is_empty() {
                continue;
            }
        }
        let Some((_, width)) = strings::first_char(text) else { return Ok(replaced) };
        replaced.extend(&text[..width]);
        text = &text[width..];
    }
}
