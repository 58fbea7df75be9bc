//! Large buffers, kept for reuse: filling fresh pages costs several times the copy itself.
//! Without them, 64 KB of text outside Latin-1 takes 70% longer there and back.

use std::collections::TryReserveError;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The allocator reuses smaller ones well enough.
const MIN_BYTES: usize = 32 << 10;
/// For each kind of buffer.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// Shared, because one thread fills a buffer and another empties it.
pub struct Spares<T>(Mutex<Kept<T>>);

struct Kept<T> {
    buffers: Vec<Vec<T>>,
    bytes: usize,
}

pub static BYTES: Spares<u8> = Spares::new();
pub static UTF16: Spares<u16> = Spares::new();

impl<T> Spares<T> {
    const fn new() -> Self {
        Self(Mutex::new(Kept {
            buffers: Vec::new(),
            bytes: 0,
        }))
    }

    fn lock(&self) -> MutexGuard<'_, Kept<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An empty buffer with room for `capacity` units, and not for twice that. Running out of
    /// memory must fail the call, not abort the process.
    pub fn take(&self, capacity: usize) -> Result<Vec<T>, TryReserveError> {
        if capacity * size_of::<T>() >= MIN_BYTES {
            let mut kept = self.lock();
            let fits = |spare: &Vec<T>| (capacity..2 * capacity).contains(&spare.capacity());
            if let Some(index) = kept.buffers.iter().rposition(fits) {
                let buffer = kept.buffers.remove(index);
                kept.bytes -= buffer.capacity() * size_of::<T>();
                return Ok(buffer);
            }
        }
        let mut buffer = Vec::new();
        buffer.try_reserve_exact(capacity)?;
        Ok(buffer)
    }

    pub fn give(&self, mut buffer: Vec<T>) {
        let bytes = buffer.capacity() * size_of::<T>();
        if bytes < MIN_BYTES {
            return;
        }
        let mut kept = self.lock();
        if kept.bytes + bytes <= MAX_KEPT_BYTES {
            buffer.clear();
            kept.bytes += bytes;
            kept.buffers.push(buffer);
        }
    }

    pub fn free(&self) {
        let mut kept = self.lock();
        kept.bytes = 0;
        let buffers = std::mem::take(&mut kept.buffers);
        drop((kept, buffers));
    }
}
