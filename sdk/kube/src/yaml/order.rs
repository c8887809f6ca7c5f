//! The order in which Go's YAML libraries write keys.

use super::write::Dialect;

/// Sorts entries by key. The order has cycles (`9`, `10`, `1a`), which the standard sort may panic
/// on, so each entry is placed by a binary search. The result depends only on the keys.
pub(super) fn sorted<K: AsRef<str>, V>(mut entries: Vec<(K, V)>, dialect: Dialect) -> Vec<(K, V)> {
    entries.sort_by(|a, b| a.0.as_ref().cmp(b.0.as_ref()));
    for next in 1..entries.len() {
        let key = entries[next].0.as_ref();
        if is_before(key, entries[next - 1].0.as_ref(), dialect) {
            let at = entries[..next].partition_point(|(k, _)| !is_before(key, k.as_ref(), dialect));
            entries[at..=next].rotate_right(1);
        }
    }
    entries
}

/// Decides at the first difference: punctuation, then runs of digits by value, then letters.
fn is_before(a: &str, b: &str, dialect: Dialect) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    let is_digit = |c: char| c.is_ascii_digit();
    let start = a[..at].trim_end_matches(is_digit).len();
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x < y,
        (false, false) => {
            let rank = |key: &str, differing| {
                let run = key[start..].split(|c| !is_digit(c)).next().unwrap_or("");
                let value = run.trim_start_matches('0');
                (value.len(), value.to_owned(), run.len(), differing)
            };
            rank(a, x) < rank(b, y)
        }
        (is_letter, _) => is_letter == (dialect == Dialect::V3 && start < at),
    }
}
