//! A pool, as the thread that made it sees it. `Owner` in the core documents each operation.

use std::cell::Cell;

use napi::{Env, Result};
use napi_derive::napi;
use wakepool_core::pool::{self as core, Caller, Config, Kind, Owner, Pool};

use crate::caller::{find_pool, header, id_or_refusal, new_ids, options};
use crate::convert::{Memory, duration, invalid, twin_enum};
use crate::handles::Handles;
use crate::inbox::receiver;
use crate::{natives, stage};

thread_local! {
    static OWNERS: Handles<Owner> = const { Handles::new() };
}

twin_enum!(
    Close = core::Close {
        Graceful,
        CancelQueued,
        Force,
        Collected,
        OwnerExiting
    }
);

fn with<R>(owner: u32, action: impl FnOnce(&mut Owner) -> R) -> Result<R> {
    OWNERS.with(|all| all.with(owner, action))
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
    pub stops_threads: bool,
    pub is_actor: bool,
    pub has_teardown: bool,
    pub recycle_calls: f64,
    pub recycle_bytes: f64,
}

#[napi(object, object_from_js = false)]
pub struct NewPool {
    pub owner: u32,
    /// What any thread finds the pool by.
    pub native_id: u32,
}

#[napi(catch_unwind)]
pub fn pool_create(
    env: &Env,
    inbox: u32,
    config: PoolConfig,
    module: Option<String>,
) -> Result<NewPool> {
    if !(1..=1024).contains(&config.threads) {
        return Err(invalid("threads must be from 1 to 1024"));
    }
    thread_local!(static HAS_HOOK: Cell<bool> = const { Cell::new(false) });
    if !HAS_HOOK.replace(true) {
        env.add_env_cleanup_hook((), |()| OWNERS.with(Handles::clear))?;
    }
    let config = Config {
        threads: config.threads as usize,
        concurrency: config.concurrency as usize,
        max_queue: config.max_queue as usize,
        idle_timeout: duration(config.idle_timeout),
        min_threads: config.min_threads as usize,
        grace: duration(config.grace),
        stops_threads: config.stops_threads,
        is_actor: config.is_actor,
        has_teardown: config.has_teardown,
        recycle_calls: config.recycle_calls as u64,
        recycle_bytes: config.recycle_bytes as u64,
    };
    let receiver = receiver(inbox)?;
    let pool = Pool::new(config, module, receiver.inbox())?;
    let native_id = natives::register(&pool);
    let owner = Owner::new(Caller::new(find_pool(native_id)?, receiver));
    Ok(NewPool {
        owner: OWNERS.with(|all| all.insert(owner)),
        native_id,
    })
}

#[napi(catch_unwind)]
pub fn owner_free(owner: u32) -> Result<()> {
    OWNERS.with(|all| all.remove(owner)).map(drop)
}

#[napi(catch_unwind)]
pub fn owner_next_start(owner: u32) -> Result<Option<u32>> {
    with(owner, |owner| owner.next_start())
}

/// With a `length` of 0, the thread threw nothing.
#[napi(catch_unwind)]
pub fn owner_exited(
    owner: u32,
    worker: u32,
    code: Option<i32>,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] thrown: Memory,
) -> Result<()> {
    let thrown = (length > 0).then_some(stage::payload(flags, thrown, length)?);
    with(owner, |owner| owner.exited(worker, code, thrown))
}

#[napi(catch_unwind)]
pub fn owner_ready(owner: u32) -> Result<f64> {
    let id = new_ids(1);
    with(owner, |owner| id_or_refusal(id, owner.ready(id)))
}

#[napi(catch_unwind)]
pub fn owner_recycle(owner: u32) -> Result<f64> {
    let id = new_ids(1);
    with(owner, |owner| id_or_refusal(id, owner.recycle(id)))
}

/// Returns the first of the calls' ids.
#[napi(catch_unwind)]
pub fn owner_broadcast(
    owner: u32,
    target: u32,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
) -> Result<f64> {
    let args = stage::payload(flags, buffer, length)?;
    with(owner, |owner| {
        let id = new_ids(owner.pool().config().threads as i64);
        let (header, options) = (
            header(id, Kind::Run, target, flags),
            options(flags).unwrap_or_default(),
        );
        id_or_refusal(id, owner.broadcast(header, options, args))
    })
}

/// For an actor, this is the call of its constructor.
#[napi(catch_unwind)]
pub fn owner_setup(
    owner: u32,
    target: u32,
    flags: u32,
    length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
) -> Result<f64> {
    let args = stage::payload(flags, buffer, length)?;
    let header = header(new_ids(1), Kind::Setup, target, flags);
    with(owner, |owner| {
        let setup = if owner.pool().config().is_actor {
            Owner::construct
        } else {
            Owner::setup
        };
        id_or_refusal(header.id, setup(owner, header, args))
    })
}

#[napi(catch_unwind)]
pub fn owner_promise_room(owner: u32) -> Result<bool> {
    with(owner, |owner| owner.promise_room() == Ok(true))
}

#[napi(catch_unwind)]
pub fn owner_close(owner: u32, how: Close, timeout: f64) -> Result<()> {
    with(owner, |owner| owner.close(how.into(), duration(timeout)))
}
