//! Plays the JavaScript of a pool's thread.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use wakepool_core::park::Parker;
use wakepool_core::pool::{CallId, Caller, Event, Header, Inbox, Kind, Options, Outcome, Parts};
use wakepool_core::pool::{Payload, Pool, Receiver, Taken, ToWorker, WorkerHandle, WorkerId};

use crate::common::{read, receiver};
use crate::owner::Outcomes;
use crate::park;

/// What a worker does once a call's target has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Return,
    Throw,
    /// The thread ends, and says why.
    Die,
    /// The thread ends, and only Node can say why, as when it runs out of memory.
    Vanish,
    /// The call stays pending until it is cancelled.
    AwaitCancel,
    /// The call stays pending until the calls nested in it have an outcome.
    AwaitNested,
    /// The call stays pending until its thread ends.
    Hang,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub call: CallId,
    pub part: u64,
    pub worker: WorkerId,
    /// Whether it started without the pool's lock.
    pub in_batch: bool,
}

pub type Target = Box<dyn Fn(&mut Worker, &Taken) -> Ending + Send + Sync>;

/// What Node knows of the threads, and a log of what they ran.
pub struct Process {
    target: Option<Target>,
    owner: Arc<Parker>,
    parkers: loom::sync::Mutex<BTreeMap<WorkerId, Arc<Parker>>>,
    /// loom cannot see this lock, so it is never held across a step of the pool.
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    stopped: BTreeSet<WorkerId>,
    exits: Vec<WorkerId>,
    runs: Vec<Run>,
}

impl Process {
    pub fn new(target: Option<Target>, owner: &Inbox) -> Arc<Self> {
        Arc::new(Self {
            target,
            owner: Arc::clone(owner.parker()),
            parkers: loom::sync::Mutex::default(),
            known: Mutex::default(),
        })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap()
    }

    pub fn stop(&self, worker: WorkerId) {
        self.known().stopped.insert(worker);
        let parker = self.parkers.lock().unwrap().get(&worker).cloned();
        parker.iter().for_each(|it| it.unpark());
    }

    /// The threads that have ended without telling the pool why. Waking the owner for the others
    /// too would hide a wake-up that the pool lost.
    pub fn take_exits(&self) -> Vec<WorkerId> {
        std::mem::take(&mut self.known().exits)
    }

    pub fn runs(&self) -> Vec<Run> {
        self.known().runs.clone()
    }

    fn log(&self, run: Run) {
        let is_same = |it: &Run| (it.call, it.part) == (run.call, run.part);
        assert!(!self.runs().iter().any(is_same), "{run:?} ran twice");
        self.known().runs.push(run);
    }
}

pub struct Worker<'a> {
    pub outcomes: Outcomes,
    id: WorkerId,
    process: &'a Process,
    handle: WorkerHandle,
    receiver: Rc<Receiver>,
    caller: Option<Caller>,
    blocked_in: Option<CallId>,
    /// A call that the pool has handed over, and that has not run yet.
    next: Option<Taken>,
    pending: BTreeMap<CallId, Ending>,
    /// Each call that was made here, with its parent.
    nested: Vec<(CallId, CallId)>,
    /// Set once the thread is to end: whether it says why.
    exit: Option<bool>,
}

/// A thread's whole life.
pub fn serve(pool: Arc<Pool>, id: WorkerId, process: &Process) {
    let receiver = receiver();
    let parker = Arc::clone(receiver.inbox().parker());
    process.parkers.lock().unwrap().insert(id, parker);
    let says_why = WorkerHandle::attach(pool, id, Rc::clone(&receiver)).is_some_and(|handle| {
        let worker = Worker {
            outcomes: Outcomes::default(),
            id,
            process,
            handle,
            receiver,
            caller: None,
            blocked_in: None,
            next: None,
            pending: BTreeMap::new(),
            nested: Vec::new(),
            exit: None,
        };
        worker.run()
    });
    if !says_why {
        process.known().exits.push(id);
        process.owner.unpark();
    }
}

impl Worker<'_> {
    fn run(mut self) -> bool {
        if self.process.target.is_some() {
            self.handle.loaded();
            self.work_until(|_| false);
        }
        let says_why = self.exit != Some(false);
        if says_why {
            self.handle.report(Some(0), None);
        }
        says_why
    }

    fn work_until(&mut self, done: impl Fn(&Outcomes) -> bool) {
        loop {
            self.read();
            if self.exit.is_some() || done(&self.outcomes) {
                return;
            }
            let next = self.next.take();
            self.next = next.or_else(|| self.handle.next(self.blocked_in));
            while self.exit.is_none()
                && let Some(start) = self.next.take()
            {
                self.start(&start);
            }
            if self.exit.is_some() || done(&self.outcomes) {
                return;
            }
            park(self.receiver.inbox().parker());
        }
    }

    fn read(&mut self) {
        if self.process.known().stopped.contains(&self.id) {
            self.exit = Some(true);
            return;
        }
        for event in read(&self.receiver) {
            match event {
                Event::Worker(ToWorker::Exit(_)) => self.exit = Some(true),
                Event::Worker(ToWorker::Cancel { call, .. }) => {
                    self.resume(call, Ending::AwaitCancel, Outcome::Threw);
                }
                Event::Caller(call, event) => {
                    self.outcomes.record(call, event);
                    if let Some(&(_, parent)) = self.nested.iter().find(|it| it.0 == call) {
                        self.resume(parent, Ending::AwaitNested, Outcome::Returned);
                    }
                }
                _ => {}
            }
        }
    }

    /// Ends a call if it is pending in this way.
    fn resume(&mut self, call: CallId, ending: Ending, outcome: Outcome) {
        if self.pending.get(&call) == Some(&ending) {
            self.pending.remove(&call);
            self.finish(call, outcome);
        }
    }

    fn finish(&mut self, call: CallId, outcome: Outcome) {
        let value = Payload::default();
        let next = self.handle.finish(call, outcome, value, self.blocked_in);
        assert!(std::mem::replace(&mut self.next, next).is_none());
    }

    fn start(&mut self, start: &Taken) {
        let (process, first) = (self.process, start.parts.0);
        let mut part = first;
        loop {
            process.log(Run {
                call: start.header.id,
                part,
                worker: self.id,
                in_batch: part > first,
            });
            match process.target.as_ref().unwrap()(self, start) {
                Ending::Return if let Some(next) = self.next_in_batch(start.header.kind, part) => {
                    part = next;
                    continue;
                }
                Ending::Return => self.finish(start.id, Outcome::Returned),
                Ending::Throw => self.finish(start.id, Outcome::Threw),
                Ending::Die => self.exit = Some(true),
                Ending::Vanish => self.exit = Some(false),
                ending => {
                    self.pending.insert(start.id, ending);
                    self.next = self.handle.next(self.blocked_in);
                }
            }
            return;
        }
    }

    /// Ranges are known by where they start.
    fn next_in_batch(&self, kind: Kind, part: u64) -> Option<u64> {
        match kind {
            Kind::Map => self.handle.finish_item(&[]).then_some(part + 1),
            Kind::Split => self.handle.finish_range(&[]).map(|bounds| bounds.0),
            _ => None,
        }
    }

    /// The item or range that this worker runs now.
    pub fn item(&self) -> u64 {
        let runs = self.process.runs();
        runs.iter().rfind(|it| it.worker == self.id).unwrap().part
    }

    /// Makes a nested call, which is a split if it has `ranges`.
    pub fn fork(&mut self, parent: &Taken, header: Header, ranges: Option<Parts>) {
        self.nested.push((header.id, parent.id));
        let open = || Caller::new(Arc::clone(self.handle.pool()), Rc::clone(&self.receiver));
        let (caller, args) = (self.caller.get_or_insert_with(open), Payload::default());
        let options = Options {
            parent: Some(parent.id),
            ..Options::default()
        };
        let accepted = match ranges {
            Some(ranges) => caller.open(header, options, ranges, args),
            None => caller.submit(header, Some(options), args),
        };
        accepted.unwrap();
    }

    /// Blocks the thread in `call`, running only what that waits for.
    pub fn block(&mut self, call: &Taken, done: impl Fn(&Outcomes) -> bool) {
        let outer = self.blocked_in.replace(call.id);
        self.work_until(done);
        self.blocked_in = outer;
    }
}
