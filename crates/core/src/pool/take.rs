//! Which call a worker starts next.

use super::backoff::Verdict;
use super::begin::Handover;
use super::call::Priority;
use super::event::CallId;
use super::injector::{Capacity, WorkerId};
use super::queue::Lane;
use super::state::State;
use super::worker::{Phase, Worker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    /// It is in the `Handover`.
    Call,
    BackOff,
    Nothing,
}

impl State {
    #[inline]
    pub fn take(&mut self, id: WorkerId, blocked_in: Option<CallId>, out: &mut Handover) -> Next {
        let Some(worker) = self.workers.get_mut(&id) else {
            return Next::Nothing;
        };
        (worker.poll.blocked_in, worker.poll.missed_checks) = (blocked_in, 0);
        let has_chores = !(worker.poll.overdue.is_empty() && worker.poll.resumes.is_empty());
        let was_free = worker.slots.used() == 0;
        let was_unparked = worker.poll.idle.is_some() && self.leave_idle(id);
        if has_chores && blocked_in.is_none() {
            self.release_overdue(id);
            self.resume_in_turn(id);
        }
        let (next, lane) = self.find_work(id, out);
        // A shared call may have been left for this worker, and another must then take it.
        let was_counted_on =
            was_unparked || (was_free && lane.is_some() && self.queue.shared_len() > 0);
        if was_counted_on && !matches!(lane, Some(Lane::Shared(_))) && next != Next::BackOff {
            self.pass_on(id);
        }
        next
    }

    #[inline]
    fn find_work(&mut self, id: WorkerId, out: &mut Handover) -> (Next, Option<Lane>) {
        let mut emptied = false;
        loop {
            let Some(worker) = self.workers.get(&id) else {
                return (Next::Nothing, None);
            };
            let capacity = self.capacity(id, worker);
            let mut lane = self.choose(id, worker, capacity);
            let takes_shared = matches!(capacity, Some(Capacity::Free | Capacity::Spare));
            if takes_shared && !emptied && self.injector_may_beat(lane) {
                emptied = true;
                if self.empty_injector() {
                    continue;
                }
            }
            if capacity == Some(Capacity::Free) && matches!(lane, None | Some(Lane::Shared(_))) {
                let (waiting, injector) = (self.queue.shared_len(), &self.submissions.injector);
                match self.backoff.judge(id, waiting, injector, &mut self.unparks) {
                    Verdict::Take => {}
                    Verdict::Sleep => return (Next::BackOff, None),
                    Verdict::Leave => lane = self.queue.keyed(self.workers[&id].index),
                }
            } else if self.backoff.is_sleeper(id) {
                self.notify_all();
            }
            if let Some(lane) = lane {
                match self.start_from(id, lane, out) {
                    Some(next) => return (next, Some(lane)),
                    None => continue,
                }
            }
            // Items must not wait in another worker's batch while this one has nothing to do.
            if capacity.is_some() && self.reclaim_batches(|_| true) {
                continue;
            }
            if capacity.is_none_or(|capacity| self.join_idle(id, capacity)) {
                return (Next::Nothing, None);
            }
            self.empty_injector();
        }
    }

    /// What a worker could start, beside what is bound to it.
    #[inline]
    fn capacity(&self, id: WorkerId, worker: &Worker) -> Option<Capacity> {
        if self.reserved_lane(id, worker).is_some() {
            return None;
        }
        let is_open = worker.phase() == Phase::Ready
            && worker.poll.blocked_in.is_none()
            && !worker.poll.setting_up
            && !self.has_calls_in(Lane::Setup(worker.index));
        match worker.slots.used() {
            0 if is_open => Some(Capacity::Free),
            used if is_open && used < self.config.concurrency => Some(Capacity::Spare),
            _ => worker.slots.has_trees().then_some(Capacity::Nested),
        }
    }

    #[inline]
    pub fn has_calls_in(&self, lane: Lane) -> bool {
        self.queue.has_others() && self.queue.front(lane).is_some()
    }

    #[inline]
    fn reserved_lane(&self, id: WorkerId, worker: &Worker) -> Option<Lane> {
        let blocked = worker.poll.blocked_in.is_some();
        Some(Lane::Reserved {
            worker: id,
            blocked,
        })
        .filter(|&lane| self.has_calls_in(lane))
    }

    /// The lane whose first call this worker should start.
    #[inline]
    fn choose(&self, id: WorkerId, worker: &Worker, capacity: Option<Capacity>) -> Option<Lane> {
        let shared = match capacity {
            Some(Capacity::Free) => self.queue.first_shared(),
            // A call shares a thread only if it cannot have one to itself.
            Some(Capacity::Spare) if self.queue.shared_len() > self.free_threads() => {
                self.queue.first_shared()
            }
            _ => None,
        };
        if !self.queue.has_others() {
            return shared;
        }
        let first = self
            .reserved_lane(id, worker)
            .or_else(|| self.own_nested(id, worker));
        if let Some(lane) = first.or_else(|| self.next_setup(worker)) {
            return Some(lane);
        }
        let takes_keyed = matches!(capacity, Some(Capacity::Free | Capacity::Spare));
        let keyed = self.queue.keyed(worker.index).filter(|_| takes_keyed);
        let rank = |lane: &Lane| {
            let (order, call) = self.queue.front(*lane)?;
            Some((
                call.header.priority,
                !matches!(lane, Lane::Nested(_)),
                order,
            ))
        };
        [shared, keyed, self.nested_to_steal(worker)]
            .into_iter()
            .flatten()
            .min_by_key(rank)
    }

    /// Whether the injector may hold a call that goes before the first in `lane`.
    #[inline]
    fn injector_may_beat(&self, lane: Option<Lane>) -> bool {
        let priority = match lane {
            None => return true,
            Some(Lane::Shared(priority) | Lane::Keyed(_, priority)) => priority,
            Some(lane) => self
                .queue
                .front(lane)
                .map_or(Priority::Low, |it| it.1.header.priority),
        };
        self.submissions.may_beat(priority)
    }
}
