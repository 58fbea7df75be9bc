//! Explorations of schedules. `search.ts` and `run.ts` in `src/testing` are the other end.

use napi::{Error, Result, Status};
use napi_derive::napi;
use wakepool_core::schedule::{Explorer, Schedule};

use crate::handles::Handles;

thread_local! {
    static EXPLORERS: Handles<Explorer> = const { Handles::new() };
}

fn open(explorer: Explorer) -> u32 {
    EXPLORERS.with(|all| all.insert(explorer))
}

fn with<R>(explorer: u32, act: impl FnOnce(&mut Explorer) -> R) -> Result<R> {
    EXPLORERS.with(|all| all.with(explorer, act))
}

/// Opens a seeded random search.
#[napi(catch_unwind)]
pub fn explorer_random(seed: i64, max_steps: u32) -> u32 {
    open(Explorer::random(seed as u64, max_steps))
}

/// Opens a search of every order.
#[napi(catch_unwind)]
pub fn explorer_exhaustive(max_steps: u32) -> u32 {
    open(Explorer::exhaustive(max_steps))
}

/// Opens the one run of a schedule. An error's message says what the string must be.
#[napi(catch_unwind)]
pub fn explorer_replay(schedule: String) -> Result<u32> {
    let parsed = schedule.parse::<Schedule>();
    let schedule = parsed.map_err(|error| Error::new(Status::InvalidArg, error))?;
    Ok(open(Explorer::replay(schedule)))
}

#[napi(catch_unwind)]
pub fn explorer_close(explorer: u32) -> Result<()> {
    EXPLORERS.with(|all| all.remove(explorer)).map(drop)
}

/// Begins the next run, and returns 0. Otherwise 1: exhausted, 2: incomplete, 3: unrepeatable.
#[napi(catch_unwind)]
pub fn explorer_search(explorer: u32) -> Result<u32> {
    with(explorer, |it| it.search() as u32)
}

/// Begins a plainer run than the last that failed, or else returns the plainest schedule.
#[napi(catch_unwind)]
pub fn explorer_shrink(explorer: u32, failed: bool) -> Result<Option<String>> {
    with(explorer, |it| {
        it.shrink(failed).map(|best| best.to_string())
    })
}

/// The schedule of the run so far.
#[napi(catch_unwind)]
pub fn explorer_schedule(explorer: u32) -> Result<String> {
    with(explorer, |it| it.run.schedule().to_string())
}

#[napi(catch_unwind)]
pub fn explorer_max_steps(explorer: u32) -> Result<u32> {
    with(explorer, |it| it.max_steps())
}

/// Starts I/O that ends at most `maxMs` after the step `since`, and returns its event.
#[napi(catch_unwind)]
pub fn explorer_io(explorer: u32, site: u32, max_ms: u32, since: u32) -> Result<u32> {
    with(explorer, |it| it.io(site, max_ms, since as usize) as u32)
}

/// Sets a timer, or with 0 an immediate, and returns its event.
#[napi(catch_unwind)]
pub fn explorer_timer(explorer: u32, ms: f64) -> Result<u32> {
    with(explorer, |it| it.run.timer(ms as i64) as u32)
}

#[napi(catch_unwind)]
pub fn explorer_cancel(explorer: u32, timer: u32) -> Result<()> {
    with(explorer, |it| it.run.cancel(timer as usize))
}

/// Moves the clock on within a step.
#[napi(catch_unwind)]
pub fn explorer_block(explorer: u32, ms: f64) -> Result<()> {
    with(explorer, |it| it.run.block(ms as i64))
}

/// A number from 0 to `max`.
#[napi(catch_unwind)]
pub fn explorer_pick(explorer: u32, site: u32, max: u32) -> Result<u32> {
    with(explorer, |it| it.pick(site, max))
}

/// A seed for the run's `Math.random`.
#[napi(catch_unwind)]
pub fn explorer_seed(explorer: u32) -> Result<u32> {
    with(explorer, Explorer::seed)
}

/// Moves the clock to the next event and returns it, or -1 if there is none.
#[napi(catch_unwind)]
pub fn explorer_fire(explorer: u32) -> Result<i32> {
    with(explorer, |it| it.fire().map_or(-1, |event| event as i32))
}

#[napi(catch_unwind)]
pub fn explorer_now(explorer: u32) -> Result<f64> {
    with(explorer, |it| it.run.now() as f64)
}
