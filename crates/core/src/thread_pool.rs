//! A fixed set of OS threads that run Rust closures.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;
use std::{error, fmt, io};

use crate::queue::{Claim, Consumer, Front, Queue, Verdict};
use crate::sync::{Mutex, lock, thread};
use crate::{Bell, Spinner};

/// A small closure lies in the queue itself: memory that one thread allocates and another frees
/// costs more than the rest of a tiny job. It is called once.
type Job = stack_dst::ValueU<dyn FnMut() + Send, 5>;

fn to_job<F: FnOnce() + Send + 'static>(closure: F) -> Job {
    let mut closure = Some(closure);
    let once = move || closure.take().map_or((), |closure| closure());
    let inline = match align_of::<F>() <= align_of::<usize>() {
        true => Job::new_stable(once, |it| it as _),
        false => Err(once),
    };
    inline
        .or_else(|unfit| Job::new_stable(Box::new(unfit), |it| it as _))
        .unwrap_or_else(|_| unreachable!("a box fits"))
}

/// Reading the clock costs more than a tiny job does.
const TIME_ONE_IN: u32 = 8;

thread_local! {
    static WORKER_ID: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Runs closures on its threads, starting them in the order given.
///
/// Dropping the pool finishes its jobs and joins its threads.
///
/// ```
/// let (sender, results) = std::sync::mpsc::channel();
/// let pool = wakepool_core::ThreadPool::new(4);
/// pool.execute(move || sender.send(6 * 7).unwrap());
/// assert_eq!(results.recv(), Ok(42));
/// ```
pub struct ThreadPool {
    shared: Arc<Shared>,
    workers: Vec<(Arc<Bell>, thread::JoinHandle<()>)>,
}

struct Shared {
    queue: Queue<Job>,
    taking: Mutex<Taking>,
}

#[derive(Default)]
struct Taking {
    front: Front<Job>,
    closing: bool,
}

/// Why [`ThreadPool::build`] failed.
#[derive(Debug)]
pub enum BuildError {
    ZeroThreads,
    Spawn(io::Error),
}

impl ThreadPool {
    /// Starts `threads` threads.
    ///
    /// # Panics
    ///
    /// If `threads` is 0, or a thread cannot be started. [`build`](Self::build) returns an
    /// error instead.
    pub fn new(threads: usize) -> Self {
        Self::build(threads).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Starts `threads` threads, or says why not.
    pub fn build(threads: usize) -> Result<Self, BuildError> {
        if threads == 0 {
            return Err(BuildError::ZeroThreads);
        }
        let mut pool = Self {
            shared: Arc::new(Shared {
                queue: Queue::new(),
                taking: Mutex::default(),
            }),
            workers: Vec::new(),
        };
        for id in 0..threads {
            let bell = Arc::new(Bell::default());
            let (shared, consumer) = (Arc::clone(&pool.shared), Consumer::new(Arc::clone(&bell)));
            let handle = thread::Builder::new()
                .name(format!("wakepool-{id}"))
                .spawn(move || work(id, &shared, consumer))
                .map_err(BuildError::Spawn)?;
            pool.workers.push((bell, handle));
        }
        Ok(pool)
    }

    /// Queues `job`. If it panics, the panic hook reports it and the thread goes on.
    pub fn execute(&self, job: impl FnOnce() + Send + 'static) {
        self.shared.queue.push(to_job(job));
    }

    /// On a pool's thread, its number from 0. Elsewhere, `None`.
    pub fn worker_id() -> Option<usize> {
        WORKER_ID.get()
    }
}

fn work(id: usize, shared: &Shared, mut consumer: Consumer) {
    const ANY: Claim = Claim {
        beyond: 0,
        sharing: false,
    };
    WORKER_ID.set(Some(id));
    let mut spinner = Spinner::default();
    let mut untimed_left = 0;
    loop {
        let mut taking = lock(&shared.taking);
        let verdict = shared.queue.claim(&mut taking.front, &mut consumer, ANY);
        let job = (verdict == Verdict::Take)
            .then(|| taking.front.jobs.pop_front())
            .flatten();
        let closing = taking.closing;
        drop(taking);
        match (job, verdict) {
            (Some(job), _) if untimed_left > 0 => {
                untimed_left -= 1;
                run(job);
            }
            (Some(job), _) => {
                untimed_left = TIME_ONE_IN - 1;
                let start = Instant::now();
                run(job);
                consumer.pace.ran(start.elapsed(), TIME_ONE_IN);
            }
            (None, Verdict::Pause(pause)) => drop(pause.serve(&consumer.bell)),
            // Either no job is left, or a watcher is, who stays until none is.
            (None, _) if closing => return,
            (None, _) if spinner.spin(&consumer.bell, Instant::now()) => {}
            (None, _) => drop(consumer.bell.park(None)),
        }
    }
}

fn run(mut job: Job) {
    drop(catch_unwind(AssertUnwindSafe(&mut *job)));
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        lock(&self.shared.taking).closing = true;
        self.workers.iter().for_each(|(bell, _)| bell.ring());
        for (_, handle) in self.workers.drain(..) {
            // A job may hold the last reference to its own pool, and a thread cannot join itself.
            if handle.thread().id() != thread::current().id() {
                drop(handle.join());
            }
        }
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ZeroThreads => write!(f, "a thread pool needs at least one thread"),
            Self::Spawn(error) => write!(f, "could not start a thread: {error}"),
        }
    }
}

impl error::Error for BuildError {}
