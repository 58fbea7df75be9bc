//! Whether a blocked caller waits in vain, because its call needs a `main` function to finish.

use super::event::CallId;
use super::injector::WorkerId;
use super::running::Running;
use super::state::State;
use super::worker::Worker;

impl Worker {
    /// Whether it sleeps with nothing to read.
    fn is_waiting(&self) -> bool {
        self.inbox()
            .is_some_and(|it| it.is_empty() && it.parker().is_asleep())
    }
}

impl State {
    pub fn await_replies(&mut self, worker: WorkerId, call: Option<CallId>, change: i32) {
        if let Some(call) = call {
            self.update(call, |running| running.await_replies(change));
        } else if let Some(worker) = self.workers.get_mut(&worker) {
            let count = &mut worker.poll.replies_blocked_on;
            *count = count.saturating_add_signed(change);
        }
    }

    pub fn is_stuck(&mut self, id: CallId) -> bool {
        let needs_reply = |state: &Self, it: &Running| {
            it.awaits_reply() || state.workers[&it.worker].poll.replies_blocked_on > 0
        };
        // The call itself, its parts, and whatever is nested in those.
        let is_own = |it: &&Running| it.is_live() && (it.origin.call == id || it.header.id == id);
        let mut own = self.running.values().filter(is_own).peekable();
        if own.peek().is_some() {
            let all_wait = own.clone().all(|it| self.workers[&it.worker].is_waiting());
            return all_wait && own.any(|it| needs_reply(self, it));
        }
        self.empty_injector();
        let Some(index) = self
            .queue
            .calls()
            .find(|it| it.header.id == id)
            .map(|it| it.index)
        else {
            return false;
        };
        let is_stuck = |worker: &Option<WorkerId>| {
            let Some((id, worker)) = worker.and_then(|id| self.workers.get_key_value(&id)) else {
                return false;
            };
            let is_full =
                worker.slots.used() >= self.config.concurrency || worker.reason().is_some();
            let busy = |it: &&Running| {
                it.worker == *id && !it.is_paused() && it.children().next().is_none()
            };
            let mut calls = self.running.values().filter(busy).peekable();
            let all_await = is_full && calls.peek().is_some() && calls.all(Running::awaits_reply);
            worker.is_waiting() && (worker.poll.replies_blocked_on > 0 || all_await)
        };
        match index {
            Some(index) => is_stuck(&self.indexes[usize::from(index)]),
            None => self.indexes.iter().all(is_stuck),
        }
    }
}
