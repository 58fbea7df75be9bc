//! A thread that listens to a bell and also has an event loop to keep turning.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::{Bell, Spinner};

/// How long a thread may work or spin before its event loop gets a turn.
const STINT: Duration = Duration::from_millis(1);

/// The listening end of a [`Bell`]. It stays on one thread.
pub struct Listener {
    bell: Arc<Bell>,
    spinner: RefCell<Spinner>,
    stint_ends: Cell<Instant>,
    /// Kept apart, because a blocking wait gives the event loop no turn.
    blocked_stint_ends: Cell<Instant>,
}

impl Listener {
    pub fn new(bell: Bell) -> Self {
        Self {
            bell: Arc::new(bell),
            spinner: RefCell::default(),
            stint_ends: Cell::new(Instant::now()),
            blocked_stint_ends: Cell::new(Instant::now()),
        }
    }

    pub fn bell(&self) -> &Arc<Bell> {
        &self.bell
    }

    /// Starts a stint of work, and takes any ring: the caller is about to look everywhere.
    pub fn begin_stint(&self, blocked: bool) {
        let ends = Instant::now() + STINT;
        self.blocked_stint_ends.set(ends);
        if !blocked {
            self.stint_ends.set(ends);
        }
        self.bell.take();
    }

    /// Whether the stint is still on at `now`.
    pub fn has_time(&self, now: Instant) -> bool {
        // A model checker must get the same answer each time.
        cfg!(loom) || now < self.stint_ends.get()
    }

    /// Spins for a ring, if the stint is still on, and takes it.
    pub fn linger(&self, blocked: bool) -> bool {
        let now = Instant::now();
        let ends = if blocked {
            &self.blocked_stint_ends
        } else {
            &self.stint_ends
        };
        now < ends.get() && self.spinner.borrow_mut().spin(&self.bell, now)
    }
}
