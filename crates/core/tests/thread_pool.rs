#![cfg(not(loom))]

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, mpsc};
use std::thread;

use wakepool_core::{BuildError, ThreadPool};

#[test]
fn zero_threads_is_an_error() {
    assert!(matches!(ThreadPool::build(0), Err(BuildError::ZeroThreads)));
}

#[test]
#[should_panic(expected = "at least one thread")]
fn new_panics_on_zero_threads() {
    ThreadPool::new(0);
}

#[test]
fn one_thread_runs_jobs_in_order() {
    let (sender, results) = mpsc::channel();
    let pool = ThreadPool::new(1);
    for n in 0..1000 {
        let sender = sender.clone();
        pool.execute(move || sender.send(n).unwrap());
    }
    assert!(results.iter().take(1000).eq(0..1000));
}

#[test]
fn every_thread_has_an_id_and_survives_a_panic() {
    let pool = ThreadPool::new(4);
    for _ in 0..8 {
        pool.execute(|| std::panic::resume_unwind(Box::new("a job's own fault")));
    }
    let (sender, ids) = mpsc::channel();
    let together = Arc::new(Barrier::new(4));
    for _ in 0..4 {
        let (sender, together) = (sender.clone(), Arc::clone(&together));
        pool.execute(move || {
            together.wait();
            sender.send(ThreadPool::worker_id()).unwrap();
        });
    }
    let ids: BTreeSet<_> = ids.iter().take(4).collect();
    assert!(ids.into_iter().eq((0..4).map(Some)));
    assert_eq!(ThreadPool::worker_id(), None);
}

#[test]
fn a_slow_job_starves_no_other() {
    let pool = ThreadPool::new(2);
    let (release, released) = mpsc::channel::<()>();
    pool.execute(move || released.recv().unwrap());
    let (sender, results) = mpsc::channel();
    for n in 0..1000 {
        let sender = sender.clone();
        pool.execute(move || sender.send(n).unwrap());
        assert_eq!(results.recv(), Ok(n));
    }
    release.send(()).unwrap();
}

#[test]
fn dropping_runs_and_frees_each_job_of_many_producers_once() {
    let runs: Arc<Vec<_>> = Arc::new((0..40_000).map(|_| AtomicUsize::new(0)).collect());
    let pool = ThreadPool::new(3);
    thread::scope(|scope| {
        for producer in 0..4 {
            let (pool, runs) = (&pool, &runs);
            scope.spawn(move || {
                for job in (producer..runs.len()).step_by(4) {
                    let runs = Arc::clone(runs);
                    pool.execute(move || _ = runs[job].fetch_add(1, SeqCst));
                }
            });
        }
    });
    drop(pool);
    assert!(runs.iter().all(|count| count.load(SeqCst) == 1));
    assert_eq!(Arc::strong_count(&runs), 1);
}

#[test]
fn a_job_may_drop_its_own_pool() {
    let pool = ThreadPool::new(2);
    let (give, take) = mpsc::channel::<ThreadPool>();
    let (sender, done) = mpsc::channel();
    pool.execute(move || {
        drop(take.recv());
        sender.send(()).unwrap();
    });
    give.send(pool).unwrap();
    assert_eq!(done.recv(), Ok(()));
}

#[test]
fn a_closure_may_be_large_or_strictly_aligned() {
    static WIDE: std::sync::Mutex<u128> = std::sync::Mutex::new(0);
    let (sender, results) = mpsc::channel();
    let pool = ThreadPool::new(1);
    let (large, wide) = std::hint::black_box(([1usize; 1000], 3u128));
    pool.execute(move || sender.send(large.iter().sum::<usize>()).unwrap());
    pool.execute(move || *WIDE.lock().unwrap() = wide);
    drop(pool);
    assert_eq!((results.recv(), *WIDE.lock().unwrap()), (Ok(1000), 3));
}
