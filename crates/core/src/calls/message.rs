//! What passes between the owner and its threads.

use smallvec::SmallVec;

/// Counts up from 1 in each pool, so a lower id was submitted earlier.
pub type CallId = u64;
/// Never used twice in a pool.
pub type WorkerId = u32;
/// A few numbers need no allocation.
pub type Bytes = SmallVec<u8, 24>;

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a message asks of its reader. `src/wire/kind.ts` lists these in the same order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Kind { $($(#[$doc])* $name,)* }

        impl Kind {
            pub fn from_number(number: u32) -> Option<Self> {
                [$(Self::$name),*].get(number as usize).copied()
            }
        }
    };
}

kinds! {
    /// To a thread: run target `detail` for its result.
    Call,
    /// To a thread: run target `detail` for its values.
    Stream,
    /// To a thread: a paused stream has its slot again.
    Resume,
    /// To a thread: the call is cancelled, with the payload as its reason.
    Cancel,
    /// To a thread: drop the parcel of a call that will not start.
    Discard,
    /// To a thread: what the `Ask` numbered `detail` returned.
    Answer,
    /// To a thread: what the `Ask` numbered `detail` threw.
    Rebuff,
    /// To an actor's thread: its constructor's arguments.
    Construct,
    /// To a thread: clean up and end. From a thread: its exit code is `detail`.
    Exit,
    /// To both: the call's timeout ran out.
    TimedOut,
    /// To both: the stream was paused while the pool closed.
    Closed,
    /// From a thread: the call's result, which weighs `detail` bytes.
    Returned,
    /// From a thread: what the call threw.
    Threw,
    /// From a thread: a stream's next value, which weighs `detail` bytes.
    Yielded,
    /// From a thread: run one of the call's functions on the owner. `detail` numbers the request.
    Ask,
    /// From a thread: output for descriptor `detail`.
    Output,
    /// From a thread: the error that is about to end it. `detail` is 1 if it had loaded.
    LastWords,
    /// To the owner: start this thread.
    Start,
    /// To the owner: stop this thread unless it ends within `detail` ms. `u32::MAX` is never.
    Stop,
    /// To the owner: a thread holds a call, and waits for its parcel.
    WantParcel,
    /// To the owner: every thread has loaded.
    AllReady,
    /// To the owner: this thread ended unasked, and `detail` calls fail for it.
    Died,
    /// To the owner: this thread ended before it had loaded, and `detail` calls fail for it.
    LoadFailed,
    /// To the owner: the call fails because of how this thread ended.
    Lost,
    /// To a thread: the `Ask` numbered `detail` came after its call had been cancelled.
    Unheard,
}

/// A long run of data that travels beside a payload's bytes, to be copied only once each way.
#[derive(Clone, Debug)]
pub enum Blob {
    Bytes(Vec<u8>),
    Utf16(Vec<u16>),
}

/// An encoded value. Nothing in this crate looks inside.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    pub bytes: Bytes,
    /// Boxed to keep the usual message, which has none, within a cache line.
    pub blobs: Option<Box<Vec<Blob>>>,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub kind: Kind,
    /// Whether part of the value goes by a port, outside this crate. A message that has
    /// a parcel is never dropped once that is posted, or the two would fall out of step.
    pub parcel: bool,
    pub call: CallId,
    pub worker: WorkerId,
    pub detail: u32,
    pub payload: Payload,
}

impl Message {
    /// A message without a payload.
    pub fn new(kind: Kind, call: CallId, worker: WorkerId) -> Self {
        Self {
            kind,
            parcel: false,
            call,
            worker,
            detail: 0,
            payload: Payload::default(),
        }
    }

    pub fn with_detail(self, detail: u32) -> Self {
        Self { detail, ..self }
    }
}
