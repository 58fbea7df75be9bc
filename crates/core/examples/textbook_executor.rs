//! Times a `FakeSource` for the benchmark: under `run_task`, or under a textbook executor whose waker
//! is a flag with a mutex and a condition variable. Takes the library and the polls in a round, and
//! prints the microseconds for each poll as JSON.

use std::num::NonZeroU64;
use std::pin::pin;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use wakepool_core::task::{FakeSource, run_task};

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

fn textbook(task: impl Future) -> u64 {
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

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [library, polls] = &args[..] else {
        return Err("usage: textbook_executor <library> <polls>".into());
    };
    let count_polls: fn(FakeSource<&'static str>) -> u64 = match library.as_str() {
        "wakepool" => |source| run_task(source).polls,
        "textbook" => textbook,
        _ => return Err("the library must be wakepool or textbook".into()),
    };
    let polls = polls.parse::<NonZeroU64>()?.get();
    let round = |polls: u64| {
        let (wall, cpu) = (Instant::now(), ProcessTime::now());
        assert_eq!(count_polls(FakeSource::new(polls - 1, "disk")), polls);
        (wall.elapsed(), cpu.elapsed())
    };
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
    Ok(())
}
