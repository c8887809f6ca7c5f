//! Keeps a burst of large requests from being read into memory all at once.
//!
//! A call waits here before its body is read, and meanwhile HTTP/2 flow control lets its sender get
//! only one stream window ahead. Waiting calls cannot starve the admitted ones, as a connection's
//! window is larger than all of its streams' together.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::connection::STREAM_WINDOW;
use super::options::MIB;

const BYTES: usize = 16 * MIB;

/// A call that takes longer stops counting, so a stalled sender or handler holds up no other.
const LEASE: Duration = Duration::from_secs(2);

pub(super) struct Budget(Semaphore);

impl Budget {
    pub fn new() -> Self {
        Self(Semaphore::new(BYTES))
    }

    /// Runs `call` once there is room for a request of `size` bytes.
    pub async fn admit<T>(&self, size: usize, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        // Waiting saves nothing on a request that fits in the window.
        if size > STREAM_WINDOW as usize {
            let _share = self.0.acquire_many(size.min(BYTES) as u32).await;
            if let Ok(outcome) = tokio::time::timeout(LEASE, &mut call).await {
                return outcome;
            }
        }
        call.await
    }
}
