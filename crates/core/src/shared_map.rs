//! A map of bytes to bytes that any thread may use. The caller encodes keys and values.
//!
//! No method runs the caller's code while it holds a lock, so a thread that is stopped between
//! calls leaves the map unlocked and whole.

use std::borrow::Borrow;
use std::collections::TryReserveError;
use std::hash::{Hash, Hasher};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::{ShardedLock, ShardedLockReadGuard, ShardedLockWriteGuard};
use dashmap::{DashMap, Entry};

/// Tells one write of a key from every other write to the map.
pub type Version = u64;

/// The version of a key that has no value.
pub const ABSENT: Version = 0;

/// In a snapshot, each key and each value follows its length, a little-endian `u32`.
const LENGTH_BYTES: usize = size_of::<u32>();

/// About what an entry takes beyond its bytes: its place in the table, and the allocator's share.
const ENTRY_OVERHEAD: usize = 64;

/// A key's length, the key and its value in one allocation, since a read in a large map spends most
/// of its time on cache misses. It is hashed and compared as its key.
struct Pair(Box<[u8]>);

impl Pair {
    /// Running out of memory must fail the write, not abort the process.
    fn new(key: &[u8], value: &[u8]) -> Result<Self, TryReserveError> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(LENGTH_BYTES + key.len() + value.len())?;
        for part in [&length_of(key), key, value] {
            bytes.extend_from_slice(part);
        }
        Ok(Self(bytes.into_boxed_slice()))
    }

    fn split(&self) -> (&[u8], &[u8]) {
        let (length, rest) = self.0.split_first_chunk().expect("a length comes first");
        rest.split_at(u32::from_le_bytes(*length) as usize)
    }

    fn key(&self) -> &[u8] {
        self.split().0
    }

    fn value(&self) -> &[u8] {
        self.split().1
    }
}

impl Borrow<[u8]> for Pair {
    fn borrow(&self) -> &[u8] {
        self.key()
    }
}

impl Hash for Pair {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Pair {}

/// The counts change under the lock of the entry that they count, so they are exact while the
/// whole table is locked.
#[derive(Default)]
struct Table {
    entries: DashMap<Pair, Version>,
    counts: CachePadded<Counts>,
}

#[derive(Default)]
struct Counts {
    entries: AtomicUsize,
    key_bytes: AtomicUsize,
    value_bytes: AtomicUsize,
}

#[derive(Default)]
pub struct SharedMap {
    /// Work on one key shares this lock, and work on the whole map takes it alone.
    table: ShardedLock<Table>,
    /// Outside the table, so that no version comes again after `clear`.
    last_version: CachePadded<AtomicU64>,
}

impl SharedMap {
    fn shared(&self) -> ShardedLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn exclusive(&self) -> ShardedLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn size(&self) -> usize {
        self.shared().counts.entries.load(Relaxed)
    }

    /// Roughly the memory that the entries take.
    pub fn memory(&self) -> usize {
        let counts = &self.shared().counts;
        counts.entries.load(Relaxed) * ENTRY_OVERHEAD
            + counts.key_bytes.load(Relaxed)
            + counts.value_bytes.load(Relaxed)
    }

    /// The version and length of the key's value, which is copied to `out` if it fits.
    pub fn get(&self, key: &[u8], out: &mut [u8]) -> Option<(Version, usize)> {
        let table = self.shared();
        let entry = table.entries.get(key)?;
        let value = entry.key().value();
        if let Some(out) = out.get_mut(..value.len()) {
            out.copy_from_slice(value);
        }
        Some((*entry, value.len()))
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        self.shared().entries.contains_key(key)
    }

    /// Sets the key, unless a version is `expected` and the key has another. Says whether it did.
    pub fn set(
        &self,
        key: &[u8],
        value: &[u8],
        expected: Option<Version>,
    ) -> Result<bool, TryReserveError> {
        let pair = Pair::new(key, value)?;
        let table = self.shared();
        let entry = table.entries.entry(pair);
        let found = match &entry {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(_) => ABSENT,
        };
        if expected.is_some_and(|expected| expected != found) {
            return Ok(false);
        }
        let counts = &table.counts;
        counts.value_bytes.fetch_add(value.len(), Relaxed);
        let version = self.last_version.fetch_add(1, Relaxed) + 1;
        match entry {
            Entry::Occupied(entry) => {
                counts
                    .value_bytes
                    .fetch_sub(entry.key().value().len(), Relaxed);
                entry.replace_entry(version);
            }
            Entry::Vacant(entry) => {
                counts.entries.fetch_add(1, Relaxed);
                counts.key_bytes.fetch_add(key.len(), Relaxed);
                entry.insert(version);
            }
        }
        Ok(true)
    }

    /// Adds to the key's number, from 0, and returns the sum. A number is `tag` and then a
    /// little-endian `f64`. Any other value is left as it is, and gives `None`.
    pub fn add(&self, key: &[u8], tag: u8, n: f64) -> Result<Option<f64>, TryReserveError> {
        loop {
            let mut value = [tag, 0, 0, 0, 0, 0, 0, 0, 0];
            let (version, length) = self.get(key, &mut value).unwrap_or((ABSENT, value.len()));
            let [found, number @ ..] = value;
            if (found, length) != (tag, value.len()) {
                return Ok(None);
            }
            let sum = f64::from_le_bytes(number) + n;
            value[1..].copy_from_slice(&sum.to_le_bytes());
            if self.set(key, &value, Some(version))? {
                return Ok(Some(sum));
            }
        }
    }

    /// Says whether the key had a value.
    pub fn remove(&self, key: &[u8]) -> bool {
        let table = self.shared();
        let counts = &table.counts;
        let removed = table.entries.remove_if(key, |pair, _| {
            counts.entries.fetch_sub(1, Relaxed);
            counts.key_bytes.fetch_sub(key.len(), Relaxed);
            counts.value_bytes.fetch_sub(pair.value().len(), Relaxed);
            true
        });
        removed.is_some()
    }

    pub fn clear(&self) {
        let _freed_outside_the_lock = std::mem::take(&mut *self.exclusive());
    }

    /// The length of a snapshot, which is written to `out` if it fits. It holds each key, and
    /// after it the value if `with_values`.
    pub fn snapshot(&self, with_values: bool, mut out: &mut [u8]) -> usize {
        let table = self.exclusive();
        let lengths = table.counts.entries.load(Relaxed) * LENGTH_BYTES;
        let mut length = lengths + table.counts.key_bytes.load(Relaxed);
        if with_values {
            length += lengths + table.counts.value_bytes.load(Relaxed);
        }
        if length <= out.len() {
            for entry in &table.entries {
                let (key, value) = entry.key().split();
                append(&mut out, key);
                if with_values {
                    append(&mut out, value);
                }
            }
        }
        length
    }
}

/// Writes the bytes after their length, and moves `out` past them.
fn append(out: &mut &mut [u8], bytes: &[u8]) {
    for part in [&length_of(bytes), bytes] {
        let target = out.split_off_mut(..part.len());
        target.expect("the counts are exact").copy_from_slice(part);
    }
}

fn length_of(bytes: &[u8]) -> [u8; LENGTH_BYTES] {
    let length = u32::try_from(bytes.len()).expect("a message is at most 2 GiB");
    length.to_le_bytes()
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_version_from_before_clear_never_matches_again() {
        let map = SharedMap::default();
        map.set(b"key", b"old", None).unwrap();
        let (version, _) = map.get(b"key", &mut []).unwrap();
        map.clear();
        map.set(b"key", b"new", None).unwrap();
        assert_eq!(map.set(b"key", b"stale", Some(version)), Ok(false));
    }

    #[test]
    fn an_add_fails_a_write_that_expects_the_version_before_it() {
        let map = SharedMap::default();
        map.add(b"key", 0, 1.0).unwrap();
        let (version, _) = map.get(b"key", &mut []).unwrap();
        assert_eq!(map.add(b"key", 0, 2.0), Ok(Some(3.0)));
        assert_eq!(map.set(b"key", b"stale", Some(version)), Ok(false));
    }

    #[test]
    fn the_counts_are_exact_after_racing_writes() {
        let map = SharedMap::default();
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let map = &map;
                scope.spawn(move || {
                    for i in 0..20_000 {
                        let key = [(i % 7) as u8];
                        map.set(&key, &[0; 50][..(i + thread) % 50], None).unwrap();
                        map.remove(&[(i % 5) as u8]);
                    }
                });
            }
        });
        for key in 0..7 {
            map.remove(&[key]);
        }
        assert_eq!((map.size(), map.memory()), (0, 0));
    }
}
