#![cfg(not(loom))]

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::task::{Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use wakepool_core::task::{
    Executor, FakeSource, Outcome, Scheduler, Step, Stint, TaskId, UnknownTask, Waiting, run_loop,
    run_task, sleep,
};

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
        let mut executor = Executor::new(Waiting::Park);
        assert!(executor.poll(source.as_mut()).is_pending());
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

#[test]
fn a_run_with_a_limit_returns_and_can_go_on() {
    let mut source = pin!(FakeSource::new(10_000, ()));
    let mut executor = Executor::new(Waiting::Park);
    let stopped = executor.run_until(source.as_mut(), Some(Instant::now()));
    assert!(stopped.is_pending());
    assert!(executor.run_until(source, None).is_ready());
    assert_eq!(executor.polls(), 10_001);
}

#[test]
fn a_stint_has_room_for_one_poll_and_then_ends_on_time() {
    let mut stint = Stint::new(MS);
    assert!(!stint.is_over());
    thread::sleep(2 * MS);
    assert!(stint.is_over());
    stint.renew();
    assert!(!stint.is_over());
}

/// The root has children 1, 2 and 3, and 4 is a child of 3.
fn tree(waiting: Waiting) -> Scheduler {
    let mut scheduler = Scheduler::new(waiting);
    for (id, parent, order) in [(1, 0, 0), (2, 0, 1), (3, 0, 2), (4, 3, 9)] {
        scheduler.add(id, parent, order).unwrap();
    }
    scheduler
}

fn step(scheduler: &mut Scheduler, now: Instant) -> Option<Vec<TaskId>> {
    let polls = scheduler.step(|| now) == Step::Poll;
    polls.then(|| scheduler.ready().map(|ready| ready.id).collect())
}

#[test]
fn wakes_merge_and_reach_ancestors_in_order() {
    let (mut scheduler, now) = (tree(Waiting::Park), Instant::now());
    for id in [4, 1, 4, 1] {
        scheduler.wake(id).unwrap();
    }
    assert_eq!(step(&mut scheduler, now), Some(vec![1, 3, 4]));
    assert_eq!(step(&mut scheduler, now), None);
    assert_eq!(scheduler.polls(), 2);
}

#[test]
fn timers_follow_wakes_by_deadline() {
    let (mut scheduler, now) = (tree(Waiting::Park), Instant::now());
    scheduler.set_timer(1, Some(now + 2 * MS)).unwrap();
    scheduler.set_timer(2, Some(now + MS)).unwrap();
    assert_eq!(step(&mut scheduler, now), None);
    assert_eq!(scheduler.next_deadline(), Some(now + MS));
    scheduler.wake(3).unwrap();
    assert_eq!(step(&mut scheduler, now + 2 * MS), Some(vec![3, 2, 1]));
    let fired = scheduler.ready().map(|ready| ready.timer_fired);
    assert!(fired.eq([false, true, true]));
}

#[test]
fn a_removed_task_leaves_no_wake_or_timer_to_its_successor() {
    let (mut scheduler, now) = (tree(Waiting::Park), Instant::now());
    scheduler.wake(2).unwrap();
    scheduler.set_timer(2, Some(now)).unwrap();
    scheduler.remove(2).unwrap();
    scheduler.add(2, 0, 3).unwrap();
    assert_eq!(step(&mut scheduler, now), None);
    assert_eq!(scheduler.next_deadline(), None);
}

#[test]
fn a_spinning_scheduler_polls_while_a_timer_is_pending() {
    let (mut scheduler, now) = (tree(Waiting::Spin), Instant::now());
    scheduler.set_timer(1, Some(now + MS)).unwrap();
    assert_eq!(step(&mut scheduler, now), Some(vec![]));
}

#[test]
fn a_bad_id_is_an_error_and_a_circle_of_parents_is_no_hang() {
    let mut scheduler = tree(Waiting::Park);
    assert_eq!(scheduler.wake(9), Err(UnknownTask(9)));
    assert_eq!(scheduler.add(9, 0, 0), Err(UnknownTask(9)));
    scheduler.add(3, 4, 2).unwrap();
    scheduler.wake(3).unwrap();
    assert_eq!(step(&mut scheduler, Instant::now()), Some(vec![3, 4]));
}
