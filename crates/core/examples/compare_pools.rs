//! Times tiny closures on `ThreadPool` or a textbook pool, for the benchmark. Takes the library,
//! its threads and the closures in a batch, and prints the microseconds for each as JSON.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use wakepool_core::ThreadPool;

/// What a batch's closures share. Each subtracts its own number, and the last wakes the caller.
struct Tally {
    left: AtomicU64,
    caller: Thread,
}

impl Tally {
    fn subtract(&self, n: u64) {
        if self.left.fetch_sub(n, Ordering::AcqRel) == n {
            self.caller.unpark();
        }
    }
}

fn textbook_pool(threads: usize) -> mpsc::Sender<Box<dyn FnOnce() + Send>> {
    let (sender, receiver) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..threads {
        let receiver = Arc::clone(&receiver);
        thread::spawn(move || {
            loop {
                let Ok(job) = receiver.lock().unwrap().recv() else {
                    return;
                };
                job();
            }
        });
    }
    sender
}

fn measure(size: u64, submit: impl Fn(&'static Tally, u64)) {
    let tally: &Tally = Box::leak(Box::new(Tally {
        left: AtomicU64::new(0),
        caller: thread::current(),
    }));
    let repeat = |ms| {
        let (wall, cpu, mut count) = (Instant::now(), ProcessTime::now(), 0);
        while wall.elapsed() < Duration::from_millis(ms) {
            tally.left.store(size * (size + 1) / 2, Ordering::Release);
            (1..=size).for_each(|n| submit(tally, n));
            while tally.left.load(Ordering::Acquire) != 0 {
                thread::park();
            }
            count += size;
        }
        [wall.elapsed(), cpu.elapsed()].map(|time| time.as_secs_f64() * 1e6 / count as f64)
    };
    repeat(100);
    let [cost, cpu] = repeat(300);
    println!(r#"{{"cost":{cost},"cpu":{cpu}}}"#);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [library, threads, size] = &args[..] else {
        return Err("usage: compare_pools <library> <threads> <closures>".into());
    };
    let (threads, size) = (threads.parse()?, size.parse()?);
    match library.as_str() {
        "wakepool" => {
            let pool = ThreadPool::build(threads)?;
            measure(size, |tally, n| pool.execute(move || tally.subtract(n)));
        }
        "textbook" => {
            let pool = textbook_pool(threads);
            measure(size, |tally, n| {
                pool.send(Box::new(move || tally.subtract(n))).unwrap();
            });
        }
        _ => return Err("the library must be wakepool or textbook".into()),
    }
    Ok(())
}
