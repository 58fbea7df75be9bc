#![cfg(not(loom))]

use std::thread;
use std::time::Duration;

use wakepool_core::task::{FakeSource, Next, ROOT, Run, RunId, RunOptions, Scheduler, TaskId};

/// One simulated run, so that time stands still and each poll ends with `Next::Yield`.
struct Driver(Scheduler, RunId);

impl Driver {
    /// The root has children 1, 2 and 3, and 4 is a child of 3. The first poll is over.
    fn new() -> Self {
        let mut scheduler = Scheduler::default();
        let options = RunOptions {
            simulated: true,
            ..RunOptions::default()
        };
        let id = scheduler.add_run(options).unwrap();
        let mut driver = Self(scheduler, id);
        driver.run().await_children(ROOT, None);
        (1..=3).for_each(|child| driver.run().spawn(ROOT, child));
        let resumed = driver.poll_with(|run, task| {
            if task == 3 {
                run.await_children(3, None);
                run.spawn(3, 4);
            }
        });
        assert_eq!(resumed, Some(vec![1, 2, 3, 4]));
        driver
    }

    fn run(&mut self) -> &mut Run {
        self.0.run(self.1).unwrap()
    }

    /// The tasks that one poll resumes, or `None` if the run has to wait.
    fn poll_with(&mut self, mut code: impl FnMut(&mut Run, TaskId)) -> Option<Vec<TaskId>> {
        let (mut last, mut resumed) = (ROOT, Vec::new());
        loop {
            match self.0.next(self.1, last).unwrap() {
                Next::Resume(task) => {
                    code(self.run(), task);
                    resumed.push(task);
                    last = task;
                }
                Next::Choose { parent, .. } => {
                    self.run().choose(parent, 0);
                    last = parent;
                }
                Next::Yield => return Some(resumed),
                Next::Wait => return None,
                other => panic!("unexpected {other:?}"),
            }
        }
    }

    fn poll(&mut self) -> Option<Vec<TaskId>> {
        self.poll_with(|_, _| {})
    }
}

#[test]
fn wakes_merge_and_are_served_in_the_order_spawned() {
    let mut driver = Driver::new();
    for id in [4, 1, 4, 1] {
        driver.run().wake(id);
    }
    assert_eq!(driver.poll(), Some(vec![1, 4]));
    assert_eq!(driver.poll(), None);
    assert_eq!(driver.run().polls(), 2);
}

#[test]
fn wake_now_joins_the_poll_under_way_and_wake_waits_for_the_next() {
    let mut driver = Driver::new();
    driver.run().wake(2);
    let resumed = driver.poll_with(|run, task| {
        if task == 2 {
            run.wake(1);
            run.wake_now(4);
        }
    });
    assert_eq!((resumed, driver.poll()), (Some(vec![2, 4]), Some(vec![1])));
}

#[test]
fn timers_follow_wakes_by_deadline() {
    let mut driver = Driver::new();
    driver.run().await_timer(1, 2.0);
    driver.run().await_timer(2, 1.0);
    assert_eq!(driver.poll(), None);
    assert_eq!(driver.run().next_timer(), Some(1.0));
    driver.run().wake(4);
    driver.run().set_clock(2.0);
    assert_eq!(driver.poll(), Some(vec![4, 2, 1]));
}

#[test]
fn a_task_is_resumed_only_when_its_source_has_ended() {
    let mut driver = Driver::new();
    assert!(!driver.run().await_source(4, FakeSource::new(2, ())));
    assert_eq!(driver.poll(), Some(vec![]));
    assert_eq!(driver.run().source(4).map(FakeSource::remaining), Some(0));
    assert_eq!(driver.poll(), Some(vec![4]));
}

#[test]
fn an_ended_task_leaves_no_wake_or_timer_to_the_next_with_its_id() {
    let mut driver = Driver::new();
    driver.run().wake(2);
    driver.run().await_timer(2, 0.0);
    driver.run().end(2);
    driver.run().spawn(ROOT, 2);
    assert_eq!(driver.run().next_timer(), None);
    // It is polled as a new child, after a sibling that was woken. Its old wake would come first.
    driver.run().wake(4);
    let resumed = driver.poll_with(|run, task| run.await_timer(task, f64::INFINITY));
    assert_eq!((resumed, driver.poll()), (Some(vec![4, 2]), None));
}

#[test]
fn a_task_that_ends_with_children_takes_them_and_their_timers_along() {
    let mut driver = Driver::new();
    driver.run().await_timer(4, 1.0);
    driver.run().end(3);
    driver.run().wake(4);
    assert_eq!(driver.run().next_timer(), None);
    assert_eq!(driver.poll(), Some(vec![]));
}

#[test]
fn an_ancestor_s_drop_waits_for_the_drop_under_way() {
    let mut driver = Driver::new();
    let run = driver.run();
    assert!(run.begin_drop(4));
    assert!(!run.begin_drop(3));
    run.end(4);
    assert_eq!(run.end_drop(), Some(3));
    assert_eq!(run.child_to_drop(3), None);
    run.end(3);
    assert_eq!(run.end_drop(), None);
}

#[test]
fn unknown_ids_change_nothing() {
    let mut driver = Driver::new();
    driver.run().wake(9);
    driver.run().spawn(ROOT, 9);
    driver.run().spawn(4, 5);
    driver.run().spawn(3, 1);
    assert_eq!(driver.poll(), None);
    assert_eq!(driver.0.next(driver.1, 9), None);
    assert_eq!(driver.0.next(9, ROOT), None);
}

#[test]
fn runs_on_an_event_loop_are_polled_in_rotation_until_their_slice_is_over() {
    let mut scheduler = Scheduler::default();
    let event_loop = scheduler.add_event_loop();
    let options = RunOptions {
        event_loop: Some(event_loop),
        ..RunOptions::default()
    };
    let [first, removed, second] = [(); 3].map(|()| {
        let id = scheduler.add_run(options).unwrap();
        let source = FakeSource::new(9, ());
        scheduler.run(id).unwrap().await_source(ROOT, source);
        assert_eq!(scheduler.next(id, ROOT), Some(Next::Yield));
        scheduler.schedule(id);
        id
    });
    scheduler.remove_run(removed);
    assert_eq!(scheduler.add_run(options), Some(removed));
    for id in [first, second, first] {
        scheduler.renew_slice(event_loop);
        assert_eq!(scheduler.next_run(event_loop), Some(id));
        assert_eq!(scheduler.next(id, ROOT), Some(Next::Yield));
    }
    thread::sleep(Duration::from_millis(2));
    assert_eq!(scheduler.next(second, ROOT), Some(Next::Pause));
    assert_eq!(scheduler.next_run(event_loop), Some(second));
}
