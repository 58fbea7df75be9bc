//! All that the owner and its threads share, and the lock around it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use rustc_hash::FxHashMap;

use super::backlog::Backlog;
use super::call::{Job, Running, Slot, Stage};
use super::outbox::Outbox;
use super::parcels::Held;
use super::{CallId, Config, Message, WorkerId};
use crate::Bell;
use crate::queue::{Consumer, Queue};
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::{Mutex, lock};

/// Locks are taken in the order `state`, `queue`. Submitting usually needs only the second.
pub(super) struct Pool {
    pub config: Config,
    pub queue: Queue<Job>,
    /// Whether a thread could be started. It is set before the queue is flushed, and read after
    /// a push, so the queue's lock orders the two: one side or the other sees the new call.
    pub understaffed: AtomicBool,
    /// The last call that a thread drew and holds for its parcel. Only a hint.
    pub last_held: AtomicU64,
    pub owner: Arc<Bell>,
    pub state: CachePadded<Mutex<State>>,
}

/// The outbox comes first, to share the lock's cache line: the owner seldom touches more.
#[derive(Default)]
#[repr(C)]
pub(super) struct State {
    pub outbox: Outbox,
    pub backlog: Backlog,
    /// Threads that count towards `Config::threads`. One that is being stopped is not here.
    pub workers: FxHashMap<WorkerId, Worker>,
    pub waited: Duration,
    pub ran: Duration,
    pub deadlines: BTreeMap<(Instant, CallId), WorkerId>,
    /// When the owner will tick without being rung.
    pub alarm: Option<Instant>,
    /// When the backlog's first call was first seen there.
    pub head_seen: Option<(CallId, Instant)>,
    /// Threads that have yet to be handed their `Exit`.
    pub leaving: Vec<WorkerId>,
    pub last_worker: WorkerId,
    pub restarts: u64,
    /// Threads in a row that were needed, and died before their first call.
    pub barren_deaths: u32,
    /// While set, no thread starts.
    pub failure: Option<Failure>,
    /// Whether the owner waits for `AllReady`.
    pub wants_all: bool,
    pub closing: bool,
    /// Each target's name or source, by its number.
    pub targets: Vec<Vec<u16>>,
}

#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub worker: WorkerId,
    pub at: Instant,
}

pub(super) struct Worker {
    /// Set when the thread takes its seat.
    pub consumer: Option<Consumer>,
    pub loaded: bool,
    pub has_worked: bool,
    /// Messages that need no slot. They go before any call.
    pub inbox: VecDeque<Message>,
    /// Streams that want a slot back. They go before any new call.
    pub resumes: VecDeque<CallId>,
    /// Calls for this thread alone.
    pub own: VecDeque<Job>,
    /// No later call starts here before this one.
    pub held: Option<Held>,
    pub calls: FxHashMap<CallId, Running>,
    /// How many of `calls` are `Slot::Held`.
    pub slots: usize,
    pub overdue: Vec<CallId>,
    /// Answers from the owner that the whole thread is blocked on.
    pub answers_blocked_on: u32,
    pub last_active: Instant,
}

impl Worker {
    pub fn new(now: Instant) -> Self {
        Self {
            consumer: None,
            loaded: false,
            has_worked: false,
            inbox: VecDeque::new(),
            resumes: VecDeque::new(),
            own: VecDeque::new(),
            held: None,
            calls: FxHashMap::default(),
            slots: 0,
            overdue: Vec::new(),
            answers_blocked_on: 0,
            last_active: now,
        }
    }

    pub fn ring(&self) {
        if let Some(consumer) = &self.consumer {
            consumer.bell.ring();
        }
    }

    pub fn is_asleep(&self) -> bool {
        self.consumer.as_ref().is_some_and(|it| it.bell.is_asleep())
    }

    pub fn send(&mut self, message: Message) {
        self.inbox.push_back(message);
        self.ring();
    }

    /// Calls that are bound to this thread and have not started.
    pub fn unstarted(&self) -> usize {
        self.own.len() + usize::from(self.held.is_some())
    }

    /// Whether the next call in the queue would have this thread to itself.
    pub fn is_free(&self) -> bool {
        self.slots == 0 && self.unstarted() == 0 && self.resumes.is_empty()
    }
}

impl Pool {
    #[inline]
    pub fn with_state<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        let ring = std::mem::take(&mut state.outbox.ring);
        drop(state);
        if ring {
            self.owner.ring();
        }
        result
    }
}

impl State {
    /// Brings the backlog up to date, and counts every call that has not started.
    pub fn count_waiting(&mut self, pool: &Pool) -> usize {
        pool.queue.flush(&mut self.backlog.front);
        self.backlog.len() + self.workers.values().map(Worker::unstarted).sum::<usize>()
    }

    pub fn running(&mut self, worker: WorkerId, call: CallId) -> Option<&mut Running> {
        self.workers.get_mut(&worker)?.calls.get_mut(&call)
    }

    pub fn worker_running(&self, call: CallId) -> Option<WorkerId> {
        let mut workers = self.workers.iter();
        workers.find_map(|(&id, worker)| worker.calls.contains_key(&call).then_some(id))
    }

    /// Replaces a running call's deadline with one that is `after` from `now`.
    pub fn set_deadline(
        &mut self,
        worker: WorkerId,
        call: CallId,
        now: Instant,
        after: Option<Duration>,
    ) {
        let Some(running) = self.running(worker, call) else {
            return;
        };
        let deadline = after.and_then(|after| now.checked_add(after));
        if let Some(old) = std::mem::replace(&mut running.deadline, deadline) {
            self.deadlines.remove(&(old, call));
        }
        if let Some(deadline) = deadline {
            self.deadlines.insert((deadline, call), worker);
            if self.alarm.is_none_or(|alarm| deadline < alarm) {
                self.alarm = Some(deadline);
                self.outbox.ring = true;
            }
        }
    }

    /// Forgets a running call, and frees its slot. Returns its stage, and how long it ran.
    #[inline]
    pub fn end(&mut self, id: WorkerId, call: CallId, now: Instant) -> Option<(Stage, Duration)> {
        let worker = self.workers.get_mut(&id)?;
        let running = worker.calls.remove(&call)?;
        match running.slot {
            Slot::Held => worker.slots -= 1,
            Slot::Wanted => worker.resumes.retain(|&other| other != call),
            Slot::Paused => {}
        }
        worker.last_active = now;
        let took = now.saturating_duration_since(running.started);
        if let Some(consumer) = &mut worker.consumer {
            consumer.pace.ran(took, 1);
        }
        self.ran += took;
        if let Some(deadline) = running.deadline {
            self.deadlines.remove(&(deadline, call));
        }
        Some((running.stage, took))
    }
}
