//! A call's end, and its outcome's way to the caller.

use std::sync::Arc;
use std::time::Duration;

use super::backoff::TINY;
use super::call::{Header, Kind, Priority};
use super::event::{CallId, Outcome, ToCaller, Total};
use super::payload::{Payload, ThreadId};
use super::running::{Running, Stage};
use super::state::State;

/// While a deep queue of such calls drains, waking the caller for each result keeps taking a core
/// from a worker: calls of 10 µs took half as long again. A caller of tiny calls has as much to do
/// as their worker, so it is not left to sleep.
const SHORT: Duration = Duration::from_micros(250);
/// The longest that such a result waits.
pub(super) const ANNOUNCE_WITHIN: Duration = Duration::from_millis(1);
/// The calls that must wait for results to be held back, and how many more for each result.
const DEEP_QUEUE: u64 = 32;
const WAITING_PER_RESULT: u64 = 4;

/// How results are coming, which decides whether their caller is unparked for them.
pub(super) struct Pace {
    pub results: u64,
    /// What each took.
    pub time: Duration,
    /// The calls or items that have yet to start.
    pub waiting: u64,
}

impl State {
    #[inline]
    pub fn finish(&mut self, id: CallId, outcome: Outcome, value: Payload) {
        // The parts of a map or a split have negative ids.
        if id < 0 {
            self.finish_batch(id);
        }
        let Some(running) = self.end(id) else { return };
        if !running.is_live() {
            let clean_up_error = (outcome == Outcome::Cancelled).then_some(value);
            return self.release(id, running, clean_up_error);
        }
        let (header, part, size) = (running.header, running.part, value.size());
        let (event, total) = match outcome {
            Outcome::Returned => (ToCaller::Returned { part, value }, Total::Completed),
            _ => (ToCaller::Threw { part, error: value }, Total::Failed),
        };
        match header.kind {
            Kind::Run | Kind::Stream => {
                self.metrics.count(total, 1);
                let time = self.now - running.started;
                let pace = Pace {
                    results: 1,
                    time,
                    waiting: self.queue.len() as u64,
                };
                self.deliver(running.caller, header, event, pace);
            }
            Kind::Map => self.item_ended(&running, event, total, size),
            Kind::Split => self.range_ended(&running, event, total),
            Kind::Setup => self.setup_ended(&running, event),
        }
        self.release(id, running, None);
    }

    /// Forgets a running call, and frees its slot. `release` must follow.
    #[inline(always)]
    pub fn end(&mut self, id: CallId) -> Option<Running> {
        let mut running = self.running.remove(&id)?;
        let worker = self.workers.get_mut(&running.worker)?;
        worker.slots.remove(running.slot());
        if worker.slots.calls() == 0 {
            self.metrics
                .add_busy(worker.toggle_busy(self.now), self.now);
        }
        let time = self.now - running.started;
        self.backoff.ran(time, 1);
        if running.header.kind != Kind::Setup {
            self.metrics.run.record(time, 1);
        }
        if let Some(deadline) = running.replace_deadline(None) {
            self.deadlines.remove(&(deadline, id));
        }
        self.abandoned -= usize::from(running.stage() == Stage::Abandoned);
        self.orphans.extend(running.children());
        Some(running)
    }

    /// Tells whatever waited for a worker to be done with a call that has ended.
    #[inline(always)]
    pub fn release(&mut self, id: CallId, running: Running, clean_up_error: Option<Payload>) {
        match running.header.kind {
            Kind::Map | Kind::Split => self.part_released(id, running.header.id),
            Kind::Stream if !running.is_live() => {
                self.tell_caller(running.caller, id, ToCaller::Released(clean_up_error));
            }
            _ => self.unnest(running.parent(), id),
        }
        self.finish_draining(running.worker);
    }

    /// Sends an outcome, and unparks its caller unless many more are about to follow.
    #[inline(always)]
    pub fn deliver(&mut self, caller: ThreadId, header: Header, event: ToCaller, pace: Pace) {
        let held_back = self.unannounced_results + pace.results;
        let can_wait = (TINY..SHORT).contains(&pace.time)
            && held_back * WAITING_PER_RESULT + DEEP_QUEUE < pace.waiting
            && !(header.blocking || header.priority == Priority::High);
        self.send_to_caller(caller, header.id, event, !can_wait);
        if can_wait {
            self.unannounced_results = held_back;
            if !self.unannounced.contains(&caller) {
                self.unannounced.push(caller);
                self.tick_by(self.now + ANNOUNCE_WITHIN);
            }
        } else if self.unannounced_results > 0 {
            self.announce_results();
        }
    }

    pub fn announce_results(&mut self) {
        self.unannounced_results = 0;
        for caller in std::mem::take(&mut self.unannounced) {
            let inbox = self.callers.get(&caller).map(|it| &it.0);
            self.unparks.extend(inbox.map(|it| Arc::clone(it.parker())));
        }
    }
}
