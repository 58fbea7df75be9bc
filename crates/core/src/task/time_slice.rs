use std::time::{Duration, Instant};

/// Polls count as quick while two reads of the clock come this close together.
const QUICK: Duration = Duration::from_micros(4);
/// How many quick polls go by without a read. A slice runs over by that many polls at most.
/// Timing each one makes a generator's suspension cost 1.4 times as much, and a source's poll 2.4.
const UNTIMED_POLLS: u8 = 7;

/// How long an executor may keep polling before it yields to the rest of its thread.
pub(super) struct TimeSlice {
    length: Duration,
    /// When it started, and when the clock was last read.
    clock: Option<(Instant, Instant)>,
    untimed: u8,
}

impl TimeSlice {
    /// For executors that yield to an event loop.
    pub const EVENT_LOOP: Self = Self::new(Duration::from_millis(1));
    /// For those that block. They yield only to read other threads' messages, which is cheap. With
    /// a millisecond here, a pool call under a spinning executor takes ten times as long.
    pub const BLOCKING: Self = Self::new(Duration::from_micros(50));

    const fn new(length: Duration) -> Self {
        Self {
            length,
            clock: None,
            untimed: 0,
        }
    }

    /// Ask before each poll. A slice starts when first asked, so it has room for one poll.
    #[inline]
    pub fn is_over(&mut self) -> bool {
        if self.untimed > 0 {
            self.untimed -= 1;
            return false;
        }
        let now = Instant::now();
        let Some((started, last_read)) = &mut self.clock else {
            self.clock = Some((now, now));
            return false;
        };
        let over = now - *started >= self.length;
        if !over && now - *last_read < QUICK {
            self.untimed = UNTIMED_POLLS;
        }
        *last_read = now;
        over
    }

    /// Call when the rest of the thread has run.
    pub fn renew(&mut self) {
        *self = Self::new(self.length);
    }
}
