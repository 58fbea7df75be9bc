//! A pool, as the thread that made it sees it. `Owner` in the core documents each operation.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use napi::Result;
use napi::bindgen_prelude::Utf16String;
use napi_derive::napi;
use wakepool_core::calls::{Config, Invitation, Message, Owner};

use crate::handles::Handles;
use crate::reactor::listener;
use crate::wire::{self, Memory, duration, invalid};

struct Pool {
    owner: Owner,
    /// What its threads find it by.
    ticket: u32,
    busy: bool,
}

thread_local! {
    static POOLS: Handles<Pool> = const { Handles::new() };
}
static INVITATIONS: Mutex<BTreeMap<u32, Invitation>> = Mutex::new(BTreeMap::new());
static NEXT_TICKET: AtomicU32 = AtomicU32::new(0);

pub(crate) fn invitations() -> MutexGuard<'static, BTreeMap<u32, Invitation>> {
    INVITATIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Pool {
    fn drop(&mut self) {
        invitations().remove(&self.ticket);
    }
}

#[inline]
fn with<R>(pool: u32, action: impl FnOnce(&mut Pool) -> R) -> Result<R> {
    POOLS.with(|pools| pools.with(pool, action))
}

fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// Counts and times may be `Infinity`. Times are in milliseconds.
#[napi(object, object_to_js = false)]
pub struct PoolConfig {
    pub threads: u32,
    pub concurrency: f64,
    pub max_queue: f64,
    pub idle_timeout: f64,
    pub min_threads: u32,
    pub grace: f64,
    pub evicts: bool,
    pub stateful: bool,
}

#[napi(object, object_from_js = false)]
pub struct Snapshot {
    pub threads: f64,
    pub queued: f64,
    pub running: f64,
    pub restarts: f64,
    pub wait_ms: f64,
    pub run_ms: f64,
}

#[napi(catch_unwind)]
pub fn pool_create(bell: u32, config: PoolConfig) -> Result<u32> {
    if !(1..=1024).contains(&config.threads) {
        return Err(invalid("threads must be from 1 to 1024"));
    }
    let config = Config {
        threads: config.threads as usize,
        concurrency: config.concurrency as usize,
        max_queue: config.max_queue as usize,
        idle_timeout: duration(config.idle_timeout),
        min_threads: config.min_threads as usize,
        grace: duration(config.grace),
        evicts: config.evicts,
        stateful: config.stateful,
    };
    let pool = Pool {
        owner: Owner::new(config, Arc::clone(listener(bell)?.bell())),
        ticket: NEXT_TICKET.fetch_add(1, Ordering::Relaxed),
        busy: false,
    };
    invitations().insert(pool.ticket, pool.owner.invitation());
    Ok(POOLS.with(|pools| pools.insert(pool)))
}

#[napi(catch_unwind)]
pub fn pool_free(pool: u32) -> Result<()> {
    POOLS.with(|pools| pools.remove(pool)).map(drop)
}

/// The number that another thread passes to `seatTake`.
#[napi(catch_unwind)]
pub fn pool_ticket(pool: u32) -> Result<u32> {
    with(pool, |pool| pool.ticket)
}

#[napi(catch_unwind)]
pub fn pool_define(pool: u32, target: Utf16String) -> Result<u32> {
    with(pool, |pool| pool.owner.define(target.to_vec()) as u32)
}

#[napi(catch_unwind)]
pub fn pool_has_room(pool: u32) -> Result<bool> {
    with(pool, |pool| pool.owner.has_room())
}

#[inline]
pub(crate) fn submit(pool: u32, message: Message, timeout: f64) -> Result<f64> {
    with(pool, |pool| {
        pool.owner.submit(message, duration(timeout)) as f64
    })
}

/// Returns the calls' ids.
#[napi(catch_unwind)]
pub fn pool_broadcast(
    pool: u32,
    tag: u32,
    target: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<Vec<f64>> {
    let message = wire::read(tag, 0.0, target, buffer, length)?;
    let calls = with(pool, |pool| pool.owner.broadcast(&message))?;
    Ok(calls.map(|call| call as f64).collect())
}

/// Returns the thread whose failure forbids it, if any.
#[napi(catch_unwind)]
pub fn pool_start_all(pool: u32, report: bool) -> Result<Option<u32>> {
    with(pool, |pool| pool.owner.start_all(report).err())
}

/// Writes messages to `buffer`. Without `collect`, only those that were collected earlier.
#[napi(catch_unwind)]
pub fn pool_receive(
    pool: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    collect: bool,
) -> Result<f64> {
    with(pool, |pool| {
        pool.owner
            .read(collect, |messages| wire::write(messages, buffer))
    })
}

#[napi(catch_unwind)]
pub fn pool_unqueue(pool: u32, call: f64) -> Result<bool> {
    with(pool, |pool| pool.owner.unqueue(call as u64))
}

#[napi(catch_unwind)]
pub fn pool_cancel(
    pool: u32,
    tag: u32,
    call: f64,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<()> {
    let notice = wire::read(tag, call, 0, buffer, length)?;
    with(pool, |pool| pool.owner.cancel(notice))
}

#[napi(catch_unwind)]
pub fn pool_tell(
    pool: u32,
    tag: u32,
    worker: u32,
    detail: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<()> {
    let message = wire::read(tag, 0.0, detail, buffer, length)?;
    with(pool, |pool| pool.owner.tell(Message { worker, ..message }))
}

/// Returns a thread and a call, or nothing.
#[napi(catch_unwind)]
pub fn pool_claim_parcel(pool: u32, from: f64) -> Result<Option<(u32, f64)>> {
    let wanted = with(pool, |pool| pool.owner.claim_parcel(from as u64))?;
    Ok(wanted.map(|(worker, call)| (worker, call as f64)))
}

#[napi(catch_unwind)]
pub fn pool_parcel_posted(pool: u32, worker: u32) -> Result<()> {
    with(pool, |pool| pool.owner.parcel_posted(worker))
}

#[napi(catch_unwind)]
pub fn pool_acknowledge(pool: u32, worker: u32, call: f64, values: u32, bytes: f64) -> Result<()> {
    let (call, values, bytes) = (call as u64, values.into(), bytes as u64);
    with(pool, |pool| {
        pool.owner.acknowledge(worker, call, values, bytes)
    })
}

#[napi(catch_unwind)]
pub fn pool_ended(pool: u32, worker: u32) -> Result<()> {
    with(pool, |pool| pool.owner.ended(worker))
}

#[napi(catch_unwind)]
pub fn pool_close(pool: u32, force: bool) -> Result<()> {
    with(pool, |pool| pool.owner.close(force))
}

/// Returns the milliseconds until the next tick.
#[napi(catch_unwind)]
pub fn pool_tick(pool: u32) -> Result<f64> {
    with(pool, |pool| {
        let outlook = pool.owner.tick(Instant::now());
        pool.busy = outlook.busy;
        outlook.due.map_or(f64::INFINITY, ms)
    })
}

/// What the last tick found. Returning a pair from there would take a microsecond.
#[napi(catch_unwind)]
pub fn pool_was_busy(pool: u32) -> Result<bool> {
    with(pool, |pool| pool.busy)
}

/// Also collects every message so far.
#[napi(catch_unwind)]
pub fn pool_snapshot(pool: u32) -> Result<Snapshot> {
    let snapshot = with(pool, |pool| pool.owner.snapshot())?;
    Ok(Snapshot {
        threads: snapshot.threads as f64,
        queued: snapshot.queued as f64,
        running: snapshot.running as f64,
        restarts: snapshot.restarts as f64,
        wait_ms: ms(snapshot.waited),
        run_ms: ms(snapshot.ran),
    })
}

#[napi(catch_unwind)]
pub fn pool_is_stuck(pool: u32, call: f64) -> Result<bool> {
    with(pool, |pool| pool.owner.is_stuck(call as u64))
}
