//! A pool, as one of its threads sees it. `WorkerHandle` in the core documents each operation.

use napi::{Env, JsString, Result};
use napi_derive::napi;
use wakepool_core::pool::{self as core, Args, CallId, Outcome, Taken, WorkerHandle};

use crate::caller::find_pool;
use crate::convert::{Memory, invalid, twin_enum};
use crate::frame::{Arrived, Frame, FrameKind};
use crate::handles::Handles;
use crate::inbox::receiver;
use crate::stage::{self, Flag};

struct Worker {
    handle: WorkerHandle,
    /// A call that waits for JavaScript to make room for it, or to take its shared arguments.
    kept: Option<Taken>,
    arrived: Arrived,
}

thread_local! {
    static WORKERS: Handles<Worker> = const { Handles::new() };
}

twin_enum!(
    CallKind = core::Kind {
        Run,
        Stream,
        Map,
        Split,
        Setup
    }
);
twin_enum!(
    Flow = core::Flow {
        Continue,
        Yield,
        Pause,
        Cancelled
    }
);
twin_enum!(
    ExitStep = core::ExitStep {
        Streams,
        Teardown,
        Io
    }
);

#[inline]
fn with<R>(worker: u32, action: impl FnOnce(&mut Worker) -> R) -> Result<R> {
    WORKERS.with(|all| all.with(worker, action))
}

/// 0 is no call.
fn call_id(number: f64) -> Option<CallId> {
    Some(number as CallId).filter(|&id| id != 0)
}

#[inline(always)]
fn frame_of(start: &Taken) -> Frame<'_> {
    let header = start.header;
    if let Args::New(args) = &start.args {
        return Frame::new(FrameKind::Args, [header.id as f64], Some(args));
    }
    let bit = |flag: Flag, is_set: bool| flag as u32 * u32::from(is_set);
    let flags = u32::from(header.layout) << 8
        | bit(Flag::Blocking, header.blocking)
        | bit(Flag::Nested, start.is_nested)
        | bit(Flag::Replay, start.is_replay)
        | bit(Flag::SharesArgs, matches!(start.args, Args::Known));
    let [kind, target, flags] =
        [CallKind::from(header.kind) as u32, header.target, flags].map(f64::from);
    let (first, end) = (start.parts.0 as f64, start.parts.1 as f64);
    let fields = [
        start.id as f64,
        header.id as f64,
        kind,
        target,
        flags,
        first,
        end,
    ];
    Frame::new(FrameKind::Call, fields, Some(&start.payload))
}

impl Worker {
    /// Writes one frame, and returns as `inbox::read` does.
    #[inline(always)]
    fn write(&mut self, start: Option<Taken>, out: &mut [u8], must_fit: bool) -> f64 {
        self.arrived.clear();
        let Some(mut start) = start else { return 0.0 };
        let mut frame = frame_of(&start);
        let is_lost = must_fit && frame.size() > out.len();
        frame.payload = frame.payload.filter(|_| !is_lost);
        let (size, fits) = (frame.size(), frame.size() <= out.len());
        if fits {
            frame.write(&mut out[..size], self.handle.thread(), is_lost);
        }
        drop(frame);
        if !fits {
            self.kept = Some(start);
            return -(size as f64);
        }
        if let Args::New(args) = std::mem::replace(&mut start.args, Args::Known) {
            self.arrived.keep_shared(args);
            self.kept = Some(start);
        } else if start.payload.extras.is_some() {
            self.arrived.keep(start.payload.extras.take());
        }
        size as f64
    }
}

/// Makes this thread a pool's worker until it ends. `null` if the pool no longer wants it.
#[napi(catch_unwind)]
pub fn worker_attach(env: &Env, inbox: u32, pool: u32, id: u32) -> Result<Option<u32>> {
    let (pool, receiver) = (find_pool(pool)?, receiver(inbox)?);
    // Otherwise a thread could be its own ancestor, and `next_hop` would never return.
    if receiver.inbox().id() <= pool.owner() {
        return Err(invalid("a worker's inbox must be newer than its owner's"));
    }
    let Some(handle) = WorkerHandle::attach(pool, id, receiver) else {
        return Ok(None);
    };
    // A hook runs however the thread ends, even when no JavaScript can, and needs no other thread.
    env.add_env_cleanup_hook((), |()| WORKERS.with(Handles::clear))?;
    let worker = Worker {
        handle,
        kept: None,
        arrived: Arrived::default(),
    };
    Ok(Some(WORKERS.with(|all| all.insert(worker))))
}

#[napi(catch_unwind)]
pub fn worker_loaded(worker: u32) -> Result<()> {
    with(worker, |it| it.handle.loaded())
}

pub(crate) fn next(
    [worker, blocked_in, must_fit]: [f64; 3],
    [mut buffer]: [Memory; 1],
) -> Result<f64> {
    with(worker as u32, |it| {
        let start = it
            .kept
            .take()
            .or_else(|| it.handle.next(call_id(blocked_in)));
        it.write(start, buffer.bytes(), must_fit != 0.0)
    })
}

#[inline]
pub(crate) fn finish(
    [worker, call, blocked_in, flags, length]: [f64; 5],
    [value, mut out]: [Memory; 2],
) -> Result<f64> {
    let flags = flags as u32;
    let value = stage::payload(flags, value, length as u32)?;
    let outcome = match (Flag::Threw.is_in(flags), Flag::CleanUpThrew.is_in(flags)) {
        (_, true) => Outcome::Cancelled,
        (true, _) => Outcome::Threw,
        _ => Outcome::Returned,
    };
    with(worker as u32, |it| {
        let start = it
            .handle
            .finish(call as CallId, outcome, value, call_id(blocked_in));
        it.write(start, out.bytes(), false)
    })
}

#[inline]
pub(crate) fn finish_item([worker, length]: [f64; 2], [mut value]: [Memory; 1]) -> Result<f64> {
    let value = value.first(length as usize)?;
    with(worker as u32, |it| {
        u8::from(it.handle.finish_item(value)).into()
    })
}

#[inline]
pub(crate) fn finish_range(
    [worker, length]: [f64; 2],
    [mut value, mut out]: [Memory; 2],
) -> Result<f64> {
    let value = value.first(length as usize)?;
    let Some((start, end)) = with(worker as u32, |it| it.handle.finish_range(value))? else {
        return Ok(0.0);
    };
    for (slot, bound) in out.bytes().as_chunks_mut().0.iter_mut().zip([start, end]) {
        *slot = (bound as f64).to_ne_bytes();
    }
    Ok(1.0)
}

#[napi(catch_unwind)]
pub fn worker_yield(
    worker: u32,
    call: f64,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
) -> Result<Flow> {
    let value = stage::payload(flags, buffer, length)?;
    with(worker, |it| it.handle.yielded(call as CallId, value).into())
}

#[napi(catch_unwind)]
pub fn worker_caller_of(worker: u32, call: f64) -> Result<Option<u32>> {
    with(worker, |it| it.handle.caller_of(call as CallId))
}

/// The thread that runs this call's `main` functions, the pool's id, and the call's id there.
#[napi(catch_unwind)]
pub fn worker_main_of(worker: u32, call: f64) -> Result<Option<(u32, u32, f64)>> {
    with(worker, |it| {
        let (thread, call) = it.handle.main_of(call as CallId)?;
        Some((thread, it.handle.pool().id(), call as f64))
    })
}

#[napi(catch_unwind)]
pub fn worker_await_replies(worker: u32, call: f64, change: i32) -> Result<()> {
    with(worker, |it| it.handle.await_replies(call_id(call), change))
}

/// Returns whether the owner cannot write output as fast as it comes, after a short sleep if so.
#[napi(catch_unwind)]
pub fn worker_output(
    worker: u32,
    descriptor: u32,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
) -> Result<bool> {
    let data = stage::payload(flags, buffer, length)?;
    with(worker, |it| it.handle.output(descriptor, data))?;
    worker_wait_for_drain(worker)
}

#[napi(catch_unwind)]
pub fn worker_wait_for_drain(worker: u32) -> Result<bool> {
    with(worker, |it| it.handle.wait_for_drain())
}

#[napi(catch_unwind)]
pub fn worker_heap_size(worker: u32, bytes: f64) -> Result<()> {
    with(worker, |it| it.handle.heap_size(bytes as u64))
}

#[napi(catch_unwind)]
pub fn worker_exiting(worker: u32, step: ExitStep) -> Result<()> {
    with(worker, |it| it.handle.exiting(step.into()))
}

/// With a `length` of 0, the thread threw nothing.
#[napi(catch_unwind)]
pub fn worker_report(
    worker: u32,
    code: Option<i32>,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] thrown: Memory,
) -> Result<()> {
    let thrown = (length > 0).then_some(stage::payload(flags, thrown, length)?);
    with(worker, |it| it.handle.report(code, thrown))
}

#[napi(catch_unwind)]
pub fn worker_target(env: &Env, worker: u32, number: u32) -> Result<JsString<'_>> {
    let target = with(worker, |it| it.handle.pool().target(number))?;
    env.create_string_utf16(&*target.ok_or_else(|| invalid("no such target"))?)
}
