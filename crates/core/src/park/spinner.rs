//! Spinning before a sleep, for as long as it pays.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::Parker;

/// Enough for a peer that is already running to answer.
const BRIEF: Duration = Duration::from_micros(2);
/// Spun while spinning pays: enough for a sleeping peer to wake and answer.
const PATIENT: Duration = Duration::from_micros(60);
/// A longer wait costs more CPU than the sleep that it saves.
const WORTHWHILE: Duration = Duration::from_micros(25);
/// After a wait in vain, one that comes this much later is not worth even a brief spin.
const SPARSE: Duration = Duration::from_micros(500);
/// The most waits that pass between two patient ones.
const MAX_PENALTY: u32 = 256;
/// A yield that takes longer has run another thread.
const SWITCHED: Duration = Duration::from_nanos(1200);

/// One that takes longer has given a time slice to a thread with other work, such as V8's
/// compiler. A sleeper would have had its core back at once.
const SLICE_LOST: Duration = Duration::from_micros(500);
/// The longest that spins stay brief for that reason.
const MAX_CROWDED: Duration = Duration::from_millis(100);

/// One thread's record of whether spinning has paid lately.
#[derive(Default)]
pub struct Spinner {
    brief_waits_left: u32,
    penalty: u32,
    /// When the last wait began, if it was in vain.
    missed: Option<Instant>,
    /// Whether the last unpark came from a thread that needed this core to get there.
    shares_core: bool,
    /// While other threads want the core, so that a spin must not yield it.
    crowded: Option<Range<Instant>>,
}

impl Spinner {
    /// Waits a few microseconds from `start` for an unpark, and takes it.
    pub fn spin(&mut self, parker: &Parker, start: Instant) -> bool {
        if parker.take() {
            return true;
        }
        if cfg!(loom) {
            return false;
        }
        let patient = self.brief_waits_left == 0 && !self.is_crowded(start);
        let sparse = self.missed.is_some_and(|missed| start > missed + SPARSE);
        let waited = match (patient, sparse) {
            (false, true) => Duration::ZERO,
            _ => self.spin_until(
                || parker.is_notified(),
                start,
                if patient { PATIENT } else { BRIEF },
            ),
        };
        let notified = parker.take();
        self.missed = (!notified).then_some(start);
        if notified && waited < WORTHWHILE {
            self.penalty /= 2;
            self.brief_waits_left = 0;
        } else if patient {
            self.brief_waits_left = self.penalty;
            self.penalty = (self.penalty * 2 + 1).min(MAX_PENALTY);
        } else {
            self.brief_waits_left = self.brief_waits_left.saturating_sub(1);
        }
        notified
    }

    fn is_crowded(&self, now: Instant) -> bool {
        self.crowded.as_ref().is_some_and(|it| now < it.end)
    }

    /// Keeps spins brief for as long as the slice was, or for longer if one was lost just before.
    #[cold]
    fn lose_slice(&mut self, slice: Range<Instant>) {
        let lost = slice.end - slice.start;
        let last = self.crowded.take().filter(|it| slice.start < it.end + lost);
        let time = last.map_or(lost, |it| (it.end - it.start) * 2 + lost);
        self.crowded = Some(slice.end..slice.end + time.min(MAX_CROWDED));
    }

    /// Waits for `done`, until `limit` after `start` at most. Returns roughly how long that took.
    pub(crate) fn spin_until(
        &mut self,
        done: impl Fn() -> bool,
        start: Instant,
        limit: Duration,
    ) -> Duration {
        let limit = if self.is_crowded(start) { BRIEF } else { limit };
        let mut waited = Duration::ZERO;
        while waited < limit {
            // The peer may be waiting for this very core.
            if limit > BRIEF && (self.shares_core || waited > BRIEF) {
                std::thread::yield_now();
                let before = std::mem::replace(&mut waited, start.elapsed());
                let away = waited - before;
                self.shares_core = away > SWITCHED && done();
                if away > SLICE_LOST {
                    self.lose_slice(start + before..start + waited);
                }
            }
            for _ in 0..16 {
                if done() {
                    return waited;
                }
                std::hint::spin_loop();
            }
            waited = start.elapsed();
        }
        waited
    }
}
