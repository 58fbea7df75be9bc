//! How a consumer keeps out of the way when jobs are so short that the queue is the bottleneck.
//!
//! One consumer then outruns several, which would only fight over the locks. So the others sleep,
//! and one of them, the watcher, wakes at short intervals to see that the first keeps up.

use std::time::{Duration, Instant};

use crate::Bell;

/// A job that takes less than this gains nothing from a second consumer.
pub(crate) const TINY: Duration = Duration::from_micros(1);
/// The watcher's interval. A job waits at most two of these while a consumer is free.
const NAP: Duration = Duration::from_micros(400);
/// With fewer jobs taken in a nap, and some left from before it, the watcher joins in.
const JOBS_PER_NAP: u64 = 300;
/// A watch outlasts this many naps without a job, since bursts come with gaps.
const IDLE_NAPS: u32 = 3;
/// For each job of the last refill, how long a busy producer is left undisturbed before the next.
/// Every refill costs the producer a few cache misses.
const HOLD_OFF_EACH: Duration = Duration::from_nanos(200);
const MAX_HOLD_OFF: Duration = Duration::from_micros(16);
/// A refill of this many shows a producer that does not wait for results.
const BURST: usize = 3;
/// The tiny jobs in a row after which a consumer steps aside. Stepping aside in vain raises it.
const MIN_STREAK: u32 = 16;
const MAX_STREAK: u32 = 4096;

/// What a consumer does, with no lock held, before it looks again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    HoldOff(Duration),
    Nap,
}

impl Pause {
    /// Returns whether the bell was rung meanwhile, and the ring taken.
    pub fn serve(self, bell: &Bell) -> bool {
        let Self::HoldOff(time) = self else {
            return bell.park(Some(NAP));
        };
        spin_until(Instant::now() + time);
        false
    }
}

pub(crate) fn spin_until(end: Instant) {
    while Instant::now() < end {
        std::hint::spin_loop();
    }
}

/// What one consumer has seen of the jobs lately.
pub(crate) struct Pace {
    streak: u32,
    streak_needed: u32,
    last_refill: usize,
    watch: Option<Watch>,
}

/// What a watcher sees of the queue.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    /// Jobs taken so far, by anyone.
    pub taken: u64,
    pub waiting: usize,
    /// Whether the consumer that took the last job had just run a tiny one.
    pub tiny: bool,
}

struct Watch {
    before_nap: Sighting,
    idle_naps: u32,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            streak: 0,
            streak_needed: MIN_STREAK,
            last_refill: 0,
            watch: None,
        }
    }

    /// Notes how long a job took that stands for `jobs` of them.
    pub fn ran(&mut self, took: Duration, jobs: u32) {
        self.streak = if took < TINY {
            self.streak.saturating_add(jobs)
        } else {
            0
        };
    }

    pub fn refilled(&mut self, jobs: usize) {
        self.last_refill = jobs;
    }

    /// A pause in which jobs can gather, at most once for each refill.
    pub fn hold_off(&mut self) -> Option<Pause> {
        let jobs = std::mem::take(&mut self.last_refill);
        let time = HOLD_OFF_EACH.saturating_mul(jobs.try_into().unwrap_or(u32::MAX));
        (jobs >= BURST && self.is_tiny()).then_some(Pause::HoldOff(time.min(MAX_HOLD_OFF)))
    }

    pub fn is_tiny(&self) -> bool {
        self.streak > 0
    }

    pub fn is_spare(&self) -> bool {
        self.streak >= self.streak_needed
    }

    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    pub fn start_watching(&mut self, before_nap: Sighting) {
        self.watch = Some(Watch {
            before_nap,
            idle_naps: 0,
        });
    }

    /// After a nap, whether to take another.
    pub fn keeps_watching(&mut self, now: Sighting) -> bool {
        let Some(watch) = &mut self.watch else {
            return false;
        };
        let before = std::mem::replace(&mut watch.before_nap, now);
        let progress = now.taken - before.taken;
        watch.idle_naps = if progress == 0 {
            watch.idle_naps + 1
        } else {
            0
        };
        let slow = progress < JOBS_PER_NAP.min(before.waiting as u64);
        let falls_behind = now.waiting > 0 && (slow || !now.tiny);
        self.streak_needed = match falls_behind {
            true => (self.streak_needed * 2).min(MAX_STREAK),
            false => (self.streak_needed / 2).max(MIN_STREAK),
        };
        !falls_behind && watch.idle_naps <= IDLE_NAPS
    }

    /// Returns whether it was watching.
    pub fn stop_watching(&mut self) -> bool {
        self.streak = 0;
        self.watch.take().is_some()
    }
}
