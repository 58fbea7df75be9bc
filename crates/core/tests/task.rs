#![cfg(not(loom))]

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::{Duration, Instant};

use wakepool_core::task::{FakeSource, Outcome, run_loop, run_task, sleep};

const MS: Duration = Duration::from_millis(1);

#[test]
fn a_source_takes_one_poll_more_than_its_remaining() {
    for remaining in [0, 1, 4, 255, 256, 1000] {
        let (value, polls) = ("disk", remaining + 1);
        let expected = Outcome { value, polls };
        assert_eq!(run_task(FakeSource::new(remaining, "disk")), expected);
        assert_eq!(run_loop(FakeSource::new(remaining, "disk")), expected);
    }
}

#[test]
fn waiting_inside_an_async_block_adds_no_poll() {
    let (sender, records) = channel();
    let outcome = run_task(async {
        FakeSource::new(2, "read").sending_to(sender.clone()).await;
        sender.send("read-complete").unwrap();
    });
    assert_eq!(outcome.polls, 3);
    assert!(records.try_iter().eq(["read", "read-complete"]));
}

#[test]
fn a_source_that_is_dropped_sends_nothing() {
    let (sender, records) = channel();
    {
        let mut source = pin!(FakeSource::new(2, "disk").sending_to(sender));
        let mut context = Context::from_waker(Waker::noop());
        assert!(source.as_mut().poll(&mut context).is_pending());
        assert_eq!(source.remaining(), 1);
    }
    assert!(records.recv().is_err());
}

#[test]
fn parking_polls_a_sleep_twice_and_spinning_many_times() {
    let start = Instant::now();
    assert_eq!(run_task(sleep(20 * MS)).polls, 2);
    assert!(start.elapsed() >= 20 * MS);
    assert!(run_loop(sleep(200 * MS)).polls > 10);
}

#[test]
fn a_dropped_sleep_wakes_nobody() {
    let outcome = run_task(async {
        {
            let mut early = pin!(sleep(MS));
            let started = poll_fn(|cx| Poll::Ready(early.as_mut().poll(cx))).await;
            assert!(started.is_pending());
        }
        sleep(20 * MS).await;
    });
    assert_eq!(outcome.polls, 2);
}

#[test]
fn a_sleeper_is_woken_while_the_executor_is_busy() {
    struct Flag(AtomicBool);
    impl Wake for Flag {
        fn wake(self: Arc<Self>) {
            self.0.store(true, SeqCst);
        }
    }
    let (flag, mut timer) = (Arc::new(Flag(AtomicBool::new(false))), pin!(sleep(MS)));
    let waker = Waker::from(Arc::clone(&flag));
    assert!(
        timer
            .as_mut()
            .poll(&mut Context::from_waker(&waker))
            .is_pending()
    );
    let start = Instant::now();
    run_task(async {
        while !flag.0.load(SeqCst) {
            assert!(start.elapsed() < 20_000 * MS);
            FakeSource::new(1, ()).await;
        }
    });
}

#[test]
fn executors_nest() {
    let outcome = run_task(async { run_task(sleep(MS)).polls + FakeSource::new(1, 10).await });
    assert_eq!((outcome.value, outcome.polls), (12, 2));
}

#[test]
fn a_wake_from_another_thread_is_never_lost() {
    for _ in 0..500 {
        let done = &AtomicBool::new(false);
        let (sender, wakers) = channel::<Waker>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let waker = wakers.recv().unwrap();
                done.store(true, SeqCst);
                waker.wake();
            });
            let outcome = run_task(poll_fn(|cx| {
                if done.load(SeqCst) {
                    return Poll::Ready(());
                }
                sender.send(cx.waker().clone()).unwrap();
                Poll::Pending
            }));
            assert_eq!(outcome.polls, 2);
        });
    }
}
