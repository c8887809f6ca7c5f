//! A bounded cache for things compiled from text, such as CEL programs and templates.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;

/// What is compiled grows with its source, so a count of entries alone would not bound memory.
const MAX_KEY_BYTES: usize = 16 << 20;

/// Keeps the most recently used values, up to a number of entries and 16 MiB of keys.
pub struct Cache<V> {
    capacity: NonZeroUsize,
    entries: Mutex<Option<Entries<V>>>,
}

struct Entries<V> {
    values: LruCache<String, Arc<V>>,
    key_bytes: usize,
}

impl<V> Cache<V> {
    /// An empty cache for `capacity` entries, or for one if that is zero.
    pub const fn new(capacity: usize) -> Self {
        let capacity = match NonZeroUsize::new(capacity) {
            Some(capacity) => capacity,
            None => NonZeroUsize::MIN,
        };
        Self { capacity, entries: Mutex::new(None) }
    }

    /// The value kept for `key`, or else the one that `make` gives. Errors are not kept.
    ///
    /// `make` runs outside the lock, so a slow compilation delays no other caller.
    pub fn get_or_try_insert<E>(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        if let Some(value) = self.with_entries(|entries| entries.values.get(key).cloned()) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        if key.len() <= MAX_KEY_BYTES {
            self.with_entries(|entries| entries.insert(key, Arc::clone(&value)));
        }
        Ok(value)
    }

    fn with_entries<T>(&self, action: impl FnOnce(&mut Entries<V>) -> T) -> T {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let empty = || Entries { values: LruCache::new(self.capacity), key_bytes: 0 };
        action(entries.get_or_insert_with(empty))
    }
}

impl<V> Entries<V> {
    fn insert(&mut self, key: &str, value: Arc<V>) {
        self.key_bytes += key.len();
        if let Some((displaced, _)) = self.values.push(key.to_owned(), value) {
            self.key_bytes -= displaced.len();
        }
        while self.key_bytes > MAX_KEY_BYTES
            && let Some((oldest, _)) = self.values.pop_lru()
        {
            self.key_bytes -= oldest.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(cache: &Cache<()>, key: &str) {
        cache.get_or_try_insert(key, || Ok::<_, ()>(())).unwrap();
    }

    fn has(cache: &Cache<()>, key: &str) -> bool {
        cache.get_or_try_insert(key, || Err(())).is_ok()
    }

    #[test]
    fn the_least_recently_used_entry_goes_first() {
        let cache = Cache::new(2);
        ["a", "b", "a", "c"].iter().for_each(|key| put(&cache, key));
        assert_eq!(["a", "b", "c"].map(|key| has(&cache, key)), [true, false, true]);
    }

    #[test]
    fn long_keys_displace_entries_before_the_count_does() {
        let cache = Cache::new(10);
        let [a, b] = ["a", "b"].map(|letter| letter.repeat(MAX_KEY_BYTES / 2 + 1));
        let too_long = "c".repeat(MAX_KEY_BYTES + 1);
        [&a, &b, &too_long].iter().for_each(|key| put(&cache, key));
        assert_eq!([&a, &b, &too_long].map(|key| has(&cache, key)), [false, true, false]);
    }
}
