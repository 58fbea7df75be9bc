use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use super::sleep::wake_sleepers;
use crate::park::Parker;

/// A busy executor reads the clock this seldom. Reading it each time triples a quick poll's cost.
/// No timer is late for it: a `Sleep` that is polled reads the clock itself.
const POLLS_PER_CLOCK_READ: u64 = 256;

/// A task's value, and how many polls it took, the last one included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome<T> {
    pub value: T,
    pub polls: u64,
}

/// Runs `task` to its end, and parks the thread between a pending poll and the next wake.
///
/// ```
/// use wakepool_core::task::{FakeSource, Outcome, run_task};
///
/// assert_eq!(run_task(FakeSource::new(4, "disk")), Outcome { value: "disk", polls: 5 });
/// ```
pub fn run_task<F: Future>(task: F) -> Outcome<F::Output> {
    block_on(task, false)
}

/// Runs `task` to its end, and polls it again at once whenever it is pending.
pub fn run_loop<F: Future>(task: F) -> Outcome<F::Output> {
    block_on(task, true)
}

/// Polls one future on this thread. Its waker may be used from any thread.
fn block_on<F: Future>(task: F, spins: bool) -> Outcome<F::Output> {
    let parker = Arc::new(Parker::default());
    let waker = Waker::from(Arc::clone(&parker));
    let mut task = pin!(task);
    let mut polls = 0;
    loop {
        polls += 1;
        if let Poll::Ready(value) = task.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Outcome { value, polls };
        }
        if polls.is_multiple_of(POLLS_PER_CLOCK_READ) {
            wake_sleepers(Instant::now());
        }
        // The wake is taken before the next poll, so one that comes during that poll is kept.
        let mut woken = spins || parker.take();
        while !woken {
            let now = Instant::now();
            woken = parker.park(wake_sleepers(now).map(|deadline| deadline - now));
        }
    }
}
