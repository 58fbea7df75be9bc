//! Each way for a call to end, against each way to interrupt it. A second call waits behind it, and
//! must not be lost. `Outcomes` and the workers' log check that nothing is heard or run twice.

use wakepool_core::pool::{CallId, Close, Config, Options, Taken, Timeout};

use crate::common::{config, header};
use crate::model;
use crate::owner::{HOUR, Heard, Model};
use crate::worker::{Ending, Worker};

const RECYCLE: CallId = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interruption {
    Nothing,
    Abort,
    /// It counts from the call's start.
    Timeout,
    /// It counts from the submission.
    WholeTimeout,
    Close(Close),
}

const INTERRUPTIONS: [Interruption; 7] = [
    Interruption::Nothing,
    Interruption::Abort,
    Interruption::Timeout,
    Interruption::WholeTimeout,
    Interruption::Close(Close::Graceful),
    Interruption::Close(Close::CancelQueued),
    Interruption::Close(Close::Force),
];
/// Those that end a call which would not end by itself, wherever it is.
const CANCELLATIONS: [Interruption; 3] = [
    Interruption::Abort,
    Interruption::WholeTimeout,
    Interruption::Close(Close::Force),
];

/// What has the first thread drain.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Drain {
    Never,
    AfterOneCall,
    OnRequest,
}

/// With no `ending`, the module fails to load.
fn cross(ending: Option<Ending>, interruption: Interruption, drain: Drain) {
    let config = Config {
        grace: (ending == Some(Ending::Hang)).then_some(HOUR),
        recycle_calls: match drain {
            Drain::AfterOneCall => 1,
            _ => u64::MAX,
        },
        ..config(1)
    };
    let target = |first| {
        move |_: &mut Worker, call: &Taken| match call.id {
            1 => first,
            _ => Ending::Return,
        }
    };
    let mut pool = Model::with_module(config, ending.map(target));
    let options = Options {
        timeout: match interruption {
            Interruption::Timeout => Some(Timeout::Running(HOUR)),
            Interruption::WholeTimeout => Some(Timeout::Whole(HOUR)),
            _ => None,
        },
        ..Options::default()
    };
    pool.submit_with(header(1), options);
    pool.submit(2);
    pool.poll();
    if drain == Drain::OnRequest {
        pool.owner().recycle(RECYCLE).unwrap();
    }

    match interruption {
        Interruption::Nothing | Interruption::Close(_) => {}
        Interruption::Abort => pool.abort(1),
        Interruption::Timeout | Interruption::WholeTimeout => pool.tick(2),
    }
    if let Interruption::Close(how) = interruption {
        pool.close(how);
    } else {
        if ending == Some(Ending::Hang) {
            pool.tick(4);
        }
        // A close wakes everyone, so the calls must end without one.
        pool.wait_for(&[2]);
        if drain == Drain::OnRequest {
            pool.wait_for(&[RECYCLE]);
        }
        pool.clean_up();
    }
    check(&pool, ending, interruption);
    if drain == Drain::OnRequest {
        assert_eq!(pool.outcomes.of(RECYCLE), Some(Heard::Returned));
    } else if let (Drain::AfterOneCall, [first, second]) = (drain, &pool.runs()[..]) {
        assert_ne!(first.worker, second.worker);
    }
}

fn check(pool: &Model, ending: Option<Ending>, interruption: Interruption) {
    for call in [1, 2] {
        let (heard, has_run) = (pool.outcomes.of(call), pool.has_run(call));
        let is_natural = match (ending, heard) {
            (None, Some(Heard::Load)) => true,
            (Some(_), Some(Heard::Returned)) if call == 2 => has_run,
            (Some(Ending::Return), Some(Heard::Returned))
            | (Some(Ending::Throw), Some(Heard::Threw))
            | (Some(Ending::Die | Ending::Vanish), Some(Heard::Died)) => call == 1 && has_run,
            _ => false,
        };
        let is_interrupted = match (interruption, heard) {
            (Interruption::Abort, None) => call == 1,
            (Interruption::Timeout, Some(Heard::Timeout)) => call == 1 && has_run,
            (Interruption::WholeTimeout, Some(Heard::Timeout)) => call == 1,
            (Interruption::Close(Close::CancelQueued), Some(Heard::Closed)) => !has_run,
            (Interruption::Close(Close::Force), Some(Heard::Closed)) => true,
            _ => false,
        };
        assert!(
            is_natural || is_interrupted,
            "call {call} gave {heard:?}, and has_run is {has_run}"
        );
    }
    assert_eq!(pool.totals().iter().sum::<u64>(), 2);
}

fn cross_all(endings: &[Option<Ending>], interruptions: &[Interruption], drain: Drain) {
    for &ending in endings {
        for &interruption in interruptions {
            println!("{ending:?}, {interruption:?}");
            let preemptions = if drain == Drain::Never { 3 } else { 2 };
            model(preemptions, move || cross(ending, interruption, drain));
        }
    }
}

const FINISHES: &[Option<Ending>] = &[Some(Ending::Return), Some(Ending::Throw)];
const DEATHS: &[Option<Ending>] = &[Some(Ending::Die), Some(Ending::Vanish)];
const PENDING: &[Option<Ending>] = &[Some(Ending::AwaitCancel), Some(Ending::Hang)];

#[test]
fn a_return_or_a_throw_crosses_every_interruption() {
    cross_all(FINISHES, &INTERRUPTIONS, Drain::Never);
}

#[test]
fn a_death_crosses_every_interruption() {
    cross_all(DEATHS, &INTERRUPTIONS, Drain::Never);
}

#[test]
fn a_failed_load_crosses_every_interruption() {
    cross_all(&[None], &INTERRUPTIONS, Drain::Never);
}

#[test]
fn a_cancelled_call_ends_or_else_its_thread_is_stopped() {
    cross_all(PENDING, &CANCELLATIONS, Drain::Never);
}

fn cross_draining(drain: Drain) {
    cross_all(&FINISHES[..1], &INTERRUPTIONS, drain);
    cross_all(&DEATHS[..1], &INTERRUPTIONS, drain);
    cross_all(PENDING, &CANCELLATIONS, drain);
}

#[test]
fn a_worker_that_has_had_its_calls_drains_through_every_interruption() {
    cross_draining(Drain::AfterOneCall);
}

#[test]
fn a_worker_that_is_recycled_drains_through_every_interruption() {
    cross_draining(Drain::OnRequest);
}
