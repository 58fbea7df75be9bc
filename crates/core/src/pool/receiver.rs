//! A thread's own end of its inbox: reading events, and deciding how to wait for more.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::event::{Event, ToThread};
use super::inbox::Inbox;
use super::injector::KEPT_JOBS;
use super::output;
use crate::park::{Parker, Spinner, TimeSlice};
use crate::time::Instant;

/// Node cannot stop a thread that is parked in native code, so a park lasts this long at most.
const MAX_PARK: Duration = Duration::from_millis(25);

/// What a thread that has run out of microtasks does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// An event has come.
    Poll,
    /// No event has come, but a worker may find a call to take.
    Look,
    /// Give the event loop a turn, and then poll in a new time slice.
    Yield,
    /// Return to the event loop, which the next unpark wakes.
    Sleep,
}

pub struct Receiver {
    inbox: Arc<Inbox>,
    /// Taken from the inbox, and not yet read.
    events: RefCell<VecDeque<Event>>,
    spinner: RefCell<Spinner>,
    slice: TimeSlice,
    /// Whether anything has come in this time slice, so that more is likely to.
    active: Cell<bool>,
    /// Whether a worker has looked for a call in this time slice.
    has_looked: Cell<bool>,
}

impl Receiver {
    pub fn new(parker: Parker) -> Self {
        Self {
            inbox: Inbox::open(parker),
            events: RefCell::default(),
            spinner: RefCell::default(),
            slice: TimeSlice::spent(),
            active: Cell::new(false),
            has_looked: Cell::new(true),
        }
    }

    pub fn inbox(&self) -> &Arc<Inbox> {
        &self.inbox
    }

    /// Offers the events to `read` in order, until it gives one back.
    /// If any may be left, the thread is unparked, so that it polls again before it sleeps.
    #[inline]
    pub fn read(&self, mut read: impl FnMut(Event) -> Option<Event>) {
        let events = &mut *self.events.borrow_mut();
        let is_fresh = events.is_empty();
        if is_fresh {
            let mut batch = std::mem::take(events).into();
            self.inbox.take_events(&mut batch);
            *events = batch.into();
        }
        while let Some(event) = events.pop_front() {
            let (failure, backlog) = (event.failure(), self.backlog_of(&event));
            if let Some(refused) = read(event) {
                events.push_front(refused);
                break;
            }
            if let Some((call, _)) = failure {
                self.inbox.take_failure(call);
            }
            if let Some((unread, size)) = backlog {
                unread.fetch_sub(size, Relaxed);
            }
        }
        if !(is_fresh && events.is_empty()) {
            self.inbox.parker().unpark();
        }
    }

    #[inline]
    fn backlog_of(&self, event: &Event) -> Option<(&AtomicU64, u64)> {
        match event {
            Event::Thread(ToThread::Output { data, .. }) => {
                Some((&self.inbox.unread_output, output::weight(data)))
            }
            Event::Thread(ToThread::Posted { size, .. }) => {
                Some((&self.inbox.unread_shared, *size))
            }
            _ => None,
        }
    }

    pub(super) fn has_events(&self) -> bool {
        !(self.events.borrow().is_empty() && self.inbox.is_empty())
    }

    /// Call from the event loop, and then poll: this takes any unpark.
    pub fn begin_slice(&self) {
        self.slice.begin();
        self.active.set(false);
        self.has_looked.set(false);
        self.set_blocked(false);
        self.inbox.parker().take();
    }

    pub fn slice_is_over(&self, now: Instant) -> bool {
        self.slice.is_over(now)
    }

    /// A worker gets one look in each time slice, even if events have used all of it up.
    #[inline]
    pub(super) fn may_take_call(&self, now: Instant) -> bool {
        !self.has_looked.replace(true) || !self.slice.is_over(now)
    }

    /// Spins first if something is `expected` soon. `eager` asks for a poll even if nothing has come.
    pub fn wait(&self, expected: bool, eager: bool) -> Wait {
        let (parker, now) = (self.inbox.parker(), Instant::now());
        if self.slice.is_over(now) {
            if eager || self.active.get() {
                return Wait::Yield;
            }
        } else if parker.take()
            || eager
            || (expected && self.spinner.borrow_mut().spin(parker, now))
        {
            self.active.set(true);
            return if self.has_events() {
                Wait::Poll
            } else {
                Wait::Look
            };
        }
        match parker.enter_event_loop() {
            true => Wait::Sleep,
            false => Wait::Yield,
        }
    }

    /// Blocks until an unpark, for `limit` at most, and perhaps for less. Poll afterwards.
    /// Returns whether there was an unpark.
    pub fn block(&self, limit: Duration) -> bool {
        let parker = self.inbox.parker();
        self.set_blocked(true);
        if limit.is_zero() {
            return parker.take();
        }
        self.spinner.borrow_mut().spin(parker, Instant::now())
            || parker.park(Some(limit.min(MAX_PARK)))
    }

    fn set_blocked(&self, blocked: bool) {
        // Other threads read this cache line, so it is written only for a change.
        if self.inbox.blocked.load(Relaxed) != blocked {
            self.inbox.blocked.store(blocked, Relaxed);
        }
    }

    /// Spins until `done`, for `limit` at most.
    pub(super) fn spin_until(&self, done: impl Fn() -> bool, limit: Duration) {
        self.spinner
            .borrow_mut()
            .spin_until(done, Instant::now(), limit);
    }

    /// Whether the event loop must stay alive, even if the thread has no pending call.
    pub fn is_held(&self) -> bool {
        self.inbox.is_held()
    }

    /// Has the workers of this thread's pools wait with their output, or go on.
    pub fn set_output_full(&self, full: bool) {
        self.inbox.output_full.store(full, Relaxed);
    }

    /// Gives back the memory of a past burst.
    pub fn trim(&self) {
        self.events.borrow_mut().shrink_to(KEPT_JOBS);
        self.inbox.trim(KEPT_JOBS);
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        for event in self.events.take().into_iter().chain(self.inbox.close()) {
            // That thread waits for word of its channel.
            if let Event::Thread(ToThread::Connect { from, to, .. }) = event
                && let Some(from) = Inbox::find(from)
            {
                from.send(Event::Thread(ToThread::Connected { to }));
            }
        }
    }
}
