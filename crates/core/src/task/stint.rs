use std::time::{Duration, Instant};

/// Reading the clock is a fifth of a quick poll. While reads come this close together...
const QUICK: Duration = Duration::from_micros(4);
/// ...this many are skipped, so a stint runs over by that many polls at most.
const UNREAD_WHILE_QUICK: u8 = 3;

/// How long an executor may keep polling before the rest of its thread gets a turn.
pub struct Stint {
    length: Duration,
    /// When it started, and when the clock was last read.
    clock: Option<(Instant, Instant)>,
    unread: u8,
}

impl Stint {
    /// Between turns of an event loop.
    pub const EVENT_LOOP: Duration = Duration::from_millis(1);
    /// Between looks at what other threads have sent, which cost far less than such a turn.
    pub const BLOCKING: Duration = Duration::from_micros(50);

    pub const fn new(length: Duration) -> Self {
        Self {
            length,
            clock: None,
            unread: 0,
        }
    }

    /// Ask before each poll. A stint starts when first asked, so it has room for one poll.
    #[inline]
    pub fn is_over(&mut self) -> bool {
        if self.unread > 0 {
            self.unread -= 1;
            return false;
        }
        let now = Instant::now();
        let Some((started, last_read)) = &mut self.clock else {
            self.clock = Some((now, now));
            return false;
        };
        let over = now - *started >= self.length;
        if !over && now - *last_read < QUICK {
            self.unread = UNREAD_WHILE_QUICK;
        }
        *last_read = now;
        over
    }

    /// Call when the rest of the thread has had its turn.
    pub fn renew(&mut self) {
        *self = Self::new(self.length);
    }
}
