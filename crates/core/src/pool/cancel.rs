//! Cancellation, from taking a call out of the queue to stopping its thread.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::call::{Call, Header, Kind};
use super::event::{CallId, Cause, Reason, ToCaller, ToWorker};
use super::injector::WorkerId;
use super::payload::ThreadId;
use super::queue::Lane;
use super::running::{Running, Stage};
use super::state::State;

/// A thread with live calls gets its `grace` again, within this range, to show that it still polls.
const POLL_WITHIN: RangeInclusive<Duration> = Duration::from_millis(250)..=Duration::from_secs(1);
/// If it does not, its live calls get this many times `grace` to finish, and a second at least.
const GRACES_FOR_LIVE_CALLS: u32 = 30;

impl State {
    /// Cancels a call wherever it is. False if its outcome has been sent already.
    pub fn cancel(&mut self, id: CallId, cause: &Cause) -> bool {
        if self.running.contains_key(&id) {
            return self.cancel_running(id, cause);
        } else if self.groups.contains_key(&id) {
            return self.cancel_parts(id, 0, cause);
        }
        self.empty_injector();
        let Some(call) = self.dequeue(id, None) else {
            return false;
        };
        self.fail_queued(call, cause);
        true
    }

    /// Cancels every call of the threads that pass `test`.
    pub fn cancel_where(&mut self, test: impl Fn(ThreadId) -> bool, cause: &Cause) {
        self.fail_queued_where(|call| test(call.caller), cause);
        let groups = self.groups.iter().filter(|(_, it)| test(it.call.caller));
        let mut calls: Vec<_> = groups.map(|(&id, _)| id).collect();
        calls.sort_unstable();
        calls.extend(self.running_where(|it| test(it.caller)));
        for call in calls {
            self.cancel(call, cause);
        }
    }

    pub fn dequeue(&mut self, id: CallId, index: Option<u16>) -> Option<Call> {
        let (lane, call) = self.queue.remove(id, index)?;
        if let Lane::Reserved { worker, .. } = lane {
            self.unpark_worker(worker);
            self.finish_draining(worker);
        }
        Some(call)
    }

    /// Returns whether any entry passed `test`.
    pub fn fail_queued_where(&mut self, test: impl Fn(&Call) -> bool, cause: &Cause) -> bool {
        self.empty_injector();
        let names: Vec<_> = self
            .queue
            .calls()
            .filter(|it| test(it))
            .map(Call::name)
            .collect();
        for &(id, index) in &names {
            if let Some(call) = self.dequeue(id, index) {
                self.fail_queued(call, cause);
            }
        }
        !names.is_empty()
    }

    /// Fails all that an entry, now out of the queue, stood for.
    pub fn fail_queued(&mut self, call: Call, cause: &Cause) {
        let id = call.header.id;
        match call.header.kind {
            Kind::Run | Kind::Stream => {
                if let Some(deadline) = call.whole_deadline() {
                    self.deadlines.remove(&(deadline, id));
                }
                self.unnest(call.options().parent, id);
                self.fail(call.caller, id, 0..1, cause);
            }
            Kind::Map | Kind::Split => self.fail_entry(id, call.index, u64::MAX, cause),
            Kind::Setup if call.is_replay() => {}
            Kind::Setup => self.fail_setup(id, cause),
        }
    }

    /// Counts calls or items as failed, and tells their caller unless it is the cause.
    pub fn fail(&mut self, caller: ThreadId, id: CallId, parts: Range<u64>, cause: &Cause) {
        let (part, count) = (parts.start, parts.end - parts.start);
        self.metrics.count(cause.total(), count);
        if !matches!(cause, Cause::Aborted(_)) {
            self.tell_caller(
                caller,
                id,
                ToCaller::Failed {
                    part,
                    count,
                    cause: cause.clone(),
                },
            );
        }
    }

    /// Fails a running call that is live.
    pub fn fail_running(&mut self, header: Header, caller: ThreadId, part: u64, cause: &Cause) {
        let id = header.id;
        match header.kind {
            Kind::Split => _ = self.cancel_parts(id, 0, cause),
            Kind::Setup => self.fail_setup(id, cause),
            _ => self.fail(caller, id, part..part + 1, cause),
        }
    }

    /// Tells both sides that a live call is cancelled, and starts its grace.
    pub fn cancel_running(&mut self, id: CallId, cause: &Cause) -> bool {
        self.reclaim_batch(id);
        let Some(running) = self.running.get(&id).filter(|it| it.is_live()) else {
            return false;
        };
        let Running {
            header,
            worker,
            caller,
            part,
            ..
        } = *running;
        let parent = running.parent();
        let (hold, is_paused) = (self.hold(running.caller), running.is_paused());
        self.orphans.extend(running.children());
        self.update(id, |running| running.cancel(hold));
        self.unnest(parent, id);
        self.fail_running(header, caller, part, cause);
        self.tell_worker(
            worker,
            ToWorker::Cancel {
                call: id,
                cause: cause.clone(),
            },
        );
        if is_paused {
            // It has to run to clean up, and its grace starts when it does.
            self.set_deadline(id, None);
            self.resume(id);
        } else {
            self.set_deadline(id, self.config.grace);
        }
        true
    }

    /// Acts on every call's deadline that has passed.
    #[inline]
    pub fn expire(&mut self) {
        while self
            .deadlines
            .first()
            .is_some_and(|first| first.0 <= self.now)
        {
            if let Some((_, call)) = self.deadlines.pop_first() {
                self.deadline_passed(call);
            }
        }
    }

    #[cold]
    fn deadline_passed(&mut self, id: CallId) {
        self.reclaim_call_batches(None);
        let Some(running) = self.running.get(&id).filter(|it| !it.is_live()) else {
            self.cancel(id, &Cause::Timeout);
            return;
        };
        let (worker, stage, grace) = (running.worker, running.stage(), self.config.grace);
        let is_live_neighbour = |it: &Running| it.worker == worker && it.is_live();
        if !self.config.stops_threads {
            self.update(id, Running::abandon);
            self.abandoned += 1;
        } else if !self.running.values().any(is_live_neighbour) {
            self.stop_worker(worker, Reason::Stopped);
        } else if stage == Stage::Cancelled {
            self.update(id, Running::mark_overdue);
            self.workers
                .entry(worker)
                .and_modify(|it| it.poll.overdue.push(id));
            self.unpark_worker(worker);
            self.set_deadline(
                id,
                grace.map(|it| it.clamp(*POLL_WITHIN.start(), *POLL_WITHIN.end())),
            );
        } else {
            let patience = grace.map(|it| {
                it.saturating_mul(GRACES_FOR_LIVE_CALLS)
                    .max(*POLL_WITHIN.end())
            });
            self.replace_stuck(worker, patience);
        }
    }

    /// A worker that polls is not stuck, so its overdue calls only lose their slots.
    #[inline(never)]
    pub fn release_overdue(&mut self, id: WorkerId) {
        let Some(worker) = self
            .workers
            .get_mut(&id)
            .filter(|it| !it.poll.overdue.is_empty())
        else {
            return;
        };
        if !worker.is_leaving() {
            worker.stop_after(None, self.now);
        }
        for call in std::mem::take(&mut worker.poll.overdue) {
            if let Some(running) = self.end(call) {
                self.release(call, running, None);
            }
        }
    }
}
