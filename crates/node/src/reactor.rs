//! A JavaScript thread's bell: the one thing that it waits on.

use std::rc::Rc;
use std::time::{Duration, Instant};

use napi::bindgen_prelude::Function;
use napi::{Env, Result};
use napi_derive::napi;
use wakepool_core::{Bell, Listener};

use crate::handles::Handles;
use crate::summons::Summons;

/// Node cannot stop a thread that is parked in native code, so it returns this often.
const MAX_PARK_MS: f64 = 25.0;

thread_local! {
    static LISTENERS: Handles<Rc<Listener>> = const { Handles::new() };
}

pub(crate) fn listener(bell: u32) -> Result<Rc<Listener>> {
    LISTENERS.with(|all| all.with(bell, |listener| Rc::clone(listener)))
}

/// Makes a bell. A ring after `bellLeave` has the event loop call `onRing`.
#[napi(catch_unwind)]
pub fn bell_create(env: &Env, on_ring: Function<(), ()>) -> Result<u32> {
    let summons = Summons::new(env, on_ring)?;
    let listener = Listener::new(Bell::with_summon(move || summons.send()));
    Ok(LISTENERS.with(|all| all.insert(Rc::new(listener))))
}

/// Starts about a millisecond of work, and takes any ring.
#[napi(catch_unwind)]
pub fn bell_begin_stint(bell: u32, blocked: bool) -> Result<()> {
    listener(bell).map(|listener| listener.begin_stint(blocked))
}

#[napi(catch_unwind)]
pub fn bell_has_time(bell: u32) -> Result<bool> {
    listener(bell).map(|listener| listener.has_time(Instant::now()))
}

/// Spins briefly for a ring. False if none came, or the stint is over.
#[napi(catch_unwind)]
pub fn bell_linger(bell: u32, blocked: bool) -> Result<bool> {
    listener(bell).map(|listener| listener.linger(blocked))
}

/// Sleeps until a ring, for `ms` at most, and perhaps for less.
#[napi(catch_unwind)]
pub fn bell_park(bell: u32, ms: f64) -> Result<bool> {
    let timeout = Duration::try_from_secs_f64(ms.min(MAX_PARK_MS) / 1e3).unwrap_or_default();
    listener(bell).map(|listener| listener.bell().park(Some(timeout)))
}

/// Leaves the thread to its event loop. False if a ring is already waiting.
#[napi(catch_unwind)]
pub fn bell_leave(bell: u32) -> Result<bool> {
    listener(bell).map(|listener| listener.bell().leave())
}
