//! Explorations, for `src/testing`. A function that the explorer can refuse returns a negative
//! number then, which is an `ExplorerStop`.

use napi::{Error, Result, Status};
use napi_derive::napi;
use wakepool_core::explore::{Explorer, Failure, Limits, Progress, Schedule, Stop};

use crate::handles::Handles;

thread_local! {
    static EXPLORERS: Handles<Explorer> = const { Handles::new() };
}

/// Why an execution cannot go on.
#[napi]
pub enum ExplorerStop {
    Deadlock = -1,
    TooManySteps = -2,
    EndlessLoop = -3,
}

/// What follows an execution.
#[napi]
pub enum ExplorerProgress {
    /// Another has begun.
    Again,
    /// The search has found its failure, and another execution has begun to check it.
    Found,
    /// The end: nothing failed, but some orders were not tried.
    Passed,
    /// The end: every order passed.
    Exhausted,
    /// The end: the last execution is the one to report.
    Failed,
    /// The end: the body did different things under one schedule.
    Unrepeatable,
}

fn open(explorer: Explorer) -> u32 {
    EXPLORERS.with(|all| all.insert(explorer))
}

fn with<R>(explorer: u32, act: impl FnOnce(&mut Explorer) -> R) -> Result<R> {
    EXPLORERS.with(|all| all.with(explorer, act))
}

fn or_stop(
    explorer: u32,
    act: impl FnOnce(&mut Explorer) -> std::result::Result<i64, Stop>,
) -> Result<i64> {
    Ok(with(explorer, act)?.unwrap_or_else(|stop| match stop {
        Stop::Deadlock => ExplorerStop::Deadlock as i64,
        Stop::TooManySteps => ExplorerStop::TooManySteps as i64,
        Stop::EndlessLoop => ExplorerStop::EndlessLoop as i64,
    }))
}

/// `Infinity` becomes the largest integer.
fn limits(runs: Option<f64>, max_steps: Option<f64>) -> Limits {
    Limits {
        runs: runs.map(|it| it as u64),
        max_steps: max_steps.map(|it| it as u32),
    }
}

/// Opens a seeded random search.
#[napi(catch_unwind)]
pub fn explorer_random(seed: i64, runs: Option<f64>, max_steps: Option<f64>) -> u32 {
    open(Explorer::random(seed as u64, limits(runs, max_steps)))
}

/// Opens a search of every order.
#[napi(catch_unwind)]
pub fn explorer_exhaustive(runs: Option<f64>, max_steps: Option<f64>) -> u32 {
    open(Explorer::exhaustive(limits(runs, max_steps)))
}

/// Opens the one execution of a schedule. An error's message says what the string must be.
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

/// Ends an execution. One that failed gives the kind of its failure, and its trace as text.
#[napi(catch_unwind)]
pub fn explorer_finish(
    explorer: u32,
    kind: Option<String>,
    trace: Option<String>,
) -> Result<ExplorerProgress> {
    let failure = kind.zip(trace).map(|(kind, trace)| Failure { kind, trace });
    with(explorer, |it| match it.finish(failure) {
        Progress::Again => ExplorerProgress::Again,
        Progress::Found => ExplorerProgress::Found,
        Progress::Passed => ExplorerProgress::Passed,
        Progress::Exhausted => ExplorerProgress::Exhausted,
        Progress::Failed => ExplorerProgress::Failed,
        Progress::Unrepeatable => ExplorerProgress::Unrepeatable,
    })
}

/// How many schedules the search has tried, up to the first that failed.
#[napi(catch_unwind)]
pub fn explorer_runs(explorer: u32) -> Result<f64> {
    with(explorer, |it| it.runs() as f64)
}

/// The schedule to report.
#[napi(catch_unwind)]
pub fn explorer_schedule(explorer: u32) -> Result<String> {
    with(explorer, |it| it.schedule().to_string())
}

/// The version of the schedule that is being followed.
#[napi(catch_unwind)]
pub fn explorer_version(explorer: u32) -> Result<u32> {
    with(explorer, |it| it.execution.version() as u32)
}

/// How many events the execution has fired.
#[napi(catch_unwind)]
pub fn explorer_step(explorer: u32) -> Result<u32> {
    with(explorer, |it| it.execution.step() as u32)
}

/// Virtual milliseconds since the execution began.
#[napi(catch_unwind)]
pub fn explorer_now(explorer: u32) -> Result<i64> {
    with(explorer, |it| it.execution.now())
}

/// The time, for the body's own code, which may be spinning on it.
#[napi(catch_unwind)]
pub fn explorer_read_clock(explorer: u32) -> Result<i64> {
    or_stop(explorer, |it| it.execution.read_clock())
}

/// Counts a call that could be part of an endless loop.
#[napi(catch_unwind)]
pub fn explorer_count_call(explorer: u32) -> Result<i64> {
    or_stop(explorer, |it| it.execution.count_calls(1).map(|()| 0))
}

/// Moves the clock on within a step.
#[napi(catch_unwind)]
pub fn explorer_block(explorer: u32, ms: f64) -> Result<i64> {
    or_stop(explorer, |it| it.execution.block(ms as i64).map(|()| 0))
}

/// Starts I/O that ends at most `maxMs` after the step `since`, or after now, and returns its event.
#[napi(catch_unwind)]
pub fn explorer_io(explorer: u32, site: u32, max_ms: u32, since: Option<u32>) -> Result<i64> {
    let since = since.map(|step| step as usize);
    or_stop(explorer, |it| Ok(it.io(site, max_ms, since)? as i64))
}

/// Sets a timer, or with 0 an immediate, and returns its event.
#[napi(catch_unwind)]
pub fn explorer_timer(explorer: u32, ms: f64) -> Result<i64> {
    or_stop(explorer, |it| Ok(it.execution.timer(ms as i64)? as i64))
}

#[napi(catch_unwind)]
pub fn explorer_cancel(explorer: u32, timer: u32) -> Result<()> {
    with(explorer, |it| it.execution.cancel(timer as usize))
}

/// A number from 0 to `max`, for `sim.choose`.
#[napi(catch_unwind)]
pub fn explorer_pick(explorer: u32, max: u32) -> Result<i64> {
    or_stop(explorer, |it| it.pick(max).map(i64::from))
}

/// Which of a task's ready children is polled next, from 0 to `max`.
#[napi(catch_unwind)]
pub fn explorer_pick_child(explorer: u32, max: u32) -> Result<u32> {
    with(explorer, |it| it.pick_child(max))
}

/// A seed for the execution's `Math.random`.
#[napi(catch_unwind)]
pub fn explorer_seed(explorer: u32) -> Result<u32> {
    with(explorer, Explorer::seed)
}

/// Begins a turn: moves the clock to the next event, and returns it.
#[napi(catch_unwind)]
pub fn explorer_fire(explorer: u32) -> Result<i64> {
    or_stop(explorer, |it| Ok(it.fire()? as i64))
}

/// The next event of this turn, which comes before any microtask, if there is one.
#[napi(catch_unwind)]
pub fn explorer_fire_in_same_turn(explorer: u32) -> Result<Option<u32>> {
    with(explorer, |it| it.fire_in_same_turn().map(|id| id as u32))
}
