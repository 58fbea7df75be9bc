use std::sync::Arc;

use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use loom::sync::mpsc;
use wakepool_core::ThreadPool;

use crate::model;

#[test]
fn each_closure_runs_once_before_the_pool_has_dropped() {
    model(3, || {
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
    model(3, || {
        let pool = ThreadPool::new(2);
        let ((second_ran, after_second), (first_ran, after_first)) =
            (mpsc::channel(), mpsc::channel());
        pool.execute(move || first_ran.send(after_second.recv().is_ok()).unwrap());
        pool.execute(move || second_ran.send(()).unwrap());
        assert!(after_first.recv().unwrap());
    });
}
