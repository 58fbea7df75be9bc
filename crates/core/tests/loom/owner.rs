//! Plays the JavaScript of the thread that makes a pool, and Node's part in starting and stopping
//! threads. It learns of outcomes only from the pool's events.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use loom::thread::{self, JoinHandle};
use wakepool_core::pool::{CallId, Caller, Cause, Close, Config, Event, Header, Options, Owner};
use wakepool_core::pool::{Payload, Pool, Receiver, Taken, ToCaller, ToOwner, Total, WorkerId};
use wakepool_core::time::Instant;

use crate::common::{header, read, receiver};
use crate::park;
use crate::worker::{Ending, Process, Run, Worker, serve};

/// The unit of every timeout, so that only `Model::tick` makes one pass.
pub const HOUR: Duration = Duration::from_secs(3600);
const READY: CallId = 1000;

/// What a caller hears of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heard {
    Returned,
    Threw,
    Timeout,
    Closed,
    Orphaned,
    Died,
    Load,
}

/// By call and part.
#[derive(Default, Debug)]
pub struct Outcomes(BTreeMap<(CallId, u64), Heard>);

impl Outcomes {
    pub fn record(&mut self, call: CallId, event: ToCaller) {
        let (part, count, heard) = match event {
            ToCaller::Returned { part, .. } => (part, 1, Heard::Returned),
            ToCaller::Threw { part, .. } => (part, 1, Heard::Threw),
            ToCaller::Results(results) => {
                // The values are empty, so each is only its header. A map's name no range.
                let headers = results.payload.bytes.as_chunks().0.iter();
                let ranges: Vec<_> = headers.map(|&it| u64::from_le_bytes(it) >> 32).collect();
                if ranges.iter().any(|&range| range > 0) {
                    let value = Payload::default;
                    let returned = |&part| ToCaller::Returned {
                        part,
                        value: value(),
                    };
                    return ranges.iter().for_each(|it| self.record(call, returned(it)));
                }
                (results.first, results.count, Heard::Returned)
            }
            ToCaller::Failed { part, count, cause } => match cause {
                Cause::Aborted(_) => panic!("a caller was told of its own abort"),
                Cause::Timeout => (part, count, Heard::Timeout),
                Cause::Closed => (part, count, Heard::Closed),
                Cause::Orphaned => (part, count, Heard::Orphaned),
                Cause::Died(_) => (part, count, Heard::Died),
                Cause::Load(_) => (part, count, Heard::Load),
            },
            // A split's caller waits for this, so it counts as a part after all the others.
            ToCaller::Released(_) => (u64::MAX - 1, 1, Heard::Returned),
            _ => return,
        };
        for part in part..part + count {
            let earlier = self.0.insert((call, part), heard);
            assert_eq!(earlier, None, "call {call} has two outcomes");
        }
    }

    pub fn of(&self, call: CallId) -> Option<Heard> {
        self.of_part(call, 0)
    }

    pub fn of_part(&self, call: CallId, part: u64) -> Option<Heard> {
        self.0.get(&(call, part)).copied()
    }

    pub fn is_released(&self, split: CallId) -> bool {
        self.of_part(split, u64::MAX - 1).is_some()
    }
}

pub struct Model {
    pub caller: Caller,
    pub outcomes: Outcomes,
    owner: Option<Owner>,
    receiver: Rc<Receiver>,
    process: Arc<Process>,
    threads: Vec<JoinHandle<()>>,
    is_closed: bool,
}

impl Model {
    /// `target` is what a worker runs for each call. Without one, the module fails to load.
    pub fn with_module(
        config: Config,
        target: Option<impl Fn(&mut Worker, &Taken) -> Ending + Send + Sync + 'static>,
    ) -> Self {
        let receiver = receiver();
        let pool = Pool::new(config, None, receiver.inbox()).unwrap();
        let caller = || Caller::new(Arc::clone(&pool), Rc::clone(&receiver));
        let target = target.map(|it| Box::new(it) as _);
        Self {
            caller: caller(),
            outcomes: Outcomes::default(),
            owner: Some(Owner::new(caller())),
            process: Process::new(target, receiver.inbox()),
            receiver,
            threads: Vec::new(),
            is_closed: false,
        }
    }

    pub fn new(
        config: Config,
        target: impl Fn(&mut Worker, &Taken) -> Ending + Send + Sync + 'static,
    ) -> Self {
        Self::with_module(config, Some(target))
    }

    /// Starts every thread, in one interleaving only. Worker `n + 1` then has index `n`.
    pub fn warm(mut self) -> Self {
        loom::stop_exploring();
        self.owner().ready(READY).unwrap();
        self.wait_for(&[READY]);
        loom::explore();
        self
    }

    pub fn owner(&self) -> &Owner {
        self.owner.as_ref().unwrap()
    }

    pub fn submit(&self, id: CallId) {
        self.submit_with(header(id), Options::default());
    }

    pub fn submit_with(&self, header: Header, options: Options) {
        let args = Payload::default();
        self.caller.submit(header, Some(options), args).unwrap();
    }

    pub fn abort(&self, id: CallId) {
        self.caller.abort(id, Payload::default(), Total::Cancelled);
    }

    /// Does what the timer thread would do this many hours from now.
    pub fn tick(&self, hours: u32) {
        self.caller.pool().tick(Instant::now() + hours * HOUR);
    }

    /// One turn of the event loop.
    pub fn poll(&mut self) {
        for event in read(&self.receiver) {
            match event {
                Event::Caller(call, event) => self.outcomes.record(call, event),
                Event::Owner(_, ToOwner::Start) => {
                    while let Some(worker) = self.owner().next_start() {
                        self.start(worker);
                    }
                }
                Event::Owner(_, ToOwner::Stop { worker }) => self.process.stop(worker),
                Event::Owner(_, ToOwner::Closed(_)) => {
                    assert!(!std::mem::replace(&mut self.is_closed, true));
                }
                _ => {}
            }
        }
        for worker in self.process.take_exits() {
            self.owner().exited(worker, Some(1), None);
        }
    }

    fn start(&mut self, worker: WorkerId) {
        let (pool, process) = (Arc::clone(self.caller.pool()), Arc::clone(&self.process));
        let builder = thread::Builder::new().stack_size(1 << 15);
        let thread = builder.spawn(move || serve(pool, worker, &process));
        self.threads.push(thread.unwrap());
    }

    pub fn poll_until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            park(self.receiver.inbox().parker());
            self.poll();
        }
    }

    pub fn wait_for(&mut self, calls: &[CallId]) {
        self.poll_until(|it| calls.iter().all(|&id| it.outcomes.of(id).is_some()));
    }

    /// The calls and parts that workers have started, in order.
    pub fn runs(&self) -> Vec<Run> {
        self.process.runs()
    }

    pub fn has_run(&self, call: CallId) -> bool {
        self.runs().iter().any(|it| it.call == call)
    }

    /// Waits until the pool has closed, and checks that it has nothing left.
    pub fn close(&mut self, how: Close) {
        self.owner().close(how, None);
        self.poll_until(|it| it.is_closed);
        self.join();
    }

    /// Closes in one interleaving only, for a test whose race is over.
    pub fn clean_up(&mut self) {
        loom::stop_exploring();
        self.close(Close::Graceful);
    }

    /// As when the owner's thread ends: nothing more is started, and Node stops what was.
    pub fn drop_owner(&mut self) {
        self.owner = None;
        (1..=self.threads.len()).for_each(|worker| self.process.stop(worker as WorkerId));
        self.join();
    }

    fn join(&mut self) {
        self.threads.drain(..).for_each(|it| it.join().unwrap());
        let stats = self.caller.stats(false);
        assert_eq!((stats.queued, stats.running, stats.threads), (0, 0, 0));
    }

    /// How many calls the pool has counted as completed, failed, cancelled and refused.
    pub fn totals(&self) -> [u64; 4] {
        self.caller.stats(false).totals
    }
}
