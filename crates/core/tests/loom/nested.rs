//! Calls that a running call makes on its own pool. Call 1 is the outermost.

use wakepool_core::park::Parker;
use wakepool_core::pool::{CallId, Close, Header, Kind, Options, Parts, Payload, Taken};

use crate::common::{config, header};
use crate::owner::{Heard, Model};
use crate::worker::{Ending, Worker};
use crate::{model, park};

const TWO_RANGES: Parts = Parts::Ranges {
    length: 2,
    pieces: Some(2),
};

fn blocking(id: CallId, kind: Kind) -> Header {
    Header {
        kind,
        blocking: true,
        ..header(id)
    }
}

/// Runs call 1, and checks that this many calls complete.
fn run(mut pool: Model, calls: u64) {
    pool.submit(1);
    pool.wait_for(&[1]);
    pool.clean_up();
    assert_eq!(pool.totals(), [calls, 0, 0, 0]);
}

/// Call 1 awaits call 2.
fn awaits_child(worker: &mut Worker, call: &Taken) -> Ending {
    if call.id != 1 {
        return Ending::Return;
    }
    worker.fork(call, header(2), None);
    Ending::AwaitNested
}

#[test]
fn a_nested_call_runs_in_its_parents_slot_or_on_another_thread() {
    for threads in [1, 2] {
        model(3, move || {
            run(Model::new(config(threads), awaits_child).warm(), 2);
        });
    }
}

#[test]
fn a_nested_call_is_accepted_by_a_draining_worker_and_a_closing_pool() {
    model(3, || {
        let mut pool = Model::new(config(1), awaits_child).warm();
        pool.submit(1);
        pool.owner().recycle(100).unwrap();
        pool.close(Close::Graceful);
        assert_eq!(pool.totals(), [2, 0, 0, 0]);
    });
}

#[test]
fn a_busy_parents_call_is_stolen_by_a_thread_that_is_idle_or_has_not_started() {
    for is_warm in [false, true] {
        model(2, move || {
            let latch = Parker::default();
            let pool = Model::new(config(2), move |worker, call| {
                let ending = awaits_child(worker, call);
                match call.id {
                    1 => park(&latch),
                    _ => latch.unpark(),
                }
                ending
            });
            run(if is_warm { pool.warm() } else { pool }, 2);
        });
    }
}

#[test]
fn a_blocked_parent_runs_its_own_call_and_no_other() {
    model(3, || {
        let target = |worker: &mut Worker, call: &Taken| {
            if call.id == 1 {
                worker.fork(call, blocking(2, Kind::Run), None);
                worker.block(call, |outcomes| outcomes.of(2).is_some());
            }
            Ending::Return
        };
        let mut pool = Model::new(config(1), target).warm();
        pool.submit(1);
        pool.submit(3);
        pool.wait_for(&[1, 3]);
        pool.clean_up();
        assert!(pool.runs().iter().map(|it| it.call).eq([1, 2, 3]));
    });
}

#[test]
fn a_blocked_parent_is_woken_for_a_call_that_its_stolen_child_makes() {
    model(3, || {
        // Calls 1 and 2 each hold their thread until the other thread has started their child.
        let started = [(); 4].map(|()| Parker::default());
        let pool = Model::new(config(2), move |worker, call| {
            started[call.id as usize].unpark();
            let child = call.id + 1;
            if child <= 3 {
                worker.fork(call, blocking(child, Kind::Run), None);
                park(&started[child as usize]);
                worker.block(call, |outcomes| outcomes.of(child).is_some());
            }
            Ending::Return
        });
        run(pool.warm(), 3);
    });
}

/// The first range holds its thread until the second has run.
fn run_range(latch: &Parker, range: &Taken) -> Ending {
    match range.parts.0 {
        0 => park(latch),
        _ => latch.unpark(),
    }
    Ending::Return
}

#[test]
fn a_splits_ranges_run_at_once() {
    model(3, || {
        let latch = Parker::default();
        let mut pool = Model::new(config(2), move |_, range| run_range(&latch, range)).warm();
        let (header, args) = (blocking(1, Kind::Split), Payload::default());
        let opened = pool
            .caller
            .open(header, Options::default(), TWO_RANGES, args);
        opened.unwrap();
        pool.poll_until(|it| it.outcomes.is_released(1));
        let ranges = [0, 1].map(|part| pool.outcomes.of_part(1, part));
        assert_eq!(ranges, [Some(Heard::Returned); 2]);
        pool.clean_up();
    });
}

#[test]
fn a_blocked_parent_shares_its_splits_ranges_with_another_thread() {
    model(3, || {
        let latch = Parker::default();
        let pool = Model::new(config(2), move |worker, call| {
            if call.id != 1 {
                return run_range(&latch, call);
            }
            worker.fork(call, blocking(2, Kind::Split), Some(TWO_RANGES));
            worker.block(call, |outcomes| outcomes.is_released(2));
            Ending::Return
        });
        run(pool.warm(), 2);
    });
}

#[test]
fn a_parent_that_ends_first_cancels_its_call() {
    for (ending, totals) in [(Ending::Return, [1, 0, 1, 0]), (Ending::Die, [0, 1, 1, 0])] {
        model(3, move || {
            let target = move |worker: &mut Worker, call: &Taken| match awaits_child(worker, call) {
                Ending::AwaitNested => ending,
                _ => Ending::AwaitCancel,
            };
            let mut pool = Model::new(config(2), target).warm();
            pool.submit(1);
            pool.wait_for(&[1]);
            pool.clean_up();
            assert_eq!(pool.totals(), totals);
        });
    }
}
