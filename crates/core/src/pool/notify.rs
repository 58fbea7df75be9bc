//! Whom to unpark for a call that waits, and the idle list that says who could take it.

use std::sync::Arc;

use super::call::Call;
use super::injector::{Capacity, Idle, WorkerId};
use super::queue::Lane;
use super::state::State;
use super::worker::Worker;

impl State {
    /// Adds a call to the queue, behind all that have been submitted, and finds it a worker.
    pub fn enqueue(&mut self, call: Call) {
        self.empty_injector();
        let lane = self.queue.push(call);
        self.notify(lane);
        self.start_checks();
    }

    /// Unparks a worker for one more call in `lane`, or else starts one.
    pub fn notify(&mut self, lane: Lane) {
        let served = match lane {
            Lane::Shared(_) => self.submissions.injector.lock().notify(&mut self.unparks),
            Lane::Nested(nested) => self.notify_nested(nested),
            Lane::Reserved { .. } => true,
            Lane::Keyed(index, _) | Lane::Setup(index) => {
                let worker = self.indexes[usize::from(index)];
                worker
                    .inspect(|&worker| self.unpark_worker(worker))
                    .is_some()
            }
        };
        if !served {
            self.start_workers(0);
        }
    }

    /// Has every idle worker look again, after a change that a wake-up may have been lost in.
    pub fn notify_all(&mut self) {
        self.empty_injector();
        let any_waiting = !self.queue.is_empty();
        self.backoff
            .end(any_waiting, &self.submissions.injector, &mut self.unparks);
        self.start_workers(0);
    }

    /// False if a call has come meanwhile.
    #[inline(never)]
    pub fn join_idle(&mut self, id: WorkerId, capacity: Capacity) -> bool {
        let Some(worker) = self.workers.get_mut(&id) else {
            return true;
        };
        let Some(parker) = worker.inbox().map(|it| Arc::clone(it.parker())) else {
            return true;
        };
        let idle = Idle {
            parker,
            worker: id,
            index: worker.index,
            capacity,
        };
        if !self.submissions.injector.lock().add_idle(idle) {
            return false;
        }
        worker.poll.idle = Some(capacity);
        let idle_since = worker.changed();
        if let Some(due) = self
            .config
            .idle_timeout
            .and_then(|it| idle_since.checked_add(it))
            && capacity == Capacity::Free
        {
            self.tick_by(due);
        }
        true
    }

    /// Takes a worker off the idle list. Returns whether a shared call may have counted on it.
    #[inline(never)]
    pub fn leave_idle(&mut self, id: WorkerId) -> bool {
        let Some(capacity) = self.workers.get_mut(&id).and_then(|it| it.poll.idle.take()) else {
            return false;
        };
        let was_listed = self
            .submissions
            .injector
            .lock()
            .pop_idle(|it| it.worker == id)
            .is_some();
        !was_listed && capacity == Capacity::Free
    }

    /// Finds another worker for a shared call that this one was unparked for, and has not taken.
    #[inline(never)]
    pub fn pass_on(&mut self, id: WorkerId) {
        if self
            .workers
            .get(&id)
            .is_some_and(|it| it.poll.idle == Some(Capacity::Free))
        {
            return;
        }
        self.empty_injector();
        if let Some(lane) = self.queue.first_shared() {
            self.notify(lane);
        }
    }

    /// A guess: the queue holds one call at most, and a worker is awake to take it.
    pub fn next_call_is_taken_soon(&mut self) -> bool {
        self.empty_injector();
        let is_awake = |it: &Worker| it.inbox().is_some_and(|it| !it.parker().is_asleep());
        self.queue.shared_len() <= 1
            && self
                .workers
                .values()
                .any(|it| it.was_ready() && is_awake(it))
    }
}
