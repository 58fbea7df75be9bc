//! A call that has not started. Once a worker starts it, it is a `Running`.

use std::time::Duration;

use super::event::CallId;
use super::inbox::Hold;
use super::payload::{Payload, ThreadId};
use crate::time::Instant;

/// In place of a target's number, if the call has to carry the target's text.
pub const UNNUMBERED: u32 = u32::MAX;

/// The first is the most urgent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    High,
    #[default]
    Normal,
    Low,
}

impl Priority {
    pub const ALL: [Self; 3] = [Self::High, Self::Normal, Self::Low];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Run,
    Stream,
    /// Its parts are items.
    Map,
    /// Its parts are ranges.
    Split,
    /// It has a part on each thread.
    Setup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeout {
    /// Counted from the start on a worker. Each item of a map has its own.
    Running(Duration),
    /// Counted from the submission.
    Whole(Duration),
}

/// What a caller says about a call. Every part of a map or a split has the same.
#[derive(Clone, Copy, Default)]
pub struct Header {
    pub id: CallId,
    /// A number from `Pool::define`.
    pub target: u32,
    pub kind: Kind,
    pub priority: Priority,
    /// Whether its caller waits for it without an event loop.
    pub blocking: bool,
    /// Passed to the worker unread.
    pub layout: u8,
}

/// What only some calls have.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub timeout: Option<Timeout>,
    pub key: Option<f64>,
    /// The running call that it is nested in.
    pub parent: Option<CallId>,
    /// Whether its caller has `main` functions for it.
    pub has_main: bool,
}

/// A map or a split waits in the queue as one of these, without a payload.
pub(super) struct Call {
    pub header: Header,
    pub caller: ThreadId,
    /// The one thread that may run it, from 0.
    pub index: Option<u16>,
    pub submitted: Instant,
    pub payload: Payload,
    /// Boxed, since a queued call should take little memory.
    pub extra: Option<Box<Extra>>,
}

#[derive(Default)]
pub(super) struct Extra {
    pub options: Options,
    /// How many calls it is nested in.
    pub depth: u32,
    /// A stream holds its caller's event loop until it pauses.
    pub hold: Option<Hold>,
    /// Whether it is a set-up that a thread runs as part of loading, with no caller.
    pub is_replay: bool,
}

/// Finds an entry of the queue. Only a map and a set-up have several, for different threads.
pub(super) type Name = (CallId, Option<u16>);

impl Call {
    pub fn name(&self) -> Name {
        let has_several = matches!(self.header.kind, Kind::Map | Kind::Setup);
        (self.header.id, self.index.filter(|_| has_several))
    }

    #[inline]
    pub fn options(&self) -> Options {
        self.extra.as_ref().map(|it| it.options).unwrap_or_default()
    }

    pub fn depth(&self) -> u32 {
        self.extra.as_ref().map_or(0, |it| it.depth)
    }

    pub fn is_replay(&self) -> bool {
        self.extra.as_ref().is_some_and(|it| it.is_replay)
    }

    /// When a timeout that counts queueing runs out.
    pub fn whole_deadline(&self) -> Option<Instant> {
        match self.options().timeout? {
            Timeout::Whole(time) => self.submitted.checked_add(time),
            Timeout::Running(_) => None,
        }
    }

    /// A copy with no payload, to stand in the queue for the parts that are bound to `index`.
    pub fn entry(&self, index: Option<u16>) -> Self {
        let copy = |extra: &Extra| {
            Box::new(Extra {
                hold: None,
                ..*extra
            })
        };
        Self {
            index,
            payload: Payload::default(),
            extra: self.extra.as_deref().map(copy),
            ..*self
        }
    }
}

/// The thread that a key names: a small integer itself, and any other by its hash.
pub(super) fn index_of(key: f64, threads: usize) -> u16 {
    if key >= 0.0 && key < threads as f64 && key.fract() == 0.0 {
        return key as u16;
    }
    let bits = if key.is_nan() { 0 } else { key.to_bits() };
    fastrand::Rng::with_seed(bits).usize(..threads) as u16
}
