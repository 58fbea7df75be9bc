use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use super::sleep::wake_sleepers;
use crate::Bell;

/// Reading the clock costs more than a quick poll, so a busy executor does it this seldom.
/// No timer is late for it: a [`Sleep`](super::Sleep) that is polled reads the clock itself.
const POLLS_PER_CLOCK_READ: u64 = 256;

/// What an executor does while its task is pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    /// Waits for a wake.
    Park,
    /// Polls again at once, woken or not.
    Spin,
}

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
    Executor::new(Waiting::Park).run(task)
}

/// Runs `task` to its end, and polls it again at once whenever it is pending.
pub fn run_loop<F: Future>(task: F) -> Outcome<F::Output> {
    Executor::new(Waiting::Spin).run(task)
}

/// Polls one future on this thread. Its waker may be used from any thread.
pub struct Executor {
    waiting: Waiting,
    bell: Arc<Bell>,
    waker: Waker,
    polls: u64,
}

impl Executor {
    pub fn new(waiting: Waiting) -> Self {
        let bell = Arc::new(Bell::default());
        Self {
            waiting,
            waker: Waker::from(Arc::clone(&bell)),
            bell,
            polls: 0,
        }
    }

    /// The polls made so far.
    pub fn polls(&self) -> u64 {
        self.polls
    }

    /// Polls `task` once, woken or not.
    #[inline]
    pub fn poll<F: Future>(&mut self, task: Pin<&mut F>) -> Poll<F::Output> {
        self.polls += 1;
        task.poll(&mut Context::from_waker(&self.waker))
    }

    /// Whether a wake has come since this was last asked.
    #[inline]
    pub fn take_wake(&self) -> bool {
        self.bell.take()
    }

    /// Runs `task` until it ends or `limit` has passed. Call again to go on.
    pub fn run_until<F: Future>(
        &mut self,
        mut task: Pin<&mut F>,
        limit: Option<Instant>,
    ) -> Poll<F::Output> {
        let mut due = self.polls == 0;
        loop {
            // The wake is taken before the poll, so one that comes during the poll is kept.
            due = due || self.waiting == Waiting::Spin || self.take_wake();
            if due {
                if let Poll::Ready(value) = self.poll(task.as_mut()) {
                    return Poll::Ready(value);
                }
                due = false;
                if !self.polls.is_multiple_of(POLLS_PER_CLOCK_READ) {
                    continue;
                }
            }
            let now = Instant::now();
            let next_timer = wake_sleepers(now);
            if limit.is_some_and(|limit| now >= limit) {
                return Poll::Pending;
            }
            if self.waiting == Waiting::Park {
                let until = next_timer.into_iter().chain(limit).min();
                due = self.bell.park(until.map(|until| until - now));
            }
        }
    }

    fn run<F: Future>(mut self, task: F) -> Outcome<F::Output> {
        let Poll::Ready(value) = self.run_until(pin!(task), None) else {
            unreachable!("a run without a limit ends only with its task");
        };
        let polls = self.polls;
        Outcome { value, polls }
    }
}
