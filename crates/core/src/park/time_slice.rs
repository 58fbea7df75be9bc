//! How long a thread may work or spin before its event loop gets a turn.

use std::cell::Cell;
use std::time::Duration;

use crate::time::Instant;

const LENGTH: Duration = Duration::from_millis(1);

pub struct TimeSlice {
    ends: Cell<Instant>,
}

impl TimeSlice {
    /// A slice that is already over.
    pub fn spent() -> Self {
        Self {
            ends: Cell::new(Instant::now()),
        }
    }

    pub fn begin(&self) {
        self.ends.set(Instant::now() + LENGTH);
    }

    pub fn is_over(&self, now: Instant) -> bool {
        // A model checker must get the same answer each time.
        !cfg!(loom) && now >= self.ends.get()
    }
}
