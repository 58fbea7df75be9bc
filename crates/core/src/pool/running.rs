//! A call that a worker has started, until the worker is done with it.

use rustc_hash::FxHashSet;

use super::call::{Call, Header, Kind};
use super::event::CallId;
use super::inbox::Hold;
use super::injector::WorkerId;
use super::payload::ThreadId;
use super::slots::Slot;
use crate::time::Instant;

/// How far cancellation has gone. A call only moves down this list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Its caller waits for it. Its deadline is its timeout.
    Live,
    /// Its caller has been told. Its deadline is the end of its grace.
    Cancelled,
    /// It has outlasted its grace beside live calls. It loses its slot when its worker next polls,
    /// and its deadline is when that worker counts as stuck instead.
    Overdue,
    /// It has outlasted its grace in an actor that is never stopped. Nothing waits for it.
    Abandoned,
}

/// Where a call's `main` requests go: to the caller of its outermost call.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub call: CallId,
    pub caller: ThreadId,
    pub has_main: bool,
}

/// A call's place among nested calls.
pub(super) struct Nesting {
    /// The outermost running call.
    pub root: CallId,
    pub parent: Option<CallId>,
    pub depth: u32,
    /// The calls nested in it that have not ended.
    pub children: FxHashSet<CallId>,
}

/// How far a stream is ahead of its reader.
pub(super) struct Window {
    values: u64,
    bytes: u64,
    paused: bool,
    last_read: Instant,
}

const MAX_VALUES_AHEAD: u64 = 1024;
pub(super) const MAX_BYTES_AHEAD: u64 = 16 << 20;

pub(super) struct Running {
    pub header: Header,
    pub worker: WorkerId,
    pub caller: ThreadId,
    pub origin: Origin,
    /// Which item or range it is.
    pub part: u64,
    pub started: Instant,
    stage: Stage,
    /// Mirrored in the pool's deadlines.
    deadline: Option<Instant>,
    /// Replies to `main` requests that it is suspended on.
    replies_awaited: u32,
    hold: Option<Hold>,
    nesting: Option<Box<Nesting>>,
    window: Option<Box<Window>>,
}

impl Running {
    /// `parent` is the call that it is nested in, with that one's id.
    #[inline]
    pub fn new(
        call: &mut Call,
        worker: WorkerId,
        part: u64,
        parent: Option<(CallId, &Self)>,
        now: Instant,
    ) -> Self {
        let own_origin = Origin {
            call: call.header.id,
            caller: call.caller,
            has_main: call.options().has_main,
        };
        let nesting = |(id, parent): (CallId, &Self)| Nesting {
            root: parent.root().unwrap_or(id),
            parent: Some(id),
            depth: call.depth(),
            children: FxHashSet::default(),
        };
        let window = || Window {
            values: 0,
            bytes: 0,
            paused: false,
            last_read: now,
        };
        Self {
            header: call.header,
            worker,
            caller: call.caller,
            origin: parent.map_or(own_origin, |(_, parent)| parent.origin),
            part,
            started: now,
            stage: Stage::Live,
            deadline: None,
            replies_awaited: 0,
            nesting: parent.map(nesting).map(Box::new),
            window: (call.header.kind == Kind::Stream).then(|| Box::new(window())),
            hold: call.extra.as_mut().and_then(|extra| extra.hold.take()),
        }
    }

    #[inline]
    pub fn slot(&self) -> Slot {
        match &self.nesting {
            _ if self.is_paused() => Slot::None,
            None => Slot::Own,
            Some(nesting) => {
                // A nested stream's reader may be what fills the slot, so the stream needs none.
                let is_nested_stream = self.window.is_some() && nesting.parent.is_some();
                let active = nesting.children.is_empty() && !is_nested_stream;
                Slot::Tree {
                    root: nesting.root,
                    active,
                }
            }
        }
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn is_live(&self) -> bool {
        self.stage == Stage::Live
    }

    /// `hold` keeps its caller's process alive while it cleans up.
    pub fn cancel(&mut self, hold: Option<Hold>) {
        (self.stage, self.hold) = (Stage::Cancelled, hold);
    }

    pub fn mark_overdue(&mut self) {
        self.stage = Stage::Overdue;
    }

    pub fn abandon(&mut self) {
        (self.stage, self.hold) = (Stage::Abandoned, None);
    }

    #[inline]
    pub fn replace_deadline(&mut self, deadline: Option<Instant>) -> Option<Instant> {
        std::mem::replace(&mut self.deadline, deadline)
    }

    pub fn await_replies(&mut self, change: i32) {
        self.replies_awaited = self.replies_awaited.saturating_add_signed(change);
    }

    pub fn awaits_reply(&self) -> bool {
        self.replies_awaited > 0
    }

    pub fn root(&self) -> Option<CallId> {
        self.nesting.as_ref().map(|it| it.root)
    }

    #[inline]
    pub fn parent(&self) -> Option<CallId> {
        self.nesting.as_ref()?.parent
    }

    pub fn depth(&self) -> u32 {
        self.nesting.as_ref().map_or(0, |it| it.depth)
    }

    /// `id` is this call's own.
    pub fn add_child(&mut self, id: CallId, child: CallId) {
        let children = FxHashSet::default();
        let as_root = || {
            Box::new(Nesting {
                root: id,
                parent: None,
                depth: 0,
                children,
            })
        };
        self.nesting
            .get_or_insert_with(as_root)
            .children
            .insert(child);
    }

    pub fn remove_child(&mut self, child: CallId) {
        if let Some(nesting) = &mut self.nesting {
            nesting.children.remove(&child);
        }
    }

    #[inline]
    pub fn children(&self) -> impl Iterator<Item = CallId> {
        self.nesting
            .iter()
            .flat_map(|it| it.children.iter().copied())
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.window.as_ref().is_some_and(|it| it.paused)
    }

    /// For a paused stream, when its reader was last heard of.
    pub fn unread_since(&self) -> Option<Instant> {
        self.window
            .as_ref()
            .filter(|it| it.paused)
            .map(|it| it.last_read)
    }

    /// Counts a stream's value. Returns whether the stream must now pause.
    pub fn yielded(&mut self, size: u64) -> bool {
        let Some(window) = &mut self.window else {
            return false;
        };
        window.values += 1;
        window.bytes += size;
        window.values >= MAX_VALUES_AHEAD || window.bytes >= MAX_BYTES_AHEAD
    }

    pub fn pause(&mut self, now: Instant) {
        if let Some(window) = &mut self.window {
            (window.paused, window.last_read, self.hold) = (true, now, None);
        }
    }

    /// Counts values as read. Returns whether the stream is paused, and should go on.
    pub fn acknowledge(&mut self, values: u64, bytes: u64, now: Instant) -> bool {
        let Some(window) = &mut self.window else {
            return false;
        };
        window.values = window.values.saturating_sub(values);
        window.bytes = window.bytes.saturating_sub(bytes);
        window.last_read = now;
        window.paused
            && window.values <= MAX_VALUES_AHEAD / 2
            && window.bytes <= MAX_BYTES_AHEAD / 2
    }

    pub fn hold(&mut self, hold: Option<Hold>) {
        self.hold = hold;
    }

    pub fn resume(&mut self) {
        if let Some(window) = &mut self.window {
            window.paused = false;
        }
    }
}
