use std::sync::Arc;

use loom::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use loom::thread;
use wakepool_core::park::Parker;

use crate::{model, park};

#[test]
fn an_unpark_wakes_the_thread_and_publishes_what_came_before() {
    model(3, || {
        let shared = Arc::new((Parker::default(), AtomicBool::new(false)));
        let other = Arc::clone(&shared);
        thread::spawn(move || {
            other.1.store(true, Relaxed);
            other.0.unpark();
        });
        park(&shared.0);
        assert!(shared.1.load(Relaxed));
    });
}

#[test]
fn a_thread_that_enters_its_event_loop_is_woken_once_or_else_sees_the_unpark() {
    model(3, || {
        let wakes = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&wakes);
        let wake = move || _ = counter.fetch_add(1, Relaxed);
        let parker = Arc::new(Parker::with_event_loop(wake));
        let others =
            [Arc::clone(&parker), Arc::clone(&parker)].map(|it| thread::spawn(move || it.unpark()));
        let entered = parker.enter_event_loop();
        others.into_iter().for_each(|it| it.join().unwrap());
        assert_eq!(wakes.load(Relaxed), usize::from(entered));
        assert!(parker.take());
    });
}
