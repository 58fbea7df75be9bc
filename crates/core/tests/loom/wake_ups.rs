//! A call never waits while a thread or a slot is free. In most of these, one call holds its thread
//! until another has run, so a needless wait is a deadlock.

use wakepool_core::park::Parker;
use wakepool_core::pool::{CallId, Config, Header, Options, Priority, Taken};

use crate::common::{config, header};
use crate::owner::Model;
use crate::worker::{Ending, Worker};
use crate::{model, park};

/// Call 1 holds its thread until call 2 has run. Any other stays pending until it is cancelled.
fn first_needs_second() -> impl Fn(&mut Worker, &Taken) -> Ending {
    let latch = Parker::default();
    move |_, call| {
        match call.id {
            1 => park(&latch),
            2 => latch.unpark(),
            _ => return Ending::AwaitCancel,
        }
        Ending::Return
    }
}

fn submit(pool: &Model, id: CallId, priority: Priority, key: Option<u8>) {
    let header = Header {
        priority,
        ..header(id)
    };
    let options = Options {
        key: key.map(f64::from),
        ..Options::default()
    };
    pool.submit_with(header, options);
}

#[test]
fn a_call_gets_a_thread_that_is_idle_or_has_not_started() {
    for is_warm in [false, true] {
        model(2, move || {
            let pool = Model::new(config(2), first_needs_second());
            let mut pool = if is_warm { pool.warm() } else { pool };
            pool.submit(1);
            pool.poll();
            pool.submit(2);
            pool.wait_for(&[1, 2]);
            pool.clean_up();
        });
    }
}

fn two_slots(threads: usize) -> Model {
    let config = Config {
        concurrency: 2,
        ..config(threads)
    };
    Model::new(config, first_needs_second())
}

#[test]
fn a_call_gets_a_free_slot() {
    model(3, || {
        let mut pool = two_slots(1).warm();
        pool.submit(3);
        pool.submit(2);
        pool.wait_for(&[2]);
        pool.abort(3);
        pool.clean_up();
    });
}

#[test]
fn a_call_gets_a_free_slot_when_the_free_thread_takes_a_keyed_call_instead() {
    for is_warm in [false, true] {
        model(2, move || {
            let pool = two_slots(2);
            let mut pool = if is_warm { pool.warm() } else { pool };
            submit(&pool, 3, Priority::High, Some(0));
            pool.owner().ready(100).unwrap();
            pool.submit(2);
            pool.poll();
            submit(&pool, 1, Priority::High, Some(1));
            pool.wait_for(&[1, 2]);
            pool.abort(3);
            pool.clean_up();
        });
    }
}

#[test]
fn a_keyed_call_wakes_its_own_thread_and_leaves_a_shared_call_to_the_other() {
    for (key, keyed_first) in [(0, false), (0, true), (1, false), (1, true)] {
        model(2, move || {
            let mut pool = Model::new(config(2), first_needs_second()).warm();
            for is_keyed in [keyed_first, !keyed_first] {
                match is_keyed {
                    true => submit(&pool, 1, Priority::High, Some(key)),
                    false => pool.submit(2),
                }
            }
            pool.wait_for(&[1, 2]);
            pool.clean_up();
            let keyed = pool.runs().into_iter().find(|it| it.call == 1).unwrap();
            assert_eq!(keyed.worker, u32::from(key) + 1);
        });
    }
}

#[test]
fn a_keyed_call_starts_the_successor_of_a_thread_that_dies() {
    model(2, || {
        let target = |_: &mut Worker, call: &Taken| match call.id {
            1 => Ending::Die,
            _ => Ending::Return,
        };
        let mut pool = Model::new(config(2), target);
        submit(&pool, 1, Priority::Normal, Some(1));
        pool.poll();
        submit(&pool, 2, Priority::Normal, Some(1));
        pool.wait_for(&[1, 2]);
        pool.clean_up();
        assert_eq!(pool.totals(), [1, 1, 0, 0]);
    });
}

#[test]
fn an_urgent_call_overtakes_those_that_a_worker_has_already_queued() {
    model(3, || {
        let latch = std::sync::Arc::new(Parker::default());
        let held = std::sync::Arc::clone(&latch);
        let target = move |_: &mut Worker, call: &Taken| {
            if call.id == 1 {
                park(&held);
            }
            Ending::Return
        };
        let mut pool = Model::new(config(1), target).warm();
        pool.submit(1);
        submit(&pool, 2, Priority::Low, None);
        submit(&pool, 3, Priority::Normal, None);
        submit(&pool, 4, Priority::High, None);
        latch.unpark();
        pool.wait_for(&[1, 2, 3, 4]);
        pool.clean_up();
        let calls = pool.runs().into_iter().map(|it| it.call);
        assert_eq!(calls.filter(|&it| it != 1).collect::<Vec<_>>(), [4, 3, 2]);
    });
}
