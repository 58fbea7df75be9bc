//! What a pool's thread does: take calls, and say how they ended.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::backoff;
use super::begin::{Handover, Taken};
use super::event::{CallId, Outcome, ToOwner};
use super::inbox::Inbox;
use super::injector::WorkerId;
use super::payload::{Payload, ThreadId};
use super::receiver::Receiver;
use super::shared::Pool;
use super::state::State;
use super::stop_workers::ExitStep;
use super::stream::Flow;
use super::take::Next;
use super::worker::Worker;
use crate::time::Instant;

/// Dropping it tells the pool that the thread has ended.
pub struct WorkerHandle {
    pool: Arc<Pool>,
    id: WorkerId,
    receiver: Rc<Receiver>,
    owner: Arc<Inbox>,
    /// Holds the batch of the call that it started last, if that has one.
    handover: RefCell<Handover>,
}

impl WorkerHandle {
    /// Makes this thread the worker that `Owner::next_start` named. `None` if it is not wanted any more.
    pub fn attach(pool: Arc<Pool>, id: WorkerId, receiver: Rc<Receiver>) -> Option<Self> {
        let inbox = receiver.inbox();
        let owner = pool.with_state(|state| {
            let wanted = |it: &&mut Worker| !it.is_leaving() && it.inbox().is_none();
            state
                .workers
                .get_mut(&id)
                .filter(wanted)?
                .attach(Arc::clone(inbox));
            inbox.set_parent(state.owner.id());
            pool.attached.fetch_add(1, Relaxed);
            state.tell_owner(ToOwner::Attached {
                worker: id,
                thread: inbox.id(),
            });
            Some(Arc::clone(&state.owner))
        })?;
        Some(Self {
            pool,
            id,
            receiver,
            owner,
            handover: RefCell::default(),
        })
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub fn thread(&self) -> ThreadId {
        self.receiver.inbox().id()
    }

    /// The module has loaded, so the thread can take set-ups and then calls.
    pub fn loaded(&self) {
        self.pool.with_state(|state| state.loaded(self.id));
    }

    /// A call to start. If there is none, the thread is unparked when there may be.
    ///
    /// A thread that is blocked for a call says which, and gets only what that call waits for.
    pub fn next(&self, blocked_in: Option<CallId>) -> Option<Taken> {
        self.take_after(blocked_in, Instant::now(), |_| {})
    }

    /// Ends a call, and goes on as [`next`](Self::next) does, under the same hold of the lock.
    #[inline]
    pub fn finish(
        &self,
        call: CallId,
        outcome: Outcome,
        mut value: Payload,
        blocked_in: Option<CallId>,
    ) -> Option<Taken> {
        let now = Instant::now();
        if let Some(batch) = &self.handover.borrow().calls
            && outcome == Outcome::Returned
            && value.extras.is_none()
            && !(self.receiver.slice_is_over(now) || self.pool.submissions.may_beat(batch.priority))
            && let Some(next) = batch.advance(call, &mut value, now)
        {
            return Some(next);
        }
        self.take_after(blocked_in, now, |state| {
            state.finish(call, outcome, value);
            state.follow_up();
        })
    }

    #[inline]
    fn take_after(
        &self,
        blocked_in: Option<CallId>,
        mut now: Instant,
        change: impl FnOnce(&mut State),
    ) -> Option<Taken> {
        let mut change = Some(change);
        let out = &mut *self.handover.borrow_mut();
        (out.items, out.calls) = (None, None);
        loop {
            let may_take = blocked_in.is_some() || self.receiver.may_take_call(now);
            let next = self.pool.with_state_for(Some(self.id), now, |state| {
                if let Some(batch) = out.ranges.take() {
                    state.end_range_batch(batch);
                }
                if let Some(change) = change.take() {
                    change(state);
                }
                // With no call to take, it joins the idle list even after its time slice.
                // Otherwise the next call would wake a second worker.
                let is_idle = |state: &mut State| state.queue.is_empty() && !state.empty_injector();
                (may_take || is_idle(state)).then(|| state.take(self.id, blocked_in, out))
            });
            match next {
                Some(Next::Call) => return out.call.take(),
                Some(Next::BackOff) => std::thread::sleep(backoff::INTERVAL),
                Some(Next::Nothing) => return None,
                None => {
                    // It is not on the idle list, so nothing else would keep it from sleeping.
                    self.receiver.inbox().parker().unpark();
                    return None;
                }
            }
            now = Instant::now();
        }
    }

    /// Records what a batch's item returned, and says whether the next is still this thread's to
    /// run. If not, nothing is recorded, and the item must go to [`finish`](Self::finish).
    #[inline]
    pub fn finish_item(&self, value: &[u8]) -> bool {
        let items = &self.handover.borrow().items;
        items.as_ref().is_some_and(|batch| batch.advance(value))
    }

    /// The same for a range. Returns the bounds of the next.
    #[inline]
    pub fn finish_range(&self, value: &[u8]) -> Option<(u64, u64)> {
        self.handover.borrow_mut().ranges.as_mut()?.advance(value)
    }

    /// Sends a stream's next value.
    pub fn yielded(&self, call: CallId, value: Payload) -> Flow {
        let now = Instant::now();
        match self
            .pool
            .with_state_at(now, |state| state.yielded(call, value))
        {
            Flow::Continue if self.receiver.slice_is_over(now) => Flow::Yield,
            flow => flow,
        }
    }

    /// The thread that gets this call's outcome. `None` if the call is cancelled.
    pub fn caller_of(&self, call: CallId) -> Option<ThreadId> {
        self.pool.with_state(|state| {
            state
                .running
                .get(&call)
                .filter(|it| it.is_live())
                .map(|it| it.caller)
        })
    }

    /// The thread that runs this call's `main` functions, and the call that it knows them by.
    /// That is 0 for the pool's own.
    pub fn main_of(&self, call: CallId) -> Option<(ThreadId, CallId)> {
        self.pool.with_state(|state| {
            let origin = state.running.get(&call).filter(|it| it.is_live())?.origin;
            match origin.has_main || origin.caller == self.owner.id() {
                true => Some((origin.caller, origin.call)),
                false => Some((self.owner.id(), 0)),
            }
        })
    }

    /// Counts the replies that a call is suspended on or, for `None`, that the thread is blocked on.
    pub fn await_replies(&self, call: Option<CallId>, change: i32) {
        self.pool
            .with_state(|state| state.await_replies(self.id, call, change));
    }

    /// Has the owner write output, in order with this thread's results.
    pub fn output(&self, descriptor: u32, data: Payload) {
        self.owner.send_output(descriptor, data);
    }

    /// Sleeps for a moment if the owner cannot write output as fast as it comes, and says whether it did.
    pub fn wait_for_drain(&self) -> bool {
        self.owner.wait_for_drain()
    }

    /// Reports the size of the thread's heap, which may have it recycled.
    pub fn heap_size(&self, bytes: u64) {
        if bytes > self.pool.config().recycle_bytes {
            self.pool.with_state(|state| state.recycle(self.id));
        }
    }

    /// Says which step of an orderly exit the thread is at, which sets how long it has.
    pub fn exiting(&self, step: ExitStep) {
        self.pool.with_state(|state| state.exit_step(self.id, step));
    }

    /// Says why the thread is about to end. Node would tell only the owner's event loop.
    pub fn report(&self, exit_code: Option<i32>, thrown: Option<Payload>) {
        self.pool.with_state(|state| {
            if let Some(worker) = state.workers.get_mut(&self.id) {
                worker.report(exit_code, thrown);
            }
        });
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        self.pool.with_state(|state| state.thread_ended(self.id));
    }
}
