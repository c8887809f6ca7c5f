//! Writing protobuf fields whose length is known only afterwards.

use prost::encoding::{encode_varint, encoded_len_varint};

pub(in crate::wire) struct Buffer(pub Vec<u8>);

/// Where the payload of an unfinished field starts.
#[derive(Clone, Copy)]
pub(in crate::wire) struct Opened(usize);

impl Opened {
    /// Where the field starts, at its tag.
    pub fn start(self) -> usize {
        self.0 - 2
    }
}

impl Buffer {
    #[inline]
    pub fn delimited(&mut self, tag: u8, payload: &[u8]) {
        if let Ok(length @ ..0x80) = u8::try_from(payload.len()) {
            self.0.extend_from_slice(&[tag, length]);
        } else {
            self.0.push(tag);
            encode_varint(payload.len() as u64, &mut self.0);
        }
        self.0.extend_from_slice(payload);
    }

    /// Leaves one byte for the length, which is enough for most fields.
    #[inline]
    pub fn open(&mut self, tag: u8) -> Opened {
        self.0.extend_from_slice(&[tag, 0]);
        Opened(self.0.len())
    }

    #[inline]
    pub fn close(&mut self, Opened(start): Opened) {
        match u8::try_from(self.0.len() - start) {
            Ok(length @ ..0x80) => self.0[start - 1] = length,
            _ => self.close_long(start),
        }
    }

    fn close_long(&mut self, start: usize) {
        let end = self.0.len();
        let length = (end - start) as u64;
        let extra = encoded_len_varint(length) - 1;
        self.0.resize(end + extra, 0);
        self.0.copy_within(start..end, start + extra);
        encode_varint(length, &mut &mut self.0[start - 1..start + extra]);
    }
}
