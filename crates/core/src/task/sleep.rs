use std::cell::RefCell;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::timers::{TimerKey, Timers};

thread_local! {
    /// Shared by the executors of a thread, which may nest.
    static SLEEPERS: RefCell<Timers<Instant, Waker>> = const { RefCell::new(Timers::new()) };
}

/// Suspends until `duration` has passed since its first poll.
///
/// Only this crate's executors wake it.
pub fn sleep(duration: Duration) -> Sleep {
    Sleep {
        duration,
        started: None,
        timer: None,
        stays_on_thread: PhantomData,
    }
}

/// The future of [`sleep`].
#[must_use = "a future does nothing unless it is polled"]
pub struct Sleep {
    duration: Duration,
    started: Option<Instant>,
    timer: Option<TimerKey<Instant>>,
    stays_on_thread: PhantomData<*const ()>,
}

impl Sleep {
    fn cancel(&mut self) {
        if let Some(timer) = self.timer.take() {
            // The thread may be ending. The waker is dropped outside the borrow.
            drop(SLEEPERS.try_with(|sleepers| sleepers.borrow_mut().cancel(timer)));
        }
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        self.cancel();
        let now = Instant::now();
        if self.started.is_some_and(|at| now - at >= self.duration) {
            return Poll::Ready(());
        }
        let started = *self.started.get_or_insert(now);
        self.timer = started.checked_add(self.duration).map(|deadline| {
            let waker = context.waker().clone();
            SLEEPERS.with_borrow_mut(|sleepers| sleepers.start(deadline, waker))
        });
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Wakes this thread's sleepers that are due, and returns when the next one is.
pub(super) fn wake_sleepers(now: Instant) -> Option<Instant> {
    while let Some(waker) = SLEEPERS.with_borrow_mut(|sleepers| sleepers.pop_due(now)) {
        waker.wake();
    }
    SLEEPERS.with_borrow(Timers::next_deadline)
}
