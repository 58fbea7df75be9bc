//! The scheduler for threads that someone else starts, and calls that someone else runs.
//!
//! An [`Owner`] submits calls as bytes. Each thread takes a [`Seat`] and pulls them. Whatever
//! either side must do, such as start a thread or settle a call, reaches it as a [`Message`].
//! `docs/design.md` gives the states and protocols.

mod backlog;
mod call;
mod cancel;
mod message;
mod outbox;
mod owner;
mod parcels;
mod seat;
mod state;
mod streams;
mod threads;

use std::time::Duration;

pub use message::{Blob, Bytes, CallId, Kind, Message, Payload, WorkerId};
pub use owner::{Outlook, Owner, Snapshot};
pub use seat::{Invitation, Seat};
pub use streams::Flow;

/// A pool's fixed settings. For a duration, `None` means never.
#[derive(Clone, Debug)]
pub struct Config {
    pub threads: usize,
    /// Slots on each thread.
    pub concurrency: usize,
    pub max_queue: usize,
    pub idle_timeout: Option<Duration>,
    pub min_threads: usize,
    /// How long a cancelled call gets to end by itself.
    pub grace: Option<Duration>,
    /// Whether a call that outlasts its grace is removed by force, or only no longer waited for.
    pub evicts: bool,
    /// Whether a thread holds state that a new thread would lack. It is then never replaced,
    /// and takes as long as it likes to leave.
    pub stateful: bool,
}
