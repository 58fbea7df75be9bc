//! The benchmark's peer for `run_task`: an executor whose waker is a flag under a mutex, with a
//! condition variable. Takes the polls in a round, and prints the microseconds for each as JSON.

use std::pin::pin;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use wakepool_core::task::FakeSource;

#[derive(Default)]
struct Signal {
    woken: Mutex<bool>,
    changed: Condvar,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        *self.woken.lock().unwrap() = true;
        self.changed.notify_one();
    }
}

fn count_polls(task: impl Future) -> u64 {
    let signal = Arc::new(Signal::default());
    let waker = Waker::from(Arc::clone(&signal));
    let mut task = pin!(task);
    let mut polls = 0;
    loop {
        polls += 1;
        if task
            .as_mut()
            .poll(&mut Context::from_waker(&waker))
            .is_ready()
        {
            return polls;
        }
        let woken = signal.woken.lock().unwrap();
        *signal.changed.wait_while(woken, |woken| !*woken).unwrap() = false;
    }
}

/// The wall time and the CPU time that `polls` polls take.
fn round(polls: u64) -> (Duration, Duration) {
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    assert_eq!(count_polls(FakeSource::new(polls - 1, "disk")), polls);
    (wall.elapsed(), cpu.elapsed())
}

fn main() {
    let polls = std::env::args().nth(1).map_or(Ok(500_000), |n| n.parse());
    let polls: u64 = polls.ok().filter(|&n| n > 0).expect("a count of polls");
    round(polls.div_ceil(10));
    let start = Instant::now();
    let mut rounds = Vec::new();
    while start.elapsed() < Duration::from_millis(600) {
        rounds.push(round(polls));
    }
    rounds.sort();
    let (wall, cpu) = rounds[rounds.len() / 2];
    let [cost, cpu] = [wall, cpu].map(|time| time.as_secs_f64() * 1e6 / polls as f64);
    println!(r#"{{"cost":{cost},"cpu":{cpu}}}"#);
}
