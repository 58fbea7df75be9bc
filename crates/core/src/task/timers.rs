use std::collections::BTreeMap;

/// Names one timer. Timers with the same deadline fire in the order started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TimerKey<Time> {
    deadline: Time,
    serial: u64,
}

/// Values that fall due. A cancelled timer is removed at once, so none pile up.
pub(super) struct Timers<Time, T> {
    pending: BTreeMap<TimerKey<Time>, T>,
    started: u64,
}

impl<Time: Copy + Ord, T> Timers<Time, T> {
    pub const fn new() -> Self {
        Self {
            pending: BTreeMap::new(),
            started: 0,
        }
    }

    pub fn start(&mut self, deadline: Time, value: T) -> TimerKey<Time> {
        self.started += 1;
        let serial = self.started;
        let key = TimerKey { deadline, serial };
        self.pending.insert(key, value);
        key
    }

    pub fn cancel(&mut self, key: TimerKey<Time>) -> Option<T> {
        self.pending.remove(&key)
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.pending.first_key_value().map(|(key, _)| key.deadline)
    }

    /// Takes the earliest timer, if it is due at `now`.
    pub fn pop_due(&mut self, now: Time) -> Option<T> {
        let first = self.pending.first_entry()?;
        (first.key().deadline <= now).then(|| first.remove())
    }
}
