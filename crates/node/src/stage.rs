//! Payloads on their way out of JavaScript. `src/message/stage.ts` is the other end.
//!
//! A payload's bytes are arguments of the export that sends it. Its extras are staged here first.

use std::cell::RefCell;
use std::sync::Arc;

use napi::Result;
use napi_derive::napi;
use wakepool_core::pool::{Extras, Payload, Pool};

use crate::convert::{Memory, invalid, out_of_memory};
use crate::{blobs, natives};

/// The bits of the `flags` that go with a payload.
#[napi]
#[derive(Clone, Copy)]
pub enum Flag {
    /// The staged extras are this payload's.
    Extras = 1,
    /// The staged options are this call's.
    Options = 2,
    Stream = 4,
    High = 8,
    Low = 16,
    Blocking = 32,
    /// Its timeout counts from now.
    WholeTimeout = 64,
    HasMain = 128,
    /// The last argument is the call's context. This bit and the next reach the worker unread.
    Context = 256,
    /// After that comes the target's text.
    TargetText = 512,
    /// It is what a call threw.
    Threw = 1024,
    /// It is what a cancelled call's clean-up threw.
    CleanUpThrew = 2048,
    /// A worker is told these of a call, with `Blocking`, `Context` and `TargetText`.
    Nested = 4096,
    Replay = 8192,
    SharesArgs = 16384,
}

impl Flag {
    #[inline]
    pub(crate) fn is_in(self, flags: u32) -> bool {
        flags & self as u32 != 0
    }
}

thread_local! {
    pub(crate) static STAGED: RefCell<Extras> = RefCell::default();
}

/// Starts a payload's extras afresh. `size` is the bytes that they hold.
#[napi(catch_unwind)]
pub fn stage_begin(size: f64) {
    drop(blobs::take_staged());
    drop(STAGED.replace(Extras {
        size: size as u64,
        ..Extras::default()
    }));
}

/// Keeps a pool or a shared map alive for as long as the payload.
#[napi(catch_unwind)]
pub fn stage_native(id: u32) -> Result<()> {
    let object = natives::lookup(id).ok_or_else(|| invalid("no object has this id"))?;
    if let Ok(pool) = Arc::clone(&object).downcast::<Pool>() {
        pool.mark_sent();
    }
    STAGED.with_borrow_mut(|staged| staged.natives.push(object));
    Ok(())
}

/// A payload with no bytes yet.
#[inline(always)]
pub(crate) fn take_extras(flags: u32) -> Payload {
    let take = || {
        Box::new(Extras {
            blobs: blobs::take_staged(),
            ..STAGED.take()
        })
    };
    Payload {
        extras: Flag::Extras.is_in(flags).then(take),
        ..Payload::default()
    }
}

/// The payload whose bytes start `buffer`.
#[inline(always)]
pub(crate) fn payload(flags: u32, mut buffer: Memory, length: u32) -> Result<Payload> {
    let extras = take_extras(flags).extras;
    let length = buffer.first(length as usize)?.len();
    let payload = Payload::try_from_start(buffer.bytes(), length).map_err(out_of_memory)?;
    Ok(Payload { extras, ..payload })
}
