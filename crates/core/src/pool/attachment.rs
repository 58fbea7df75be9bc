//! Parts of a value that go by a message port: transfers, host objects and shared memory.
//!
//! JavaScript keeps the values by id, and posts them. This tracks which threads have them. A worker
//! starts a call only once it has the call's attachments, and when the last payload that holds an
//! attachment is dropped, each thread that still has it is told to let go.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use smallvec::SmallVec;

use super::event::{AttachmentId, Event, ToThread};
use super::inbox::Inbox;
use super::payload::{Attach, ThreadId};
use super::timer;
use crate::time::Instant;

/// Threads keep shared memory for this long after its last use, so that the next needs no port.
/// Otherwise steps of 100 µs over a grid take half as long again.
const KEEP_SHARED: Duration = Duration::from_millis(100);
/// A busy thread cannot let go of shared memory that it was offered, so it is offered only this
/// much. A buffer counts as a sixty-fourth of that at least.
const MAX_UNREAD_SHARED: u64 = 64 << 20;

static LIVE: Mutex<BTreeMap<AttachmentId, Weak<Attachment>>> = Mutex::new(BTreeMap::new());
static LAST_ID: AtomicU64 = AtomicU64::new(0);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttachmentKind {
    /// It can be posted once, and cannot be had back.
    Transferred,
    /// Each reader uses up a copy of its own.
    Cloned,
    /// Each thread keeps it for later payloads.
    Shared,
}

pub struct Attachment {
    id: AttachmentId,
    kind: AttachmentKind,
    size: u64,
    threads: Mutex<Threads>,
    is_wanted: AtomicBool,
    used_lately: AtomicBool,
    /// The last set of workers that it was offered to, as `Caller::offer` numbers them.
    pub(super) offered_to: AtomicU64,
}

struct Threads {
    /// Each thread that has it, and the thread that it came from. Its maker came from itself.
    have: SmallVec<(ThreadId, ThreadId), 3>,
    want: SmallVec<ThreadId, 2>,
    transferred: bool,
}

impl Attachment {
    pub fn new(kind: AttachmentKind, maker: ThreadId, size: u64) -> Arc<Self> {
        let attachment = Arc::new(Self {
            id: LAST_ID.fetch_add(1, Relaxed) + 1,
            kind,
            size: size.max(MAX_UNREAD_SHARED / 64),
            threads: Mutex::new(Threads {
                have: SmallVec::from([(maker, maker)]),
                want: SmallVec::new(),
                transferred: false,
            }),
            is_wanted: AtomicBool::new(false),
            used_lately: AtomicBool::new(false),
            offered_to: AtomicU64::new(0),
        });
        lock(&LIVE).insert(attachment.id, Arc::downgrade(&attachment));
        if kind == AttachmentKind::Shared {
            Arc::clone(&attachment).keep_while_used();
        }
        attachment
    }

    fn keep_while_used(self: Arc<Self>) {
        timer::start(Instant::now() + KEEP_SHARED, move || {
            if self.used_lately.swap(false, Relaxed) {
                self.keep_while_used();
            }
        });
    }

    /// `None` if it has been released.
    pub fn find(id: AttachmentId) -> Option<Arc<Self>> {
        let attachment = lock(&LIVE).get(&id)?.upgrade()?;
        attachment.used_lately.store(true, Relaxed);
        Some(attachment)
    }

    pub fn id(&self) -> AttachmentId {
        self.id
    }

    pub fn kind(&self) -> AttachmentKind {
        self.kind
    }

    pub fn is_on(&self, thread: ThreadId) -> bool {
        lock(&self.threads).have.iter().any(|it| it.0 == thread)
    }

    /// Whether to post shared memory to this thread before it asks.
    pub(super) fn suits(&self, inbox: &Inbox) -> bool {
        inbox.unread_shared.load(Relaxed) < MAX_UNREAD_SHARED && !self.is_on(inbox.id())
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    pub(super) fn wanted_by(&self) -> Option<ThreadId> {
        lock(&self.threads).want.first().copied()
    }

    /// Binds its holder to post it to `to`, which asked for it. False if that no longer wants it.
    pub fn begin_post(&self, to: ThreadId) -> bool {
        let mut threads = lock(&self.threads);
        let wanted = threads.want.contains(&to) && !threads.transferred;
        threads.transferred |= wanted && self.kind == AttachmentKind::Transferred;
        wanted
    }

    /// Notes that it is in the port from `from` to `to`.
    pub fn posted(&self, from: ThreadId, to: ThreadId) {
        let mut threads = lock(&self.threads);
        if self.kind == AttachmentKind::Transferred {
            threads.have.clear();
        }
        threads.have.push((to, from));
        let was_wanted = threads.want.contains(&to);
        threads.want.retain(|&thread| thread != to);
        drop(threads);
        let Some(inbox) = Inbox::find(to) else { return };
        if self.kind == AttachmentKind::Shared {
            let size = self.size;
            inbox.unread_shared.fetch_add(size, Relaxed);
            inbox.send(Event::Thread(ToThread::Posted { from, size }));
        } else if was_wanted {
            inbox.parker().unpark();
        }
    }

    /// Tells a thread to let go of what `from` has posted it.
    pub fn release(attachment: AttachmentId, from: ThreadId, thread: ThreadId) {
        if let Some(inbox) = Inbox::find(thread) {
            inbox.send(Event::Thread(ToThread::Release { attachment, from }));
        }
    }

    /// Notes that `reader` is about to decode it, and returns the thread that it came from.
    pub fn read_by(&self, reader: ThreadId) -> ThreadId {
        let have = &mut lock(&self.threads).have;
        let Some(position) = have.iter().position(|it| it.0 == reader) else {
            return reader;
        };
        let from = have[position].1;
        let is_kept = match self.kind {
            AttachmentKind::Transferred => false,
            // Its maker may still have to post it to others.
            AttachmentKind::Cloned => from == reader,
            AttachmentKind::Shared => true,
        };
        if !is_kept {
            have.remove(position);
        }
        from
    }
}

impl Attach for Attachment {
    fn request(&self, thread: ThreadId, from: ThreadId) -> bool {
        let mut threads = lock(&self.threads);
        if threads.have.iter().any(|it| it.0 == thread) {
            return true;
        }
        if !threads.want.contains(&thread) {
            threads.want.push(thread);
            drop(threads);
            self.is_wanted.store(true, Relaxed);
            // The sender of shared memory may be waiting on it, so the worker's owner is asked too.
            let owner = Inbox::find(thread).and_then(|it| it.parent()).filter(|it| {
                self.kind == AttachmentKind::Shared && it.id() != from && self.is_on(it.id())
            });
            for holder in Inbox::find(from).into_iter().chain(owner) {
                let (attachment, to) = (self.id, thread);
                holder.send(Event::Thread(ToThread::Want { attachment, to }));
            }
        }
        false
    }

    fn withdraw(&self, thread: ThreadId) -> bool {
        let mut threads = lock(&self.threads);
        threads.want.retain(|&other| other != thread);
        !threads.transferred
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        lock(&LIVE).remove(&self.id);
        for &(thread, from) in &lock(&self.threads).have {
            Self::release(self.id, from, thread);
        }
    }
}
