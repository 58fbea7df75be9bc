//! What only the thread that made a pool does: start and stop its threads, and close it.

use std::sync::Arc;
use std::time::Duration;

use super::call::{Header, Options};
use super::caller::Caller;
use super::close::Close;
use super::event::{CallId, Total};
use super::injector::WorkerId;
use super::payload::Payload;
use super::shared::Pool;
use super::state::{Refusal, State};

/// Dropping it closes the pool by force, since no thread can be started or stopped afterwards.
pub struct Owner(Caller);

impl Owner {
    /// `caller` must be on the thread whose inbox the pool was made with.
    pub fn new(caller: Caller) -> Self {
        Self(caller)
    }

    pub fn pool(&self) -> &Arc<Pool> {
        self.0.pool()
    }

    /// Runs `request` unless the pool is closed.
    fn request<R>(&self, request: impl FnOnce(&mut State) -> R) -> Result<R, Refusal> {
        self.pool().with_state(|state| {
            if state.closing.is_some() {
                return Err(Refusal::Closed);
            }
            state.retry_load();
            Ok(request(state))
        })
    }

    /// A worker whose thread the owner must now start.
    pub fn next_start(&self) -> Option<WorkerId> {
        self.pool().with_state(State::next_start)
    }

    /// Reports what Node says of a thread's end. The thread itself may have reported it already.
    pub fn exited(&self, worker: WorkerId, code: Option<i32>, thrown: Option<Payload>) {
        self.pool().with_state(|state| {
            if let Some(known) = state.workers.get_mut(&worker) {
                known.report(code, thrown);
                state.end_worker(worker);
            }
        });
    }

    /// Starts every thread. The request `id` returns when all are ready.
    pub fn ready(&self, id: CallId) -> Result<(), Refusal> {
        self.request(|state| state.await_ready(id))
    }

    /// Recycles every thread. The request `id` returns when they have ended.
    pub fn recycle(&self, id: CallId) -> Result<(), Refusal> {
        self.request(|state| state.recycle_all(id))
    }

    /// Queues a call for each thread, with ids that count up from the header's.
    pub fn broadcast(
        &self,
        header: Header,
        options: Options,
        args: Payload,
    ) -> Result<(), Refusal> {
        let copies = (1..self.pool().config().threads).map(|_| args.try_clone());
        let Ok(mut copies) = copies.collect::<Result<Vec<_>, _>>() else {
            self.0.count(Total::Failed);
            return Err(Refusal::OutOfMemory);
        };
        copies.push(args);
        let accepted = self.request(|state| {
            for (index, args) in copies.into_iter().enumerate() {
                let header = Header {
                    id: header.id + index as CallId,
                    ..header
                };
                let options = Options {
                    key: Some(index as f64),
                    ..options
                };
                state.enqueue(self.0.new_call(header, Some(options), args));
            }
        });
        accepted.inspect_err(|_| self.0.count(Total::Refused))
    }

    /// Runs a call on each thread, and keeps it for later ones.
    pub fn setup(&self, header: Header, args: Payload) -> Result<(), Refusal> {
        let call = self.0.new_call(header, None, args);
        self.request(|state| state.add_setup(call))?
    }

    /// Starts an actor's thread, which runs this call as the last step of loading.
    pub fn construct(&self, header: Header, args: Payload) -> Result<(), Refusal> {
        let call = self.0.new_call(header, None, args);
        self.request(|state| state.construct(call))
    }

    /// Promises this thread's next call a place. If there is none, `Room` comes when there may be.
    pub fn promise_room(&self) -> Result<bool, Refusal> {
        self.request(State::promise_room)
    }

    /// After `timeout`, it goes on as a forced close.
    pub fn close(&self, how: Close, timeout: Option<Duration>) {
        self.pool().with_state(|state| state.close(how, timeout));
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.close(Close::Force, None);
    }
}
