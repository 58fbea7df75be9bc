//! A map of bytes to bytes that any thread may use. The caller encodes keys and values.
//!
//! No method runs the caller's code while it holds a lock, so a thread that is stopped between
//! calls leaves the map unlocked and whole.

use std::collections::TryReserveError;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::{ShardedLock, ShardedLockReadGuard, ShardedLockWriteGuard};
use scc::hash_map::Entry;

/// Tells one write of a key from every other write to the map.
pub type Version = u64;

/// The version of a key that has no value.
pub const ABSENT: Version = 0;

/// In a snapshot, each key and each value follows its length, a little-endian `u32`.
const LENGTH_BYTES: usize = size_of::<u32>();

/// About what an entry takes beyond its bytes: its place in the table, and two allocations.
const ENTRY_OVERHEAD: usize = 96;

struct Value {
    version: Version,
    bytes: Box<[u8]>,
}

/// The counts change under the lock of the entry that they count, so they are exact while the
/// whole table is locked.
#[derive(Default)]
struct Table {
    entries: scc::HashMap<Box<[u8]>, Value>,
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
        self.shared().entries.read_sync(key, |_, value| {
            if let Some(out) = out.get_mut(..value.bytes.len()) {
                out.copy_from_slice(&value.bytes);
            }
            (value.version, value.bytes.len())
        })
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        self.shared().entries.contains_sync(key)
    }

    /// Sets the key, unless a version is `expected` and the key has another. Says whether it did.
    pub fn set(
        &self,
        key: &[u8],
        bytes: &[u8],
        expected: Option<Version>,
    ) -> Result<bool, TryReserveError> {
        let (owned_key, bytes) = (try_copy(key)?, try_copy(bytes)?);
        let table = self.shared();
        let entry = table.entries.entry_sync(owned_key);
        let found = match &entry {
            Entry::Occupied(entry) => entry.get().version,
            Entry::Vacant(_) => ABSENT,
        };
        if expected.is_some_and(|expected| expected != found) {
            return Ok(false);
        }
        let counts = &table.counts;
        counts.value_bytes.fetch_add(bytes.len(), Relaxed);
        let version = self.last_version.fetch_add(1, Relaxed) + 1;
        let value = Value { version, bytes };
        match entry {
            Entry::Occupied(mut entry) => {
                let old = entry.insert(value);
                counts.value_bytes.fetch_sub(old.bytes.len(), Relaxed);
            }
            Entry::Vacant(entry) => {
                counts.entries.fetch_add(1, Relaxed);
                counts.key_bytes.fetch_add(key.len(), Relaxed);
                entry.insert_entry(value);
            }
        }
        Ok(true)
    }

    /// Says whether the key had a value.
    pub fn remove(&self, key: &[u8]) -> bool {
        let table = self.shared();
        let counts = &table.counts;
        let removed = table.entries.remove_if_sync(key, |value| {
            counts.entries.fetch_sub(1, Relaxed);
            counts.key_bytes.fetch_sub(key.len(), Relaxed);
            counts.value_bytes.fetch_sub(value.bytes.len(), Relaxed);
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
            table.entries.iter_sync(|key, value| {
                append(&mut out, key);
                if with_values {
                    append(&mut out, &value.bytes);
                }
                true
            });
        }
        length
    }
}

/// Writes the bytes after their length, and moves `out` past them.
fn append(out: &mut &mut [u8], bytes: &[u8]) {
    let length = u32::try_from(bytes.len()).expect("a message is at most 2 GiB");
    for part in [&length.to_le_bytes(), bytes] {
        let target = out.split_off_mut(..part.len());
        target.expect("the counts are exact").copy_from_slice(part);
    }
}

/// Running out of memory must fail the write, not abort the process.
fn try_copy(bytes: &[u8]) -> Result<Box<[u8]>, TryReserveError> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len())?;
    copy.extend_from_slice(bytes);
    Ok(copy.into_boxed_slice())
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
