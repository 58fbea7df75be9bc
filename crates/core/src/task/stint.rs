use std::time::{Duration, Instant};

/// How long an executor may keep polling before the rest of its thread gets a turn.
pub struct Stint {
    length: Duration,
    ends: Option<Instant>,
}

impl Stint {
    /// Between turns of an event loop.
    pub const EVENT_LOOP: Duration = Duration::from_millis(1);
    /// Between looks at what other threads have sent, which cost far less than such a turn.
    pub const BLOCKING: Duration = Duration::from_micros(50);

    pub const fn new(length: Duration) -> Self {
        Self { length, ends: None }
    }

    /// A stint starts when this is first asked, so every stint has room for one poll.
    #[inline]
    pub fn is_over(&mut self, now: Instant) -> bool {
        now >= *self.ends.get_or_insert_with(|| now + self.length)
    }

    /// Call when the rest of the thread has had its turn.
    pub fn renew(&mut self) {
        self.ends = None;
    }
}
