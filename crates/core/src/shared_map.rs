//! A map of bytes to bytes that any thread may use. The caller encodes keys and values.
//!
//! No method runs the caller's code while it holds a lock, so a thread that is stopped between
//! calls leaves the map unlocked and whole.

use std::collections::TryReserveError;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::mem::{swap, take};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LockResult, PoisonError, RwLock};

use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::ShardedLock;
use hashbrown::HashTable;

/// Tells one write of a key from every other write of that key.
pub type Version = u64;

/// The version of a key that has no value.
pub const ABSENT: Version = 0;

const VERSION_BYTES: usize = size_of::<Version>();
/// In a snapshot, each key and each value follows its length, a little-endian `u32`.
const LENGTH_BYTES: usize = size_of::<u32>();

/// About what an entry takes beyond its bytes: its place in the table, and the allocator's share.
const ENTRY_OVERHEAD: usize = 64;

/// Enough that two threads seldom want one at once.
const SHARDS: usize = 64;

/// A version, a key's length, the key and its value in one allocation, since a read in a large map
/// spends most of its time on cache misses.
#[derive(Default)]
struct Entry(Box<[u8]>);

impl Entry {
    /// Running out of memory must fail the write, not abort the process.
    fn new(key: &[u8], value: &[u8]) -> Result<Self, TryReserveError> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(VERSION_BYTES + LENGTH_BYTES + key.len() + value.len())?;
        for part in [&ABSENT.to_le_bytes()[..], &length_of(key), key, value] {
            bytes.extend_from_slice(part);
        }
        Ok(Self(bytes.into_boxed_slice()))
    }

    fn version(&self) -> Version {
        Version::from_le_bytes(*self.0.first_chunk().expect("a version comes first"))
    }

    /// Gives the entry the version after `last`.
    fn stamp(&mut self, last: &mut Version) {
        *last += 1;
        self.0[..VERSION_BYTES].copy_from_slice(&last.to_le_bytes());
    }

    fn split(&self) -> (&[u8], &[u8]) {
        let rest = &self.0[VERSION_BYTES..];
        let (length, rest) = rest.split_first_chunk().expect("a length comes next");
        rest.split_at(u32::from_le_bytes(*length) as usize)
    }

    fn key(&self) -> &[u8] {
        self.split().0
    }

    fn value(&self) -> &[u8] {
        self.split().1
    }
}

#[derive(Default)]
struct Shard {
    entries: HashTable<Entry>,
    /// Outlives `clear`, so that no version comes again.
    last_version: Version,
}

struct Shards(Box<[CachePadded<RwLock<Shard>>]>);

impl Default for Shards {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| CachePadded::default()).collect())
    }
}

impl Shards {
    /// A table uses the lowest bits of a hash and the highest, so this takes some from the middle.
    fn of(&self, hash: u64) -> &RwLock<Shard> {
        &self.0[(hash >> 32) as usize % SHARDS]
    }

    fn tables(&mut self) -> impl Iterator<Item = &mut HashTable<Entry>> {
        (self.0.iter_mut()).map(|shard| &mut unpoison(shard.get_mut()).entries)
    }
}

/// The counts change under the lock of the entry that they count, so they are exact while the
/// whole map is locked.
#[derive(Default)]
struct Counts {
    entries: AtomicUsize,
    key_bytes: AtomicUsize,
    value_bytes: AtomicUsize,
}

#[derive(Default)]
pub struct SharedMap {
    /// Work on one key shares this lock, and work on the whole map takes it alone. Each thread has
    /// a part of the lock to itself, so sharing it is cheap.
    shards: ShardedLock<Shards>,
    hasher: RandomState,
    counts: CachePadded<Counts>,
}

impl SharedMap {
    pub fn size(&self) -> usize {
        self.counts.entries.load(Relaxed)
    }

    /// Roughly the memory that the map takes.
    pub fn memory(&self) -> usize {
        SHARDS * size_of::<CachePadded<RwLock<Shard>>>()
            + self.size() * ENTRY_OVERHEAD
            + self.counts.key_bytes.load(Relaxed)
            + self.counts.value_bytes.load(Relaxed)
    }

    /// The version and length of the key's value, which is copied to `out` if it fits.
    pub fn get(&self, key: &[u8], out: &mut [u8]) -> Option<(Version, usize)> {
        let (hash, shards) = (self.hash(key), unpoison(self.shards.read()));
        let shard = unpoison(shards.of(hash).read());
        let entry = shard.entries.find(hash, |entry| entry.key() == key)?;
        let value = entry.value();
        if let Some(out) = out.get_mut(..value.len()) {
            out.copy_from_slice(value);
        }
        Some((entry.version(), value.len()))
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        self.get(key, &mut []).is_some()
    }

    /// Sets the key, unless a version is `expected` and the key has another. Says whether it did.
    pub fn set(
        &self,
        key: &[u8],
        value: &[u8],
        expected: Option<Version>,
    ) -> Result<bool, TryReserveError> {
        // Whichever entry is left here is freed outside the lock.
        let mut entry = Entry::new(key, value)?;
        Ok(self.write(key, |shard, hash| {
            let found = shard.entries.find_mut(hash, |entry| entry.key() == key);
            let version = found.as_deref().map_or(ABSENT, Entry::version);
            if expected.is_some_and(|expected| expected != version) {
                return false;
            }
            match found {
                Some(found) => {
                    let change = value.len().wrapping_sub(found.value().len());
                    if change != 0 {
                        self.counts.value_bytes.fetch_add(change, Relaxed);
                    }
                    entry.stamp(&mut shard.last_version);
                    swap(found, &mut entry);
                }
                None => self.insert(shard, hash, take(&mut entry)),
            }
            true
        }))
    }

    /// Adds to the key's number, from 0, and returns the sum. A number is `tag` and then a
    /// little-endian `f64`. Any other value is left as it is, and gives `None`.
    pub fn add(&self, key: &[u8], tag: u8, n: f64) -> Result<Option<f64>, TryReserveError> {
        self.write(key, |shard, hash| {
            let Some(entry) = shard.entries.find_mut(hash, |entry| entry.key() == key) else {
                let (sum, mut value) = (0.0 + n, [tag; 1 + size_of::<f64>()]);
                value[1..].copy_from_slice(&sum.to_le_bytes());
                self.insert(shard, hash, Entry::new(key, &value)?);
                return Ok(Some(sum));
            };
            let is_number =
                matches!(entry.value().split_last_chunk::<8>(), Some((head, _)) if head == [tag]);
            let Some(number) = entry.0.last_chunk_mut().filter(|_| is_number) else {
                return Ok(None);
            };
            let sum = f64::from_le_bytes(*number) + n;
            *number = sum.to_le_bytes();
            entry.stamp(&mut shard.last_version);
            Ok(Some(sum))
        })
    }

    /// Says whether the key had a value.
    pub fn remove(&self, key: &[u8]) -> bool {
        let removed = self.write(key, |shard, hash| {
            let found = shard.entries.find_entry(hash, |entry| entry.key() == key);
            let (entry, _) = found.ok()?.remove();
            let counts = &self.counts;
            counts.entries.fetch_sub(1, Relaxed);
            counts.key_bytes.fetch_sub(key.len(), Relaxed);
            counts.value_bytes.fetch_sub(entry.value().len(), Relaxed);
            Some(entry)
        });
        removed.is_some()
    }

    pub fn clear(&self) {
        let mut shards = unpoison(self.shards.write());
        let tables: Vec<_> = shards.tables().map(take).collect();
        let counts = &self.counts;
        for count in [&counts.entries, &counts.key_bytes, &counts.value_bytes] {
            count.store(0, Relaxed);
        }
        // The entries are freed outside the lock.
        drop((shards, tables));
    }

    /// The length of a snapshot, which is written to `out` if it fits. It holds each key, and
    /// after it the value if `with_values`.
    pub fn snapshot(&self, with_values: bool, mut out: &mut [u8]) -> usize {
        let mut shards = unpoison(self.shards.write());
        let lengths = self.size() * LENGTH_BYTES;
        let mut length = lengths + self.counts.key_bytes.load(Relaxed);
        if with_values {
            length += lengths + self.counts.value_bytes.load(Relaxed);
        }
        if length <= out.len() {
            for entry in shards.tables().flat_map(|table| table.iter()) {
                let (key, value) = entry.split();
                append(&mut out, key);
                if with_values {
                    append(&mut out, value);
                }
            }
        }
        length
    }

    fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish()
    }

    /// Gives `write` the key's shard and hash.
    fn write<R>(&self, key: &[u8], write: impl FnOnce(&mut Shard, u64) -> R) -> R {
        let (hash, shards) = (self.hash(key), unpoison(self.shards.read()));
        let mut shard = unpoison(shards.of(hash).write());
        write(&mut shard, hash)
    }

    /// The shard must not have the entry's key.
    fn insert(&self, shard: &mut Shard, hash: u64, mut entry: Entry) {
        let (key, value) = entry.split();
        self.counts.entries.fetch_add(1, Relaxed);
        self.counts.key_bytes.fetch_add(key.len(), Relaxed);
        self.counts.value_bytes.fetch_add(value.len(), Relaxed);
        entry.stamp(&mut shard.last_version);
        let rehash = |entry: &Entry| self.hash(entry.key());
        shard.entries.insert_unique(hash, entry, rehash);
    }
}

fn unpoison<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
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
        assert_eq!(
            (map.size(), map.memory()),
            (0, SharedMap::default().memory())
        );
    }

    #[test]
    fn an_add_fails_a_write_that_expects_the_version_before_it() {
        let map = SharedMap::default();
        map.add(b"key", 0, 1.0).unwrap();
        let (version, _) = map.get(b"key", &mut []).unwrap();
        assert_eq!(map.add(b"key", 0, 2.0), Ok(Some(3.0)));
        assert_eq!(map.set(b"key", b"stale", Some(version)), Ok(false));
    }
}
