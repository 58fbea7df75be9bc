//! What reaches a thread's inbox, by the role that the thread has for it.

use std::sync::Arc;

use super::injector::WorkerId;
use super::packed::Packed;
use super::payload::{Payload, ThreadId};

/// Positive for what a caller submits. Each running part of a map or a split has a negative one.
pub type CallId = i64;
pub type PoolId = u32;
pub type AttachmentId = u64;

pub enum Event {
    Caller(CallId, ToCaller),
    Worker(ToWorker),
    Owner(PoolId, ToOwner),
    Thread(ToThread),
}

/// `part` is an item's position in its map, or a range's in its split. Otherwise it is 0.
///
/// A call or a part gets one of `Returned`, `Threw` and `Failed`, unless its caller cancels it first.
pub enum ToCaller {
    Returned {
        part: u64,
        value: Payload,
    },
    Threw {
        part: u64,
        error: Payload,
    },
    /// This many consecutive parts have failed.
    Failed {
        part: u64,
        count: u64,
        cause: Cause,
    },
    /// The items of a map from this one on were not accepted.
    Refused {
        part: u64,
        cause: Cause,
    },
    /// What consecutive items of a map returned, or some ranges of a split.
    Results(Packed),
    Yielded(Payload),
    /// No thread runs this cancelled stream or split any more. The error is its clean-up's.
    Released(Option<Payload>),
    /// The pool is closing, and wants to know whether this stream or map is still being read.
    Unread,
}

pub enum ToWorker {
    Cancel {
        call: CallId,
        cause: Cause,
    },
    /// A paused stream is to go on.
    Resume {
        call: CallId,
    },
    /// The arguments that the parts of this call shared are not needed any more.
    Forget {
        call: CallId,
    },
    /// How the `main` request with this number ended.
    Reply {
        request: u32,
        outcome: Outcome,
        value: Payload,
    },
    /// Clean up and end.
    Exit(ExitWhen),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExitWhen {
    /// Once the web streams that it gave away have been read.
    #[default]
    StreamsEnd,
    /// Once its event loop has nothing left to wait for.
    Idle,
    Now,
}

pub enum ToOwner {
    /// `Owner::next_start` has a worker to start.
    Start,
    /// The worker's thread has an inbox. This comes before anything else from that thread.
    Attached {
        worker: WorkerId,
        thread: ThreadId,
    },
    Ready {
        worker: WorkerId,
    },
    /// The owner is blocked, so Node cannot tell it whether this worker died before it attached.
    Probe {
        worker: WorkerId,
    },
    Stop {
        worker: WorkerId,
    },
    Ended {
        worker: WorkerId,
        exit: Arc<Exit>,
    },
    /// Something went wrong that no caller will hear of.
    Warning(Cause),
    /// Another thread may have a handle on the pool.
    Sent,
    /// The queue may have room.
    Room,
    /// Every call and every worker has ended. The exit is that of a teardown which threw.
    Closed(Option<Arc<Exit>>),
}

/// These concern no one pool.
pub enum ToThread {
    /// Run a `main` function of this call or, for call 0, of this pool.
    Request {
        pool: PoolId,
        call: CallId,
        from: ThreadId,
        request: u32,
        args: Payload,
    },
    Output {
        descriptor: u32,
        data: Payload,
    },
    /// A worker cannot start a call until this thread posts it the attachment.
    Want {
        attachment: AttachmentId,
        to: ThreadId,
    },
    /// Shared memory is waiting in the port from that thread.
    Posted {
        from: ThreadId,
        size: u64,
    },
    /// No payload holds the attachment any more.
    Release {
        attachment: AttachmentId,
        from: ThreadId,
    },
    /// The port from `via` holds the far end of a channel that leads from `from` to `to`.
    Connect {
        from: ThreadId,
        to: ThreadId,
        via: ThreadId,
    },
    /// That thread has its end of the channel, or has ended.
    Connected {
        to: ThreadId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Returned,
    Threw,
    /// For a call, its clean-up threw after it was cancelled. For a request, nobody ran it.
    Cancelled,
}

/// Why a call did not run to its end.
#[derive(Clone)]
pub enum Cause {
    /// Its caller gave it up, for this reason.
    Aborted(Arc<Payload>),
    Timeout,
    Closed,
    /// The call that it is nested in has ended, or its caller's thread has.
    Orphaned,
    Died(Arc<Exit>),
    Load(Arc<Exit>),
}

/// Why a thread ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Closed,
    Idle,
    Recycled,
    /// A cancelled call outlasted its grace.
    Stopped,
    Died,
    Load,
}

/// All that is known of a thread's end.
pub struct Exit {
    pub reason: Reason,
    pub code: Option<i32>,
    pub thrown: Option<Payload>,
    /// Whether the owner had to stop it.
    pub stopped: bool,
}

/// The total that a call counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Total {
    Completed,
    Failed,
    Cancelled,
    Refused,
}

impl Cause {
    pub(super) fn total(&self) -> Total {
        match self {
            Self::Died(_) | Self::Load(_) => Total::Failed,
            _ => Total::Cancelled,
        }
    }
}

impl Event {
    /// For a call's failure, the call and the total that it has been counted in.
    #[inline]
    pub(super) fn failure(&self) -> Option<(CallId, Total)> {
        match self {
            Self::Caller(call, ToCaller::Threw { .. }) => Some((*call, Total::Failed)),
            Self::Caller(call, ToCaller::Failed { cause, .. }) => Some((*call, cause.total())),
            _ => None,
        }
    }
}
