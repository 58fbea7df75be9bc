//! The caller's side of the pool.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::call::{Job, Running, Slot, Stage};
use super::state::{Pool, State, Worker};
use super::{CallId, Config, Invitation, Kind, Message, WorkerId};
use crate::pace::spin_until;
use crate::queue::Queue;
use crate::sync::atomic::AtomicBool;
use crate::sync::atomic::Ordering::Relaxed;
use crate::{Bell, Spinner};

/// How long a call waits for the thread that was rung, before the other idle ones are.
/// A thread with no call can still be busy, in a timer that a call left behind.
const ROUSE_AFTER: Duration = Duration::from_millis(50);

/// With more tiny calls than this waiting and fewer results, the owner looks only every `GATHER`.
const BATCH: usize = 16;
const GATHER: Duration = Duration::from_micros(8);

/// Submits calls. Its bell rings when there are messages to read, or a tick is due early.
pub struct Owner {
    pool: Arc<Pool>,
    next_call: CallId,
    /// Taken from the outbox, and not yet read.
    collected: VecDeque<Message>,
    undisturbed_until: Option<Instant>,
    spinner: Spinner,
}

/// What a [`tick`](Owner::tick) found.
pub struct Outlook {
    /// When to tick again, unless rung before.
    pub due: Option<Duration>,
    /// Whether anything is under way that the process should wait for.
    pub busy: bool,
}

pub struct Snapshot {
    pub threads: usize,
    pub queued: usize,
    /// Started, and neither ended nor cancelled.
    pub running: usize,
    pub restarts: u64,
    pub waited: Duration,
    pub ran: Duration,
}

impl Owner {
    pub fn new(config: Config, bell: Arc<Bell>) -> Self {
        let pool = Arc::new(Pool {
            config,
            queue: Queue::new(),
            understaffed: AtomicBool::new(true),
            last_held: Default::default(),
            owner: bell,
            state: Default::default(),
        });
        Self {
            pool,
            next_call: 1,
            collected: VecDeque::new(),
            undisturbed_until: None,
            spinner: Spinner::default(),
        }
    }

    pub fn invitation(&self) -> Invitation {
        Invitation(Arc::clone(&self.pool))
    }

    /// Keeps a target's description for the threads, and returns its number.
    pub fn define(&self, target: Vec<u16>) -> usize {
        self.pool.with_state(|state| {
            state.targets.push(target);
            state.targets.len() - 1
        })
    }

    /// Whether `max_queue` allows one more call.
    pub fn has_room(&self) -> bool {
        let config = &self.pool.config;
        let slots = config.threads.saturating_mul(config.concurrency);
        self.pool.with_state(|state| {
            let used: usize = state.workers.values().map(|worker| worker.slots).sum();
            state.count_waiting(&self.pool) + used < slots.saturating_add(config.max_queue)
        })
    }

    fn job(next_call: &mut CallId, message: Message, timeout: Option<Duration>) -> Job {
        let call = std::mem::replace(next_call, *next_call + 1);
        Job {
            message: Message { call, ..message },
            submitted: Instant::now(),
            timeout,
        }
    }

    /// Queues a `Call` or a `Stream`. Exactly one of `Returned`, `Threw`, `TimedOut`, `Closed`
    /// and `Lost` settles it, unless it is cancelled; whatever follows that one is to be ignored.
    #[inline]
    pub fn submit(&mut self, message: Message, timeout: Option<Duration>) -> CallId {
        let job = Self::job(&mut self.next_call, message, timeout);
        let (call, now, pool) = (job.id(), job.submitted, &*self.pool);
        let served = if job.message.parcel {
            pool.offer(job, &mut self.spinner)
        } else {
            pool.queue.push(job)
        };
        if !served && pool.understaffed.load(Relaxed) {
            pool.with_state(|state| {
                state.forgive(pool, now);
                state.staff(pool, now);
            });
        }
        call
    }

    /// Starts every thread, and queues a copy of the call for each.
    pub fn broadcast(&mut self, message: &Message) -> Range<CallId> {
        let (first, pool) = (self.next_call, &*self.pool);
        pool.with_state(|state| {
            if let Err(cause) = state.start_all(pool, Instant::now()) {
                self.next_call += 1;
                return state.outbox.push(Message::new(Kind::Lost, first, cause));
            }
            // Earlier calls must be at the front, where a thread compares them with its own.
            pool.queue.flush(&mut state.backlog.front);
            for worker in state.workers.values_mut() {
                let job = Self::job(&mut self.next_call, message.clone(), None);
                worker.own.push_back(job);
                worker.ring();
            }
        });
        first..self.next_call
    }

    /// Starts every thread, and with `report` has `AllReady` sent when they have loaded.
    /// The error is the thread whose failure forbids it.
    pub fn start_all(&self, report: bool) -> Result<(), WorkerId> {
        self.pool.with_state(|state| {
            state.start_all(&self.pool, Instant::now())?;
            state.wants_all |= report;
            state.report_if_all_ready(&self.pool);
            Ok(())
        })
    }

    /// Lets `reader` take messages from the front. The bell rings again if any may be left.
    /// Without `collect`, it sees only those that an earlier read or snapshot collected.
    #[inline]
    pub fn read<R>(
        &mut self,
        collect: bool,
        reader: impl FnOnce(&mut VecDeque<Message>) -> R,
    ) -> R {
        let (pool, collected) = (&*self.pool, &mut self.collected);
        let collects = collect && collected.is_empty();
        if collects {
            if let Some(until) = self.undisturbed_until.take() {
                spin_until(until);
            }
            let streaming = pool.with_state(|state| {
                state.outbox.move_to(collected);
                state.backlog.len() > BATCH && state.backlog.front.last_was_tiny
            });
            // Each look slows the thread that it catches up with, so let a batch gather.
            if streaming && (1..BATCH).contains(&collected.len()) {
                self.undisturbed_until = Some(Instant::now() + GATHER);
            }
        }
        let passed_over = collect && !collects;
        let result = reader(collected);
        if passed_over || !collected.is_empty() {
            pool.owner.ring();
        }
        result
    }

    /// Removes a call so that it never starts. False if it is too late.
    pub fn unqueue(&self, call: CallId) -> bool {
        self.pool
            .with_state(|state| state.unqueue(&self.pool, call))
    }

    /// Cancels a started call with this `Cancel` message, unless it has ended.
    pub fn cancel(&self, notice: Message) {
        self.pool.with_state(|state| {
            if let Some(worker) = state.worker_running(notice.call) {
                state.cancel(&self.pool, Message { worker, ..notice }, Instant::now());
            }
        });
    }

    /// Passes a message to the thread that it names.
    pub fn tell(&self, message: Message) {
        self.pool.with_state(|state| {
            if let Some(worker) = state.workers.get_mut(&message.worker) {
                worker.send(message);
            }
        });
    }

    /// Binds the owner to post a wanted parcel, of call `from` or a later one, and says whose it is.
    /// Then comes [`parcel_posted`](Self::parcel_posted), or else [`unqueue`](Self::unqueue).
    pub fn claim_parcel(&self, from: CallId) -> Option<(WorkerId, CallId)> {
        self.pool.with_state(|state| state.claim_parcel(from))
    }

    pub fn parcel_posted(&self, worker: WorkerId) {
        self.pool.with_state(|state| state.parcel_posted(worker));
    }

    /// Counts a stream's values as read.
    pub fn acknowledge(&self, worker: WorkerId, call: CallId, values: u64, bytes: u64) {
        self.pool
            .with_state(|state| state.acknowledge(worker, call, values, bytes));
    }

    /// Reports the end of a thread, which may never have taken its seat.
    pub fn ended(&self, worker: WorkerId) {
        self.pool.ended(worker);
    }

    /// Lets ticks dismiss the threads once the calls have ended. With `force`, drops all calls
    /// without a message, and dismisses the threads now. Nothing may be submitted afterwards.
    pub fn close(&self, force: bool) {
        let (pool, now) = (&*self.pool, Instant::now());
        pool.with_state(|state| {
            state.closing = true;
            state.wants_all = false;
            if force {
                pool.queue.flush(&mut state.backlog.front);
                while state.backlog.pop().is_some() {}
                state.dismiss_all(pool, true, now);
            } else {
                state.close_paused_streams(pool, now);
            }
        });
    }

    /// Does what is due at `now`: timeouts, graces, idle threads, and the end of a close.
    pub fn tick(&mut self, now: Instant) -> Outlook {
        let pool = &*self.pool;
        pool.with_state(|state| {
            state.expire(pool, now);
            // No push asks for a thread during a watch.
            state.staff(pool, now);
            let mut calls = state.workers.values().flat_map(|it| it.calls.values());
            let busy = calls.any(Running::is_awaited) || state.wants_all;
            let busy = state.count_waiting(pool) > 0 || busy;
            if !busy {
                pool.queue.trim(&mut state.backlog.front);
                state.outbox.messages.trim(&mut self.collected);
                state
                    .workers
                    .values_mut()
                    .for_each(|it| it.calls.shrink_to(64));
                if state.closing {
                    state.dismiss_all(pool, false, now);
                }
            }
            let deadline = state.deadlines.first_key_value().map(|(key, _)| key.0);
            let dues = [
                deadline,
                state.retire_idle(pool, now),
                state.rouse(pool, now),
                state.outbox.doze(state.backlog.len(), now),
            ];
            state.alarm = dues.into_iter().flatten().min();
            let due = state.alarm.map(|due| due.saturating_duration_since(now));
            // A snapshot may have collected results that a doze kept quiet.
            state.outbox.ring |= !self.collected.is_empty();
            // A thread rings only after it unlocks, so a last result may be here unannounced.
            let unread = !(state.outbox.messages.is_empty() && self.collected.is_empty());
            Outlook {
                due,
                busy: busy || unread,
            }
        })
    }

    /// Reads the counts and collects the messages at one instant, so that the two add up.
    pub fn snapshot(&mut self) -> Snapshot {
        self.pool.with_state(|state| {
            state.outbox.move_to(&mut self.collected);
            let calls = state.workers.values().flat_map(|it| it.calls.values());
            Snapshot {
                running: calls.filter(|it| it.stage == Stage::Live).count(),
                threads: state.workers.len(),
                queued: state.count_waiting(&self.pool),
                restarts: state.restarts,
                waited: state.waited,
                ran: state.ran,
            }
        })
    }

    /// Whether the call cannot go on until the owner sends an `Answer` that it still owes.
    /// The owner must have handled every message that it has read.
    pub fn is_stuck(&self, call: CallId) -> bool {
        let pool = &*self.pool;
        pool.with_state(|state| {
            if !(state.outbox.messages.is_empty() && self.collected.is_empty()) {
                return false;
            }
            if let Some(id) = state.worker_running(call) {
                let worker = &state.workers[&id];
                return worker.is_stalled(|| worker.calls[&call].answers_awaited > 0);
            }
            pool.queue.flush(&mut state.backlog.front);
            state.backlog.contains(call)
                && state.workers.values().all(|worker| {
                    let mut holders = worker.calls.values().filter(|it| it.slot == Slot::Held);
                    let full = worker.slots >= pool.config.concurrency;
                    worker.is_stalled(|| full && holders.all(|it| it.answers_awaited > 0))
                })
        })
    }
}

impl Worker {
    /// Whether it sleeps with nothing to read, and is blocked on the owner or else `suspended`.
    fn is_stalled(&self, suspended: impl FnOnce() -> bool) -> bool {
        self.is_asleep() && self.inbox.is_empty() && (self.answers_blocked_on > 0 || suspended())
    }
}

impl State {
    /// Rings the idle threads if the first call has not moved, and returns when to look again.
    fn rouse(&mut self, pool: &Pool, now: Instant) -> Option<Instant> {
        let head = self.backlog.first()?.id();
        if let Some((_, since)) = self.head_seen.filter(|&(call, _)| call == head) {
            if now < since + ROUSE_AFTER {
                return Some(since + ROUSE_AFTER);
            }
            pool.queue.rouse(&mut self.backlog.front);
        }
        self.head_seen = Some((head, now));
        Some(now + ROUSE_AFTER)
    }
}
