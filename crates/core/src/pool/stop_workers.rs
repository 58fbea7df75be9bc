//! How threads end: drained and told to exit, stopped by the owner, or dead.

use std::sync::Arc;
use std::time::Duration;

use super::call::Kind;
use super::event::{CallId, Cause, Exit, ExitWhen, Reason, ToCaller, ToOwner, ToWorker};
use super::injector::WorkerId;
use super::payload::Payload;
use super::queue::Lane;
use super::state::{Failure, State};
use super::worker::{Phase, Worker};

/// How long a thread gets for a step of its exit, unless a longer time is named.
pub(super) const EXIT_WITHIN: Duration = Duration::from_secs(1);
/// How long a teardown gets, unless the pool is closing.
const TEARDOWN_WITHIN: Duration = Duration::from_secs(10);

/// The steps of an orderly exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStep {
    /// Web streams that it gave away are still being read. It says so again every so often.
    Streams,
    Teardown,
    /// It finishes its pending I/O.
    Io,
}

impl State {
    /// Counts calls that a worker has started, which may have it recycled.
    #[inline]
    pub fn count_calls(&mut self, id: WorkerId, calls: u64) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        if worker.calls_started() == 0 {
            self.early_deaths = 0;
        }
        worker.count_calls(calls);
        if worker.calls_started() >= self.config.recycle_calls {
            self.recycle(id);
        }
    }

    pub fn recycle(&mut self, id: WorkerId) {
        match self.workers.get(&id).map(Worker::phase) {
            Some(Phase::Ready) => self.drain_worker(id, Reason::Recycled),
            // It may have read the old code already.
            Some(Phase::Loading | Phase::Replaying) => self.stop_worker(id, Reason::Recycled),
            _ => {}
        }
    }

    pub fn recycle_all(&mut self, request: CallId) {
        self.failure = None;
        let old = self.workers_where(|it| it.phase() != Phase::Ordered);
        self.awaiting_recycle.push((request, old.clone()));
        old.into_iter().for_each(|id| self.recycle(id));
        self.answer_recycles();
    }

    fn answer_recycles(&mut self) {
        let have_ended =
            |it: &mut (CallId, Vec<WorkerId>)| !it.1.iter().any(|id| self.workers.contains_key(id));
        for (request, _) in self
            .awaiting_recycle
            .extract_if(.., have_ended)
            .collect::<Vec<_>>()
        {
            let done = ToCaller::Returned {
                part: 0,
                value: Payload::default(),
            };
            self.tell_caller(self.owner.id(), request, done);
        }
    }

    /// Has a worker finish its calls and take no more.
    fn drain_worker(&mut self, id: WorkerId, reason: Reason) {
        self.workers
            .entry(id)
            .and_modify(|it| it.enter(Phase::Draining(reason), self.now));
        self.leave_idle(id);
        // It may still have to take calls that are nested in its own.
        self.unpark_worker(id);
        self.finish_draining(id);
        self.notify_all();
    }

    /// Call when a worker may have run out of calls.
    #[inline]
    pub fn finish_draining(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get(&id) else {
            return;
        };
        let Phase::Draining(reason) = worker.phase() else {
            return;
        };
        if worker.slots.used() > 0
            || self.has_calls_in(Lane::Reserved {
                worker: id,
                blocked: false,
            })
        {
            return;
        }
        match worker.slots.calls() {
            0 => self.dismiss(id, reason),
            // Its paused streams may be waiting for calls that only its successor can run.
            _ => self.vacate(id, true),
        }
    }

    /// Gives a stuck worker's index to another, and stops it unless it polls within `patience`.
    pub fn replace_stuck(&mut self, id: WorkerId, patience: Option<Duration>) {
        let Some(worker) = self
            .workers
            .get_mut(&id)
            .filter(|it| it.stop_at().is_none())
        else {
            return;
        };
        worker.stop_after(patience, self.now);
        self.tick_by(self.now);
        if !self.config.is_actor {
            self.metrics.restarts += u64::from(self.has_index(id));
            self.put_back_reserved(id, None);
            self.drain_worker(id, Reason::Stopped);
            self.vacate(id, true);
        }
    }

    /// Tells a worker to exit. Any calls that it still has are ones that nothing waits for.
    pub fn dismiss(&mut self, id: WorkerId, reason: Reason) {
        let when = self
            .closing
            .as_ref()
            .map(|it| it.exit_when)
            .unwrap_or_default();
        let Some(worker) = self.workers.get_mut(&id).filter(|it| !it.is_leaving()) else {
            return;
        };
        let (was_started, was_ready) = (worker.phase() != Phase::Ordered, worker.was_ready());
        worker.enter(Phase::Exiting(reason), self.now);
        if !was_ready || worker.slots.calls() > 0 {
            worker.limit_stop(self.now + EXIT_WITHIN);
        }
        self.metrics.recycled += u64::from(reason == Reason::Recycled);
        self.lose_calls(id, &Cause::Closed);
        self.tell_worker(id, ToWorker::Exit(when));
        self.exit_step(id, ExitStep::Teardown);
        if when == ExitWhen::Idle {
            self.workers
                .entry(id)
                .and_modify(|it| it.stop_after(None, self.now));
        }
        // A recycled thread keeps its index, so that its successor starts only after its teardown.
        if reason != Reason::Recycled {
            self.vacate(id, false);
        }
        if !was_started {
            self.workers.remove(&id);
        }
    }

    pub fn exit_step(&mut self, id: WorkerId, step: ExitStep) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        let Phase::Exiting(reason) = worker.phase() else {
            return;
        };
        let time = match step {
            ExitStep::Teardown if self.config.has_teardown && reason == Reason::Closed => None,
            ExitStep::Teardown if self.config.has_teardown => Some(TEARDOWN_WITHIN),
            ExitStep::Streams => Some(TEARDOWN_WITHIN),
            _ => Some(EXIT_WITHIN),
        };
        worker.stop_after(time, self.now);
        worker.stop_at().into_iter().for_each(|at| self.tick_by(at));
    }

    /// Has the owner stop a thread. A native call can hold that up, so the pool goes on without it now.
    pub fn stop_worker(&mut self, id: WorkerId, reason: Reason) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        match worker.phase() {
            Phase::Ordered => return self.dismiss(id, reason),
            Phase::Stopped(_) => return,
            Phase::Exiting(_) => {}
            _ => self.metrics.recycled += u64::from(reason == Reason::Recycled),
        }
        worker.enter(Phase::Stopped(reason), self.now);
        self.tell_owner(ToOwner::Stop { worker: id });
        let cause = Cause::Died(Arc::new(Exit {
            reason,
            code: None,
            thrown: None,
            stopped: true,
        }));
        if reason == Reason::Stopped && self.config.is_actor {
            self.failure = Some(Failure {
                cause: cause.clone(),
                at: self.now,
                reported: true,
            });
        } else if reason == Reason::Stopped {
            self.metrics.restarts += u64::from(self.has_index(id));
        }
        self.lose_calls(id, &cause);
        self.vacate(id, matches!(reason, Reason::Stopped | Reason::Recycled));
    }

    /// The thread itself says that it has ended.
    pub fn thread_ended(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        if worker.is_explained() {
            return self.end_worker(id);
        }
        // Node will tell the owner why. A check ends the wait for callers that cannot have that.
        worker.vanish(self.now);
        self.leave_idle(id);
        self.notify_all();
        self.start_checks();
    }

    /// Forgets a worker whose thread has ended, and deals with what that leaves.
    pub fn end_worker(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get(&id) else {
            return;
        };
        let exit = match worker.reason().filter(|_| worker.is_leaving()) {
            Some(reason) => self.left(id, reason),
            None => self.died(id),
        };
        self.workers.remove(&id);
        exit.into_iter()
            .for_each(|exit| self.tell_owner(ToOwner::Ended { worker: id, exit }));
        self.warn_of_failure();
        self.answer_recycles();
    }

    fn left(&mut self, id: WorkerId, reason: Reason) -> Option<Arc<Exit>> {
        let worker = self.workers.get_mut(&id)?;
        let (was_ready, exit) = (worker.was_ready(), worker.take_exit(reason));
        let has_teardown = self.config.has_teardown;
        let ran_out_of_time =
            exit.stopped && has_teardown && matches!(reason, Reason::Idle | Reason::Recycled);
        // Nobody wants what a thread failed to load after it was told to exit.
        if was_ready && (exit.thrown.is_some() || ran_out_of_time) {
            match self.closing.as_mut().filter(|it| {
                has_teardown && reason == Reason::Closed && it.teardown_failure.is_none()
            }) {
                Some(closing) => closing.teardown_failure = Some(Arc::clone(&exit)),
                None => self.tell_owner(ToOwner::Warning(Cause::Died(Arc::clone(&exit)))),
            }
        }
        self.vacate(id, reason == Reason::Recycled);
        Some(exit)
    }

    fn died(&mut self, id: WorkerId) -> Option<Arc<Exit>> {
        self.empty_injector();
        let is_needed = !(self.awaiting_ready.is_empty() && self.queue.is_empty());
        let worker = self.workers.get_mut(&id)?;
        let (has_worked, had_calls) = (worker.calls_started() > 0, worker.slots.calls() > 0);
        // A module that kills each new thread just after loading has not loaded to any purpose.
        let is_early = is_needed && !has_worked;
        self.early_deaths += u32::from(is_early);
        let has_loaded = worker.was_ready() && !(is_early && self.early_deaths > 1);
        let reason = if has_loaded {
            Reason::Died
        } else {
            Reason::Load
        };
        let exit = worker.take_exit(reason);
        worker.enter(Phase::Stopped(reason), self.now);
        let cause = if has_loaded { Cause::Died } else { Cause::Load }(Arc::clone(&exit));

        let reported = self.lose_calls(id, &cause) || exit.thrown.is_none();
        if has_loaded && !self.config.is_actor {
            self.metrics.restarts += u64::from(self.has_index(id));
            // Its work shows that the module can load, whatever became of another thread.
            self.failure.take_if(|_| has_worked);
            if !reported {
                self.tell_owner(ToOwner::Warning(cause));
            }
        } else {
            self.failure.get_or_insert(Failure {
                cause,
                at: self.now,
                // An actor's every later call tells of its failure to load.
                reported: reported || (!has_loaded && self.config.is_actor),
            });
        }
        // One that dies idle is replaced only on demand: it may do so every time.
        self.vacate(id, had_calls);
        Some(exit)
    }

    /// Fails a worker's calls. Returns whether any caller hears of it.
    fn lose_calls(&mut self, id: WorkerId, cause: &Cause) -> bool {
        self.leave_idle(id);
        self.reclaim_batches(|running| running.worker == id);
        let mut reported = self.put_back_reserved(id, Some(cause));
        let has_calls = self.workers.get(&id).is_some_and(|it| it.slots.calls() > 0);
        for call in has_calls
            .then(|| self.running_where(|it| it.worker == id))
            .into_iter()
            .flatten()
        {
            let Some(running) = self.end(call) else {
                continue;
            };
            let is_replay = running.header.kind == Kind::Setup && !self.workers[&id].was_ready();
            if running.is_live() && !is_replay {
                reported = true;
                self.fail_running(running.header, running.caller, running.part, cause);
            }
            self.release(call, running, None);
        }
        reported
    }

    /// Frees the calls that a worker has reserved. One whose transfer has been posted there fails
    /// with `cause`, or without one stays reserved. Returns whether any failed.
    fn put_back_reserved(&mut self, id: WorkerId, cause: Option<&Cause>) -> bool {
        let Some(thread) = self
            .workers
            .get(&id)
            .and_then(Worker::inbox)
            .map(|it| it.id())
        else {
            return false;
        };
        let mut failed = false;
        for lane in [false, true].map(|blocked| Lane::Reserved {
            worker: id,
            blocked,
        }) {
            let Some((order, call)) = self.queue.pop(lane) else {
                continue;
            };
            let attachments = self.payloads_of(&call, id).flat_map(Payload::attachments);
            let is_whole = attachments.filter(|it| !it.withdraw(thread)).count() == 0;
            match cause {
                _ if is_whole => self.queue.insert(Lane::of(&call), order, call),
                None => self.queue.insert(lane, order, call),
                Some(cause) if call.header.kind == Kind::Map => {
                    self.fail_entry(call.header.id, call.index, 1, cause)
                }
                Some(cause) => self.fail_queued(call, cause),
            }
            failed |= !is_whole;
        }
        failed
    }

    fn has_index(&self, id: WorkerId) -> bool {
        self.workers
            .get(&id)
            .is_some_and(|it| self.indexes[usize::from(it.index)] == Some(id))
    }

    /// Frees a worker's index. With `replace`, its successor starts even if no call waits.
    fn vacate(&mut self, id: WorkerId, replace: bool) {
        if self.has_index(id) {
            let index = self.workers[&id].index;
            self.set_index(index, None);
            while self
                .queue
                .front(Lane::Setup(index))
                .is_some_and(|it| it.1.is_replay())
            {
                self.queue.pop(Lane::Setup(index));
            }
            if replace && self.failure.is_none() && self.closing.is_none() {
                self.start_worker(index);
            }
        }
        // Calls that were left for this worker must go to another.
        self.notify_all();
    }
}
