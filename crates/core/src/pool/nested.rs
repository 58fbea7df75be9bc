//! Calls that a running call makes on its own pool.
//!
//! A worker takes the deepest of those that were made on it, and otherwise steals the shallowest.
//! So a recursion holds few calls at a time, and seldom crosses threads.

use super::call::Call;
use super::event::CallId;
use super::injector::WorkerId;
use super::queue::{Lane, Nested};
use super::running::Running;
use super::state::{Refusal, State};
use super::worker::{Phase, Worker};

impl State {
    /// Makes a new call the child of a running one.
    pub fn nest(&mut self, call: &mut Call, parent: CallId) -> Result<(), Refusal> {
        let running = self.running.get(&parent).filter(|it| it.is_live());
        let running = running.ok_or(Refusal::NoParent)?;
        call.header.priority = running.header.priority;
        call.index = None;
        call.extra.get_or_insert_default().depth = running.depth() + 1;
        self.update(parent, |running| running.add_child(parent, call.header.id));
        Ok(())
    }

    /// Notes that a parent no longer waits for this child.
    #[inline]
    pub fn unnest(&mut self, parent: Option<CallId>, child: CallId) {
        if let Some(parent) = parent {
            self.update(parent, |running| running.remove_child(child));
        }
    }

    pub fn own_nested(&self, id: WorkerId, worker: &Worker) -> Option<Lane> {
        if !worker.slots.has_trees() {
            return None;
        }
        let is_own = |lane: &Nested| self.parent_of(lane).is_some_and(|it| it.worker == id);
        let mut own = self.queue.nested().rev().filter(is_own);
        own.find(|lane| self.may_run(worker, lane, true))
            .map(Lane::Nested)
    }

    pub fn nested_to_steal(&self, worker: &Worker) -> Option<Lane> {
        let allowed = self
            .queue
            .nested()
            .filter(|lane| self.may_run(worker, lane, false));
        let priority = |lane: &Nested| self.parent_of(lane).map(|it| it.header.priority);
        allowed.min_by_key(priority).map(Lane::Nested)
    }

    /// Unparks a worker that could steal from this lane. The parent's own polls by itself.
    pub fn notify_nested(&mut self, lane: Nested) -> bool {
        let parents_worker = self.parent_of(&lane).map(|it| it.worker);
        let could_steal = |id| {
            Some(id) != parents_worker
                && self
                    .workers
                    .get(&id)
                    .is_some_and(|it| self.may_run(it, &lane, false))
        };
        let parker = self
            .submissions
            .injector
            .lock()
            .pop_idle(|idle| could_steal(idle.worker));
        parker.map(|parker| self.unparks.push(parker)).is_some()
    }

    fn parent_of(&self, lane: &Nested) -> Option<&Running> {
        self.running.get(&lane.parent).filter(|it| it.is_live())
    }

    fn may_run(&self, worker: &Worker, lane: &Nested, is_own: bool) -> bool {
        let Some(root) = self.parent_of(lane).and_then(Running::root) else {
            return false;
        };
        if let Some(blocked_in) = worker.poll.blocked_in {
            return lane.blocking && self.blocks_on(blocked_in, lane.parent);
        }
        let has_slot = worker.slots.used() < self.config.concurrency;
        let is_open = worker.phase() == Phase::Ready;
        match worker.slots.tree_is_waiting(root) {
            Some(is_waiting) => (is_own || is_open) && (is_waiting || has_slot || lane.is_stream),
            None => {
                let sets_up =
                    worker.poll.setting_up || self.has_calls_in(Lane::Setup(worker.index));
                has_slot && is_open && !sets_up
            }
        }
    }

    /// Whether `call` is `ancestor`, or is what that blocks on, through any number of calls.
    fn blocks_on(&self, ancestor: CallId, mut call: CallId) -> bool {
        while call != ancestor {
            let running = self.running.get(&call).filter(|it| it.header.blocking);
            let Some(parent) = running.and_then(Running::parent) else {
                return false;
            };
            call = parent;
        }
        true
    }
}
