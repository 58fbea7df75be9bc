//! Where producers push jobs, and idle workers wait for them.
//!
//! Workers keep the front of the queue under a lock of their own, and refill it from here a batch
//! at a time, so the two sides seldom meet.
//!
//! No wake-up is lost: a worker joins the idle list under the same hold of the lock in which it
//! sees no job, and a producer picks whom to unpark under the hold in which it pushes.

use std::sync::Arc;

use crossbeam_utils::CachePadded;
use smallvec::SmallVec;

use crate::park::Parker;
use crate::sync::{Mutex, MutexGuard, lock};

/// Never used twice in a pool.
pub type WorkerId = u32;
/// To be unparked once no lock is held.
pub(super) type Unparks = SmallVec<Arc<Parker>, 4>;

/// What an idle worker could start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Capacity {
    /// It has no job.
    Free,
    /// It has a job, and room for more.
    Spare,
    /// Only a nested call.
    Nested,
}

pub(super) struct Idle {
    pub parker: Arc<Parker>,
    pub worker: WorkerId,
    pub index: u16,
    pub capacity: Capacity,
}

/// `Flags` is whatever a producer must read in step with its push.
pub(super) struct Injector<Job, Flags = ()>(CachePadded<Mutex<Inner<Job, Flags>>>);

pub(super) struct Inner<Job, Flags> {
    jobs: Vec<Job>,
    /// The last is unparked first, since it is the likeliest to be spinning still.
    idle: SmallVec<Idle, 2>,
    /// While another worker backs off, the only one that a push unparks. See `backoff`.
    lead: Option<WorkerId>,
    pub flags: Flags,
}

impl<Job, Flags: Default> Injector<Job, Flags> {
    pub fn new() -> Self {
        Self(CachePadded::new(Mutex::new(Inner {
            jobs: Vec::new(),
            idle: SmallVec::new(),
            lead: None,
            flags: Flags::default(),
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Inner<Job, Flags>> {
        lock(&self.0)
    }
}

impl<Job, Flags> Inner<Job, Flags> {
    #[inline]
    pub fn push(&mut self, job: Job) {
        self.jobs.push(job);
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// Swaps the jobs into `batch`, which must be empty.
    #[inline]
    pub fn take_jobs(&mut self, batch: &mut Vec<Job>) {
        if !self.jobs.is_empty() {
            std::mem::swap(&mut self.jobs, batch);
        }
    }

    /// Picks whom to unpark for a job that any worker may take. Returns whether a free one will.
    #[inline]
    pub fn notify(&mut self, unparks: &mut Unparks) -> bool {
        if let Some(lead) = self.lead {
            unparks.extend(self.pop_idle(|idle| idle.worker == lead));
            return true;
        }
        if let Some(parker) = self.pop_idle(|idle| idle.capacity == Capacity::Free) {
            unparks.push(parker);
            return true;
        }
        // Any of these may be stuck in the job that it has, so all are unparked.
        while let Some(parker) = self.pop_idle(|idle| idle.capacity == Capacity::Spare) {
            unparks.push(parker);
        }
        false
    }

    pub fn notify_all(&mut self, unparks: &mut Unparks) {
        unparks.extend(self.idle.drain(..).map(|idle| idle.parker));
    }

    /// Takes the latest worker that passes `test` off the idle list.
    #[inline]
    pub fn pop_idle(&mut self, test: impl Fn(&Idle) -> bool) -> Option<Arc<Parker>> {
        let position = self.idle.iter().rposition(test)?;
        Some(self.idle.remove(position).parker)
    }

    /// False if there are jobs, which the worker must take instead.
    pub fn add_idle(&mut self, idle: Idle) -> bool {
        let no_jobs = self.jobs.is_empty();
        if no_jobs {
            self.idle.push(idle);
        }
        no_jobs
    }

    pub fn is_idle(&self, worker: WorkerId) -> bool {
        self.idle.iter().any(|idle| idle.worker == worker)
    }

    pub fn set_lead(&mut self, lead: Option<WorkerId>) {
        self.lead = lead;
    }

    /// Gives back the memory of a past burst.
    pub fn trim(&mut self) {
        self.jobs.shrink_to(KEPT_JOBS);
    }
}

/// The capacity that an emptied buffer keeps.
pub(super) const KEPT_JOBS: usize = 1024;
