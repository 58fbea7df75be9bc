//! Tiny calls that one worker runs in a row, without the pool's lock. Without these batches, a
//! burst of tiny calls with keys, or to an actor, takes a fifth longer.
//!
//! To the pool, the worker still runs the batch's first call. Whoever takes the pool's lock first
//! reclaims the batch, which brings the state up to date. So no other file need know of batches.

use std::sync::Arc;

use super::batch::BATCH_TIME;
use super::begin::Taken;
use super::call::{Call, Kind, Priority, Timeout};
use super::event::{CallId, Event, ToCaller, Total};
use super::finish::ANNOUNCE_WITHIN;
use super::injector::WorkerId;
use super::payload::Payload;
use super::queue::{Lane, Order};
use super::state::State;
use super::worker::Phase;
use crate::sync::{Mutex, lock};
use crate::time::Instant;

const MAX_CALLS: usize = 64;

pub(super) struct CallBatch {
    worker: WorkerId,
    lane: Lane,
    first: CallId,
    pub priority: Priority,
    ends: Instant,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The calls after the first.
    rest: Vec<(Order, Call)>,
    /// When each call ended, from the first, and what it returned. The next started then.
    results: Vec<(Instant, Payload)>,
}

impl CallBatch {
    /// Records what the running call returned and starts the next, or else does neither.
    #[inline]
    pub fn advance(&self, id: CallId, value: &mut Payload, now: Instant) -> Option<Taken> {
        let Progress { rest, results } = &mut *lock(&self.progress);
        let (started, [(_, next), ..]) = rest.split_at_mut_checked(results.len())? else {
            return None;
        };
        if now >= self.ends || id != started.last().map_or(self.first, |it| it.1.header.id) {
            return None;
        }
        results.push((now, std::mem::take(value)));
        Some(Taken::new(next.header.id, next))
    }
}

/// Whether nothing is lost if the pool learns of this call's start and end a millisecond late.
fn suits_batch(call: &Call) -> bool {
    let has_time = match call.options().timeout {
        None => true,
        Some(Timeout::Running(time)) => time > BATCH_TIME + ANNOUNCE_WITHIN,
        Some(Timeout::Whole(_)) => false,
    };
    has_time
        && call.header.kind == Kind::Run
        && !call.header.blocking
        && call.payload.extras.is_none()
}

impl State {
    /// The calls that may follow `first`, which this worker has just taken from `lane`.
    #[inline(never)]
    pub fn batch_after(
        &mut self,
        first: &Call,
        id: WorkerId,
        lane: Lane,
    ) -> Option<Arc<CallBatch>> {
        let worker = self.workers.get(&id)?;
        let is_only_lane = match lane {
            Lane::Shared(_) => !self.queue.has_others(),
            Lane::Keyed(..) => self.queue.shared_len() == 0 && self.queue.nested().next().is_none(),
            _ => false,
        };
        // `room` and `close` go by the length of the queue, which a batch would falsify.
        let is_open = self.closing.is_none() && self.config.max_queue == usize::MAX;
        let is_alone = worker.phase() == Phase::Ready && worker.slots.calls() == 1;
        if !(is_only_lane && is_open && is_alone && suits_batch(first)) {
            return None;
        }
        let calls_left = self
            .config
            .recycle_calls
            .saturating_sub(worker.calls_started());
        let size = self
            .call_batch_size
            .min(calls_left.try_into().unwrap_or(MAX_CALLS));
        let follows = |(_, it): (Order, &Call)| it.caller == first.caller && suits_batch(it);
        let mut rest = Vec::with_capacity(size.min(self.queue.len()));
        while rest.len() < size && self.queue.front(lane).is_some_and(follows) {
            rest.extend(self.queue.pop(lane));
        }
        let results = Vec::with_capacity(Some(rest.len()).filter(|&it| it > 0)?);
        let batch = Arc::new(CallBatch {
            worker: id,
            lane,
            first: first.header.id,
            priority: first.header.priority,
            ends: self.now + BATCH_TIME,
            progress: Mutex::new(Progress { rest, results }),
        });
        self.tick_by(batch.ends + ANNOUNCE_WITHIN);
        self.call_batches.push(Arc::clone(&batch));
        Some(batch)
    }

    /// A `taker` comes only for its own next call, so it leaves other workers their keyed calls.
    #[inline(never)]
    pub fn reclaim_call_batches(&mut self, taker: Option<WorkerId>) {
        let concerns = |it: &Arc<CallBatch>| {
            taker.is_none_or(|taker| taker == it.worker) || matches!(it.lane, Lane::Shared(_))
        };
        while let Some(position) = self.call_batches.iter().position(concerns) {
            let batch = self.call_batches.swap_remove(position);
            let Progress { mut rest, results } = std::mem::take(&mut *lock(&batch.progress));
            // While others keep taking the lock, a long batch would only be put back.
            self.call_batch_size = match results.len() == rest.len() {
                true => MAX_CALLS.min(self.call_batch_size * 2),
                false => results.len().max(self.call_batch_size.div_ceil(2)),
            };
            for (order, call) in rest.drain(results.len()..).rev() {
                self.queue.insert(batch.lane, order, call);
            }
            let now = self.now;
            self.catch_up(&batch, rest, results);
            self.now = now;
        }
    }

    /// Does what is due for the calls that have `started` after the first. The last still runs.
    fn catch_up(
        &mut self,
        batch: &CallBatch,
        mut started: Vec<(Order, Call)>,
        results: Vec<(Instant, Payload)>,
    ) -> Option<()> {
        let (_, mut last) = started.pop()?;
        for ((_, call), [(start, _), (end, _)]) in started.iter().zip(results.array_windows()) {
            self.metrics.wait.record(*start - call.submitted, 1);
            self.metrics.run.record(*end - *start, 1);
            self.backoff.ran(*end - *start, 1);
        }
        self.backoff.took(batch.worker, results.len() as u64);
        self.metrics.count(Total::Completed, results.len() as u64);
        self.count_calls(batch.worker, started.len() as u64);
        // The last begins before the first ends, so that the worker never seems to be idle.
        self.now = results.last()?.0;
        self.begin(last.header.id, &mut last, batch.worker, 0, true);
        self.now = results.first()?.0;
        self.end(batch.first);

        let ids = std::iter::once(batch.first).chain(started.iter().map(|it| it.1.header.id));
        let event = |(id, (_, value))| Event::Caller(id, ToCaller::Returned { part: 0, value });
        let inbox = &self.callers.get(&last.caller)?.0;
        if inbox.push_all(ids.zip(results).map(event)) {
            self.unparks.push(Arc::clone(inbox.parker()));
        }
        Some(())
    }
}
