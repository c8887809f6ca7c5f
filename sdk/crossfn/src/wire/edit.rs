//! Changes to an encoded `Struct` that copy what they do not touch.

use super::read::{Entries, Malformed, Node, compare_keys};
use super::ser::Buffer;
use super::tag;

/// Lays one `Struct` over another: objects merge, and anything else replaces.
pub(crate) fn merge(base: &[u8], overlay: &[u8]) -> Result<Vec<u8>, Malformed> {
    let mut out = Buffer(Vec::with_capacity(base.len() + overlay.len()));
    merge_into(&mut out, base, overlay)?;
    Ok(out.0)
}

/// The overlay is of our own encoding, which bounds the depth.
fn merge_into(out: &mut Buffer, base: &[u8], overlay: &[u8]) -> Result<(), Malformed> {
    let mut base = Entries(base).distinct()?.into_iter().peekable();
    for new in Entries(overlay).distinct()? {
        while let Some(old) = base.next_if(|old| compare_keys(old.key, new.key).is_lt()) {
            out.0.extend_from_slice(old.whole);
        }
        let old = base.next_if(|old| old.key == new.key);
        match (old.map(|old| Node::decode(old.value)).transpose()?, Node::decode(new.value)?) {
            (Some(Node::Struct(old_fields)), Node::Struct(new_fields)) => {
                let entry = out.open(tag::FIRST);
                out.delimited(tag::FIRST, new.key);
                let value = out.open(tag::ENTRY_VALUE);
                let fields = out.open(tag::STRUCT);
                merge_into(out, old_fields, new_fields)?;
                [fields, value, entry].into_iter().for_each(|opened| out.close(opened));
            }
            _ => out.0.extend_from_slice(new.whole),
        }
    }
    base.for_each(|old| out.0.extend_from_slice(old.whole));
    Ok(())
}

/// A `Struct` less one of its keys.
pub(crate) fn without(bytes: &[u8], key: &str) -> Result<Vec<u8>, Malformed> {
    let mut out = Vec::with_capacity(bytes.len());
    for entry in Entries(bytes) {
        let entry = entry?;
        if entry.key != key.as_bytes() {
            out.extend_from_slice(entry.whole);
        }
    }
    Ok(out)
}
