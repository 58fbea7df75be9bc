//! Each thread's one inbox, as other threads see it. `receiver` is its own end.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, Weak};

use crossbeam_utils::CachePadded;
use rustc_hash::FxHashMap;

use super::event::{CallId, Event, Total};
use super::payload::ThreadId;
use crate::park::Parker;
use crate::sync::{Mutex, lock};

/// The inboxes of the threads that have not ended.
static OPEN: RwLock<BTreeMap<ThreadId, Weak<Inbox>>> = RwLock::new(BTreeMap::new());
static LAST_ID: AtomicU32 = AtomicU32::new(0);

pub struct Inbox {
    id: ThreadId,
    parker: Arc<Parker>,
    /// The thread that started this one, if a pool did.
    parent: OnceLock<ThreadId>,
    mail: CachePadded<Mutex<Mail>>,
    holds: AtomicUsize,
    /// Whether the thread's last wait was a blocking one, so that its event loop stands still.
    pub(super) blocked: AtomicBool,
    /// Whether its `stdout` or `stderr` has more than it can write.
    pub(super) output_full: AtomicBool,
    /// Bytes that the thread has been sent, and has not read.
    pub(super) unread_output: AtomicU64,
    pub(super) unread_shared: AtomicU64,
}

#[derive(Default)]
struct Mail {
    events: Vec<Event>,
    /// The thread takes all events at once, so one unpark serves them all.
    notified: bool,
    closed: bool,
    /// The failures that are unread. An abort overtakes one, and then has to correct the totals.
    failures: FxHashMap<CallId, Total>,
}

impl Inbox {
    pub(super) fn open(parker: Parker) -> Arc<Self> {
        let inbox = Arc::new(Self {
            id: LAST_ID.fetch_add(1, Relaxed) + 1,
            parker: Arc::new(parker),
            parent: OnceLock::new(),
            mail: CachePadded::default(),
            holds: AtomicUsize::new(0),
            blocked: AtomicBool::new(false),
            output_full: AtomicBool::new(false),
            unread_output: AtomicU64::new(0),
            unread_shared: AtomicU64::new(0),
        });
        let mut open = OPEN.write().unwrap_or_else(PoisonError::into_inner);
        open.insert(inbox.id, Arc::downgrade(&inbox));
        inbox
    }

    /// `None` if that thread has ended.
    pub fn find(thread: ThreadId) -> Option<Arc<Self>> {
        let open = OPEN.read().unwrap_or_else(PoisonError::into_inner);
        open.get(&thread)?.upgrade()
    }

    /// Returns the events that were unread. Later ones are dropped.
    pub(super) fn close(&self) -> Vec<Event> {
        OPEN.write()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(&self.id);
        let mut mail = lock(&self.mail);
        mail.closed = true;
        std::mem::take(&mut mail.events)
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn parker(&self) -> &Arc<Parker> {
        &self.parker
    }

    pub fn send(&self, event: Event) {
        if self.push(event, true) {
            self.parker.unpark();
        }
    }

    /// Returns whether the thread must now be unparked, which it need not be without `notify`.
    #[inline(always)]
    pub(super) fn push(&self, event: Event, notify: bool) -> bool {
        let mut mail = lock(&self.mail);
        if mail.closed {
            // Dropping an event can send another, so the lock goes first.
            drop(mail);
            return false;
        }
        if let Some((call, total)) = event.failure() {
            mail.failures.insert(call, total);
        }
        mail.events.push(event);
        notify && !std::mem::replace(&mut mail.notified, true)
    }

    /// As `push` with `notify`, for events that are not failures.
    pub(super) fn push_all(&self, events: impl Iterator<Item = Event>) -> bool {
        let mut mail = lock(&self.mail);
        if mail.closed {
            drop(mail);
            return false;
        }
        mail.events.extend(events);
        !std::mem::replace(&mut mail.notified, true)
    }

    /// Swaps the events into `batch`, which must be empty.
    #[inline]
    pub(super) fn take_events(&self, batch: &mut Vec<Event>) {
        let mut mail = lock(&self.mail);
        if !mail.events.is_empty() {
            mail.notified = false;
            std::mem::swap(&mut mail.events, batch);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.mail).events.is_empty()
    }

    pub(super) fn take_failure(&self, call: CallId) -> Option<Total> {
        lock(&self.mail).failures.remove(&call)
    }

    pub(super) fn trim(&self, capacity: usize) {
        let mut mail = lock(&self.mail);
        mail.events.shrink_to(capacity);
        mail.failures.shrink_to(capacity);
    }

    /// Whether the thread's event loop must stay alive.
    pub(super) fn is_held(&self) -> bool {
        // A last event is pushed before its hold is dropped, so the holds are read first.
        self.holds.load(SeqCst) > 0 || !self.is_empty()
    }

    pub(super) fn set_parent(&self, parent: ThreadId) {
        _ = self.parent.set(parent);
    }

    pub(super) fn parent(&self) -> Option<Arc<Self>> {
        Self::find(*self.parent.get()?)
    }

    /// The next thread on the way to `to`. Only a thread and its parent share a port from the start.
    pub fn next_hop(&self, to: ThreadId) -> Option<ThreadId> {
        let mut hop = to;
        while let Some(&parent) = Self::find(hop)?.parent.get() {
            if parent == self.id {
                return Some(hop);
            }
            hop = parent;
        }
        self.parent.get().copied()
    }
}

/// Keeps a caller's event loop alive for work that it has no pending promise of.
pub(super) struct Hold(Arc<Inbox>);

impl Hold {
    pub fn new(inbox: &Arc<Inbox>) -> Self {
        inbox.holds.fetch_add(1, SeqCst);
        Self(Arc::clone(inbox))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.0.holds.fetch_sub(1, SeqCst) == 1 {
            self.0.parker.unpark();
        }
    }
}
