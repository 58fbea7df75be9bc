//! Submitting calls, from any thread.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::attachment::Attachment;
use super::call::{Call, Extra, Header, Kind, Options, Priority, Timeout, index_of};
use super::event::{CallId, Cause, Total};
use super::group::Parts;
use super::inbox::Hold;
use super::injector::Unparks;
use super::packer::{Item, Packer};
use super::payload::{OutOfMemory, Payload, ThreadId};
use super::receiver::Receiver;
use super::shared::Pool;
use super::state::{Refusal, State};
use super::stats::Stats;
use crate::time::Instant;

/// How long a caller waits for a worker that is awake to reserve its call. Its port values can
/// then go straight there, and need not be cloned first. Without the wait, calls that carry a port
/// take a fifth longer.
const RESERVE_WITHIN: Duration = Duration::from_micros(20);

/// One thread's handle on a pool. Dropping it cancels the calls that the thread still has there.
pub struct Caller {
    pool: Arc<Pool>,
    receiver: Rc<Receiver>,
    /// Whether this thread is one of the pool's, where only a nested call is safe.
    on_own_thread: bool,
    packer: Arc<Packer>,
}

impl Caller {
    pub fn new(pool: Arc<Pool>, receiver: Rc<Receiver>) -> Self {
        let inbox = receiver.inbox();
        let on_own_thread = pool.with_state(|state| {
            state
                .callers
                .entry(inbox.id())
                .or_insert((Arc::clone(inbox), 0))
                .1 += 1;
            let mut inboxes = state.workers.values().filter_map(|it| it.inbox());
            inboxes.any(|it| it.id() == inbox.id())
        });
        let packer = Packer::new(Arc::clone(&pool), inbox.id());
        Self {
            pool,
            receiver,
            on_own_thread,
            packer,
        }
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub fn thread(&self) -> ThreadId {
        self.receiver.inbox().id()
    }

    #[inline]
    pub(super) fn new_call(
        &self,
        header: Header,
        options: Option<Options>,
        payload: Payload,
    ) -> Call {
        let hold = (header.kind == Kind::Stream).then(|| Hold::new(self.receiver.inbox()));
        let key = options.and_then(|it| it.key);
        let options =
            options.filter(|it| it.timeout.is_some() || it.parent.is_some() || it.has_main);
        let extra = (options.is_some() || hold.is_some()).then(|| {
            let options = options.unwrap_or_default();
            Box::new(Extra {
                options,
                hold,
                ..Extra::default()
            })
        });
        Call {
            header,
            caller: self.thread(),
            index: key.map(|key| index_of(key, self.pool.config().threads)),
            submitted: Instant::now(),
            payload,
            extra,
        }
    }

    /// Queues a `Run` or a `Stream`. Its id must be unique in the process.
    #[inline]
    pub fn submit(
        &self,
        header: Header,
        options: Option<Options>,
        args: Payload,
    ) -> Result<(), Refusal> {
        let call = self.new_call(header, options, args);
        let needs_state =
            |it: Options| it.parent.is_some() || matches!(it.timeout, Some(Timeout::Whole(_)));
        if self.on_own_thread
            || self.pool.config().max_queue < usize::MAX
            || options.is_some_and(needs_state)
        {
            return self.admit(call, |state, call| state.enqueue(call));
        }
        self.inject(call)
    }

    /// The usual way in, which takes only the injector's lock.
    #[inline]
    fn inject(&self, call: Call) -> Result<(), Refusal> {
        let submissions = &*self.pool.submissions;
        let (priority, index) = (call.header.priority, call.index);
        let mut unparks = Unparks::new();
        let mut injector = submissions.injector.lock();
        if injector.flags.closed {
            drop(injector);
            self.count(Total::Refused);
            return Err(Refusal::Closed);
        }
        injector.push(call);
        injector.flags.mixed |= priority != Priority::Normal;
        let bit = 1 << priority as u8;
        if injector.flags.mixed && submissions.priorities.load(Relaxed) & bit == 0 {
            submissions.priorities.fetch_or(bit, Relaxed);
        }
        let needs_thread = match index {
            None => !injector.notify(&mut unparks) && injector.flags.any_vacant,
            Some(index) => {
                unparks.extend(injector.pop_idle(|idle| idle.index == index));
                injector.flags.vacant[usize::from(index)]
            }
        };
        let needs_state = needs_thread || !injector.flags.checking;
        drop(injector);
        unparks.iter().for_each(|parker| parker.unpark());
        if needs_state {
            self.pool.with_state(|state| {
                state.retry_load();
                state.start_workers(0);
                state.start_checks();
            });
        }
        Ok(())
    }

    /// The way in for a call that the pool may refuse.
    fn admit<R>(
        &self,
        mut call: Call,
        accept: impl FnOnce(&mut State, Call) -> R,
    ) -> Result<R, Refusal> {
        self.pool.with_state_at(call.submitted, |state| {
            let admitted = match call.options().parent {
                Some(parent) => state.nest(&mut call, parent),
                None if state.closing.is_some() => Err(Refusal::Closed),
                None if self.on_own_thread => Err(Refusal::Deadlock),
                None => state.take_place(&call),
            };
            admitted.inspect_err(|_| state.metrics.count(Total::Refused, 1))?;
            state.retry_load();
            state.add_deadline(call.header.id, call.whole_deadline());
            Ok(accept(state, call))
        })
    }

    /// Opens a map or a split, whose parts share `args`.
    pub fn open(
        &self,
        header: Header,
        options: Options,
        parts: Parts,
        args: Payload,
    ) -> Result<(), Refusal> {
        let call = self.new_call(header, Some(options), args);
        self.admit(call, |state, call| state.open_group(call, parts))
    }

    /// Adds an item to a map. `flush_items` must follow before this thread sleeps.
    /// May return a new position up to which items may be read.
    #[inline]
    pub fn push_item(&self, item: Item) -> Result<Option<u64>, OutOfMemory> {
        let (now, next) = (Instant::now(), item.position + 1);
        let index = item
            .key
            .map(|key| index_of(key, self.pool.config().threads));
        let limit = self.packer.push(item, index, now)?;
        // Reading must stop until the event loop has had a turn.
        Ok(self.receiver.slice_is_over(now).then_some(next).or(limit))
    }

    pub fn flush_items(&self) {
        self.packer.flush();
    }

    /// Notes that `taken` of a map's results have been read so far, and returns as `push_item` does.
    pub fn take_results(&self, map: CallId, taken: u64, bytes: u64) -> u64 {
        self.pool
            .with_state(|state| state.take_results(map, taken, bytes))
    }

    /// Says that a map gets no more items, and cancels those from position `from` on.
    pub fn end_map(&self, map: CallId, from: u64, reason: Payload) {
        self.flush_items();
        let cause = Cause::Aborted(Arc::new(reason));
        self.pool
            .with_state(|state| state.cancel_parts(map, from, &cause));
    }

    /// Counts a stream's values as read.
    pub fn acknowledge(&self, stream: CallId, values: u64, bytes: u64) {
        self.pool
            .with_state(|state| state.acknowledge(stream, values, bytes));
    }

    /// Cancels a call whose outcome this thread has not read, and counts it in `total`.
    /// Returns whether a worker still runs it.
    pub fn abort(&self, call: CallId, reason: Payload, total: Total) -> bool {
        self.pool.with_state(|state| {
            let found = state.cancel(call, &Cause::Aborted(Arc::new(reason)));
            let unread = || {
                self.receiver
                    .inbox()
                    .take_failure(call)
                    .unwrap_or(Total::Completed)
            };
            state
                .metrics
                .recount(if found { Total::Cancelled } else { unread() }, total);
            state.running.contains_key(&call)
        })
    }

    /// Counts a call that never reached the pool.
    pub fn count(&self, total: Total) {
        self.pool.with_state(|state| state.metrics.count(total, 1));
    }

    /// The threads to post this shared memory to now, so that no call waits for this thread later.
    pub fn offer(&self, shared: &Attachment) -> Vec<ThreadId> {
        let workers = u64::from(self.pool.id()) << 32 | u64::from(self.pool.attached.load(Relaxed));
        if shared.offered_to.load(Relaxed) == workers {
            return Vec::new();
        }
        self.pool.with_state(|state| {
            let staying = state.workers.values().filter(|it| !it.is_leaving());
            let mut threads: Vec<_> = staying.filter_map(|it| it.inbox()).collect();
            // The owner passes it on to threads that start later.
            if threads.len() < state.config.threads {
                threads.push(&state.owner);
            }
            let lacking = threads.into_iter().filter(|it| !shared.is_on(it.id()));
            let (offered, passed_over): (Vec<_>, Vec<_>) = lacking.partition(|it| shared.suits(it));
            if passed_over.is_empty() {
                shared.offered_to.store(workers, Relaxed);
            }
            offered.iter().map(|it| it.id()).collect()
        })
    }

    /// The worker that has reserved the call just submitted, which has these port values.
    pub fn reserved_by(&self, port_values: &Attachment) -> Option<ThreadId> {
        if !port_values.is_wanted() && self.pool.with_state(State::next_call_is_taken_soon) {
            self.receiver
                .spin_until(|| port_values.is_wanted(), RESERVE_WITHIN);
        }
        port_values.wanted_by()
    }

    /// Whether a call cannot go on until this thread sends a reply that it owes.
    pub fn is_stuck(&self, call: CallId) -> bool {
        self.pool
            .with_state(|state| !self.receiver.has_events() && state.is_stuck(call))
    }

    pub fn stats(&self, reset: bool) -> Stats {
        self.pool.with_state(|state| state.stats(reset))
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        let thread = self.thread();
        self.pool.with_state(|state| {
            let Some((_, handles)) = state.callers.get_mut(&thread) else {
                return;
            };
            *handles -= 1;
            if *handles == 0 {
                state.callers.remove(&thread);
                // A worker's calls are all nested, and are cancelled with their parents.
                if !self.on_own_thread {
                    state.cancel_where(|caller| caller == thread, &Cause::Orphaned);
                }
            }
        });
    }
}
