//! Calls with a parcel, which only the owner can post, and only to one thread.
//!
//! A posted parcel cannot be had back, so it goes to no thread that has not drawn its call.

use std::time::Duration;

use super::call::Job;
use super::state::{Pool, State, Worker};
use super::{CallId, Kind, Message, WorkerId};
use crate::Spinner;
use crate::sync::atomic::Ordering::Relaxed;

/// How long the owner waits for a thread that is awake to draw a call. That spares it keeping
/// the parcel for later and waking another thread, which together cost about as much.
const DRAW_WITHIN: Duration = Duration::from_micros(20);

/// A call that a thread has drawn, and cannot start before its parcel has come.
pub(super) struct Held {
    pub job: Job,
    /// Whether it was for that thread alone.
    own: bool,
    pub parcel: Parcel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parcel {
    /// Still with the owner, so the call can go to another thread.
    Wanted,
    Posting,
    Posted,
}

impl Pool {
    /// Pushes a call with a parcel. If it is next in line, a thread gets a moment to draw it.
    #[inline(never)]
    pub(super) fn offer(&self, job: Job, spinner: &mut Spinner) -> bool {
        let (call, now) = (job.id(), job.submitted);
        self.queue.push_quietly(job);
        let likely = self.with_state(|state| {
            self.queue.flush(&mut state.backlog.front);
            let coming = || state.workers.values().filter(|it| it.will_look_soon());
            let free = coming().filter(|it| it.is_free());
            if let Some(worker) = free.max_by_key(|it| it.last_active) {
                worker.ring();
            }
            state.backlog.len() <= 1 && coming().next().is_some()
        });
        let is_drawn = || self.last_held.load(Relaxed) == call;
        if likely && !cfg!(loom) {
            spinner.watch(is_drawn, now, DRAW_WITHIN);
        }
        is_drawn() || self.queue.announce()
    }
}

impl Worker {
    /// A guess: it is awake, and does not wait for the owner.
    fn will_look_soon(&self) -> bool {
        let wants = |held: &Held| held.parcel == Parcel::Wanted;
        self.loaded && !self.is_asleep() && !self.held.as_ref().is_some_and(wants)
    }
}

impl State {
    pub fn hold(&mut self, pool: &Pool, id: WorkerId, job: Job, own: bool) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        pool.last_held.store(job.id(), Relaxed);
        self.outbox.push(Message::new(Kind::WantParcel, 0, id));
        let parcel = Parcel::Wanted;
        worker.held = Some(Held { job, own, parcel });
    }

    pub fn claim_parcel(&mut self, from: CallId) -> Option<(WorkerId, CallId)> {
        self.workers.iter_mut().find_map(|(&id, worker)| {
            let held = worker.held.as_mut().filter(|it| it.job.id() >= from);
            let held = held.filter(|it| it.parcel == Parcel::Wanted)?;
            held.parcel = Parcel::Posting;
            Some((id, held.job.id()))
        })
    }

    pub fn parcel_posted(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.get_mut(&id)
            && let Some(held) = &mut worker.held
        {
            held.parcel = Parcel::Posted;
            worker.ring();
        }
    }

    /// Frees the call that a thread holds for another, if the owner still has its parcel.
    pub fn put_back_held(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.get_mut(&id)
            && let Some(held) = worker.held.take_if(|held| held.parcel == Parcel::Wanted)
        {
            if held.own {
                worker.own.push_front(held.job);
            } else {
                self.backlog.put_back(held.job);
            }
        }
    }
}
