//! A call's states. It is a [`Job`] until a thread starts it, and then [`Running`] until it ends.

use std::time::{Duration, Instant};

use super::{CallId, Message};

/// A call that has not started.
pub(super) struct Job {
    pub message: Message,
    pub submitted: Instant,
    pub timeout: Option<Duration>,
}

impl Job {
    pub fn id(&self) -> CallId {
        self.message.call
    }
}

/// How far cancellation has gone. A call only moves down this list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// The caller still waits. The deadline is its timeout.
    Live,
    /// The caller has been answered. The deadline is the end of its grace.
    Cancelled,
    /// Past its grace, on a shared thread. It loses its slot when that thread next looks for
    /// work. The deadline is when the thread counts as stuck instead.
    Overdue,
    /// Past its grace, in a pool that never evicts. It keeps its slot, and nothing waits for it.
    Abandoned,
}

/// Only a stream is ever without its slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Held,
    /// Too far ahead of its reader.
    Paused,
    /// In its thread's list of streams to resume.
    Wanted,
}

pub(super) struct Running {
    pub started: Instant,
    pub stage: Stage,
    pub slot: Slot,
    /// Mirrored in `State::deadlines`.
    pub deadline: Option<Instant>,
    /// What a stream has yielded and its reader has not acknowledged.
    pub values_ahead: u64,
    pub bytes_ahead: u64,
    /// Answers from the owner that the call is suspended on.
    pub answers_awaited: u32,
}

impl Running {
    pub fn new(started: Instant) -> Self {
        Self {
            started,
            stage: Stage::Live,
            slot: Slot::Held,
            deadline: None,
            values_ahead: 0,
            bytes_ahead: 0,
            answers_awaited: 0,
        }
    }

    /// Whether the process, and a close, should wait for it.
    pub fn is_awaited(&self) -> bool {
        self.slot != Slot::Paused && self.stage != Stage::Abandoned
    }
}
