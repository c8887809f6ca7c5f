//! Reuses the last large request's buffer.
//!
//! Allocators tend to hand such a buffer back to the system, and faulting in a new one costs more
//! than decrypting the request does.

use std::sync::Mutex;

use bytes::Bytes;

use super::options::MIB;

const WORTH_KEEPING: std::ops::RangeInclusive<usize> = MIB / 8..=4 * MIB;

#[derive(Default)]
pub(super) struct Spare(Mutex<Vec<u8>>);

impl Spare {
    /// An empty buffer, with room for `size` bytes if the spare one is a fair fit.
    pub fn take(&self, size: usize) -> Vec<u8> {
        match self.0.lock() {
            Ok(mut spare) if (size..=size.saturating_mul(2)).contains(&spare.capacity()) => {
                std::mem::take(&mut spare)
            }
            _ => Vec::new(),
        }
    }

    /// Keeps a request's buffer, unless the handler has kept a part of it.
    pub fn keep(&self, request: Bytes) {
        if WORTH_KEEPING.contains(&request.len())
            && request.is_unique()
            && let Ok(mut spare) = self.0.lock()
        {
            *spare = request.into();
            spare.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_comes_back_empty_once_and_only_if_unshared() {
        let (spare, request) = (Spare::default(), Bytes::from(vec![1; MIB]));
        spare.keep(request.clone());
        assert_eq!(spare.take(MIB).capacity(), 0);

        spare.keep(request);
        assert_eq!((spare.take(MIB + 1).capacity(), spare.take(100).capacity()), (0, 0));
        let buffer = spare.take(MIB - 1);
        assert_eq!((buffer.len(), buffer.capacity()), (0, MIB));
        assert_eq!(spare.take(MIB).capacity(), 0);
    }
}
