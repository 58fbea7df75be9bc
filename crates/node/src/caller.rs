//! A pool, as a thread that submits calls sees it. `Caller` in the core documents each operation.

use std::cell::Cell;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use napi::bindgen_prelude::Utf16String;
use napi::{Env, Result};
use napi_derive::napi;
use wakepool_core::pool::{self as core, Attachment, CallId, Caller, Header, Item, Kind};
use wakepool_core::pool::{Options, Parts, Pool, Priority, Timeout};

use crate::convert::{Memory, duration, invalid, out_of_memory, twin_enum};
use crate::handles::Handles;
use crate::inbox::receiver;
use crate::natives;
use crate::stage::{self, Flag};

#[napi]
pub const UNNUMBERED: u32 = core::UNNUMBERED;
#[napi]
pub const PACKED_ALIGN: u32 = core::PACKED_ALIGN as u32;

twin_enum!(
    Total = core::Total {
        Completed,
        Failed,
        Cancelled,
        Refused
    }
);
twin_enum!(
    /// An export that submits a call returns its id, or else minus one less one of these.
    Refusal = core::Refusal {
        Closed,
        QueueFull,
        NoParent,
        Deadlock,
        OutOfMemory
    }
);

thread_local! {
    static CALLERS: Handles<Caller> = const { Handles::new() };
    static OPTIONS: Cell<(Option<Duration>, Option<f64>, Option<CallId>)> = const { Cell::new((None, None, None)) };
    /// The ids that this thread may use: the next, and the one after the last.
    static IDS: Cell<(CallId, CallId)> = const { Cell::new((0, 0)) };
}

/// The first of `count` consecutive ids. Threads take them in blocks, to keep off one cache line.
#[inline]
pub(crate) fn new_ids(count: CallId) -> CallId {
    const BLOCK: CallId = 1 << 12;
    static NEXT_BLOCK: AtomicI64 = AtomicI64::new(1);
    let (mut next, mut end) = IDS.get();
    if next + count > end {
        next = NEXT_BLOCK.fetch_add(BLOCK, Relaxed);
        end = next + BLOCK;
    }
    IDS.set((next + count, end));
    next
}

#[inline]
pub(crate) fn header(id: CallId, kind: Kind, target: u32, flags: u32) -> Header {
    let priority = match (Flag::High.is_in(flags), Flag::Low.is_in(flags)) {
        (true, _) => Priority::High,
        (_, true) => Priority::Low,
        _ => Priority::Normal,
    };
    Header {
        id,
        target,
        kind,
        priority,
        blocking: Flag::Blocking.is_in(flags),
        layout: (flags >> 8) as u8,
    }
}

#[inline]
pub(crate) fn options(flags: u32) -> Option<Options> {
    let (time, key, parent) = Flag::Options.is_in(flags).then(|| OPTIONS.get())?;
    let timeout = time.map(if Flag::WholeTimeout.is_in(flags) {
        Timeout::Whole
    } else {
        Timeout::Running
    });
    Some(Options {
        timeout,
        key,
        parent,
        has_main: Flag::HasMain.is_in(flags),
    })
}

#[inline]
pub(crate) fn id_or_refusal<T>(id: CallId, result: std::result::Result<T, core::Refusal>) -> f64 {
    result.map_or_else(
        |refusal| -1.0 - f64::from(Refusal::from(refusal) as u32),
        |_| id as f64,
    )
}

/// `NaN` is no key.
fn key(number: f64) -> Option<f64> {
    Some(number).filter(|it| !it.is_nan())
}

pub(crate) fn find_pool(id: u32) -> Result<std::sync::Arc<Pool>> {
    let pool = natives::lookup(id).and_then(|it| it.downcast().ok());
    pool.ok_or_else(|| invalid("no pool has this id"))
}

#[inline]
pub(crate) fn with<R>(caller: u32, action: impl FnOnce(&mut Caller) -> R) -> Result<R> {
    CALLERS.with(|all| all.with(caller, action))
}

#[inline]
pub(crate) fn stage_options([timeout, key, parent]: [f64; 3], []: [Memory; 0]) -> Result<f64> {
    let parent = Some(parent as CallId).filter(|&it| it != 0);
    OPTIONS.set((duration(timeout), self::key(key), parent));
    Ok(0.0)
}

#[napi(catch_unwind)]
pub fn caller_open(env: &Env, inbox: u32, pool: u32) -> Result<u32> {
    thread_local!(static HAS_HOOK: Cell<bool> = const { Cell::new(false) });
    if !HAS_HOOK.replace(true) {
        env.add_env_cleanup_hook((), |()| CALLERS.with(Handles::clear))?;
    }
    let caller = Caller::new(find_pool(pool)?, receiver(inbox)?);
    Ok(CALLERS.with(|all| all.insert(caller)))
}

#[napi(catch_unwind)]
pub fn caller_close(caller: u32) -> Result<()> {
    CALLERS.with(|all| all.remove(caller)).map(drop)
}

/// What a caller needs to know of its pool.
#[napi(object, object_from_js = false)]
pub struct PoolInfo {
    /// What its events name it by.
    pub id: u32,
    /// The thread that made it.
    pub owner: u32,
    pub threads: u32,
    pub max_queue: f64,
    pub is_actor: bool,
    pub module: Option<String>,
}

#[napi(catch_unwind)]
pub fn caller_pool(caller: u32) -> Result<PoolInfo> {
    with(caller, |caller| {
        let (pool, config) = (caller.pool(), caller.pool().config());
        PoolInfo {
            id: pool.id(),
            owner: pool.owner(),
            threads: config.threads as u32,
            max_queue: config.max_queue as f64,
            is_actor: config.is_actor,
            module: pool.module().map(String::from),
        }
    })
}

#[napi(catch_unwind)]
pub fn caller_define(caller: u32, target: Utf16String) -> Result<u32> {
    with(caller, |caller| caller.pool().define(&target))
}

#[inline]
pub(crate) fn submit(
    caller: u32,
    target: u32,
    flags: u32,
    length: u32,
    buffer: Memory,
) -> Result<f64> {
    let args = stage::payload(flags, buffer, length)?;
    let kind = if Flag::Stream.is_in(flags) {
        Kind::Stream
    } else {
        Kind::Run
    };
    let header = header(new_ids(1), kind, target, flags);
    with(caller, |caller| {
        id_or_refusal(header.id, caller.submit(header, options(flags), args))
    })
}

fn open(
    caller: u32,
    parts: Parts,
    target: u32,
    flags: u32,
    length: u32,
    buffer: Memory,
) -> Result<f64> {
    let args = stage::payload(flags, buffer, length)?;
    let kind = if matches!(parts, Parts::Items { .. }) {
        Kind::Map
    } else {
        Kind::Split
    };
    let (header, options) = (
        header(new_ids(1), kind, target, flags),
        options(flags).unwrap_or_default(),
    );
    with(caller, |caller| {
        id_or_refusal(header.id, caller.open(header, options, parts, args))
    })
}

/// With `pieces` of 0, the pool chooses.
#[napi(catch_unwind)]
pub fn caller_split(
    caller: u32,
    end: f64,
    pieces: f64,
    target: u32,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
) -> Result<f64> {
    let parts = Parts::Ranges {
        length: end as u64,
        pieces: Some(pieces as u64).filter(|&it| it > 0),
    };
    open(caller, parts, target, flags, length, buffer)
}

#[napi(catch_unwind)]
pub fn caller_map(
    caller: u32,
    ahead: f64,
    ordered: bool,
    target: u32,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
) -> Result<f64> {
    open(
        caller,
        Parts::Items {
            ahead: ahead as u64,
            ordered,
        },
        target,
        flags,
        length,
        buffer,
    )
}

/// Returns -1 if the limit is as it was.
#[inline]
pub(crate) fn push_item(
    [caller, map, position, key, flags, length]: [f64; 6],
    mut buffer: Memory,
) -> Result<f64> {
    let payload = stage::take_extras(flags as u32);
    let bytes = buffer.first(length as usize)?;
    let item = Item {
        map: map as CallId,
        position: position as u64,
        key: self::key(key),
        bytes,
        payload,
    };
    let limit = with(caller as u32, |caller| caller.push_item(item))?.map_err(out_of_memory)?;
    Ok(limit.map_or(-1.0, |limit| limit as f64))
}

#[napi(catch_unwind)]
pub fn caller_flush_items(caller: u32) -> Result<()> {
    with(caller, |caller| caller.flush_items())
}

#[napi(catch_unwind)]
pub fn caller_take_results(caller: u32, map: f64, taken: f64, bytes: f64) -> Result<f64> {
    with(caller, |caller| {
        caller.take_results(map as CallId, taken as u64, bytes as u64) as f64
    })
}

#[napi(catch_unwind)]
pub fn caller_end_map(
    caller: u32,
    map: f64,
    from: f64,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] reason: Memory,
) -> Result<()> {
    let reason = stage::payload(flags, reason, length)?;
    with(caller, |caller| {
        caller.end_map(map as CallId, from as u64, reason)
    })
}

#[napi(catch_unwind)]
pub fn caller_acknowledge(caller: u32, stream: f64, values: f64, bytes: f64) -> Result<()> {
    with(caller, |caller| {
        caller.acknowledge(stream as CallId, values as u64, bytes as u64)
    })
}

#[napi(catch_unwind)]
pub fn caller_abort(
    caller: u32,
    call: f64,
    total: Total,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] reason: Memory,
) -> Result<bool> {
    let reason = stage::payload(flags, reason, length)?;
    with(caller, |caller| {
        caller.abort(call as CallId, reason, total.into())
    })
}

#[napi(catch_unwind)]
pub fn caller_count(caller: u32, total: Total) -> Result<()> {
    with(caller, |caller| caller.count(total.into()))
}

/// `null` if there is nobody to offer it to.
#[napi(catch_unwind)]
pub fn caller_offer(caller: u32, shared: f64) -> Result<Option<Vec<u32>>> {
    let threads = with(caller, |caller| {
        Attachment::find(shared as u64).map(|it| caller.offer(&it))
    })?;
    Ok(threads.filter(|it| !it.is_empty()))
}

#[napi(catch_unwind)]
pub fn caller_reserved_by(caller: u32, port_values: f64) -> Result<Option<u32>> {
    with(caller, |caller| {
        caller.reserved_by(&*Attachment::find(port_values as u64)?)
    })
}

#[napi(catch_unwind)]
pub fn caller_is_stuck(caller: u32, call: f64) -> Result<bool> {
    with(caller, |caller| caller.is_stuck(call as CallId))
}
