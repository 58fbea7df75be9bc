//! A thread's task scheduler. `src/task/run.ts` is the other end.
//!
//! Changes that need no answer wait in a buffer, and every call here applies them first. With a
//! call for each change, a generator's suspension costs 1.3 times as much.

use std::cell::RefCell;

use napi::bindgen_prelude::Unknown;
use napi::{Env, Error, Result, Status};
use napi_derive::napi;
use wakepool_core::task::{FakeSource, MAX_DEPTH, Next, ROOT, Run, RunOptions, Scheduler};

use crate::convert::Memory;
use crate::task_buffer::{Buffer, TaskSlot};

/// How deep combinators may nest.
#[napi]
pub const MAX_TASK_DEPTH: u32 = MAX_DEPTH;

/// The id of the task that a run starts with.
#[napi]
pub const ROOT_TASK: u32 = ROOT;

/// What JavaScript tells the scheduler about a task.
#[napi]
#[derive(Clone, Copy)]
pub enum TaskChange {
    /// The next poll is to reach it.
    Wake,
    /// The poll under way is to reach it if it still can, or else the next.
    WakeNow,
    /// It has a new child, whose id is the argument.
    Spawn,
    /// The same, for a group's body.
    SpawnBody,
    End,
    /// Its children are to be polled no more.
    Close,
    /// It has let go of its timer or source.
    StopWaiting,
    /// It has failed without throwing, and its clean-up is about to run.
    Unwind,
    /// The argument is the index of the ready child that a simulation chose.
    Choose,
    /// Its run is to be queued on the event loop.
    Schedule,
}

/// What JavaScript does next. `wakepool_core::task::Next` says what each means.
#[napi]
pub enum TaskAction {
    Resume,
    DropChildren,
    Drop,
    Choose,
    Wait,
    Yield,
    Pause,
}

#[derive(Default)]
struct State {
    scheduler: Scheduler,
    buffer: Option<Buffer>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

#[inline]
fn apply(scheduler: &mut Scheduler, [change, id, task, argument]: [u32; 4]) -> Option<()> {
    use TaskChange::*;
    const BY_NUMBER: &[TaskChange] = &[
        Wake,
        WakeNow,
        Spawn,
        SpawnBody,
        End,
        Close,
        StopWaiting,
        Unwind,
        Choose,
        Schedule,
    ];
    let run = scheduler.run(id)?;
    match BY_NUMBER.get(change as usize)? {
        Wake => run.wake(task),
        WakeNow => run.wake_now(task),
        Spawn => run.spawn(task, argument),
        SpawnBody => run.spawn_body(task, argument),
        End => run.end(task),
        Close => run.close(task),
        StopWaiting => run.stop_waiting(task),
        Unwind => run.unwind(task),
        Choose => run.choose(task, argument),
        Schedule => scheduler.schedule(id),
    }
    Some(())
}

/// Applies the waiting changes, and then acts. `None` from `act` means that an id was unknown.
#[inline]
fn with_state<R>(act: impl FnOnce(&mut State) -> Option<R>) -> Result<R> {
    let outcome = STATE.with_borrow_mut(|state| {
        if let Some(buffer) = &state.buffer {
            for change in buffer.take_changes() {
                apply(&mut state.scheduler, change);
            }
        }
        act(state)
    });
    outcome.ok_or_else(|| Error::new(Status::InvalidArg, "unknown run, task or event loop"))
}

#[inline]
fn with_run<R>(run: u32, act: impl FnOnce(&mut Run) -> R) -> Result<R> {
    with_state(|state| state.scheduler.run(run).map(act))
}

/// The thread's one buffer, which every copy of the JavaScript shares. See `TaskSlot`.
#[napi(catch_unwind, ts_return_type = "Int32Array")]
pub fn task_buffer(env: &Env) -> Result<Unknown<'_>> {
    if let Some(array) = STATE.with_borrow(|state| Some(state.buffer.as_ref()?.array(env))) {
        return array;
    }
    // Outside the borrow, since it runs JavaScript.
    let buffer = Buffer::new(env)?;
    STATE.with_borrow_mut(|state| state.buffer.get_or_insert(buffer).array(env))
}

/// Empties the buffer.
#[napi(catch_unwind)]
pub fn task_flush() -> Result<()> {
    with_state(|_| Some(()))
}

/// Makes a queue for the runs that wait on the event loop.
#[napi(catch_unwind)]
pub fn event_loop_create() -> Result<u32> {
    with_state(|state| Some(state.scheduler.add_event_loop()))
}

/// Starts a new time slice. Call when the event loop has done its other work.
#[napi(catch_unwind)]
pub fn event_loop_renew_slice(event_loop: u32) -> Result<()> {
    with_state(|state| state.scheduler.renew_slice(event_loop))
}

/// The run to poll now.
#[napi(catch_unwind)]
pub fn event_loop_next_run(event_loop: u32) -> Result<Option<u32>> {
    with_state(|state| Some(state.scheduler.next_run(event_loop)))
}

/// Makes a run, whose root the caller resumes first. With no event loop, it blocks.
#[napi(catch_unwind)]
pub fn run_create(event_loop: Option<u32>, spins: bool, simulated: bool) -> Result<u32> {
    let options = RunOptions {
        event_loop,
        spins,
        simulated,
    };
    with_state(|state| state.scheduler.add_run(options))
}

/// Frees a run, and returns its count of polls.
#[napi(catch_unwind)]
pub fn run_close(run: u32) -> Result<f64> {
    with_state(|state| Some(state.scheduler.remove_run(run)?.polls() as f64))
}

/// Says what to do next. Its arguments are in the buffer: with real ones, a generator's suspension
/// costs 1.3 times as much.
#[inline]
pub(crate) fn run_next([]: [f64; 0], []: [Memory; 0]) -> Result<f64> {
    with_state(|State { scheduler, buffer }| {
        let buffer = buffer.as_ref()?;
        let next = scheduler.next(buffer.get(TaskSlot::Run), buffer.get(TaskSlot::Task))?;
        let (action, task) = match next {
            Next::Resume(task) => (TaskAction::Resume, task),
            Next::DropChildren(task) => (TaskAction::DropChildren, task),
            Next::Drop(task) => (TaskAction::Drop, task),
            Next::Choose { parent, count } => {
                buffer.set(TaskSlot::Choices, count);
                (TaskAction::Choose, parent)
            }
            Next::Wait => (TaskAction::Wait, ROOT),
            Next::Yield => (TaskAction::Yield, ROOT),
            Next::Pause => (TaskAction::Pause, ROOT),
        };
        buffer.set(TaskSlot::Task, task);
        Some((action as u8).into())
    })
}

/// Whether a wake has come since the run's last poll began.
#[napi(catch_unwind)]
pub fn run_is_woken(run: u32) -> Result<bool> {
    with_run(run, |run| run.is_woken())
}

/// The milliseconds until the next timer, or `Infinity`.
#[napi(catch_unwind)]
pub fn run_next_timer(run: u32) -> Result<f64> {
    with_run(run, |run| run.next_timer().unwrap_or(f64::INFINITY))
}

/// Moves a simulated run's clock.
#[napi(catch_unwind)]
pub fn run_set_clock(run: u32, ms: f64) -> Result<()> {
    with_run(run, |run| run.set_clock(ms))
}

/// The wait lasts for `polls` pending polls at most.
pub(crate) fn await_children([run, task, polls]: [f64; 3], []: [Memory; 0]) -> Result<f64> {
    let polls = polls.is_finite().then_some(polls as u64);
    with_run(run as u32, |run| {
        run.await_children(task as u32, polls).into()
    })
}

/// Has a task wait for `ms` milliseconds.
#[napi(catch_unwind)]
pub fn task_await_timer(run: u32, task: u32, ms: f64) -> Result<()> {
    with_run(run, |run| run.await_timer(task, ms))
}

/// Has a task wait for a new `FakeSource`, and polls that once. True if it has ended already.
#[napi(catch_unwind)]
pub fn task_await_source(run: u32, task: u32, remaining: f64) -> Result<bool> {
    let source = FakeSource::new(remaining as u64, ());
    with_run(run, |run| run.await_source(task, source))
}

/// The count of the `FakeSource` that a task waits for, or 0 if that has ended.
#[napi(catch_unwind)]
pub fn task_source_remaining(run: u32, task: u32) -> Result<f64> {
    with_run(run, |run| {
        run.source(task).map_or(0, FakeSource::remaining) as f64
    })
}

/// True if the task is to be dropped now, and `runEndDrop` then called. If not, its drop is under
/// way, or has been deferred.
#[napi(catch_unwind)]
pub fn task_begin_drop(run: u32, task: u32) -> Result<bool> {
    with_run(run, |run| run.begin_drop(task))
}

pub(crate) fn child_to_drop([run, task]: [f64; 2], []: [Memory; 0]) -> Result<f64> {
    with_run(run as u32, |run| {
        run.child_to_drop(task as u32).map_or(-1.0, f64::from)
    })
}

/// Ends the innermost drop. Gives a task whose drop had to wait for it, and has now begun.
#[napi(catch_unwind)]
pub fn run_end_drop(run: u32) -> Result<Option<u32>> {
    with_run(run, Run::end_drop)
}
