//! `max_queue`: whether a call is accepted, and places that are promised ahead.

use std::collections::BTreeMap;
use std::time::Duration;

use super::call::{Call, Kind};
use super::event::ToOwner;
use super::queue::Lane;
use super::state::{Refusal, State};

/// A place that was promised and not used is promised to another after this. Both promises hold.
const PROMISE_COUNTS_FOR: Duration = Duration::from_secs(1);

impl State {
    pub fn take_place(&mut self, call: &Call) -> Result<(), Refusal> {
        // A map is never refused: it waits as one call, however many items it has.
        if self.config.max_queue == usize::MAX || call.header.kind == Kind::Map {
            return Ok(());
        }
        if call.caller == self.owner.id() && self.promised > 0 {
            self.promised -= 1;
            self.promised_at.pop_front();
            return Ok(());
        }
        self.has_room(call.index, 0)
            .then_some(())
            .ok_or(Refusal::QueueFull)
    }

    pub fn promise_room(&mut self) -> bool {
        self.wants_room = !self.has_room(None, self.promised_at.len());
        if !self.wants_room {
            self.promised += 1;
            self.promised_at.push_back(self.now);
            self.start_checks();
        }
        !self.wants_room
    }

    pub fn offer_room(&mut self) {
        if self.has_room(None, self.promised_at.len()) {
            self.wants_room = false;
            self.tell_owner(ToOwner::Room);
        }
    }

    pub fn expire_promises(&mut self) {
        let now = self.now;
        while self
            .promised_at
            .pop_front_if(|at| *at + PROMISE_COUNTS_FOR <= now)
            .is_some()
        {}
    }

    /// Whether one more call could start now, or else wait within `max_queue`.
    fn has_room(&self, index: Option<u16>, promised: usize) -> bool {
        // By index, the slots that are used, and the calls that wait for that thread alone.
        let mut threads = BTreeMap::<u16, (usize, usize)>::new();
        for (id, worker) in &self.workers {
            if self.indexes[usize::from(worker.index)] == Some(*id) {
                threads.entry(worker.index).or_default().0 = worker.slots.used();
            }
        }
        for (lane, calls) in self.queue.others() {
            let index = match lane {
                Lane::Keyed(index, _) => Some(index),
                Lane::Reserved { worker, .. } => self.workers.get(&worker).map(|it| it.index),
                _ => None,
            };
            index
                .into_iter()
                .for_each(|index| threads.entry(index).or_default().1 += calls);
        }
        let concurrency = self.config.concurrency;
        let (mut spare, mut waiting) = (self.config.threads.saturating_mul(concurrency), 0);
        for &(used, bound) in threads.values() {
            spare -= (used + bound).min(concurrency);
            waiting += bound.saturating_sub(concurrency.saturating_sub(used));
        }
        let shared = self.queue.shared_len() + promised;
        let own_thread = index.and_then(|index| threads.get(&index));
        let starts_now = shared < spare && own_thread.is_none_or(|it| it.0 + it.1 < concurrency);
        starts_now || waiting + shared.saturating_sub(spare) < self.config.max_queue
    }
}
