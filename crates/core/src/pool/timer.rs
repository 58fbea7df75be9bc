//! One thread that keeps the deadlines of every pool, however busy their other threads are.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::time::Instant;

/// On Windows, a timed wait on a condition variable lasts a clock tick, and a sleep does not.
const SLEEP_BELOW: Duration = Duration::from_millis(2);

static TIMERS: Mutex<Timers> = Mutex::new(Timers {
    pending: BTreeMap::new(),
    started: 0,
    has_thread: false,
});
static CHANGED: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timer {
    pub due: Instant,
    serial: u64,
}

struct Timers {
    pending: BTreeMap<Timer, Box<dyn FnOnce() + Send>>,
    started: u64,
    has_thread: bool,
}

fn timers() -> MutexGuard<'static, Timers> {
    TIMERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the thread, once in a process. Under loom there is none, and tests tick for themselves.
pub(super) fn start_thread() -> io::Result<()> {
    let mut timers = timers();
    if !timers.has_thread && !cfg!(loom) {
        let builder = std::thread::Builder::new().name("wakepool-timer".into());
        builder.stack_size(256 << 10).spawn(run)?;
        timers.has_thread = true;
    }
    Ok(())
}

/// Has the timer thread run `action` at `due`, with no lock held.
pub(super) fn start(due: Instant, action: impl FnOnce() + Send + 'static) -> Timer {
    let mut timers = timers();
    timers.started += 1;
    let timer = Timer {
        due,
        serial: timers.started,
    };
    if timers.has_thread {
        if timers
            .pending
            .first_key_value()
            .is_none_or(|(first, _)| timer < *first)
        {
            CHANGED.notify_one();
        }
        timers.pending.insert(timer, Box::new(action));
    }
    timer
}

pub(super) fn cancel(timer: Timer) {
    timers().pending.remove(&timer);
}

fn run() {
    loop {
        let mut timers = timers();
        let Some(first) = timers.pending.first_entry() else {
            drop(CHANGED.wait(timers));
            continue;
        };
        let left = first.key().due - Instant::now();
        if left.is_zero() {
            let action = first.remove();
            drop(timers);
            drop(catch_unwind(AssertUnwindSafe(action)));
        } else if left < SLEEP_BELOW {
            drop(timers);
            std::thread::sleep(left);
        } else {
            drop(CHANGED.wait_timeout(timers, left));
        }
    }
}
