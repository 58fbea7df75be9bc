//! A JavaScript thread's inbox. `Receiver` in the core documents each operation.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use napi::bindgen_prelude::Function;
use napi::{Env, Result};
use napi_derive::napi;
use wakepool_core::park::Parker;
use wakepool_core::pool::{self as core, Blob, Event, Inbox, Receiver, ToThread, ToWorker};
use wakepool_core::time::Instant;

use crate::convert::{Memory, twin_enum};
use crate::event::{Outcome, frame_of, take_extras};
use crate::frame::Arrived;
use crate::handles::Handles;
use crate::threadsafe::{Slot, ThreadsafeFunction};
use crate::{blobs, stage};

/// Bounds the work that JavaScript takes on between looks at the clock.
const MAX_FRAMES: usize = 256;

struct Open {
    receiver: Rc<Receiver>,
    slot: Slot,
    function: Option<ThreadsafeFunction>,
    arrived: Arrived,
    /// The blobs of a value that is being decoded in slices.
    set_aside: RefCell<VecDeque<Blob>>,
}

thread_local! {
    static INBOXES: Handles<Open> = const { Handles::new() };
}

twin_enum!(
    Wait = core::Wait {
        Poll,
        Look,
        Yield,
        Sleep
    }
);

#[inline]
fn with<R>(inbox: u32, action: impl FnOnce(&mut Open) -> R) -> Result<R> {
    INBOXES.with(|all| all.with(inbox, action))
}

pub(crate) fn receiver(inbox: u32) -> Result<Rc<Receiver>> {
    with(inbox, |open| Rc::clone(&open.receiver))
}

#[napi(catch_unwind)]
pub fn inbox_open(env: &Env) -> Result<u32> {
    let slot = Slot::default();
    let woken = slot.clone();
    let receiver = Rc::new(Receiver::new(Parker::with_event_loop(move || woken.call())));
    // A hook runs however the thread ends, even when no JavaScript can.
    env.add_env_cleanup_hook((), |()| INBOXES.with(Handles::clear))?;
    let open = Open {
        receiver,
        slot,
        function: None,
        arrived: Arrived::default(),
        set_aside: RefCell::default(),
    };
    Ok(INBOXES.with(|all| all.insert(open)))
}

/// The id by which other threads know it.
#[napi(catch_unwind)]
pub fn inbox_thread(inbox: u32) -> Result<u32> {
    with(inbox, |open| open.receiver.inbox().id())
}

/// Sets what the event loop calls when the thread is unparked there. `null` lets go of it.
#[napi(catch_unwind)]
pub fn inbox_listen(env: &Env, inbox: u32, on_unpark: Option<Function<(), ()>>) -> Result<()> {
    let (old, slot) = with(inbox, |open| (open.function.take(), open.slot.clone()))?;
    old.map(|function| function.close(env)).transpose()?;
    let function = on_unpark
        .map(|it| ThreadsafeFunction::new(env, &slot, it))
        .transpose()?;
    with(inbox, |open| open.function = function)
}

/// Writes frames to `buffer`, and returns their size. If the first does not fit, the result is the
/// room that it needs, negated; or with `must_fit`, it comes without its payload.
///
/// A frame with extras goes alone, so that they are taken before any user code runs.
pub(crate) fn read([inbox, must_fit]: [f64; 2], [mut buffer]: [Memory; 1]) -> Result<f64> {
    let must_fit = must_fit != 0.0;
    with(inbox as u32, |open| {
        let (out, reader) = (buffer.bytes(), open.receiver.inbox().id());
        let (mut end, mut frames_left, mut needed) = (0, MAX_FRAMES, 0);
        open.arrived.clear();
        open.receiver.read(|mut event| {
            let mut frame = frame_of(&event);
            let is_lost = must_fit && end == 0 && frame.size() > out.len();
            frame.payload = frame.payload.filter(|_| !is_lost);
            let (size, goes_alone) = (frame.size(), frame.has_extras());
            if frames_left == 0 || (goes_alone && end > 0) || end + size > out.len() {
                needed = size;
                drop(frame);
                return Some(event);
            }
            frame.write(&mut out[end..end + size], reader, is_lost);
            drop(frame);
            (end, frames_left) = (end + size, if goes_alone { 0 } else { frames_left - 1 });
            if goes_alone {
                match take_extras(&mut event) {
                    None => open.arrived.keep_copy(frame_of(&event).payload),
                    extras => open.arrived.keep(extras),
                }
            }
            None
        });
        if end == 0 {
            -(needed as f64)
        } else {
            end as f64
        }
    })
}

/// Swaps the blobs that wait to be decoded with those that were set aside.
#[napi(catch_unwind)]
pub fn inbox_swap_blobs(inbox: u32) -> Result<()> {
    with(inbox, |open| blobs::swap_arrived(open.set_aside.get_mut()))
}

#[napi(catch_unwind)]
pub fn inbox_begin_slice(inbox: u32) -> Result<()> {
    with(inbox, |open| open.receiver.begin_slice())
}

#[napi(catch_unwind)]
pub fn inbox_slice_is_over(inbox: u32) -> Result<bool> {
    with(inbox, |open| open.receiver.slice_is_over(Instant::now()))
}

pub(crate) fn wait([inbox, expected, eager]: [f64; 3], []: [Memory; 0]) -> Result<f64> {
    let wait = with(inbox as u32, |it| {
        it.receiver.wait(expected != 0.0, eager != 0.0)
    })?;
    Ok((Wait::from(wait) as u32).into())
}

/// Call after `Sleep`. With `holds`, the event loop stays alive while the thread sleeps.
#[napi(catch_unwind)]
pub fn inbox_sleep(env: &Env, inbox: u32, holds: bool) -> Result<()> {
    with(inbox, |open| match &mut open.function {
        Some(function) => function.hold_event_loop(env, holds || open.receiver.is_held()),
        None => Ok(()),
    })?
}

pub(crate) fn block([inbox, ms]: [f64; 2], []: [Memory; 0]) -> Result<f64> {
    let limit = Duration::try_from_secs_f64(ms.max(0.0) / 1e3).unwrap_or(Duration::MAX);
    with(inbox as u32, |open| open.receiver.block(limit).into())
}

#[napi(catch_unwind)]
pub fn inbox_set_output_full(inbox: u32, full: bool) -> Result<()> {
    with(inbox, |open| open.receiver.set_output_full(full))
}

#[napi(catch_unwind)]
pub fn inbox_trim(inbox: u32) -> Result<()> {
    stage::stage_begin(0.0);
    with(inbox, |open| open.receiver.trim())
}

/// The next thread on the way to `to`, or `null` if that has ended.
#[napi(catch_unwind)]
pub fn inbox_next_hop(inbox: u32, to: u32) -> Result<Option<u32>> {
    with(inbox, |open| open.receiver.inbox().next_hop(to))
}

/// Returns false if that thread has ended.
fn send(thread: u32, event: Event) -> bool {
    Inbox::find(thread).map(|inbox| inbox.send(event)).is_some()
}

#[napi(catch_unwind)]
pub fn send_connect(hop: u32, from: u32, to: u32, via: u32) -> bool {
    send(hop, Event::Thread(ToThread::Connect { from, to, via }))
}

#[napi(catch_unwind)]
pub fn send_connected(from: u32, to: u32) {
    send(from, Event::Thread(ToThread::Connected { to }));
}

/// Tells a worker how its `main` request ended.
#[napi(catch_unwind)]
pub fn send_reply(
    to: u32,
    request: u32,
    outcome: Outcome,
    flags: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<()> {
    let (outcome, value) = (outcome.into(), stage::payload(flags, buffer, length)?);
    send(
        to,
        Event::Worker(ToWorker::Reply {
            request,
            outcome,
            value,
        }),
    );
    Ok(())
}

/// Asks thread `to` to run a `main` function of this call or pool, for the worker on thread `from`.
#[napi(catch_unwind)]
#[allow(clippy::too_many_arguments)]
pub fn send_request(
    to: u32,
    pool: u32,
    call: f64,
    from: u32,
    request: u32,
    flags: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<()> {
    let (call, args) = (call as i64, stage::payload(flags, buffer, length)?);
    send(
        to,
        Event::Thread(ToThread::Request {
            pool,
            call,
            from,
            request,
            args,
        }),
    );
    Ok(())
}
