//! Cancellation, from taking a call out of the queue to stopping its thread.

use std::time::{Duration, Instant};

use super::call::{Slot, Stage};
use super::parcels::Parcel;
use super::state::{Pool, State};
use super::threads::Ending;
use super::{CallId, Kind, Message, WorkerId};

/// How long a shared thread has to show that its event loop turns: its grace, within these.
const MIN_PROOF: Duration = Duration::from_millis(250);
const MAX_PROOF: Duration = Duration::from_secs(1);

impl State {
    /// Removes a call that has not started. False if it has.
    pub fn unqueue(&mut self, pool: &Pool, call: CallId) -> bool {
        pool.queue.flush(&mut self.backlog.front);
        if self.backlog.remove(call) {
            return true;
        }
        self.workers.iter_mut().any(|(&id, worker)| {
            let Some(held) = worker.held.take_if(|held| held.job.id() == call) else {
                return false;
            };
            if held.parcel == Parcel::Posted {
                worker
                    .inbox
                    .push_back(Message::new(Kind::Discard, call, id));
            }
            worker.ring();
            true
        })
    }

    /// Tells a live call that it is cancelled, and starts its grace.
    pub fn cancel(&mut self, pool: &Pool, notice: Message, now: Instant) {
        let (id, call) = (notice.worker, notice.call);
        let Some(running) = self.running(id, call).filter(|it| it.stage == Stage::Live) else {
            return;
        };
        running.stage = Stage::Cancelled;
        // A stream needs a slot to clean up in, and its grace starts when it has one.
        let grace = pool.config.grace.filter(|_| running.slot == Slot::Held);
        self.set_deadline(id, call, now, grace);
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.send(notice);
            worker.want_slot(call);
        }
    }

    /// Cancels a call for a reason of the pool's own, which both sides must hear.
    pub fn cancel_as(&mut self, pool: &Pool, notice: Message, now: Instant) {
        self.outbox.push(notice.clone());
        self.cancel(pool, notice, now);
    }

    /// Acts on every deadline that has passed. Any thread may do so.
    #[inline]
    pub fn expire(&mut self, pool: &Pool, now: Instant) {
        while let Some(first) = self.deadlines.first_entry()
            && first.key().0 <= now
        {
            let ((_, call), worker) = first.remove_entry();
            self.advance(pool, worker, call, now);
        }
    }

    #[cold]
    fn advance(&mut self, pool: &Pool, id: WorkerId, call: CallId, now: Instant) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        let shared = worker.calls.len() > 1;
        let Some(running) = worker.calls.get_mut(&call) else {
            return;
        };
        match running.stage {
            Stage::Live => self.cancel_as(pool, Message::new(Kind::TimedOut, call, id), now),
            _ if !pool.config.evicts => running.stage = Stage::Abandoned,
            Stage::Cancelled if shared => {
                running.stage = Stage::Overdue;
                worker.overdue.push(call);
                worker.ring();
                let proof = pool.config.grace.map(|it| it.clamp(MIN_PROOF, MAX_PROOF));
                self.set_deadline(id, call, now, proof);
            }
            _ => self.lose(pool, id, Ending::Evicted, now),
        }
    }
}
