//! How one thread tells another that there is something to look at.

use std::sync::Arc;
use std::task::Wake;
use std::time::Duration;

use crate::sync::atomic::AtomicU32;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{Condvar, Mutex, lock};

/// The listener is running, and will look before it sleeps.
const AWAKE: u32 = 0;
/// A ring has not been taken yet. Further rings merge into it.
const RUNG: u32 = 1;
/// The listener waits on the condition variable.
const PARKED: u32 = 2;
/// The listener has left for an event loop, and must be summoned.
const AWAY: u32 = 3;

/// A wake-up flag with one listener and any number of ringers.
///
/// A ring is never lost, and costs a system call only if the listener sleeps.
/// What a thread wrote before [`ring`](Self::ring) is visible to the listener that takes it.
#[derive(Default)]
// The state comes first, to share a cache line with the count of the `Arc` around it.
#[repr(C)]
pub struct Bell {
    state: AtomicU32,
    parking: Mutex<()>,
    unparked: Condvar,
    summon: Option<Box<dyn Fn() + Send + Sync>>,
}

impl Bell {
    /// A bell whose listener may [`leave`](Self::leave). The first ring after that calls `summon`.
    pub fn with_summon(summon: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            summon: Some(Box::new(summon)),
            ..Self::default()
        }
    }

    /// Wakes the listener, or keeps its next wait from sleeping.
    pub fn ring(&self) {
        // Release pairs with the Acquire in `take`.
        match self.state.swap(RUNG, Release) {
            PARKED => {
                // The listener holds this lock from setting PARKED until it waits.
                // Notifying without passing through it could come too early.
                drop(lock(&self.parking));
                self.unparked.notify_one();
            }
            AWAY => self.summon.iter().for_each(|summon| summon()),
            _ => {}
        }
    }

    /// Whether a ring is waiting. Writes nothing, so it suits a spin loop.
    pub fn is_rung(&self) -> bool {
        self.state.load(Relaxed) == RUNG
    }

    /// Whether the listener is parked or away.
    pub fn is_asleep(&self) -> bool {
        matches!(self.state.load(Relaxed), PARKED | AWAY)
    }

    /// Takes the ring, if there is one. The listener counts as awake afterwards.
    pub fn take(&self) -> bool {
        self.state.load(Relaxed) != AWAKE && self.state.swap(AWAKE, Acquire) == RUNG
    }

    /// Sleeps until a ring or the timeout, and takes the ring. May return early without one.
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

    /// Has the next ring summon the listener. False if one is already waiting.
    pub fn leave(&self) -> bool {
        self.fall_asleep(AWAY)
    }

    fn fall_asleep(&self, how: u32) -> bool {
        self.state
            .try_update(Relaxed, Relaxed, |state| (state != RUNG).then_some(how))
            .is_ok()
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ring();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.ring();
    }
}
