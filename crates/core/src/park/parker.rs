//! How one thread tells another that there is something to poll.

use std::sync::Arc;
use std::task::Wake;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::sync::atomic::AtomicU32;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{Condvar, Mutex, lock};
use crate::time::{AtomicInstant, Instant};

/// The thread is running, and will poll before it sleeps.
const AWAKE: u32 = 0;
/// An unpark has not been taken yet. Further ones merge into it.
const NOTIFIED: u32 = 1;
/// The thread waits on the condition variable.
const PARKED: u32 = 2;
/// The thread waits in its event loop, which only `wake_event_loop` reaches.
const IN_EVENT_LOOP: u32 = 3;

/// A wake-up flag. One thread waits on it, and any thread may unpark it.
///
/// An unpark is never lost, and costs a system call only if the thread sleeps.
/// What was written before [`unpark`](Self::unpark) is visible to the thread that takes it.
#[derive(Default)]
pub struct Parker {
    /// A spinning thread reads this, so it shares no cache line with the count of an `Arc`.
    state: CachePadded<AtomicU32>,
    /// When an unpark last found the thread asleep.
    woken_at: AtomicInstant,
    parking: Mutex<()>,
    unparked: Condvar,
    wake_event_loop: Option<Box<dyn Fn() + Send + Sync>>,
}

impl Parker {
    /// A parker for a thread that may also [wait in its event loop](Self::enter_event_loop).
    pub fn with_event_loop(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            wake_event_loop: Some(Box::new(wake)),
            ..Self::default()
        }
    }

    /// Wakes the thread, or keeps its next wait from sleeping.
    pub fn unpark(&self) {
        // Release pairs with the Acquire in `take`.
        match self.state.swap(NOTIFIED, Release) {
            PARKED => {
                self.woken_at.set_to_now();
                // The thread holds this lock from setting PARKED until it waits.
                // A notify that did not pass through the lock could come before the wait.
                drop(lock(&self.parking));
                self.unparked.notify_one();
            }
            IN_EVENT_LOOP => {
                self.woken_at.set_to_now();
                self.wake_event_loop.iter().for_each(|wake| wake());
            }
            _ => {}
        }
    }

    /// Unparks the thread only if that needs no system call, so it suits a holder of a lock.
    #[inline]
    pub fn unpark_if_awake(&self) -> bool {
        (self
            .state
            .compare_exchange(AWAKE, NOTIFIED, Release, Relaxed))
        .is_ok()
    }

    /// Whether an unpark is waiting to be taken. It writes nothing, so it suits a spin loop.
    pub fn is_notified(&self) -> bool {
        self.state.load(Relaxed) == NOTIFIED
    }

    pub(super) fn woken_at(&self) -> Instant {
        self.woken_at.get()
    }

    /// Whether the thread is parked, or in its event loop.
    pub fn is_asleep(&self) -> bool {
        matches!(self.state.load(Relaxed), PARKED | IN_EVENT_LOOP)
    }

    /// Takes the unpark, if there is one. The thread counts as awake afterwards.
    pub fn take(&self) -> bool {
        self.state.load(Relaxed) != AWAKE && self.state.swap(AWAKE, Acquire) == NOTIFIED
    }

    /// Sleeps until an unpark or the timeout, and takes the unpark. It may return early.
    pub fn park(&self, timeout: Option<Duration>) -> bool {
        let guard = lock(&self.parking);
        if self.fall_asleep(PARKED) {
            match timeout {
                Some(timeout) => drop(self.unparked.wait_timeout(guard, timeout)),
                None => drop(self.unparked.wait(guard)),
            }
        }
        self.take()
    }

    /// Has the next unpark wake the event loop. False if an unpark is already waiting.
    pub fn enter_event_loop(&self) -> bool {
        self.fall_asleep(IN_EVENT_LOOP)
    }

    /// Fails on `NOTIFIED`, which is what saves an unpark that comes just before a sleep.
    fn fall_asleep(&self, how: u32) -> bool {
        self.state
            .try_update(Relaxed, Relaxed, |state| (state != NOTIFIED).then_some(how))
            .is_ok()
    }
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.unpark();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.unpark();
    }
}
