//! Which call a worker starts next, and whom to unpark for a call that waits.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::backoff::Verdict;
use super::batch::Batch;
use super::call::{Call, Header, Kind, Priority, Timeout};
use super::event::CallId;
use super::injector::{Capacity, Idle, WorkerId};
use super::payload::Payload;
use super::queue::Lane;
use super::running::Running;
use super::state::State;
use super::worker::{Phase, Worker};

/// A call for a worker to run.
pub struct Taken {
    /// What the worker knows it by. For a part, that is not the header's id.
    pub id: CallId,
    pub header: Header,
    pub is_nested: bool,
    pub is_replay: bool,
    /// A range's bounds, or the positions of the items that `payload` packs.
    pub parts: (u64, u64),
    pub payload: Payload,
    pub args: Args,
    pub(super) batch: Option<Arc<Batch>>,
}

/// The arguments that the parts of a map or a split share.
pub enum Args {
    None,
    /// The worker must keep these until `Forget`.
    New(Arc<Payload>),
    Known,
}

pub(super) enum Next {
    Call(Taken),
    BackOff,
    Nothing,
}

impl State {
    /// Adds a call to the queue, behind all that have been submitted, and finds it a worker.
    pub fn enqueue(&mut self, call: Call) {
        self.empty_injector();
        let lane = self.queue.push(call);
        self.notify(lane);
        self.start_checks();
    }

    /// Unparks a worker for one more call in `lane`, or else starts one.
    pub fn notify(&mut self, lane: Lane) {
        let served = match lane {
            Lane::Shared(_) => self.submissions.injector.lock().notify(&mut self.unparks),
            Lane::Nested(nested) => self.notify_nested(nested),
            Lane::Reserved { .. } => true,
            Lane::Keyed(index, _) | Lane::Setup(index) => {
                let worker = self.indexes[usize::from(index)];
                worker
                    .inspect(|&worker| self.unpark_worker(worker))
                    .is_some()
            }
        };
        if !served {
            self.start_workers(0);
        }
    }

    /// Has every idle worker look again, after a change that a wake-up may have been lost in.
    pub fn notify_all(&mut self) {
        self.empty_injector();
        let any_waiting = !self.queue.is_empty();
        self.backoff
            .end(any_waiting, &self.submissions.injector, &mut self.unparks);
        self.start_workers(0);
    }

    #[inline]
    pub fn take(&mut self, id: WorkerId, blocked_in: Option<CallId>) -> Next {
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
        let (next, lane) = self.find_work(id);
        // A shared call may have been left for this worker, and another must then take it.
        let was_counted_on =
            was_unparked || (was_free && lane.is_some() && self.queue.shared_len() > 0);
        if was_counted_on
            && !matches!(lane, Some(Lane::Shared(_)))
            && !matches!(next, Next::BackOff)
        {
            self.pass_on(id);
        }
        next
    }

    #[inline]
    fn find_work(&mut self, id: WorkerId) -> (Next, Option<Lane>) {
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
                return (
                    self.start_from(id, lane).map_or(Next::Nothing, Next::Call),
                    Some(lane),
                );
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
        let more_urgent = (1 << priority as u8) - 1;
        self.submissions.priorities.load(Relaxed) & more_urgent != 0
    }

    /// False if a call has come meanwhile.
    fn join_idle(&mut self, id: WorkerId, capacity: Capacity) -> bool {
        let Some(worker) = self.workers.get_mut(&id) else {
            return true;
        };
        let Some(parker) = worker.inbox().map(|it| Arc::clone(it.parker())) else {
            return true;
        };
        let idle = Idle {
            parker,
            worker: id,
            index: worker.index,
            capacity,
        };
        if !self.submissions.injector.lock().add_idle(idle) {
            return false;
        }
        worker.poll.idle = Some(capacity);
        let idle_since = worker.changed();
        if let Some(due) = self
            .config
            .idle_timeout
            .and_then(|it| idle_since.checked_add(it))
            && capacity == Capacity::Free
        {
            self.tick_by(due);
        }
        true
    }

    /// Takes a worker off the idle list. Returns whether a shared call may have counted on it.
    pub fn leave_idle(&mut self, id: WorkerId) -> bool {
        let Some(capacity) = self.workers.get_mut(&id).and_then(|it| it.poll.idle.take()) else {
            return false;
        };
        let was_listed = self
            .submissions
            .injector
            .lock()
            .pop_idle(|it| it.worker == id)
            .is_some();
        !was_listed && capacity == Capacity::Free
    }

    /// Finds another worker for a shared call that this one was unparked for, and has not taken.
    pub fn pass_on(&mut self, id: WorkerId) {
        if self
            .workers
            .get(&id)
            .is_some_and(|it| it.poll.idle == Some(Capacity::Free))
        {
            return;
        }
        self.empty_injector();
        if let Some(lane) = self.queue.first_shared() {
            self.notify(lane);
        }
    }

    /// Starts a lane's first call, or reserves it if the worker lacks any of its attachments.
    #[inline]
    fn start_from(&mut self, id: WorkerId, lane: Lane) -> Option<Taken> {
        let (order, mut call) = self.queue.pop(lane)?;
        let is_plain = matches!(call.header.kind, Kind::Run | Kind::Stream);
        if !(is_plain && call.payload.extras.is_none() || self.request_attachments(&call, id)) {
            let blocked = self.workers.get(&id)?.poll.blocked_in.is_some();
            self.queue.insert(
                Lane::Reserved {
                    worker: id,
                    blocked,
                },
                order,
                call,
            );
            return None;
        }
        self.backoff.took(id);
        let mut start = Taken {
            id: call.header.id,
            header: call.header,
            is_nested: call.options().parent.is_some(),
            is_replay: call.is_replay(),
            parts: (0, 0),
            payload: std::mem::take(&mut call.payload),
            args: Args::None,
            batch: None,
        };
        if is_plain {
            self.begin(start.id, &mut call, id, 0);
        } else {
            self.last_part -= 1;
            start.id = self.last_part;
            match call.header.kind {
                Kind::Setup => self.begin_setup(start.id, call, id),
                _ => self.begin_part(&mut start, call, id)?,
            }
        }
        Some(start)
    }

    /// Whether the worker has all that the call needs. What it lacks, the caller is asked to post.
    fn request_attachments(&self, call: &Call, worker: WorkerId) -> bool {
        let Some(inbox) = self.workers.get(&worker).and_then(Worker::inbox) else {
            return false;
        };
        let attachments = self
            .payloads_of(call, worker)
            .flat_map(Payload::attachments);
        attachments
            .filter(|it| !it.request(inbox.id(), call.caller))
            .count()
            == 0
    }

    /// What a worker is given when it takes this entry of the queue.
    pub fn payloads_of<'a>(
        &'a self,
        call: &'a Call,
        worker: WorkerId,
    ) -> impl Iterator<Item = &'a Payload> {
        let of_group = self
            .groups
            .get(&call.header.id)
            .map(|it| it.next_payloads(call.index, worker));
        of_group.into_iter().flatten().chain([&call.payload])
    }

    /// Makes a call, or a part of one, a running call.
    #[inline]
    pub fn begin(&mut self, id: CallId, call: &mut Call, worker_id: WorkerId, part: u64) {
        let (now, kind, options) = (self.now, call.header.kind, call.options());
        let parent = options
            .parent
            .and_then(|id| Some((id, self.running.get(&id)?)));
        let mut running = Running::new(call, worker_id, part, parent, now);
        let Some(worker) = self.workers.get_mut(&worker_id) else {
            return;
        };
        if worker.slots.calls() == 0 {
            worker.toggle_busy(now);
        }
        worker.slots.add(running.slot());
        if kind != Kind::Split {
            // A whole deadline has been in `deadlines` since the call was submitted.
            running.replace_deadline(call.whole_deadline());
        }
        self.running.insert(id, running);
        if let Some(Timeout::Running(time)) = options.timeout {
            self.set_deadline(id, Some(time));
        }
        if kind != Kind::Setup && (kind != Kind::Split || part == 0) {
            self.metrics
                .wait
                .record(now.saturating_duration_since(call.submitted), 1);
            self.count_calls(worker_id, u64::from(options.parent.is_none()));
        }
    }

    /// A guess: the queue holds one call at most, and a worker is awake to take it.
    pub fn next_call_is_taken_soon(&mut self) -> bool {
        self.empty_injector();
        let is_awake = |it: &Worker| it.inbox().is_some_and(|it| !it.parker().is_asleep());
        self.queue.shared_len() <= 1
            && self
                .workers
                .values()
                .any(|it| it.was_ready() && is_awake(it))
    }
}
