//! One of a pool's threads, from the order to start it until it has ended.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::event::{CallId, Exit, Reason};
use super::inbox::Inbox;
use super::injector::Capacity;
use super::payload::Payload;
use super::slots::Slots;
use crate::time::Instant;

/// A worker only moves down this list, though it may skip any phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// The owner has yet to start its thread.
    Ordered,
    /// It loads the module.
    Loading,
    /// It runs the set-ups that were given before it started. A throw fails the load.
    Replaying,
    Ready,
    /// It finishes its calls, and takes only those nested in them.
    Draining(Reason),
    /// It has been told to exit.
    Exiting(Reason),
    /// The owner has been told to stop it.
    Stopped(Reason),
}

pub(super) struct Worker {
    /// Its number among the pool's threads, which keys name. A successor gets the same.
    pub index: u16,
    pub slots: Slots,
    pub poll: PollState,
    phase: Phase,
    was_ready: bool,
    inbox: Option<Arc<Inbox>>,
    calls_started: u64,
    /// When it last gained its first call or lost its last, or else was started or got ready.
    changed: Instant,
    /// When it is stopped, if it has not ended.
    stop_at: Option<Instant>,
    /// The latest that `stop_at` may be put off to.
    stop_limit: Option<Instant>,
    exit_code: Option<i32>,
    thrown: Option<Payload>,
    /// When its thread ended without saying why.
    vanished: Option<Instant>,
}

/// What a worker's next poll has to know.
#[derive(Default)]
pub(super) struct PollState {
    /// Set if it may be on the idle list.
    pub idle: Option<Capacity>,
    /// The call for which its thread is blocked, if it is.
    pub blocked_in: Option<CallId>,
    /// Checks in a row at which it had no call, calls waited, and it had not polled.
    pub missed_checks: u32,
    pub setting_up: bool,
    /// Calls that lose their slots at its next poll.
    pub overdue: Vec<CallId>,
    /// A serial actor's streams that wait for its slot.
    pub resumes: VecDeque<CallId>,
    /// Replies to `main` requests that its whole thread is blocked on.
    pub replies_blocked_on: u32,
}

impl Worker {
    pub fn new(index: u16, now: Instant) -> Self {
        Self {
            index,
            slots: Slots::default(),
            poll: PollState::default(),
            phase: Phase::Ordered,
            was_ready: false,
            inbox: None,
            calls_started: 0,
            changed: now,
            stop_at: None,
            stop_limit: None,
            exit_code: None,
            thrown: None,
            vanished: None,
        }
    }

    #[inline]
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn enter(&mut self, phase: Phase, now: Instant) {
        self.phase = phase;
        self.was_ready |= phase == Phase::Ready;
        if matches!(phase, Phase::Loading | Phase::Ready) {
            self.changed = now;
        }
    }

    /// Why it is ending, if it is.
    pub fn reason(&self) -> Option<Reason> {
        match self.phase {
            Phase::Draining(reason) | Phase::Exiting(reason) | Phase::Stopped(reason) => {
                Some(reason)
            }
            _ => None,
        }
    }

    /// Whether it has been told to exit, or is being stopped.
    pub fn is_leaving(&self) -> bool {
        matches!(self.phase, Phase::Exiting(_) | Phase::Stopped(_))
    }

    pub fn was_ready(&self) -> bool {
        self.was_ready
    }

    /// Whether the next call in the queue would have it to itself, now or once it has loaded.
    pub fn is_free(&self) -> bool {
        let responds = self.poll.missed_checks < 2 && self.vanished.is_none();
        self.reason().is_none() && self.slots.used() == 0 && responds
    }

    pub fn attach(&mut self, inbox: Arc<Inbox>) {
        self.inbox = Some(inbox);
    }

    #[inline]
    pub fn inbox(&self) -> Option<&Arc<Inbox>> {
        self.inbox.as_ref()
    }

    pub fn calls_started(&self) -> u64 {
        self.calls_started
    }

    #[inline]
    pub fn count_calls(&mut self, calls: u64) {
        self.calls_started += calls;
    }

    /// Call when it gains its first call, or loses its last. Returns the time since the last change.
    #[inline]
    pub fn toggle_busy(&mut self, now: Instant) -> Duration {
        now - std::mem::replace(&mut self.changed, now)
    }

    pub fn changed(&self) -> Instant {
        self.changed
    }

    pub fn stop_at(&self) -> Option<Instant> {
        self.stop_at
    }

    /// Replaces the time at which it is stopped, within any limit. `None` is never.
    pub fn stop_after(&mut self, time: Option<Duration>, now: Instant) {
        let at = time.and_then(|time| now.checked_add(time));
        self.stop_at = at.into_iter().chain(self.stop_limit).min();
    }

    pub fn limit_stop(&mut self, limit: Instant) {
        self.stop_limit = Some(self.stop_limit.map_or(limit, |old| old.min(limit)));
        self.stop_at = self.stop_at.into_iter().chain(self.stop_limit).min();
    }

    /// The first report of each counts.
    pub fn report(&mut self, exit_code: Option<i32>, thrown: Option<Payload>) {
        self.exit_code = self.exit_code.or(exit_code);
        self.thrown = self.thrown.take().or(thrown);
    }

    /// Whether it is known why it ends. Only Node can say that a thread ran out of memory.
    pub fn is_explained(&self) -> bool {
        self.exit_code.is_some() || self.thrown.is_some() || matches!(self.phase, Phase::Stopped(_))
    }

    pub fn vanish(&mut self, now: Instant) {
        self.vanished = Some(now);
    }

    pub fn vanished(&self) -> Option<Instant> {
        self.vanished
    }

    pub fn take_exit(&mut self, reason: Reason) -> Arc<Exit> {
        let stopped = matches!(self.phase, Phase::Stopped(_));
        let code = self.exit_code.filter(|_| !stopped);
        Arc::new(Exit {
            reason,
            code,
            thrown: self.thrown.take(),
            stopped,
        })
    }
}
