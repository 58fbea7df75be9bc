//! The job queue and its wake-up protocol, shared by both kinds of worker.
//!
//! Producers push at the back, under this queue's lock. Consumers keep the front under a lock
//! of their own and refill it a batch at a time, so the two sides seldom meet.
//!
//! No wake is lost, because a consumer enlists under the same hold of the lock in which it saw
//! too few jobs, and a producer picks whom to ring under the hold in which it pushed.

use std::collections::VecDeque;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use crate::Bell;
use crate::sync::{Mutex, lock};

/// The capacity that an emptied buffer keeps.
const SPARE: usize = 1024;

pub(crate) struct Queue<T>(CachePadded<Mutex<Back<T>>>);

struct Back<T> {
    jobs: VecDeque<T>,
    /// Consumers with no job. The last is rung first: it is the likeliest to be spinning still.
    idle: Vec<Arc<Bell>>,
    /// Consumers with a job and room for more. Any may be stuck in its job, so all are rung.
    sharing: Vec<Arc<Bell>>,
}

/// One consumer's place in a [`Queue`].
pub(crate) struct Consumer {
    pub bell: Arc<Bell>,
    /// False only if it is on neither list.
    enlisted: bool,
}

impl Consumer {
    pub fn new(bell: Arc<Bell>) -> Self {
        let enlisted = false;
        Self { bell, enlisted }
    }
}

/// On what terms a consumer takes a job.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    /// It takes one only if more than this many wait.
    pub beyond: usize,
    pub sharing: bool,
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self(CachePadded::new(Mutex::new(Back {
            jobs: VecDeque::new(),
            idle: Vec::new(),
            sharing: Vec::new(),
        })))
    }

    /// Returns whether an idle consumer was rung for the job.
    pub fn push(&self, job: T) -> bool {
        let mut back = lock(&self.0);
        back.jobs.push_back(job);
        let Some(bell) = back.idle.pop() else {
            back.sharing.drain(..).for_each(|bell| bell.ring());
            return false;
        };
        drop(back);
        bell.ring();
        true
    }

    /// Returns whether `front` has a job for this consumer. If not, a later push rings it.
    pub fn claim(&self, front: &mut VecDeque<T>, consumer: &mut Consumer, claim: Claim) -> bool {
        // One that took a job while enlisted would swallow the ring for a later job.
        if !consumer.enlisted && front.len() > claim.beyond {
            return true;
        }
        let mut back = lock(&self.0);
        back.strike(consumer);
        back.move_to(front);
        if front.len() <= claim.beyond {
            let list = if claim.sharing {
                &mut back.sharing
            } else {
                &mut back.idle
            };
            list.push(Arc::clone(&consumer.bell));
            consumer.enlisted = true;
        }
        !consumer.enlisted
    }

    /// Strikes off a consumer that will not take a job after all.
    /// It may have been rung for one already, so the others are rung if any wait.
    pub fn withdraw(&self, front: &mut VecDeque<T>, consumer: &mut Consumer) {
        lock(&self.0).strike(consumer);
        self.rouse(front);
    }

    /// Rings every enlisted consumer, if any job waits.
    pub fn rouse(&self, front: &mut VecDeque<T>) {
        let back = &mut *lock(&self.0);
        back.move_to(front);
        if !front.is_empty() {
            let enlisted = back.idle.drain(..).chain(back.sharing.drain(..));
            enlisted.for_each(|bell| bell.ring());
        }
    }

    /// Moves every job to `front`.
    pub fn flush(&self, front: &mut VecDeque<T>) {
        lock(&self.0).move_to(front);
    }

    /// Gives back the memory of a past burst.
    pub fn trim(&self) {
        trim(&mut lock(&self.0).jobs);
    }
}

impl<T> Back<T> {
    fn strike(&mut self, consumer: &mut Consumer) {
        if std::mem::take(&mut consumer.enlisted) {
            self.idle.retain(|bell| !Arc::ptr_eq(bell, &consumer.bell));
            self.sharing
                .retain(|bell| !Arc::ptr_eq(bell, &consumer.bell));
        }
    }

    fn move_to(&mut self, front: &mut VecDeque<T>) {
        move_all(&mut self.jobs, front);
    }
}

/// Appends `from` to `to`, without copying if it can.
pub(crate) fn move_all<T>(from: &mut VecDeque<T>, to: &mut VecDeque<T>) {
    if from.is_empty() {
        return;
    }
    if to.is_empty() {
        std::mem::swap(from, to);
    } else {
        to.append(from);
    }
}

pub(crate) fn trim<T>(buffer: &mut VecDeque<T>) {
    if buffer.is_empty() {
        buffer.shrink_to(SPARE);
    }
}
