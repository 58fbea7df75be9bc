//! Large buffers, kept for reuse: filling fresh pages costs several times the copy itself.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// The allocator reuses smaller ones well enough.
const MIN_BYTES: usize = 128 << 10;
const MAX_KEPT_BYTES: usize = 128 << 20;

/// Shared, because one thread fills a buffer and another empties it.
static SPARES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

fn spares() -> MutexGuard<'static, Vec<Vec<u8>>> {
    SPARES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An empty buffer with room for `bytes`, and not for twice that.
pub fn take(bytes: usize) -> Option<Vec<u8>> {
    if bytes < MIN_BYTES {
        return None;
    }
    let mut spares = spares();
    let fits = |spare: &Vec<u8>| (bytes..2 * bytes).contains(&spare.capacity());
    let index = spares.iter().rposition(fits)?;
    keep_freed_pages();
    Some(spares.remove(index))
}

/// V8 frees received buffers some 32 MiB at a time. glibc would hand those pages straight back,
/// and the next buffers would fault them in again, which triples the cost of a message. It keeps
/// twice the largest block that it has seen freed, so it is shown one, untouched.
fn keep_freed_pages() {
    /// glibc takes no notice of 32 MiB or more.
    const BLOCK: usize = 31 << 20;
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(BLOCK))));
}

pub fn give(mut buffer: Vec<u8>) {
    if buffer.capacity() < MIN_BYTES {
        return;
    }
    let mut spares = spares();
    if spares.iter().map(Vec::capacity).sum::<usize>() + buffer.capacity() <= MAX_KEPT_BYTES {
        buffer.clear();
        spares.push(buffer);
    }
}

pub fn free() {
    let _freed_outside_the_lock = std::mem::take(&mut *spares());
}
