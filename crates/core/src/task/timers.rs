use std::collections::BTreeMap;
use std::time::Instant;

/// Names one timer. Timers with the same deadline fire in the order started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TimerKey {
    deadline: Instant,
    serial: u64,
}

/// Values that fall due. A cancelled timer is removed at once, so none pile up.
pub(super) struct Timers<T> {
    pending: BTreeMap<TimerKey, T>,
    started: u64,
}

impl<T> Timers<T> {
    pub const fn new() -> Self {
        Self {
            pending: BTreeMap::new(),
            started: 0,
        }
    }

    pub fn start(&mut self, deadline: Instant, value: T) -> TimerKey {
        self.started += 1;
        let serial = self.started;
        let key = TimerKey { deadline, serial };
        self.pending.insert(key, value);
        key
    }

    pub fn cancel(&mut self, key: TimerKey) -> Option<T> {
        self.pending.remove(&key)
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.pending.first_key_value().map(|(key, _)| key.deadline)
    }

    /// Takes the earliest timer, if it is due at `now`.
    pub fn pop_due(&mut self, now: Instant) -> Option<T> {
        let first = self.pending.first_entry()?;
        (first.key().deadline <= now).then(|| first.remove())
    }
}
