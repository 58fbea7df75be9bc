//! A thread's side of the pool.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::call::{Job, Running};
use super::parcels::Parcel;
use super::state::{Pool, State};
use super::threads::Ending;
use super::{CallId, Flow, Kind, Message, WorkerId};
use crate::Listener;
use crate::pace::Pause;
use crate::queue::{Claim, Consumer, Verdict};

/// Past this many writes that the owner has not collected, each further one is delayed.
const MAX_UNREAD_OUTPUTS: usize = 4096;
const OUTPUT_DELAY: Duration = Duration::from_micros(100);

/// A pool, as it is handed to its threads.
#[derive(Clone)]
pub struct Invitation(pub(super) Arc<Pool>);

/// One thread's place in a pool. Dropping it tells the pool that the thread has ended.
pub struct Seat {
    pool: Arc<Pool>,
    id: WorkerId,
    listener: Rc<Listener>,
    /// What the queue asked for, to be served once the lock is released.
    pause: Cell<Option<Pause>>,
}

impl Seat {
    /// Takes the place that a `Start` message named.
    pub fn new(Invitation(pool): Invitation, id: WorkerId, listener: Rc<Listener>) -> Self {
        pool.with_state(|state| {
            if let Some(worker) = state.workers.get_mut(&id) {
                let bell = Arc::clone(listener.bell());
                worker.consumer.get_or_insert(Consumer::new(bell));
            }
        });
        Self {
            pool,
            id,
            listener,
            pause: Cell::new(None),
        }
    }

    pub fn id(&self) -> WorkerId {
        self.id
    }

    /// From now on the thread takes calls.
    pub fn loaded(&self) {
        self.pool.with_state(|state| {
            if let Some(worker) = state.workers.get_mut(&self.id) {
                worker.loaded = true;
                worker.last_active = Instant::now();
                state.report_if_all_ready(&self.pool);
                // The owner has an idle timeout to reckon with.
                state.outbox.ring = true;
            }
        });
    }

    /// The next thing to do. With `take_calls`, and time left in the listener's stint, that may
    /// be a call; if there is none, the bell rings when there is.
    pub fn next(&self, take_calls: bool) -> Option<Message> {
        loop {
            let now = Instant::now();
            let next = self.pool.with_state(|state| {
                state.expire(&self.pool, now);
                self.next_in(state, take_calls, now)
            });
            if !self.paused() {
                return next;
            }
        }
    }

    /// Ends a call with its `Returned` or `Threw`, and goes on as [`next`](Self::next) does.
    #[inline]
    pub fn finish(&self, outcome: Message) -> Option<Message> {
        let now = Instant::now();
        let next = self.pool.with_state(|state| {
            // A call that ends late has timed out, even if nobody was looking.
            state.expire(&self.pool, now);
            let took = state
                .end(self.id, outcome.call, now)
                .map_or(Duration::MAX, |it| it.1);
            state.outbox.push_result(outcome, took, state.backlog.len());
            self.next_in(state, true, now)
        });
        if self.paused() { self.next(true) } else { next }
    }

    /// Serves a pause, if one is due. Returns whether to look again.
    #[inline]
    fn paused(&self) -> bool {
        let Some(pause) = self.pause.take() else {
            return false;
        };
        let bell = self.listener.bell();
        let rung = pause.serve(bell);
        if rung {
            // The ring may be about anything on this thread, so it is put back.
            bell.ring();
        }
        !rung
    }

    /// Sends a stream's next value.
    pub fn yielded(&self, value: Message) -> Flow {
        let now = Instant::now();
        match self
            .pool
            .with_state(|it| it.yielded(&self.pool, value, now))
        {
            Flow::Continue if !self.listener.has_time(now) => Flow::Breathe,
            flow => flow,
        }
    }

    /// Passes a message to the owner, in order with this thread's results.
    pub fn tell(&self, message: Message) {
        let outputs = self.pool.with_state(|state| {
            let is_output = message.kind == Kind::Output;
            state.outbox.push(message);
            state.outbox.outputs += usize::from(is_output);
            is_output.then_some(state.outbox.outputs)
        });
        // Only slowed, never stopped: the owner may be waiting for this thread by other means.
        if outputs > Some(MAX_UNREAD_OUTPUTS) {
            std::thread::sleep(OUTPUT_DELAY);
        }
    }

    /// Counts the answers that a call is suspended on or, for `None`, the thread is blocked on.
    pub fn await_answers(&self, call: Option<CallId>, change: i32) {
        self.pool.with_state(|state| {
            let count = match call {
                Some(call) => &mut state.running(self.id, call)?.answers_awaited,
                None => &mut state.workers.get_mut(&self.id)?.answers_blocked_on,
            };
            *count = count.saturating_add_signed(change);
            Some(())
        });
    }

    /// What the owner defined as target `number`.
    pub fn target(&self, number: usize) -> Option<Vec<u16>> {
        self.pool
            .with_state(|state| state.targets.get(number).cloned())
    }

    #[inline]
    fn next_in(&self, state: &mut State, take_calls: bool, now: Instant) -> Option<Message> {
        let Some(worker) = state.workers.get_mut(&self.id) else {
            let index = state.leaving.iter().position(|&id| id == self.id);
            state.leaving.swap_remove(index.filter(|_| take_calls)?);
            return Some(Message::new(Kind::Exit, 0, self.id));
        };
        if let Some(message) = worker.inbox.pop_front() {
            return Some(message);
        }
        if !(take_calls && worker.loaded) {
            return None;
        }
        if !self.listener.has_time(now) {
            // It has not enlisted, so nothing else would keep it from sleeping.
            self.listener.bell().ring();
            return None;
        }
        // Being here shows that this thread's event loop turns.
        if !worker.overdue.is_empty() {
            for call in std::mem::take(&mut worker.overdue) {
                state.end(self.id, call, now);
            }
            state.outbox.ring = true;
        }
        self.take(state, now)
    }

    #[inline]
    fn take(&self, state: &mut State, now: Instant) -> Option<Message> {
        let pool = &*self.pool;
        let worker = state.workers.get_mut(&self.id)?;
        if worker.held.is_some() {
            let held = worker.held.take_if(|held| held.parcel == Parcel::Posted)?;
            return self.start(state, held.job, now);
        }
        if worker.slots >= pool.config.concurrency {
            return None;
        }
        let sharing = worker.slots > 0;
        let own = !worker.resumes.is_empty() || self.own_call_is_next(state);
        let job = if !own {
            let reserved = if sharing { state.free_threads(pool) } else { 0 };
            let beyond = state.backlog.blanks + reserved;
            let consumer = state.workers.get_mut(&self.id)?.consumer.as_mut()?;
            let claim = Claim { beyond, sharing };
            match pool.queue.claim(&mut state.backlog.front, consumer, claim) {
                Verdict::Take => state.backlog.pop()?,
                Verdict::Sleep => return None,
                Verdict::Pause(pause) => {
                    self.pause.set(Some(pause));
                    return None;
                }
            }
        } else {
            let resume = state.resume(pool, self.id, now);
            let worker = state.workers.get_mut(&self.id)?;
            // The queue may have counted on this thread.
            pool.queue
                .withdraw(&mut state.backlog.front, worker.consumer.as_mut()?);
            state.staff(pool, now);
            if resume.is_some() {
                return resume;
            }
            state.workers.get_mut(&self.id)?.own.pop_front()?
        };
        if !job.message.parcel {
            return self.start(state, job, now);
        }
        state.hold(pool, self.id, job, own);
        None
    }

    /// Whether this thread has a call of its own that no call which it could take precedes.
    #[inline]
    fn own_call_is_next(&self, state: &State) -> bool {
        let worker = &state.workers[&self.id];
        worker.own.front().is_some_and(|own| {
            let first = state.backlog.first();
            let reserved =
                worker.slots > 0 && state.backlog.len() <= state.free_threads(&self.pool);
            reserved || first.is_none_or(|first| own.id() < first.id())
        })
    }

    #[inline]
    fn start(&self, state: &mut State, job: Job, now: Instant) -> Option<Message> {
        let worker = state.workers.get_mut(&self.id)?;
        worker.slots += 1;
        worker.calls.insert(job.id(), Running::new(now));
        if !std::mem::replace(&mut worker.has_worked, true) {
            state.barren_deaths = 0;
        }
        state.waited += now.saturating_duration_since(job.submitted);
        if job.timeout.is_some() {
            state.set_deadline(self.id, job.id(), now, job.timeout);
        }
        Some(job.message)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.pool.ended(self.id);
    }
}

impl Pool {
    /// Both the thread and the owner report an end, and the first to do so counts.
    pub(super) fn ended(&self, id: WorkerId) {
        self.with_state(|state| {
            state.leaving.retain(|&other| other != id);
            state.lose(self, id, Ending::Died, Instant::now());
        });
    }
}
