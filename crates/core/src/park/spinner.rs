//! Spinning before a sleep, for as long as it pays. Without it, calls made back to back take twenty
//! times as long.

use std::ops::Range;
use std::time::Duration;

use super::Parker;
use crate::time::Instant;

/// Enough for a sleeping peer to wake and answer.
const PATIENT: Duration = Duration::from_micros(60);
/// A longer wait costs more CPU than the sleep that it saves.
const WORTHWHILE: Duration = Duration::from_micros(25);
/// So many longer waits in a row are borne, since the peer may have had to wake for them. With
/// none, transfers take 30% longer.
const SLOW_ANSWERS: u32 = 2;
/// The most waits that pass between two spins.
const MAX_PENALTY: u32 = 256;
/// A spin yields its core this often. An unpark is not seen during that system call.
const YIELD_EVERY: Duration = Duration::from_micros(8);
/// A yield that takes longer has run another thread.
const SWITCHED: Duration = Duration::from_nanos(1200);

/// One that takes longer has given a time slice to a thread with other work, such as V8's
/// compiler. A sleeper would have had its core back at once. Ignoring that makes calls beside busy
/// processes take two to eight times as long.
const SLICE_LOST: Duration = Duration::from_micros(500);
/// The longest that spins do not yield for that reason.
const MAX_CROWDED: Duration = Duration::from_millis(100);

/// One thread's record of whether spinning has paid lately.
#[derive(Default)]
pub struct Spinner {
    /// The waits that go straight to sleep, and how many will after the next spin in vain.
    skips_left: u32,
    penalty: u32,
    slow_answers: u32,
    /// When the last wait began, if it ended in a sleep.
    slept: Option<Instant>,
    /// Whether the last unpark came from a thread that needed this core to get there.
    /// Without this, calls on one core take over three times as long.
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
        // Two threads that have both taken to sleeping could otherwise keep each other at it. That
        // made transfers on one core take 40% longer.
        let would_have_paid = |slept| (slept..slept + WORTHWHILE).contains(&parker.woken_at());
        if self.slept.replace(start).is_some_and(would_have_paid) {
            self.skips_left = 0;
        }
        if self.skips_left > 0 {
            self.skips_left -= 1;
            return false;
        }
        let waited = self.spin_until(|| parker.is_notified(), start, PATIENT);
        let notified = parker.take();
        self.slept.take_if(|_| notified);
        if notified && waited < WORTHWHILE {
            (self.penalty, self.slow_answers) = (self.penalty / 2, 0);
        } else if notified && self.slow_answers < SLOW_ANSWERS {
            self.slow_answers += 1;
        } else {
            (self.skips_left, self.slow_answers) = (self.penalty, 0);
            self.penalty = (self.penalty * 2 + 1).min(MAX_PENALTY);
        }
        notified
    }

    fn is_crowded(&self, now: Instant) -> bool {
        self.crowded.as_ref().is_some_and(|it| now < it.end)
    }

    /// Keeps spins from yielding for as long as the slice was, or for longer if one was lost just before.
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
        let may_yield = !self.is_crowded(start);
        let mut waited = Duration::ZERO;
        let mut yield_at = if self.shares_core {
            waited
        } else {
            YIELD_EVERY
        };
        while waited < limit {
            // The peer may be waiting for this very core.
            if may_yield && waited >= yield_at {
                std::thread::yield_now();
                let before = std::mem::replace(&mut waited, start.elapsed());
                let away = waited - before;
                self.shares_core = away > SWITCHED && done();
                yield_at = waited + YIELD_EVERY;
                if away > SLICE_LOST {
                    self.lose_slice(start + before..start + waited);
                }
            }
            for _ in 0..8 {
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
