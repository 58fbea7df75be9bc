//! Back-pressure: a stream that runs too far ahead of its reader pauses, and gives up its slot.

use super::event::{CallId, ToCaller, ToWorker};
use super::injector::WorkerId;
use super::payload::Payload;
use super::running::Running;
use super::state::State;

/// What a stream does after a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Give the event loop a turn, and continue.
    Yield,
    /// Wait for `Resume`.
    Pause,
    /// Read the inbox: the stream is cancelled.
    Cancelled,
}

impl State {
    #[inline]
    pub fn yielded(&mut self, id: CallId, value: Payload) -> Flow {
        let Some(running) = self.running.get_mut(&id).filter(|it| it.is_live()) else {
            return Flow::Cancelled;
        };
        let (must_pause, caller, worker) = (
            running.yielded(value.size()),
            running.caller,
            running.worker,
        );
        self.tell_caller(caller, id, ToCaller::Yielded(value));
        if !must_pause {
            return Flow::Continue;
        }
        let now = self.now;
        self.update(id, |running| running.pause(now));
        self.finish_draining(worker);
        Flow::Pause
    }

    /// The reader must acknowledge before it has read half of a stream's window.
    pub fn acknowledge(&mut self, id: CallId, values: u64, bytes: u64) {
        let now = self.now;
        if self
            .running
            .get_mut(&id)
            .is_some_and(|it| it.acknowledge(values, bytes, now))
        {
            self.resume(id);
        }
    }

    /// A stream goes on beside whatever has taken its slot, which may be its own reader.
    /// Only an actor that promises one call at a time makes it wait.
    pub fn resume(&mut self, id: CallId) {
        let Some(running) = self.running.get(&id) else {
            return;
        };
        let (worker, hold) = (running.worker, self.hold(running.caller));
        self.update(id, |running| running.hold(hold));
        if !(self.config.is_actor && self.config.concurrency == 1) {
            return self.resume_now(id, worker);
        }
        self.workers.entry(worker).and_modify(|worker| {
            if !worker.poll.resumes.contains(&id) {
                worker.poll.resumes.push_back(id);
            }
        });
        self.unpark_worker(worker);
    }

    pub fn resume_in_turn(&mut self, id: WorkerId) {
        while let Some(worker) = self.workers.get_mut(&id).filter(|it| it.slots.used() == 0)
            && let Some(stream) = worker.poll.resumes.pop_front()
        {
            self.resume_now(stream, id);
        }
    }

    fn resume_now(&mut self, id: CallId, worker: WorkerId) {
        self.update(id, Running::resume);
        if self.running.get(&id).is_some_and(|it| !it.is_live()) {
            self.set_deadline(id, self.config.grace);
        }
        self.tell_worker(worker, ToWorker::Resume { call: id });
        // It is no longer free, and polls again once it has read that.
        if self.leave_idle(worker) {
            self.pass_on(worker);
        }
    }
}
