//! A fixed set of OS threads that run Rust closures.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{error, fmt, io};

use super::backoff::{self, Backoff, Verdict};
use super::injector::{Capacity, Idle, Injector, Unparks, WorkerId};
use crate::park::{Parker, Spinner};
use crate::sync::{Mutex, lock, thread};
use crate::time::Instant;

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
    workers: Vec<(Arc<Parker>, thread::JoinHandle<()>)>,
}

struct Shared {
    injector: Injector<Job>,
    front: Mutex<Front>,
}

#[derive(Default)]
struct Front {
    jobs: VecDeque<Job>,
    backoff: Backoff,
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
                injector: Injector::new(),
                front: Mutex::default(),
            }),
            workers: Vec::new(),
        };
        for id in 0..threads {
            let parker = Arc::new(Parker::default());
            let (shared, own_parker) = (Arc::clone(&pool.shared), Arc::clone(&parker));
            let handle = thread::Builder::new()
                .name(format!("wakepool-{id}"))
                .spawn(move || work(id, &shared, &own_parker))
                .map_err(BuildError::Spawn)?;
            pool.workers.push((parker, handle));
        }
        Ok(pool)
    }

    /// Queues `job`. If it panics, the panic hook reports it and the thread goes on.
    pub fn execute(&self, job: impl FnOnce() + Send + 'static) {
        let (job, mut unparks) = (to_job(job), Unparks::new());
        let mut injector = self.shared.injector.lock();
        injector.push(job);
        injector.notify(&mut unparks);
        drop(injector);
        unparks.iter().for_each(|parker| parker.unpark());
    }

    /// On a pool's thread, its number from 0. Elsewhere, `None`.
    pub fn worker_id() -> Option<usize> {
        WORKER_ID.get()
    }
}

enum Next {
    Run(Job),
    BackOff,
    Park,
    Exit,
}

impl Front {
    fn next(
        &mut self,
        injector: &Injector<Job>,
        worker: WorkerId,
        parker: &Arc<Parker>,
        unparks: &mut Unparks,
    ) -> Next {
        loop {
            if self.jobs.is_empty() {
                let mut batch = std::mem::take(&mut self.jobs).into();
                injector.lock().take_jobs(&mut batch);
                self.jobs = batch.into();
            }
            match self
                .backoff
                .judge(worker, self.jobs.len(), injector, unparks)
            {
                Verdict::Sleep => return Next::BackOff,
                Verdict::Take if let Some(job) = self.jobs.pop_front() => {
                    self.backoff.took(worker, 1);
                    return Next::Run(job);
                }
                // Either no job is left, or a worker that backs off is, who stays until none is.
                _ if self.closing => return Next::Exit,
                _ => {}
            }
            let mut injector = injector.lock();
            // They are the lead's, and left here they would keep this worker from going idle.
            if !self.jobs.is_empty() {
                let mut batch = Vec::new();
                injector.take_jobs(&mut batch);
                self.jobs.extend(batch);
            }
            let (parker, index, capacity) = (Arc::clone(parker), 0, Capacity::Free);
            if injector.add_idle(Idle {
                parker,
                worker,
                index,
                capacity,
            }) {
                return Next::Park;
            }
        }
    }
}

fn work(id: usize, shared: &Shared, parker: &Arc<Parker>) {
    WORKER_ID.set(Some(id));
    let worker = id as WorkerId;
    let mut spinner = Spinner::default();
    let (mut jobs_run, mut last_time) = (0u32, None);
    let mut unparks = Unparks::new();
    loop {
        let mut front = lock(&shared.front);
        if let Some(time) = last_time.take() {
            front.backoff.ran(time, TIME_ONE_IN);
        }
        let next = front.next(&shared.injector, worker, parker, &mut unparks);
        drop(front);
        unparks.drain(..).for_each(|parker| parker.unpark());
        match next {
            Next::Run(job) => {
                let start = jobs_run.is_multiple_of(TIME_ONE_IN).then(Instant::now);
                run(job);
                last_time = start.map(|start| start.elapsed());
                jobs_run = jobs_run.wrapping_add(1);
            }
            Next::BackOff => std::thread::sleep(backoff::INTERVAL),
            Next::Exit => return,
            Next::Park => {
                if !spinner.spin(parker, Instant::now()) {
                    parker.park(None);
                }
                // A worker that ran a job while on the list would swallow a later job's unpark.
                shared.injector.lock().pop_idle(|it| it.worker == worker);
            }
        }
    }
}

fn run(mut job: Job) {
    drop(catch_unwind(AssertUnwindSafe(&mut *job)));
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        lock(&self.shared.front).closing = true;
        self.workers.iter().for_each(|(parker, _)| parker.unpark());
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
