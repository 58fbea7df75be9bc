//! Schedulers for JavaScript's tasks, and `FakeSource`.
//!
//! One scheduler on a thread is selected, and most calls go to that one: napi-rs makes a call without
//! arguments much cheaper. Changes to it wait in its mailbox, and each call applies them first.
//! `src/task/scheduler.ts` is the other end.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use napi::bindgen_prelude::Unknown;
use napi::{Env, Error, Result, Status};
use napi_derive::napi;
use wakepool_core::task::{
    Executor, FakeSource, Ready, Scheduler, Step, Stint, UnknownTask, Waiting,
};

use crate::handles::Handles;
use crate::task_mailbox::Mailbox;

// A change is a task's id, shifted left by two, with one of these. ADD is followed by the parent
// and the order.
const WAKE: u32 = 0;
const ADD: u32 = 1;
const REMOVE: u32 = 2;
const CANCEL_TIMER: u32 = 3;

// What `schedulerStep` returns when there is to be no poll.
const WAIT: i32 = -1;
const PAUSE: i32 = -2;

/// What the schedulers of one copy of the JavaScript share.
#[derive(Clone)]
struct Host {
    mailbox: Mailbox,
    event_loop: Rc<RefCell<Stint>>,
}

struct Hosted {
    scheduler: Scheduler,
    mailbox: Mailbox,
    stint: Rc<RefCell<Stint>>,
    blocks: bool,
    clock: Clock,
}

#[derive(Clone, Copy, PartialEq)]
enum Clock {
    Real,
    Virtual { zero: Instant, now: Instant },
}

impl Clock {
    fn now(self) -> Instant {
        match self {
            Self::Real => Instant::now(),
            Self::Virtual { now, .. } => now,
        }
    }
}

thread_local! {
    static HOSTS: Handles<Host> = const { Handles::new() };
    static SCHEDULERS: Handles<Hosted> = const { Handles::new() };
    static SELECTED: Cell<Option<u32>> = const { Cell::new(None) };
    /// Lends its waker to the sources that are polled as part of a tree.
    static SOURCE_POLLER: RefCell<Executor> = RefCell::new(Executor::new(Waiting::Park));
}

type Applied<T> = std::result::Result<T, UnknownTask>;

impl Hosted {
    #[inline]
    fn apply_changes(&mut self) -> Applied<()> {
        let mut changes = self.mailbox.take();
        while let Some(change) = changes.next() {
            let id = change >> 2;
            match change & 3 {
                WAKE => self.scheduler.wake(id)?,
                ADD => {
                    let (parent, order) = changes.next().zip(changes.next()).unwrap_or_default();
                    self.scheduler.add(id, parent, order)?;
                }
                REMOVE => self.scheduler.remove(id)?,
                CANCEL_TIMER.. => self.scheduler.set_timer(id, None)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn reply(&self, from: usize) {
        let encode = |Ready { id, timer_fired }| (id << 1 | u32::from(timer_fired)) as i32;
        let ready = self.scheduler.ready().skip(from);
        self.mailbox.reply(ready.map(encode));
    }
}

#[inline]
fn with_selected<R>(act: impl FnOnce(&mut Hosted) -> Applied<R>) -> Result<R> {
    let scheduler = SELECTED.get().unwrap_or(u32::MAX);
    let apply_and_act = |hosted: &mut Hosted| hosted.apply_changes().and_then(|()| act(hosted));
    let acted = SCHEDULERS.with(|all| all.with(scheduler, apply_and_act))?;
    acted.map_err(|unknown| Error::new(Status::InvalidArg, unknown.to_string()))
}

fn waiting(spins: bool) -> Waiting {
    if spins { Waiting::Spin } else { Waiting::Park }
}

/// None if that is later than a clock can tell.
fn after(start: Instant, ms: f64) -> Option<Instant> {
    start.checked_add(Duration::try_from_secs_f64(ms / 1e3).ok()?)
}

/// Makes a host for schedulers. `mailbox` must be over a `SharedArrayBuffer`.
#[napi(catch_unwind)]
pub fn task_host_create(
    env: &Env,
    #[napi(ts_arg_type = "Int32Array")] mailbox: Unknown,
) -> Result<u32> {
    let host = Host {
        mailbox: Mailbox::new(env, mailbox)?,
        event_loop: Rc::new(RefCell::new(Stint::new(Stint::EVENT_LOOP))),
    };
    Ok(HOSTS.with(|all| all.insert(host)))
}

/// Tells the host's schedulers that the event loop has had a turn.
#[napi(catch_unwind)]
pub fn task_host_renew(host: u32) -> Result<()> {
    HOSTS.with(|all| all.with(host, |host| host.event_loop.borrow_mut().renew()))
}

/// Makes a scheduler. Those that do not block share one stint between turns of the event loop.
#[napi(catch_unwind)]
pub fn scheduler_create(host: u32, blocks: bool, spins: bool) -> Result<u32> {
    let host = HOSTS.with(|all| all.with(host, |host| host.clone()))?;
    let stint = match blocks {
        true => Rc::new(RefCell::new(Stint::new(Stint::BLOCKING))),
        false => host.event_loop,
    };
    let hosted = Hosted {
        scheduler: Scheduler::new(waiting(spins)),
        mailbox: host.mailbox,
        stint,
        blocks,
        clock: Clock::Real,
    };
    Ok(SCHEDULERS.with(|all| all.insert(hosted)))
}

/// Frees a scheduler, and returns its count of polls.
#[napi(catch_unwind)]
pub fn scheduler_close(scheduler: u32) -> Result<f64> {
    let hosted = SCHEDULERS.with(|all| all.remove(scheduler))?;
    if SELECTED.get() == Some(scheduler) {
        SELECTED.set(None);
        hosted.mailbox.address(None);
    }
    Ok(hosted.scheduler.polls() as f64)
}

/// Applies any waiting changes, and selects `scheduler`. Its mailbox then names it, and is empty.
#[napi(catch_unwind)]
pub fn scheduler_select(scheduler: u32) -> Result<()> {
    let mailbox = SCHEDULERS.with(|all| all.with(scheduler, |hosted| hosted.mailbox))?;
    if SELECTED.get().is_some() {
        with_selected(|hosted| Ok(hosted.mailbox))?.address(None);
    }
    SELECTED.set(Some(scheduler));
    mailbox.address(Some(scheduler));
    Ok(())
}

/// Returns -1 to wait, -2 to give the thread a turn, or else how many tasks are ready for a poll.
/// The first of those are in the mailbox: each an id, shifted left, with 1 if its timer fired.
#[napi(catch_unwind)]
pub fn scheduler_step() -> Result<i32> {
    with_selected(|hosted| {
        let clock = hosted.clock;
        let mut stint = hosted.stint.borrow_mut();
        let pauses = clock == Clock::Real && stint.is_over();
        if !pauses && hosted.scheduler.step(|| clock.now()) == Step::Poll {
            hosted.reply(0);
            return Ok(hosted.scheduler.ready().len() as i32);
        }
        if hosted.blocks {
            stint.renew();
        }
        Ok(if pauses { PAUSE } else { WAIT })
    })
}

/// Fills the mailbox with the last step's tasks, starting at `from`.
#[napi(catch_unwind)]
pub fn scheduler_ready(from: u32) -> Result<()> {
    with_selected(|hosted| {
        hosted.reply(from as usize);
        Ok(())
    })
}

/// Wakes a task in `ms` milliseconds.
#[napi(catch_unwind)]
pub fn scheduler_set_timer(task: u32, ms: f64) -> Result<()> {
    with_selected(|hosted| {
        hosted
            .scheduler
            .set_timer(task, after(hosted.clock.now(), ms))
    })
}

/// The milliseconds until the next timer, or `Infinity`.
#[napi(catch_unwind)]
pub fn scheduler_next_timer() -> Result<f64> {
    with_selected(|hosted| {
        let deadline = hosted.scheduler.next_deadline();
        let wait = deadline.map(|deadline| deadline - hosted.clock.now());
        Ok(wait.map_or(f64::INFINITY, |wait| wait.as_nanos() as f64 / 1e6))
    })
}

/// Gives a scheduler a virtual clock that reads `ms`. From then on it never pauses.
#[napi(catch_unwind)]
pub fn scheduler_set_clock(ms: f64) -> Result<()> {
    with_selected(|hosted| {
        let zero = match hosted.clock {
            Clock::Real => Instant::now(),
            Clock::Virtual { zero, .. } => zero,
        };
        let now = after(zero, ms).unwrap_or(zero);
        hosted.clock = Clock::Virtual { zero, now };
        Ok(())
    })
}

/// Polls a `FakeSource` once, as `task`. Returns its new `remaining`, or -1 if it has ended.
#[napi(catch_unwind)]
pub fn source_poll(task: u32, remaining: f64) -> Result<f64> {
    let mut source = pin!(FakeSource::new(remaining as u64, ()));
    let (ended, woken) = SOURCE_POLLER
        .with_borrow_mut(|poller| (poller.poll(source.as_mut()).is_ready(), poller.take_wake()));
    if woken {
        with_selected(|hosted| hosted.scheduler.wake(task))?;
    }
    let remaining = source.remaining() as f64;
    Ok(if ended { -1.0 } else { remaining })
}

/// How far `sourceRun` got.
#[napi(object)]
pub struct SourceRun {
    pub polls: f64,
    pub remaining: f64,
    pub ended: bool,
}

/// Runs a `FakeSource` on an executor of its own, for one stint at most.
#[napi(catch_unwind)]
pub fn source_run(remaining: f64, spins: bool) -> SourceRun {
    let mut source = pin!(FakeSource::new(remaining as u64, ()));
    let mut executor = Executor::new(waiting(spins));
    let limit = Instant::now() + Stint::BLOCKING;
    SourceRun {
        ended: executor.run_until(source.as_mut(), Some(limit)).is_ready(),
        polls: executor.polls() as f64,
        remaining: source.remaining() as f64,
    }
}
