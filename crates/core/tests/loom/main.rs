//! Every interleaving of the real code, within a bound on preemptions: `npm run test:loom`.
//! A lost wake-up shows as a deadlock, since nothing here waits with a timeout.

#![cfg(loom)]

#[path = "../common/mod.rs"]
mod common;

// What JavaScript does on each side of a pool.
mod owner;
mod worker;

mod batches;
mod callers;
mod endings;
mod nested;
mod parker;
mod thread_pool;
mod wake_ups;

use wakepool_core::park::Parker;

fn model(preemptions: usize, check: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.max_branches = 10_000;
    builder.check(check);
}

/// Returns only for an unpark, since a needless poll could hide one that was lost.
fn park(parker: &Parker) {
    while !parker.park(None) {}
}
