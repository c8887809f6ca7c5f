//! The protocol's messages, with each `Struct` left as bytes.
//!
//! `State` and `Resource` are written by hand, as generated code drops unknown fields and these
//! two must carry them from one step to the next.
#![allow(missing_docs, clippy::all, reason = "generated code")]

use std::collections::BTreeMap;
use std::fmt;

use bytes::{Buf, BufMut, Bytes};
use prost::encoding::{self, DecodeContext, WireType, btree_map, int32, message, string};
use prost::{DecodeError, Message};

include!("generated.rs");

#[derive(Clone, Copy, PartialEq, Eq, Hash, Message)]
pub struct Duration {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
    #[prost(int32, tag = "2")]
    pub nanos: i32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub composite: Option<Resource>,
    pub resources: BTreeMap<String, Resource>,
    pub unknown: Vec<u8>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Resource {
    pub resource: Option<Bytes>,
    pub connection_details: BTreeMap<String, Bytes>,
    pub ready: i32,
    pub unknown: Vec<u8>,
}

impl Message for State {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        if let Some(composite) = &self.composite {
            message::encode(1, composite, buf);
        }
        let (key, key_len) = (string::encode, string::encoded_len);
        btree_map::encode(
            key,
            key_len,
            message::encode,
            message::encoded_len,
            2,
            &self.resources,
            buf,
        );
        buf.put_slice(&self.unknown);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        ctx: DecodeContext,
    ) -> std::result::Result<(), DecodeError> {
        match tag {
            1 => message::merge(wire_type, self.composite.get_or_insert_default(), buf, ctx),
            2 => {
                encoding::check_wire_type(WireType::LengthDelimited, wire_type)?;
                btree_map::merge(string::merge, message::merge, &mut self.resources, buf, ctx)
            }
            _ => keep_unknown(&mut self.unknown, tag, wire_type, buf, ctx),
        }
    }

    fn encoded_len(&self) -> usize {
        self.composite.as_ref().map_or(0, |composite| message::encoded_len(1, composite))
            + btree_map::encoded_len(string::encoded_len, message::encoded_len, 2, &self.resources)
            + self.unknown.len()
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl Message for Resource {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        use encoding::bytes::{encode, encoded_len};
        if let Some(resource) = &self.resource {
            encode(1, resource, buf);
        }
        let details = &self.connection_details;
        btree_map::encode(
            string::encode,
            string::encoded_len,
            encode,
            encoded_len,
            2,
            details,
            buf,
        );
        if self.ready != 0 {
            int32::encode(3, &self.ready, buf);
        }
        buf.put_slice(&self.unknown);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        ctx: DecodeContext,
    ) -> std::result::Result<(), DecodeError> {
        use encoding::bytes::merge;
        match tag {
            1 => {
                let mut body = Bytes::new();
                merge(wire_type, &mut body, buf, ctx)?;
                // A message that comes in parts is all of its parts.
                let earlier = self.resource.take();
                self.resource = Some(match earlier {
                    None => body,
                    Some(earlier) => {
                        let mut whole = Vec::from(earlier);
                        whole.extend_from_slice(&body);
                        whole.into()
                    }
                });
                Ok(())
            }
            2 => {
                encoding::check_wire_type(WireType::LengthDelimited, wire_type)?;
                btree_map::merge(string::merge, merge, &mut self.connection_details, buf, ctx)
            }
            3 => int32::merge(wire_type, &mut self.ready, buf, ctx),
            _ => keep_unknown(&mut self.unknown, tag, wire_type, buf, ctx),
        }
    }

    fn encoded_len(&self) -> usize {
        use encoding::bytes::encoded_len;
        self.resource.as_ref().map_or(0, |resource| encoded_len(1, resource))
            + btree_map::encoded_len(string::encoded_len, encoded_len, 2, &self.connection_details)
            + if self.ready == 0 { 0 } else { int32::encoded_len(3, &self.ready) }
            + self.unknown.len()
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

fn keep_unknown(
    unknown: &mut Vec<u8>,
    tag: u32,
    wire_type: WireType,
    buf: &mut impl Buf,
    ctx: DecodeContext,
) -> std::result::Result<(), DecodeError> {
    // Requests are decoded from one contiguous buffer, so the chunk is all that is left.
    let mut rest = buf.chunk();
    encoding::skip_field(wire_type, tag, &mut rest, ctx)?;
    let length = buf.chunk().len() - rest.len();
    encoding::encode_key(tag, wire_type, unknown);
    unknown.extend_from_slice(&buf.chunk()[..length]);
    buf.advance(length);
    Ok(())
}

/// These hold secrets, so they print only their name.
macro_rules! opaque_debug {
    ($($message:ident),*) => {$(
        impl fmt::Debug for $message {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($message)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque_debug!(CredentialData, Resource, RunFunctionRequest, RunFunctionResponse);
