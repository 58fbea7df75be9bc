//! Back-pressure: a stream that runs too far ahead of its reader gives up its slot.

use std::time::Instant;

use super::call::{Slot, Stage};
use super::state::{Pool, State, Worker};
use super::{CallId, Kind, Message, WorkerId};

const MAX_VALUES_AHEAD: u64 = 1024;
const MAX_BYTES_AHEAD: u64 = 16 << 20;

/// What a stream does after a value. `src/worker/stream.ts` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Give the event loop a turn, and continue.
    Breathe,
    /// Wait for `Resume`.
    Pause,
    /// Read the inbox: the stream is cancelled.
    Cancelled,
}

impl Worker {
    pub fn want_slot(&mut self, call: CallId) {
        if let Some(running) = self.calls.get_mut(&call)
            && running.slot == Slot::Paused
        {
            running.slot = Slot::Wanted;
            self.resumes.push_back(call);
            self.ring();
        }
    }
}

impl State {
    pub fn yielded(&mut self, pool: &Pool, value: Message, now: Instant) -> Flow {
        let (id, call, bytes) = (value.worker, value.call, value.detail);
        self.outbox.push(value);
        let closing = self.closing;
        let Some(running) = self.running(id, call).filter(|it| it.stage == Stage::Live) else {
            return Flow::Cancelled;
        };
        running.values_ahead += 1;
        running.bytes_ahead += u64::from(bytes);
        if running.values_ahead < MAX_VALUES_AHEAD && running.bytes_ahead < MAX_BYTES_AHEAD {
            return Flow::Continue;
        }
        if closing {
            self.cancel_as(pool, Message::new(Kind::Closed, call, id), now);
            return Flow::Cancelled;
        }
        let held = std::mem::replace(&mut running.slot, Slot::Paused) == Slot::Held;
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.slots -= usize::from(held);
        }
        Flow::Pause
    }

    /// The reader must acknowledge before it has read half of either limit.
    pub fn acknowledge(&mut self, id: WorkerId, call: CallId, values: u64, bytes: u64) {
        let Some(running) = self.running(id, call) else {
            return;
        };
        running.values_ahead = running.values_ahead.saturating_sub(values);
        running.bytes_ahead = running.bytes_ahead.saturating_sub(bytes);
        if running.values_ahead <= MAX_VALUES_AHEAD / 2
            && running.bytes_ahead <= MAX_BYTES_AHEAD / 2
            && let Some(worker) = self.workers.get_mut(&id)
        {
            worker.want_slot(call);
        }
    }

    /// Gives a free slot to the stream that has wanted one longest.
    pub fn resume(&mut self, pool: &Pool, id: WorkerId, now: Instant) -> Option<Message> {
        let worker = self.workers.get_mut(&id)?;
        let call = worker.resumes.pop_front()?;
        let running = worker.calls.get_mut(&call)?;
        running.slot = Slot::Held;
        worker.slots += 1;
        if running.stage == Stage::Cancelled {
            self.set_deadline(id, call, now, pool.config.grace);
        }
        Some(Message::new(Kind::Resume, call, id))
    }

    pub fn close_paused_streams(&mut self, pool: &Pool, now: Instant) {
        let mut notices = Vec::new();
        for (&id, worker) in &self.workers {
            let paused = worker
                .calls
                .iter()
                .filter(|(_, it)| it.slot == Slot::Paused);
            notices.extend(paused.map(|(&call, _)| Message::new(Kind::Closed, call, id)));
        }
        for notice in notices {
            self.cancel_as(pool, notice, now);
        }
    }
}
