//! Every interleaving of the real code, within a bound on preemptions: `npm run test:loom`.
//! A lost wake shows as a deadlock, since nothing here waits with a timeout.

#![cfg(loom)]

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use loom::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use loom::sync::mpsc;
use loom::thread::{self, JoinHandle};
use wakepool_core::calls::{CallId, Config, Kind, Message, Owner, Seat, WorkerId};
use wakepool_core::{Bell, Listener, ThreadPool};

fn model(check: impl Fn() + Send + Sync + 'static) {
    model_within(3, check);
}

fn model_within(preemptions: usize, check: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(check);
}

#[test]
fn a_ring_wakes_a_parked_listener_and_publishes_what_came_before() {
    model(|| {
        let shared = Arc::new((Bell::default(), AtomicBool::new(false)));
        let ringer = Arc::clone(&shared);
        thread::spawn(move || {
            ringer.1.store(true, Relaxed);
            ringer.0.ring();
        });
        while !shared.0.park(None) {}
        assert!(shared.1.load(Relaxed));
    });
}

#[test]
fn a_listener_that_leaves_is_summoned_once_or_else_sees_the_ring() {
    model(|| {
        let summons = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&summons);
        let bell = Arc::new(Bell::with_summon(move || _ = counter.fetch_add(1, Relaxed)));
        let ringers =
            [Arc::clone(&bell), Arc::clone(&bell)].map(|it| thread::spawn(move || it.ring()));
        let left = bell.leave();
        ringers.into_iter().for_each(|it| it.join().unwrap());
        assert_eq!(summons.load(Relaxed), usize::from(left));
    });
}

#[test]
fn each_closure_runs_once_before_the_pool_has_dropped() {
    model(|| {
        let runs = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
        let pool = ThreadPool::new(2);
        for job in 0..2 {
            let runs = Arc::clone(&runs);
            pool.execute(move || _ = runs[job].fetch_add(1, Relaxed));
        }
        drop(pool);
        assert_eq!(runs.each_ref().map(|it| it.load(Relaxed)), [1, 1]);
    });
}

#[test]
fn a_closure_does_not_wait_while_a_thread_is_idle() {
    model(|| {
        let pool = ThreadPool::new(2);
        let ((second_ran, after_second), (first_ran, after_first)) =
            (mpsc::channel(), mpsc::channel());
        pool.execute(move || first_ran.send(after_second.recv().is_ok()).unwrap());
        pool.execute(move || second_ran.send(()).unwrap());
        assert!(after_first.recv().unwrap());
    });
}

/// What a thread does with the first call of the pool.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Return,
    Throw,
    Die,
    DieLoading,
    AwaitCancel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interruption {
    Nothing,
    Abort,
    Timeout,
    Close,
    Force,
}

/// Plays the owner's JavaScript.
struct Play {
    owner: Owner,
    bell: Arc<Bell>,
    ending: Ending,
    threads: Vec<(JoinHandle<()>, Arc<Bell>)>,
    stopped: Arc<AtomicBool>,
    starts: Arc<[AtomicUsize; 2]>,
    outcomes: [Option<Kind>; 2],
}

/// `wait` sleeps, and says whether the thread was stopped meanwhile.
fn serve(seat: Seat, wait: impl Fn() -> bool, ending: Ending, starts: &[AtomicUsize; 2]) {
    if ending == Ending::DieLoading {
        return;
    }
    seat.loaded();
    let finish = |kind, call| seat.finish(Message::new(kind, call, seat.id()));
    let mut next = None;
    loop {
        let Some(Message { kind, call, .. }) = next.take().or_else(|| seat.next(true)) else {
            if wait() {
                return;
            }
            continue;
        };
        if kind == Kind::Call {
            starts[call as usize - 1].fetch_add(1, Relaxed);
        }
        next = match (kind, call, ending) {
            (Kind::Exit, ..) | (Kind::Call, 1, Ending::Die) => return,
            (Kind::Call, 1, Ending::AwaitCancel) => None,
            (Kind::Call, 1, Ending::Throw) | (_, 1, Ending::AwaitCancel) => finish(Kind::Threw, 1),
            (Kind::Call, ..) => finish(Kind::Returned, call),
            _ => None,
        };
    }
}

impl Play {
    fn new(threads: usize, concurrency: usize, ending: Ending) -> Self {
        let config = Config {
            threads,
            concurrency,
            max_queue: usize::MAX,
            idle_timeout: None,
            min_threads: 0,
            grace: None,
            evicts: true,
            stateful: false,
        };
        let bell = Arc::new(Bell::default());
        Self {
            owner: Owner::new(config, Arc::clone(&bell)),
            bell,
            ending,
            threads: Vec::new(),
            stopped: Arc::new(AtomicBool::new(false)),
            starts: Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]),
            outcomes: [None; 2],
        }
    }

    fn submit(&mut self, timeout: Option<Duration>) -> CallId {
        self.owner.submit(Message::new(Kind::Call, 0, 0), timeout)
    }

    fn start(&mut self, worker: WorkerId) {
        let (pool, ending) = (self.owner.invitation(), self.ending);
        let (starts, stopped) = (Arc::clone(&self.starts), Arc::clone(&self.stopped));
        let listener = Rc::new(Listener::new(Bell::default()));
        let bell = Arc::clone(listener.bell());
        let thread = thread::spawn(move || {
            let seat = Seat::new(pool, worker, Rc::clone(&listener));
            let wait = || listener.bell().park(None) && stopped.load(Relaxed);
            serve(seat, wait, ending, &starts);
        });
        self.threads.push((thread, bell));
    }

    fn receive(&mut self) {
        for message in self.owner.read(true, std::mem::take) {
            match (message.kind, message.call) {
                (Kind::Start, _) => self.start(message.worker),
                (Kind::Stop, _) if message.detail == 0 => {
                    self.stopped.store(true, Relaxed);
                    self.threads[message.worker as usize - 1].1.ring();
                }
                (_, 0) => {}
                (kind, call) => {
                    let earlier = self.outcomes[call as usize - 1].replace(kind);
                    // Only a cancelled call is heard of twice, and its first outcome stands.
                    assert!(matches!(
                        earlier,
                        None | Some(Kind::Cancel | Kind::TimedOut)
                    ));
                    self.outcomes[call as usize - 1] = earlier.or(Some(kind));
                }
            }
        }
    }

    fn receive_until(&mut self, done: impl Fn(&mut Self) -> bool) {
        self.receive();
        while !done(self) {
            self.bell.park(None);
            self.receive();
        }
    }

    fn close(mut self) -> ([Option<Kind>; 2], [usize; 2]) {
        self.owner.close(false);
        self.receive_until(|play| !play.owner.tick(Instant::now()).busy);
        self.threads.into_iter().for_each(|it| it.0.join().unwrap());
        (
            self.outcomes,
            self.starts.each_ref().map(|it| it.load(Relaxed)),
        )
    }
}

fn cross(ending: Ending, interruption: Interruption) {
    use Interruption::*;
    const HOUR: Duration = Duration::from_secs(3600);
    let mut play = Play::new(1, 1, ending);
    let first = play.submit((interruption == Timeout).then_some(HOUR));
    play.receive();
    play.submit(None);

    let mut unqueued = false;
    match interruption {
        Nothing => play.receive_until(|play| play.outcomes.iter().all(Option::is_some)),
        Abort => {
            play.outcomes[0] = Some(Kind::Cancel);
            unqueued = play.owner.unqueue(first);
            play.owner.cancel(Message::new(Kind::Cancel, first, 0));
        }
        Timeout => _ = play.owner.tick(Instant::now() + 2 * HOUR),
        Close => {}
        Force => {
            play.owner.close(true);
            play.outcomes = [Some(Kind::Cancel); 2];
        }
    }
    let (outcomes, starts) = play.close();

    let (natural, second) = match ending {
        Ending::Return => (Kind::Returned, Kind::Returned),
        Ending::Throw | Ending::AwaitCancel => (Kind::Threw, Kind::Returned),
        Ending::Die => (Kind::Lost, Kind::Returned),
        Ending::DieLoading => (Kind::Lost, Kind::Lost),
    };
    assert!(starts[0] <= usize::from(!unqueued) && starts[1] <= 1);
    match interruption {
        Force => return,
        Abort => {}
        Timeout if outcomes[0] == Some(Kind::TimedOut) => assert_eq!(starts[0], 1),
        _ => assert_eq!(outcomes[0], Some(natural)),
    }
    assert_eq!(
        (outcomes[1], starts[1] == 1),
        (Some(second), second == Kind::Returned)
    );
}

#[test]
fn every_ending_crosses_every_interruption() {
    use {Ending::*, Interruption::*};
    for ending in [Return, Throw, Die, DieLoading] {
        for interruption in [Nothing, Abort, Timeout, Close, Force] {
            model(move || cross(ending, interruption));
        }
    }
    model(|| cross(AwaitCancel, Abort));
}

#[test]
fn a_call_does_not_wait_while_a_thread_or_a_slot_is_free() {
    for (threads, concurrency, preemptions) in [(2, 1, 2), (1, 2, 3)] {
        model_within(preemptions, move || {
            let mut play = Play::new(threads, concurrency, Ending::AwaitCancel);
            let first = play.submit(None);
            play.receive();
            play.submit(None);
            play.receive_until(|play| play.outcomes[1].is_some());
            play.owner.cancel(Message::new(Kind::Cancel, first, 0));
            assert_eq!(
                play.close(),
                ([Some(Kind::Threw), Some(Kind::Returned)], [1, 1])
            );
        });
    }
}
