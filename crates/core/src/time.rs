//! A clock whose readings are one integer. A call's times are compared and subtracted a dozen
//! times, and the standard `Instant` is twice the size, and does that out of line.

use std::ops::{Add, Sub};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Nanoseconds since the first reading. Its methods are those of [`std::time::Instant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(u64);

impl Instant {
    #[inline]
    pub fn now() -> Self {
        static EPOCH: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);
        Self(EPOCH.elapsed().as_nanos() as u64)
    }

    #[inline]
    pub fn elapsed(self) -> Duration {
        Self::now() - self
    }

    /// `None` for a time that is centuries away.
    #[inline]
    pub fn checked_add(self, time: Duration) -> Option<Self> {
        let nanos = time.as_nanos().try_into().ok()?;
        self.0.checked_add(nanos).map(Self)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    #[inline]
    fn add(self, time: Duration) -> Self {
        self.checked_add(time).unwrap_or(Self(u64::MAX))
    }
}

impl Sub for Instant {
    type Output = Duration;

    /// Zero if `earlier` is in fact later.
    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

/// A reading that threads share as a hint. It orders nothing.
#[derive(Default)]
pub(crate) struct AtomicInstant(AtomicU64);

impl AtomicInstant {
    pub fn set_to_now(&self) {
        self.0.store(Instant::now().0, Relaxed);
    }

    pub fn get(&self) -> Instant {
        Instant(self.0.load(Relaxed))
    }
}
