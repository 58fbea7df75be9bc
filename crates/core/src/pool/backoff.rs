//! Keeps all workers but one out of a burst of tiny jobs, where they would only fight over locks.
//!
//! One worker, the lead, takes the jobs. A second sleeps for short intervals, and checks that the
//! lead keeps up. The rest stay idle. When the lead falls behind, all of them are unparked.
//! Without this, a burst on 4 or 16 threads takes a fifth longer, even on two cores.

use std::time::Duration;

use super::injector::{Injector, Unparks, WorkerId};

/// A job that takes less than this gains nothing from a second worker.
pub(super) const TINY: Duration = Duration::from_micros(2);
/// A job waits for two of these at most while a worker is free. `thread::sleep` keeps to so
/// short a time on Windows too, which a timed wait on a condition variable does not.
pub(super) const INTERVAL: Duration = Duration::from_micros(400);
/// The tiny jobs in a row after which a worker backs off.
const STREAK: u32 = 16;
/// The lead has fallen behind if it takes fewer jobs in an interval, and some wait.
const JOBS_PER_INTERVAL: u64 = 200;
/// Bursts come with gaps, so this many quiet intervals in a row do not end the backoff.
const QUIET_INTERVALS: u32 = 3;

/// What a worker that could take a job does.
#[derive(PartialEq, Eq)]
pub(super) enum Verdict {
    Take,
    /// Sleep for `INTERVAL` with no lock held, and then ask again.
    Sleep,
    /// Leave the jobs to the lead.
    Leave,
}

#[derive(Default)]
pub(super) struct Backoff {
    streak: u32,
    taken: u64,
    last_taker: WorkerId,
    sleeper: Option<Sleeper>,
}

struct Sleeper {
    worker: WorkerId,
    lead: WorkerId,
    /// As of its last check.
    taken: u64,
    waiting: u64,
    quiet_intervals: u32,
}

impl Backoff {
    #[inline]
    pub fn took(&mut self, worker: WorkerId, jobs: u64) {
        self.taken += jobs;
        self.last_taker = worker;
    }

    /// Notes the time of a job that stands for `jobs` of them.
    #[inline]
    pub fn ran(&mut self, time: Duration, jobs: u32) {
        self.streak = match time < TINY {
            true => self.streak.saturating_add(jobs),
            false => 0,
        };
    }

    #[inline]
    pub fn jobs_are_tiny(&self) -> bool {
        self.streak >= STREAK
    }

    #[inline]
    pub fn is_sleeper(&self, worker: WorkerId) -> bool {
        self.sleeper.as_ref().is_some_and(|it| it.worker == worker)
    }

    #[inline]
    pub fn judge<Job, Flags: Default>(
        &mut self,
        worker: WorkerId,
        waiting: usize,
        injector: &Injector<Job, Flags>,
        unparks: &mut Unparks,
    ) -> Verdict {
        let waiting = waiting as u64;
        let Some(sleeper) = &mut self.sleeper else {
            let contended = self.jobs_are_tiny() && self.last_taker != worker && waiting > 0;
            return match contended {
                true => self.begin(worker, waiting, injector),
                false => Verdict::Take,
            };
        };
        if worker == sleeper.lead {
            return Verdict::Take;
        } else if worker != sleeper.worker {
            return Verdict::Leave;
        }
        let progress = self.taken - sleeper.taken;
        let slow = progress < JOBS_PER_INTERVAL.min(sleeper.waiting) || self.streak == 0;
        (sleeper.taken, sleeper.waiting) = (self.taken, waiting);
        sleeper.quiet_intervals = match progress < u64::from(STREAK) {
            true => sleeper.quiet_intervals + 1,
            false => 0,
        };
        if (slow && waiting > 0) || sleeper.quiet_intervals > QUIET_INTERVALS {
            self.end(waiting > 0, injector, unparks);
            return Verdict::Take;
        }
        Verdict::Sleep
    }

    #[cold]
    fn begin<Job, Flags: Default>(
        &mut self,
        worker: WorkerId,
        waiting: u64,
        injector: &Injector<Job, Flags>,
    ) -> Verdict {
        let mut injector = injector.lock();
        // An idle worker may be asleep, and nothing would unpark it for the jobs that wait.
        if injector.is_idle(self.last_taker) {
            return Verdict::Take;
        }
        injector.set_lead(Some(self.last_taker));
        self.sleeper = Some(Sleeper {
            worker,
            lead: self.last_taker,
            taken: self.taken,
            waiting,
            quiet_intervals: 0,
        });
        Verdict::Sleep
    }

    /// Pushes have unparked only the lead, so all are unparked if any job waits.
    pub fn end<Job, Flags: Default>(
        &mut self,
        any_waiting: bool,
        injector: &Injector<Job, Flags>,
        unparks: &mut Unparks,
    ) {
        self.streak = 0;
        let was_on = self.sleeper.take().is_some();
        let mut injector = injector.lock();
        injector.set_lead(None);
        if any_waiting || (was_on && injector.has_jobs()) {
            injector.notify_all(unparks);
        }
    }
}
