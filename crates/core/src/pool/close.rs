//! Closing, in three steps:
//!
//! 1. New calls are refused, but for nested ones.
//! 2. When no call is left that anyone waits for, every worker is told to exit.
//! 3. When every worker has ended, the owner is told.

use std::time::Duration;

use super::call::{Call, Kind};
use super::event::{CallId, Cause, ExitWhen, Reason, ToCaller, ToOwner, ToWorker};
use super::running::{Running, Stage};
use super::state::State;
use super::stop_workers::{EXIT_WITHIN, ExitStep};
use super::worker::Phase;

/// A closing pool waits this long for the reader of a paused stream or map.
const READ_WITHIN: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Close {
    /// Accepted calls finish.
    Graceful,
    /// Only those that have started do.
    CancelQueued,
    /// Every call fails, and the threads that run any are stopped.
    Force,
    /// Nothing can reach the pool any more. A thread stays while it has anything else to wait for.
    Collected,
    /// The owner's thread is ending, so no caller is left to wait for.
    OwnerExiting,
}

impl State {
    pub fn close(&mut self, how: Close, timeout: Option<Duration>) {
        self.submissions.injector.lock().flags.closed = true;
        self.empty_injector();
        self.wants_room = false;
        let closing = self.closing.get_or_insert_default();
        let when = match how {
            _ if closing.exit_when == ExitWhen::Now => ExitWhen::Now,
            Close::Collected => ExitWhen::Idle,
            Close::Force | Close::OwnerExiting => ExitWhen::Now,
            _ => ExitWhen::StreamsEnd,
        };
        let is_sooner =
            std::mem::replace(&mut closing.exit_when, when) != when || when == ExitWhen::Now;
        let force_at = timeout.and_then(|timeout| self.now.checked_add(timeout));
        closing.force_at = closing.force_at.into_iter().chain(force_at).min();
        force_at.into_iter().for_each(|at| self.tick_by(at));
        self.answer_ready(Some(&Cause::Closed));
        self.start_checks();
        if is_sooner && when != ExitWhen::Idle {
            for id in self.workers_where(|it| matches!(it.phase(), Phase::Exiting(_))) {
                self.tell_worker(id, ToWorker::Exit(when));
                self.exit_step(id, ExitStep::Teardown);
            }
        }
        match how {
            Close::Graceful | Close::Collected => {}
            Close::CancelQueued => self.cancel_queued(),
            Close::Force => self.force_close(),
            Close::OwnerExiting => self.close_at_exit(),
        }
    }

    fn cancel_queued(&mut self) {
        self.reclaim_batches(|_| true);
        let started = self.groups.iter().filter(|(_, it)| it.is_running_split());
        let started: Vec<_> = started.map(|(&id, _)| id).collect();
        let is_spared = |call: &Call| {
            call.options().parent.is_some() || call.is_replay() || started.contains(&call.header.id)
        };
        self.fail_queued_where(|call| !is_spared(call), &Cause::Closed);
        // A map that waits for its reader has no entry in the queue.
        for id in self.unread_maps(Duration::ZERO) {
            self.fail_waiting_items(id, &Cause::Closed);
        }
    }

    fn force_close(&mut self) {
        self.closing
            .iter_mut()
            .for_each(|it| (it.dismissed, it.force_at, it.exit_when) = (true, None, ExitWhen::Now));
        let busy = self.workers_where(|it| it.slots.calls() > 0);
        self.cancel_where(|_| true, &Cause::Closed);
        busy.into_iter()
            .for_each(|id| self.stop_worker(id, Reason::Closed));
        let limit = self.now + EXIT_WITHIN;
        self.workers
            .values_mut()
            .for_each(|it| it.limit_stop(limit));
        self.tick_by(limit);
        self.dismiss_all();
    }

    fn close_at_exit(&mut self) {
        self.closing.iter_mut().for_each(|it| it.dismissed = true);
        self.cancel_where(|_| true, &Cause::Closed);
        // A thread that is still loading has nothing to finish.
        for id in self.workers_where(|it| !it.was_ready()) {
            self.stop_worker(id, Reason::Closed);
            // Only the owner's event loop would hear of its end.
            if self.workers.get(&id).is_some_and(|it| it.inbox().is_none()) {
                self.end_worker(id);
            }
        }
        self.dismiss_all();
    }

    fn dismiss_all(&mut self) {
        for id in self.workers_where(|_| true) {
            self.dismiss(id, Reason::Closed);
        }
        self.setups.clear();
    }

    pub fn advance_close(&mut self) {
        if self.closing.as_ref().is_some_and(|it| !it.dismissed) && !self.has_awaited_calls() {
            self.closing.iter_mut().for_each(|it| it.dismissed = true);
            self.dismiss_all();
        }
        if let Some(closing) = self
            .closing
            .as_mut()
            .filter(|it| it.dismissed && !it.finished)
            && self.workers.is_empty()
        {
            (closing.finished, closing.force_at) = (true, None);
            let failure = closing.teardown_failure.take();
            self.tell_owner(ToOwner::Closed(failure));
        }
    }

    fn has_awaited_calls(&self) -> bool {
        let most_replays = self.setups.len() * self.config.threads;
        let is_replay =
            |it: &Running| it.header.kind == Kind::Setup && !self.workers[&it.worker].was_ready();
        self.queue.len() + self.running.len() - self.abandoned > most_replays
            || self.queue.calls().any(|it| !it.is_replay())
            || self
                .running
                .values()
                .any(|it| it.stage() != Stage::Abandoned && !is_replay(it))
            || self.groups.values().any(|it| it.parts_waiting() > 0)
    }

    /// Forces a close that has run out of time.
    pub fn force_close_if_due(&mut self) {
        match self.closing.as_ref().and_then(|it| it.force_at) {
            Some(at) if at <= self.now => self.force_close(),
            Some(at) => self.tick_by(at),
            None => {}
        }
    }

    /// Ends the paused streams and maps that nobody reads, and asks the other readers for news.
    pub fn end_unread(&mut self) {
        let now = self.now;
        let is_unread = |it: &Running, time| {
            it.is_live() && it.unread_since().is_some_and(|since| since + time <= now)
        };
        // A nested reader is a running call, which the close waits for anyway.
        for id in self.running_where(|it| is_unread(it, READ_WITHIN) && it.parent().is_none()) {
            self.cancel_running(id, &Cause::Closed);
        }
        for id in self.unread_maps(READ_WITHIN) {
            self.fail_waiting_items(id, &Cause::Closed);
        }
        let streams = self
            .running_where(|it| is_unread(it, Duration::ZERO))
            .into_iter();
        let streams = streams.map(|id| (self.running[&id].caller, id));
        let maps = self.unread_maps(Duration::ZERO).into_iter();
        let maps = maps.map(|id| (self.groups[&id].call.caller, id));
        for (caller, id) in streams.chain(maps).collect::<Vec<_>>() {
            self.tell_caller(caller, id, ToCaller::Unread);
        }
    }

    fn unread_maps(&self, time: Duration) -> Vec<CallId> {
        let outermost = self
            .groups
            .iter()
            .filter(|(_, it)| it.call.options().parent.is_none());
        let unread = outermost.filter(|(_, it)| {
            it.unread_since()
                .is_some_and(|since| since + time <= self.now)
        });
        unread.map(|(&id, _)| id).collect()
    }
}
