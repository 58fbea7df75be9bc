//! What a pool has done so far.

use std::time::Duration;

use hdrhistogram::Histogram;

use super::call::Kind;
use super::event::Total;
use super::state::State;
use super::worker::Worker;
use crate::time::Instant;

#[derive(Clone, Copy, Debug, Default)]
pub struct Percentiles {
    pub p50: Duration,
    pub p90: Duration,
    pub p99: Duration,
    pub max: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub threads: usize,
    pub queued: u64,
    /// Started, and neither ended nor cancelled.
    pub running: u64,
    /// By `Total`.
    pub totals: [u64; 4],
    pub restarts: u64,
    pub recycled: u64,
    pub waited: Duration,
    pub ran: Duration,
    pub utilization: f64,
    pub wait: Percentiles,
    pub run: Percentiles,
}

/// Times in nanoseconds, within 1%.
pub(super) struct Times {
    sum: u64,
    histogram: Histogram<u64>,
}

impl Times {
    fn new() -> Self {
        let histogram = Histogram::new(2).expect("two digits are allowed");
        Self { sum: 0, histogram }
    }

    #[inline]
    pub fn record(&mut self, time: Duration, count: u64) {
        let nanos = time.as_nanos() as u64;
        self.sum = self.sum.saturating_add(nanos.saturating_mul(count));
        // It grows as needed, so this cannot fail.
        _ = self.histogram.record_n(nanos, count);
    }

    fn percentiles(&self) -> Percentiles {
        let at = |quantile| match self.histogram.is_empty() {
            true => Duration::ZERO,
            false => Duration::from_nanos(self.histogram.value_at_quantile(quantile)),
        };
        Percentiles {
            p50: at(0.5),
            p90: at(0.9),
            p99: at(0.99),
            max: at(1.0),
        }
    }
}

pub(super) struct Metrics {
    totals: [u64; 4],
    pub restarts: u64,
    pub recycled: u64,
    pub wait: Times,
    pub run: Times,
    /// The time for which workers have had a call since `since`, but for those that still do.
    busy: Duration,
    since: Instant,
}

impl Metrics {
    pub fn new(now: Instant) -> Self {
        Self {
            totals: [0; 4],
            restarts: 0,
            recycled: 0,
            wait: Times::new(),
            run: Times::new(),
            busy: Duration::ZERO,
            since: now,
        }
    }

    #[inline]
    pub fn count(&mut self, total: Total, calls: u64) {
        self.totals[total as usize] += calls;
    }

    /// Moves a call from one total to another.
    pub fn recount(&mut self, from: Total, to: Total) {
        if self.totals[from as usize] > 0 {
            self.totals[from as usize] -= 1;
            self.count(to, 1);
        }
    }

    /// Counts a worker as having had a call for `time`, until `now`.
    #[inline]
    pub fn add_busy(&mut self, time: Duration, now: Instant) {
        self.busy += time.min(now - self.since);
    }

    /// `busy_since` has a time for each worker that has a call now.
    pub fn read(
        &self,
        threads: usize,
        busy_since: impl Iterator<Item = Instant>,
        now: Instant,
    ) -> Stats {
        let time_since = |then: Instant| now - then.max(self.since);
        let busy = self.busy + busy_since.map(time_since).sum::<Duration>();
        let capacity = time_since(self.since).as_secs_f64() * threads as f64;
        Stats {
            totals: self.totals,
            restarts: self.restarts,
            recycled: self.recycled,
            waited: Duration::from_nanos(self.wait.sum),
            ran: Duration::from_nanos(self.run.sum),
            utilization: (busy.as_secs_f64() / capacity.max(f64::MIN_POSITIVE)).min(1.0),
            wait: self.wait.percentiles(),
            run: self.run.percentiles(),
            ..Stats::default()
        }
    }

    pub fn reset(&mut self, now: Instant) {
        self.wait.histogram.reset();
        self.run.histogram.reset();
        (self.busy, self.since) = (Duration::ZERO, now);
    }
}

impl State {
    pub fn stats(&mut self, reset: bool) -> Stats {
        self.empty_injector();
        self.reclaim_batches(|_| true);
        let is_single = |kind| matches!(kind, Kind::Run | Kind::Stream);
        // Only groups and set-ups stand in the queue for anything but one call.
        let mut queued = match self.groups.is_empty() && self.setups.is_empty() {
            true => self.queue.len() as u64,
            false => self
                .queue
                .calls()
                .filter(|it| is_single(it.header.kind))
                .count() as u64,
        };
        let live = self.running.values().filter(|it| it.is_live());
        let mut running = live
            .filter(|it| is_single(it.header.kind) || it.header.kind == Kind::Map)
            .count() as u64;
        for group in self.groups.values() {
            queued += group.calls_queued();
            running += u64::from(group.is_running_split());
        }
        let busy = self.workers.values().filter(|it| it.slots.calls() > 0);
        let stats = Stats {
            threads: self.config.threads - self.vacant,
            queued,
            running,
            ..self
                .metrics
                .read(self.config.threads, busy.map(Worker::changed), self.now)
        };
        if reset {
            self.metrics.reset(self.now);
        }
        stats
    }
}
