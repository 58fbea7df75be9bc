//! The job queue and its wake-up protocol, shared by both kinds of worker.
//!
//! Producers push at the back, under this queue's lock. Consumers keep the front under a lock
//! of their own and refill it a batch at a time, so the two sides seldom meet.
//!
//! No wake is lost, because a consumer enlists under the same hold of the lock in which it saw
//! too few jobs, and a producer picks whom to ring under the hold in which it pushed.
//! The one exception is a watch (see `pace`): the watcher sleeps on a timer instead of a list,
//! and rings everyone when it stops.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use smallvec::SmallVec;

use crate::Bell;
use crate::batch::Batch;
use crate::pace::{Pace, Pause, Sighting};
use crate::sync::{Mutex, MutexGuard, lock};

pub(crate) struct Queue<T>(CachePadded<Mutex<Back<T>>>);

/// In this order, what a push touches fits in one cache line with the lock.
#[repr(C)]
struct Back<T> {
    jobs: Batch<T>,
    /// Consumers with no job. The last is rung first: it is the likeliest to be spinning still.
    idle: Bells,
    /// While a watcher answers for the waiting jobs, the only consumer that a push rings.
    lead: Option<Name>,
    /// Consumers with a job and room for more. Any may be stuck in its job, so all are rung.
    sharing: Bells,
}

/// The consumers' end.
pub(crate) struct Front<T> {
    pub jobs: VecDeque<T>,
    taken: u64,
    last_taker: Name,
    pub last_was_tiny: bool,
}

type Bells = SmallVec<Arc<Bell>, 2>;

/// Tells consumers apart.
type Name = NonZeroUsize;

fn name(bell: &Arc<Bell>) -> Name {
    NonNull::from(&**bell).addr()
}

/// One consumer's place in a [`Queue`].
pub(crate) struct Consumer {
    pub bell: Arc<Bell>,
    pub pace: Pace,
    /// False only if it is on neither list.
    enlisted: bool,
}

/// On what terms a consumer takes a job.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    /// It takes one only if more than this many wait.
    pub beyond: usize,
    pub sharing: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The first job at the front is this consumer's.
    Take,
    /// It is enlisted, and will be rung.
    Sleep,
    /// It is not enlisted, and must claim again after the pause.
    Pause(Pause),
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self(CachePadded::new(Mutex::new(Back {
            jobs: Batch::default(),
            idle: Bells::new(),
            sharing: Bells::new(),
            lead: None,
        })))
    }

    /// Returns whether a consumer with no job will come for this one.
    #[inline]
    pub fn push(&self, job: T) -> bool {
        let mut back = lock(&self.0);
        back.jobs.push(job);
        Self::ring_one(back)
    }

    /// Pushes a job that nobody is rung for. Unless it is seen to be taken, `announce` must follow.
    pub fn push_quietly(&self, job: T) {
        lock(&self.0).jobs.push(job);
    }

    /// Rings as a push does.
    pub fn announce(&self) -> bool {
        Self::ring_one(lock(&self.0))
    }

    #[inline]
    fn ring_one(mut back: MutexGuard<Back<T>>) -> bool {
        let Some(bell) = back.pick() else {
            if !back.sharing.is_empty() {
                back.sharing.drain(..).for_each(|bell| bell.ring());
            }
            return back.lead.is_some();
        };
        drop(back);
        bell.ring();
        true
    }

    #[inline]
    pub fn claim(&self, front: &mut Front<T>, consumer: &mut Consumer, claim: Claim) -> Verdict {
        let me = name(&consumer.bell);
        let spare = !claim.sharing && front.last_taker != me && consumer.pace.is_spare();
        // One that took a job while enlisted would swallow the ring for a later job.
        let verdict = if consumer.enlisted || spare || consumer.pace.is_watching() {
            self.claim_at_back(front, consumer, claim, spare)
        } else if front.jobs.len() > claim.beyond {
            Verdict::Take
        } else if !claim.sharing
            && let Some(pause) = consumer.pace.hold_off()
        {
            Verdict::Pause(pause)
        } else {
            self.claim_at_back(front, consumer, claim, false)
        };
        if verdict == Verdict::Take {
            front.taken += 1;
            front.last_taker = me;
            front.last_was_tiny = consumer.pace.is_tiny();
        }
        verdict
    }

    fn claim_at_back(
        &self,
        front: &mut Front<T>,
        consumer: &mut Consumer,
        claim: Claim,
        spare: bool,
    ) -> Verdict {
        let back = &mut *lock(&self.0);
        back.strike(consumer);
        consumer.pace.refilled(back.jobs.len());
        back.jobs.move_to(&mut front.jobs);
        let mut takes = front.jobs.len() > claim.beyond;
        let sighting = Sighting {
            taken: front.taken,
            waiting: front.jobs.len().saturating_sub(claim.beyond),
            tiny: front.last_was_tiny,
        };

        if consumer.pace.is_watching() {
            if consumer.pace.keeps_watching(sighting) {
                return Verdict::Pause(Pause::Nap);
            }
            back.relieve(consumer);
            back.rouse(front);
        } else if spare && takes {
            match back.lead {
                Some(lead) => takes = lead == name(&consumer.bell),
                // An enlisted consumer may be asleep, and would not be rung for these jobs.
                None if back.idle.iter().any(|it| name(it) == front.last_taker) => {}
                None => {
                    back.lead = Some(front.last_taker);
                    consumer.pace.start_watching(sighting);
                    return Verdict::Pause(Pause::Nap);
                }
            }
        }
        if takes {
            return Verdict::Take;
        }
        let list = if claim.sharing {
            &mut back.sharing
        } else {
            &mut back.idle
        };
        list.push(Arc::clone(&consumer.bell));
        consumer.enlisted = true;
        Verdict::Sleep
    }

    /// Strikes off a consumer that will not take a job after all.
    /// It may have been rung for one already, so the others are rung if any wait.
    pub fn withdraw(&self, front: &mut Front<T>, consumer: &mut Consumer) {
        let mut back = lock(&self.0);
        back.strike(consumer);
        back.relieve(consumer);
        back.rouse(front);
    }

    /// Rings every enlisted consumer, if any job waits.
    pub fn rouse(&self, front: &mut Front<T>) {
        lock(&self.0).rouse(front);
    }

    /// Moves every job to `front`.
    pub fn flush(&self, front: &mut Front<T>) {
        lock(&self.0).jobs.move_to(&mut front.jobs);
    }

    /// Gives back the memory of a past burst.
    pub fn trim(&self, front: &mut Front<T>) {
        lock(&self.0).jobs.trim(&mut front.jobs);
    }
}

impl<T> Back<T> {
    /// The idle consumer that a new job is for.
    #[inline]
    fn pick(&mut self) -> Option<Arc<Bell>> {
        let Some(lead) = self.lead else {
            return self.idle.pop();
        };
        let index = self.idle.iter().rposition(|bell| name(bell) == lead)?;
        Some(self.idle.remove(index))
    }

    fn strike(&mut self, consumer: &mut Consumer) {
        if std::mem::take(&mut consumer.enlisted) {
            for list in [&mut self.idle, &mut self.sharing] {
                list.retain(|bell| !Arc::ptr_eq(bell, &consumer.bell));
            }
        }
    }

    /// Ends the watch, if it is this consumer's. Pushes may have rung nobody, so `rouse` follows.
    fn relieve(&mut self, consumer: &mut Consumer) {
        if consumer.pace.stop_watching() {
            self.lead = None;
        }
    }

    fn rouse(&mut self, front: &mut Front<T>) {
        self.jobs.move_to(&mut front.jobs);
        if !front.jobs.is_empty() {
            self.lead = None;
            let enlisted = self.idle.drain(..).chain(self.sharing.drain(..));
            enlisted.for_each(|bell| bell.ring());
        }
    }
}

impl<T> Default for Front<T> {
    fn default() -> Self {
        Self {
            jobs: VecDeque::new(),
            taken: 0,
            last_taker: Name::MIN,
            last_was_tiny: false,
        }
    }
}

impl Consumer {
    pub fn new(bell: Arc<Bell>) -> Self {
        Self {
            bell,
            pace: Pace::new(),
            enlisted: false,
        }
    }
}
