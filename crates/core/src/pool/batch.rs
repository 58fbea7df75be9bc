//! Small items of a map that one worker runs in a row, without the pool's lock. Without
//! batches, a map of 2 µs items takes over a third longer.
//!
//! Each result is recorded here before the next item starts. So another thread can reclaim the
//! batch at any moment, and knows exactly which items have finished, which one runs, and which
//! have not started.

use std::time::Duration;

use super::packed::Packed;
use crate::sync::{Mutex, lock};
use crate::time::Instant;

/// How long a batch is meant to take. A worker starts no item of it after that.
pub(super) const BATCH_TIME: Duration = Duration::from_micros(500);
pub(super) const MAX_RESULT_BYTES: usize = 32 << 10;

pub(super) struct Batch {
    /// When its items were submitted, and for which thread.
    pub submitted: Instant,
    pub index: Option<u16>,
    pub ends: Instant,
    progress: Mutex<Option<Progress>>,
}

struct Progress {
    items: Packed,
    results: Packed,
    /// When the item that runs now started.
    item_started: Instant,
}

pub(super) struct Reclaimed {
    pub results: Packed,
    pub unstarted: Packed,
    pub item_started: Instant,
}

impl Batch {
    pub fn new(items: Packed, submitted: Instant, index: Option<u16>, now: Instant) -> Self {
        let results = Packed::empty(items.first);
        Self {
            submitted,
            index,
            ends: now + BATCH_TIME,
            progress: Mutex::new(Some(Progress {
                items,
                results,
                item_started: now,
            })),
        }
    }

    /// Records the running item's result and starts the next item, or else does neither.
    #[inline]
    pub fn advance(&self, value: &[u8]) -> bool {
        let now = Instant::now();
        let Some(progress) = &mut *lock(&self.progress) else {
            return false;
        };
        let goes_on = progress.results.count + 1 < progress.items.count
            && progress.results.payload.bytes.len() + value.len() <= MAX_RESULT_BYTES
            && (cfg!(loom) || now < self.ends);
        if goes_on {
            progress.results.push(value);
            progress.item_started = now;
        }
        goes_on
    }

    /// Leaves the worker only the item that it is running.
    pub fn reclaim(&self) -> Option<Reclaimed> {
        let Progress {
            items,
            results,
            item_started,
        } = lock(&self.progress).take()?;
        let unstarted = items.copy_from(results.count + 1);
        Some(Reclaimed {
            results,
            unstarted,
            item_started,
        })
    }
}
