//! All that a pool's threads share under its lock, and the small steps that every change uses.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::backoff::Backoff;
use super::batch::Batch;
use super::call::{Call, Priority};
use super::call_batch::CallBatch;
use super::event::{CallId, Cause, Event, Exit, ExitWhen, PoolId, ToCaller, ToOwner, ToWorker};
use super::group::Group;
use super::inbox::{Hold, Inbox};
use super::injector::{Injector, KEPT_JOBS, Unparks, WorkerId};
use super::payload::ThreadId;
use super::queue::Queue;
use super::running::Running;
use super::stats::Metrics;
use super::timer::Timer;
use super::worker::Worker;
use crate::time::Instant;

/// A pool's fixed settings. For a duration, `None` means never.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub threads: usize,
    /// Slots on each thread.
    pub concurrency: usize,
    pub max_queue: usize,
    pub idle_timeout: Option<Duration>,
    pub min_threads: usize,
    /// How long a cancelled call gets to end by itself.
    pub grace: Option<Duration>,
    /// Whether a call that outlasts its grace stops its thread, or is only no longer waited for.
    pub stops_threads: bool,
    /// An actor's thread holds state that a new one would lack, so it is never replaced.
    pub is_actor: bool,
    /// Whether a thread has user code to run before it exits.
    pub has_teardown: bool,
    pub recycle_calls: u64,
    pub recycle_bytes: u64,
}

/// Why a call was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Closed,
    QueueFull,
    /// The call that it would be nested in has ended, or is cancelled.
    NoParent,
    /// It was made on one of the pool's own threads, and is not nested.
    Deadlock,
    OutOfMemory,
}

/// Where callers put plain calls without taking the pool's lock. Locks are taken in the order
/// pool, injector, inbox.
pub(super) struct Submissions {
    pub injector: Injector<Call, Flags>,
    /// A bit for each priority that the injector holds. It stays 0 until `Flags::mixed` is set.
    pub priorities: CachePadded<AtomicU8>,
}

/// The pool sets one of these and then drains the injector, and a caller pushes and then reads it.
/// The injector's lock orders the two, so one side or the other sees the new call.
#[derive(Default)]
pub(super) struct Flags {
    pub closed: bool,
    /// Whether a thread could be started.
    pub any_vacant: bool,
    /// Whether the timer will check on calls that wait.
    pub checking: bool,
    /// Whether any call has had a priority other than normal.
    pub mixed: bool,
    /// By index.
    pub vacant: Vec<bool>,
}

pub(super) struct Setup {
    pub call: Call,
    /// The threads that have yet to finish it, before its caller is told.
    pub waiting: usize,
}

/// While a pool has one, it starts no thread.
pub(super) struct Failure {
    pub cause: Cause,
    pub at: Instant,
    /// Whether a caller or a warning has told of it.
    pub reported: bool,
}

#[derive(Default)]
pub(super) struct Closing {
    /// When it goes on as a forced close.
    pub force_at: Option<Instant>,
    pub exit_when: ExitWhen,
    /// Whether the workers have been told to exit, and whether the owner has been told that they have.
    pub dismissed: bool,
    pub finished: bool,
    pub teardown_failure: Option<Arc<Exit>>,
}

pub(super) struct State {
    pub id: PoolId,
    pub config: Config,
    pub submissions: Arc<Submissions>,
    pub owner: Arc<Inbox>,
    /// Each thread that can submit, and how many handles it has.
    pub callers: FxHashMap<ThreadId, (Arc<Inbox>, usize)>,
    pub metrics: Metrics,

    /// Read just before the lock was taken, so it can step back a little from one hold to the next.
    pub now: Instant,
    /// What to do once the change under way is whole.
    pub unparks: Unparks,
    pub orphans: Vec<CallId>,
    pub next_tick: Option<Instant>,

    pub queue: Queue,
    /// An empty buffer to swap with the injector's.
    pub spare: Vec<Call>,
    pub backoff: Backoff,
    pub running: FxHashMap<CallId, Running>,
    pub abandoned: usize,
    pub deadlines: BTreeSet<(Instant, CallId)>,
    /// Maps and splits.
    pub groups: FxHashMap<CallId, Group>,
    pub batches: Vec<(CallId, Arc<Batch>)>,
    pub call_batches: Vec<Arc<CallBatch>>,
    pub call_batch_size: usize,
    pub last_part: CallId,
    /// In the order of their replay.
    pub setups: Vec<Setup>,
    /// Callers that have results and were not unparked for them, and how many results those are.
    pub unannounced: SmallVec<ThreadId, 2>,
    pub unannounced_results: u64,

    pub workers: BTreeMap<WorkerId, Worker>,
    /// The worker that has each index. One that is leaving may have given up its own.
    pub indexes: Vec<Option<WorkerId>>,
    pub vacant: usize,
    pub last_worker: WorkerId,
    /// Threads in a row that were needed, and died before their first call.
    pub early_deaths: u32,
    pub failure: Option<Failure>,
    pub warned_of_load: bool,
    pub awaiting_ready: Vec<CallId>,
    /// Each request to recycle, and the workers that it still waits for.
    pub awaiting_recycle: Vec<(CallId, Vec<WorkerId>)>,

    /// Places in the queue that the owner was promised and has not used, and when the recent were.
    pub promised: usize,
    pub promised_at: VecDeque<Instant>,
    pub wants_room: bool,
    pub closing: Option<Closing>,
    pub timer: Option<Timer>,
    pub next_check: Option<Instant>,
}

impl Submissions {
    /// Whether the injector may hold a call that goes before those of this priority.
    #[inline]
    pub fn may_beat(&self, priority: Priority) -> bool {
        self.priorities.load(Relaxed) & ((1 << priority as u8) - 1) != 0
    }
}

impl State {
    pub fn new(
        id: PoolId,
        config: Config,
        submissions: Arc<Submissions>,
        owner: Arc<Inbox>,
    ) -> Self {
        let now = Instant::now();
        Self {
            id,
            config,
            submissions,
            owner,
            callers: FxHashMap::default(),
            metrics: Metrics::new(now),
            now,
            unparks: Unparks::new(),
            orphans: Vec::new(),
            next_tick: None,
            queue: Queue::default(),
            spare: Vec::new(),
            backoff: Backoff::default(),
            running: FxHashMap::default(),
            abandoned: 0,
            deadlines: BTreeSet::new(),
            groups: FxHashMap::default(),
            batches: Vec::new(),
            call_batches: Vec::new(),
            call_batch_size: 1,
            last_part: 0,
            setups: Vec::new(),
            unannounced: SmallVec::new(),
            unannounced_results: 0,
            workers: BTreeMap::new(),
            indexes: vec![None; config.threads],
            vacant: config.threads,
            last_worker: 0,
            early_deaths: 0,
            failure: None,
            warned_of_load: false,
            awaiting_ready: Vec::new(),
            awaiting_recycle: Vec::new(),
            promised: 0,
            promised_at: VecDeque::new(),
            wants_room: false,
            closing: None,
            timer: None,
            next_check: None,
        }
    }

    /// Moves every submitted call to the queue. Returns whether there were any.
    #[inline]
    pub fn empty_injector(&mut self) -> bool {
        let mut injector = self.submissions.injector.lock();
        injector.take_jobs(&mut self.spare);
        if injector.flags.mixed && !self.spare.is_empty() {
            self.submissions.priorities.store(0, Relaxed);
        }
        drop(injector);
        let any = !self.spare.is_empty();
        for call in self.spare.drain(..) {
            self.queue.push(call);
        }
        // A long backlog must not be paid for twice, here and in the queue.
        if self.spare.capacity() > 8 * KEPT_JOBS {
            self.spare = Vec::new();
        }
        any
    }

    #[inline]
    pub fn tell_caller(&mut self, caller: ThreadId, call: CallId, event: ToCaller) {
        self.send_to_caller(caller, call, event, true);
    }

    /// Without `notify`, something else must unpark the caller.
    #[inline(always)]
    pub fn send_to_caller(
        &mut self,
        caller: ThreadId,
        call: CallId,
        event: ToCaller,
        notify: bool,
    ) {
        if let Some((inbox, _)) = self.callers.get(&caller)
            && inbox.push(Event::Caller(call, event), notify)
            && !inbox.parker().unpark_if_awake()
        {
            self.unparks.push(Arc::clone(inbox.parker()));
        }
    }

    pub fn tell_owner(&mut self, event: ToOwner) {
        if self.owner.push(Event::Owner(self.id, event), true) {
            self.unparks.push(Arc::clone(self.owner.parker()));
        }
    }

    pub fn tell_worker(&mut self, worker: WorkerId, event: ToWorker) {
        if let Some(inbox) = self.workers.get(&worker).and_then(Worker::inbox)
            && inbox.push(Event::Worker(event), true)
            && !inbox.parker().unpark_if_awake()
        {
            self.unparks.push(Arc::clone(inbox.parker()));
        }
    }

    pub fn unpark_worker(&mut self, worker: WorkerId) {
        let inbox = self.workers.get(&worker).and_then(Worker::inbox);
        self.unparks.extend(inbox.map(|it| Arc::clone(it.parker())));
    }

    pub fn hold(&self, caller: ThreadId) -> Option<Hold> {
        self.callers.get(&caller).map(|(inbox, _)| Hold::new(inbox))
    }

    /// Has the timer tick no later than `at`.
    #[inline]
    pub fn tick_by(&mut self, at: Instant) {
        if self.timer.is_none_or(|timer| at < timer.due) {
            self.next_tick = Some(self.next_tick.map_or(at, |next| next.min(at)));
        }
    }

    /// Changes a running call, and keeps its worker's slots in step.
    pub fn update<R>(&mut self, call: CallId, change: impl FnOnce(&mut Running) -> R) -> Option<R> {
        let running = self.running.get_mut(&call)?;
        let before = running.slot();
        let result = change(running);
        if running.slot() != before {
            let slots = &mut self.workers.get_mut(&running.worker)?.slots;
            slots.add(running.slot());
            slots.remove(before);
        }
        Some(result)
    }

    /// Replaces a running call's deadline with one that is `after` from now.
    pub fn set_deadline(&mut self, call: CallId, after: Option<Duration>) {
        let Some(running) = self.running.get_mut(&call) else {
            return;
        };
        let deadline = after.and_then(|after| self.now.checked_add(after));
        if let Some(old) = running.replace_deadline(deadline) {
            self.deadlines.remove(&(old, call));
        }
        self.add_deadline(call, deadline);
    }

    pub fn add_deadline(&mut self, call: CallId, deadline: Option<Instant>) {
        if let Some(deadline) = deadline {
            self.deadlines.insert((deadline, call));
            self.tick_by(deadline);
        }
    }

    /// The running calls that pass `test`, in a fixed order.
    pub fn running_where(&self, test: impl Fn(&Running) -> bool) -> Vec<CallId> {
        let found = self.running.iter().filter(|(_, running)| test(running));
        let mut calls: Vec<_> = found.map(|(&call, _)| call).collect();
        calls.sort_unstable_by_key(|call| (call.abs(), *call));
        calls
    }

    pub fn workers_where(&self, test: impl Fn(&Worker) -> bool) -> Vec<WorkerId> {
        let found = self.workers.iter().filter(|(_, worker)| test(worker));
        found.map(|(&id, _)| id).collect()
    }
}
