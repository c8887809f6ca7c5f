//! Views of an encoded `Struct` that decode one level at a time.

use std::cmp::Ordering;

use super::{MAX_DEPTH, tag};

/// Why bytes cannot be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Malformed {
    Protobuf,
    Text,
    TooDeep,
}

impl std::fmt::Display for Malformed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Protobuf => f.write_str("malformed protobuf"),
            Self::Text => f.write_str("text that is not UTF-8"),
            Self::TooDeep => write!(f, "nested more than {MAX_DEPTH} levels deep"),
        }
    }
}

/// A JSON value whose children are still encoded.
#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(&'a [u8]),
    Struct(&'a [u8]),
    List(&'a [u8]),
}

impl<'a> Node<'a> {
    /// Reads a `google.protobuf.Value`. One with no kind is null, as it is to Go.
    #[inline(always)]
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        match short_field(bytes) {
            Some((tag::STRING, payload, [])) => Ok(Node::String(payload)),
            Some((tag::STRUCT, payload, [])) => Ok(Node::Struct(payload)),
            _ => Self::decode_any(bytes),
        }
    }

    fn decode_any(mut bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut node = Node::Null;
        while !bytes.is_empty() {
            let (key, payload) = field(&mut bytes)?;
            node = match (u8::try_from(key), node) {
                // Protobuf would join the parts, or read both and keep the last. No encoder writes
                // two, and the first would be passed on unchecked.
                (
                    Ok(tag::STRING | tag::STRUCT | tag::LIST | tag::NULL | tag::BOOL | tag::NUMBER),
                    Node::String(_) | Node::Struct(_) | Node::List(_),
                ) => return Err(Malformed::Protobuf),
                (Ok(tag::STRING), _) => Node::String(payload),
                (Ok(tag::STRUCT), _) => Node::Struct(payload),
                (Ok(tag::LIST), _) => Node::List(payload),
                (Ok(tag::NULL), _) => Node::Null,
                (Ok(tag::BOOL), _) => Node::Bool(payload.iter().any(|byte| byte & 0x7f != 0)),
                (Ok(tag::NUMBER), _) => {
                    let bits = payload.try_into().map_err(|_| Malformed::Protobuf)?;
                    Node::Number(f64::from_le_bytes(bits))
                }
                _ => node,
            };
        }
        Ok(node)
    }

    /// What lies below these keys, unless something on the way is absent or unreadable.
    pub fn at(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |node, key| match node {
            Node::Struct(bytes) => lookup(bytes, key).ok()?,
            _ => None,
        })
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Node::String(bytes) => text(bytes).ok(),
            _ => None,
        }
    }
}

/// One key of a `Struct` and its encoded `Value`.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// The entry as it lies in the `Struct`, ready to be copied into another.
    pub whole: &'a [u8],
}

/// The entries of a `Struct` in wire order, repeated keys included.
pub(crate) struct Entries<'a>(pub &'a [u8]);

impl<'a> Entries<'a> {
    /// The last entry of each key, sorted by key.
    pub fn distinct(self) -> Result<Vec<Entry<'a>>, Malformed> {
        let mut entries = Vec::with_capacity(8);
        let mut is_distinct = true;
        for entry in self {
            let entry = entry?;
            let follows = |last: &Entry<'_>| compare_keys(last.key, entry.key).is_lt();
            is_distinct = is_distinct && entries.last().is_none_or(follows);
            entries.push(entry);
        }
        if !is_distinct {
            entries.reverse();
            entries.sort_by(|left, right| compare_keys(left.key, right.key));
            entries.dedup_by(|left, right| compare_keys(left.key, right.key).is_eq());
        }
        Ok(entries)
    }

    /// An entry as every common encoder writes it: the key, the value and nothing else.
    #[inline(always)]
    fn read_usual(&mut self) -> Option<Entry<'a>> {
        let (tag::FIRST, body, rest) = short_field(self.0)? else { return None };
        let (tag::FIRST, key, body) = short_field(body)? else { return None };
        let (tag::ENTRY_VALUE, value, []) = short_field(body)? else { return None };
        let whole = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        Some(Entry { key, value, whole })
    }

    #[cold]
    fn read_any(&mut self) -> Result<Option<Entry<'a>>, Malformed> {
        let start = self.0;
        let Some(mut body) = next_first_field(&mut self.0)? else { return Ok(None) };
        let mut entry = Entry { key: &[], value: &[], whole: &start[..start.len() - self.0.len()] };
        while !body.is_empty() {
            let (key, payload) = field(&mut body)?;
            let part = match u8::try_from(key) {
                Ok(tag::FIRST) => &mut entry.key,
                Ok(tag::ENTRY_VALUE) => &mut entry.value,
                _ => continue,
            };
            // As in a `Value`, a second would hide the first from every check.
            if !std::mem::replace(part, payload).is_empty() {
                return Err(Malformed::Protobuf);
            }
        }
        Ok(Some(entry))
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Result<Entry<'a>, Malformed>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_empty() {
            return None;
        }
        if let Some(entry) = self.read_usual() {
            return Some(Ok(entry));
        }
        self.read_any().inspect_err(|_| self.0 = &[]).transpose()
    }
}

/// The items of a `ListValue`.
pub(crate) struct Items<'a>(pub &'a [u8]);

impl<'a> Iterator for Items<'a> {
    type Item = Result<Node<'a>, Malformed>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let item = next_first_field(&mut self.0).inspect_err(|_| self.0 = &[]).transpose()?;
        Some(item.and_then(Node::decode))
    }
}

/// The value of one key of a `Struct`.
pub(crate) fn lookup<'a>(bytes: &'a [u8], key: &str) -> Result<Option<Node<'a>>, Malformed> {
    let mut found = None;
    for entry in Entries(bytes) {
        let entry = entry?;
        if entry.key == key.as_bytes() {
            found = Some(entry.value);
        }
    }
    found.map(Node::decode).transpose()
}

/// Byte order. Most keys differ in their first byte, which saves a call to `memcmp`.
#[inline]
pub(super) fn compare_keys(left: &[u8], right: &[u8]) -> Ordering {
    left.first().cmp(&right.first()).then_with(|| left.cmp(right))
}

/// Checks all of a `Struct`, so that passing it on cannot spoil a response.
pub(crate) fn validate(bytes: &[u8]) -> Result<(), Malformed> {
    validate_struct(bytes, 1)
}

fn validate_struct(bytes: &[u8], depth: usize) -> Result<(), Malformed> {
    for entry in Entries(bytes) {
        let entry = entry?;
        validate_text(entry.key)?;
        validate_node(Node::decode(entry.value)?, depth)?;
    }
    Ok(())
}

fn validate_list(bytes: &[u8], depth: usize) -> Result<(), Malformed> {
    Items(bytes).try_for_each(|item| validate_node(item?, depth))
}

#[inline(always)]
fn validate_node(node: Node<'_>, depth: usize) -> Result<(), Malformed> {
    match node {
        Node::String(bytes) => validate_text(bytes),
        Node::Struct(_) | Node::List(_) if depth == MAX_DEPTH => Err(Malformed::TooDeep),
        Node::Struct(bytes) => validate_struct(bytes, depth + 1),
        Node::List(bytes) => validate_list(bytes, depth + 1),
        Node::Null | Node::Bool(_) | Node::Number(_) => Ok(()),
    }
}

#[inline(always)]
fn validate_text(bytes: &[u8]) -> Result<(), Malformed> {
    if bytes.is_ascii() { Ok(()) } else { text(bytes).map(drop) }
}

#[inline]
pub(super) fn text(bytes: &[u8]) -> Result<&str, Malformed> {
    str::from_utf8(bytes).map_err(|_| Malformed::Text)
}

/// The next payload of field 1, past any unknown fields.
#[inline]
fn next_first_field<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a [u8]>, Malformed> {
    while !bytes.is_empty() {
        let (key, payload) = field(bytes)?;
        if key == u64::from(tag::FIRST) {
            return Ok(Some(payload));
        }
    }
    Ok(None)
}

/// The tag, payload and remainder, if the first field is delimited and shorter than 16 KiB.
/// Only the caller, by checking the tag, knows that it is delimited.
#[inline(always)]
fn short_field(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (tag, length, rest) = match *bytes {
        [tag, low @ ..0x80, ref rest @ ..] => (tag, usize::from(low), rest),
        [tag, low, high @ ..0x80, ref rest @ ..] => {
            (tag, usize::from(low & 0x7f) | usize::from(high) << 7, rest)
        }
        _ => return None,
    };
    let (payload, rest) = rest.split_at_checked(length)?;
    Some((tag, payload, rest))
}

/// Takes one field off the front: its number and wire type, and its payload.
#[inline(always)]
fn field<'a>(bytes: &mut &'a [u8]) -> Result<(u64, &'a [u8]), Malformed> {
    let key = varint(bytes)?;
    let length = match key & 7 {
        _ if key < 8 || key > u32::MAX.into() => return Err(Malformed::Protobuf),
        2 => usize::try_from(varint(bytes)?).map_err(|_| Malformed::Protobuf)?,
        0 => {
            let mut rest = *bytes;
            varint(&mut rest)?;
            bytes.len() - rest.len()
        }
        1 => 8,
        5 => 4,
        _ => return Err(Malformed::Protobuf),
    };
    Ok((key, bytes.split_off(..length).ok_or(Malformed::Protobuf)?))
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    match **bytes {
        [low @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Ok(low.into())
        }
        [low, high @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Ok(u64::from(low & 0x7f) | u64::from(high) << 7)
        }
        _ => prost::encoding::decode_varint(bytes).map_err(|_| Malformed::Protobuf),
    }
}
