//! The scheduler for threads that JavaScript starts and calls that JavaScript runs, and a
//! [`ThreadPool`] for Rust closures on the same injector.
//!
//! A thread has one [`Receiver`], and a handle for each role that it plays in a [`Pool`]: a
//! [`Caller`] submits calls, a [`WorkerHandle`] takes them, and the [`Owner`] starts and stops
//! threads. Whatever a thread must do reaches its inbox as an [`Event`].
//! `docs/design.md` traces a call through these files.

// What passes between threads.
mod attachment;
mod event;
mod inbox;
mod output;
mod packed;
mod payload;
mod receiver;

// The parts of a pool's state.
mod backoff;
mod batch;
mod call;
mod group;
mod injector;
mod queue;
mod ranges;
mod running;
mod slots;
mod state;
mod stats;
mod worker;

// What changes that state. Each file is an `impl State`, run under the pool's one lock.
mod begin;
mod call_batch;
mod cancel;
mod close;
mod finish;
mod nested;
mod notify;
mod parts;
mod room;
mod setup;
mod split;
mod start_workers;
mod stop_workers;
mod stream;
mod stuck;
mod take;
mod tick;

// The ways in.
mod caller;
mod owner;
mod packer;
mod shared;
mod thread_pool;
mod timer;
mod worker_handle;

pub use attachment::{Attachment, AttachmentKind};
pub use begin::{Args, Taken};
pub use call::{Header, Kind, Options, Priority, Timeout, UNNUMBERED};
pub use caller::Caller;
pub use close::Close;
pub use event::{
    AttachmentId, CallId, Cause, Event, Exit, ExitWhen, Outcome, PoolId, Reason, Total,
};
pub use event::{ToCaller, ToOwner, ToThread, ToWorker};
pub use group::Parts;
pub use inbox::Inbox;
pub use injector::WorkerId;
pub use owner::Owner;
pub use packed::{PACKED_ALIGN, Packed};
pub use packer::Item;
pub use payload::{Attach, Blob, Extras, OutOfMemory, Payload, ThreadId};
pub use receiver::{Receiver, Wait};
pub use shared::Pool;
pub use state::{Config, Refusal};
pub use stats::{Percentiles, Stats};
pub use stop_workers::ExitStep;
pub use stream::Flow;
pub use thread_pool::{BuildError, ThreadPool};
pub use worker_handle::WorkerHandle;
