//! A split's ranges, which workers claim without the pool's lock.

use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::batch::{BATCH_TIME, MAX_RESULT_BYTES};
use super::event::CallId;
use super::packed::Packed;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::Relaxed;
use crate::time::Instant;

pub(super) struct Ranges {
    length: u64,
    count: u64,
    /// The position of the first that is unclaimed. It may run past `count`.
    next: CachePadded<AtomicU64>,
}

impl Ranges {
    pub fn new(length: u64, pieces: u64) -> Self {
        Self {
            length,
            // A result carries its range's position in 32 bits.
            count: pieces.min(length).min(u32::MAX.into()),
            next: CachePadded::new(AtomicU64::new(0)),
        }
    }

    /// The position of a range that nobody else will get.
    #[inline]
    fn claim(&self) -> Option<u64> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&part| part < self.count)
    }

    #[inline]
    fn bounds(&self, part: u64) -> (u64, u64) {
        let bound = |part: u64| u128::from(part) * u128::from(self.length) / u128::from(self.count);
        (bound(part) as u64, bound(part + 1) as u64)
    }

    /// It can only fall, and does so at any moment while a worker has a batch.
    pub fn unclaimed(&self) -> u64 {
        self.count.saturating_sub(self.next.load(Relaxed))
    }

    /// No range is claimed after this.
    pub fn clear(&self) {
        self.next.fetch_add(self.count, Relaxed);
    }
}

/// Ranges that one worker runs in a row, as one running call. Without batches, steps of 20 µs
/// over a grid take a quarter longer.
///
/// No other thread needs its results if the worker stops, because the whole split then fails.
pub(super) struct RangeBatch {
    pub id: CallId,
    /// The range that runs now.
    pub part: u64,
    pub results: Packed,
    ranges: Arc<Ranges>,
    ends: Instant,
}

impl RangeBatch {
    pub fn begin(id: CallId, ranges: &Arc<Ranges>, now: Instant) -> Option<Self> {
        Some(Self {
            id,
            part: ranges.claim()?,
            results: Packed::empty(0),
            ranges: Arc::clone(ranges),
            ends: now + BATCH_TIME,
        })
    }

    pub fn bounds(&self) -> (u64, u64) {
        self.ranges.bounds(self.part)
    }

    /// Records the running range's result and claims the next range, or else does neither.
    #[inline]
    pub fn advance(&mut self, value: &[u8]) -> Option<(u64, u64)> {
        let goes_on = self.results.payload.bytes.len() + value.len() <= MAX_RESULT_BYTES
            && (cfg!(loom) || Instant::now() < self.ends);
        let next = goes_on.then(|| self.ranges.claim())??;
        self.results.push_part(self.part, value);
        self.part = next;
        Some(self.bounds())
    }
}
