//! A caller on a thread other than the owner's.

use std::rc::Rc;
use std::sync::Arc;

use loom::thread::{self, JoinHandle};
use wakepool_core::pool::{Caller, Close, Event, Payload, Refusal};

use crate::common::{config, header, read, receiver};
use crate::owner::{Heard, Model, Outcomes};
use crate::worker::Ending;
use crate::{model, park};

/// Submits call 1 from a new thread, which ends without an outcome unless it `waits`.
fn call(pool: &Model, waits: bool) -> JoinHandle<Result<Option<Heard>, Refusal>> {
    let pool = Arc::clone(pool.caller.pool());
    let call = move || {
        let (receiver, mut outcomes) = (receiver(), Outcomes::default());
        let caller = Caller::new(pool, Rc::clone(&receiver));
        caller.submit(header(1), None, Payload::default())?;
        while waits && outcomes.of(1).is_none() {
            park(receiver.inbox().parker());
            for event in read(&receiver) {
                if let Event::Caller(call, event) = event {
                    outcomes.record(call, event);
                }
            }
        }
        Ok(outcomes.of(1))
    };
    let builder = thread::Builder::new().stack_size(1 << 15);
    builder.spawn(call).unwrap()
}

/// With no `how`, the owner is dropped.
fn call_against(how: Option<Close>, is_warm: bool) {
    let pool = Model::new(config(1), |_, _| Ending::Return);
    let mut pool = if is_warm { pool.warm() } else { pool };
    let caller = call(&pool, true);
    match how {
        Some(how) => pool.close(how),
        None => pool.drop_owner(),
    }
    match caller.join().unwrap() {
        Ok(Some(Heard::Returned)) => assert!(pool.has_run(1)),
        Ok(Some(Heard::Closed)) => assert_ne!(how, Some(Close::Graceful)),
        other => assert_eq!((other, pool.has_run(1)), (Err(Refusal::Closed), false)),
    }
    assert_eq!(pool.totals().iter().sum::<u64>(), 1);
}

#[test]
fn a_call_is_refused_or_answered_as_the_owner_closes_or_ends() {
    for how in [Some(Close::Graceful), Some(Close::Force), None] {
        for is_warm in [false, true] {
            model(3, move || call_against(how, is_warm));
        }
    }
}

#[test]
fn a_caller_that_ends_cancels_its_call() {
    model(3, || {
        let mut pool = Model::new(config(1), |_, _| Ending::AwaitCancel).warm();
        call(&pool, false).join().unwrap().unwrap();
        pool.clean_up();
        assert_eq!(pool.totals(), [0, 0, 1, 0]);
    });
}
