//! When threads start and end, and what happens to their calls.

use std::time::{Duration, Instant};

use super::call::{Job, Stage};
use super::state::{Failure, Pool, State, Worker};
use super::{CallId, Kind, Message, WorkerId};
use crate::sync::atomic::Ordering::Relaxed;

/// After a failure to load, calls fail without another try for this long.
const RETRY_LOAD_AFTER: Duration = Duration::from_secs(1);
/// How long a dismissed thread gets to end by itself.
const EXIT_PATIENCE_MS: u32 = 1000;

/// How a thread is lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Died,
    /// A cancelled call would not leave it.
    Evicted,
}

impl State {
    pub fn start_thread(&mut self, pool: &Pool, now: Instant) -> WorkerId {
        self.last_worker += 1;
        let id = self.last_worker;
        self.workers.insert(id, Worker::new(now));
        self.outbox.push(Message::new(Kind::Start, 0, id));
        self.note_staffing(pool);
        id
    }

    fn note_staffing(&self, pool: &Pool) {
        pool.understaffed.store(self.startable(pool) > 0, Relaxed);
    }

    fn startable(&self, pool: &Pool) -> usize {
        pool.config.threads.saturating_sub(self.workers.len())
    }

    /// How many waiting calls can have a thread to themselves, and so must not share one.
    pub fn free_threads(&self, pool: &Pool) -> usize {
        let free = self.workers.values().filter(|it| it.is_free()).count();
        free + self.failure.map_or(self.startable(pool), |_| 0)
    }

    /// Starts a thread for each waiting call that has none, or fails those that never will.
    pub fn staff(&mut self, pool: &Pool, now: Instant) {
        pool.queue.flush(&mut self.backlog.front);
        if let Some(failure) = self.failure {
            let unserved = self.unserved(pool);
            return self.fail(unserved, failure.worker);
        }
        let startable = self.startable(pool);
        let unmatched = (self.backlog.len() + startable).saturating_sub(self.free_threads(pool));
        let wanted = if self.wants_all { startable } else { unmatched };
        for _ in 0..wanted.min(startable) {
            self.start_thread(pool, now);
        }
    }

    /// Empties the queue if no thread has loaded.
    fn unserved(&mut self, pool: &Pool) -> Vec<CallId> {
        if self.workers.values().any(|worker| worker.loaded) {
            return Vec::new();
        }
        pool.queue.flush(&mut self.backlog.front);
        std::iter::from_fn(|| self.backlog.pop().map(|job| job.id())).collect()
    }

    fn fail(&mut self, calls: Vec<CallId>, cause: WorkerId) {
        for call in calls {
            self.outbox.push(Message::new(Kind::Lost, call, cause));
        }
    }

    /// Lets threads start again, unless the last failure is fresh or final.
    /// Only a new request does this, so a broken module is never loaded in a loop.
    pub fn forgive(&mut self, pool: &Pool, now: Instant) {
        if !pool.config.stateful {
            self.failure.take_if(|it| now >= it.at + RETRY_LOAD_AFTER);
        }
    }

    /// Starts every thread, or returns the thread whose failure forbids it.
    pub fn start_all(&mut self, pool: &Pool, now: Instant) -> Result<(), WorkerId> {
        self.forgive(pool, now);
        if let Some(failure) = self.failure {
            return Err(failure.worker);
        }
        for _ in 0..self.startable(pool) {
            self.start_thread(pool, now);
        }
        Ok(())
    }

    pub fn report_if_all_ready(&mut self, pool: &Pool) {
        let ready = self.startable(pool) == 0 && self.workers.values().all(|it| it.loaded);
        if ready && std::mem::take(&mut self.wants_all) {
            self.outbox.push(Message::new(Kind::AllReady, 0, 0));
        }
    }

    /// Takes a thread out of the pool. Returns it, with the calls whose callers still wait.
    fn remove(&mut self, pool: &Pool, id: WorkerId, now: Instant) -> Option<(Worker, Vec<CallId>)> {
        let mut calls: Vec<_> = self.workers.get(&id)?.calls.keys().copied().collect();
        calls.sort_unstable();
        calls.retain(|&call| {
            self.end(id, call, now)
                .is_some_and(|(stage, _)| stage == Stage::Live)
        });
        let mut worker = self.workers.remove(&id)?;
        // Its parcel may be on the way there, and cannot be had back.
        calls.extend(worker.held.take().map(|held| held.job.id()));
        self.note_staffing(pool);
        if let Some(consumer) = &mut worker.consumer {
            pool.queue.withdraw(&mut self.backlog.front, consumer);
        }
        Some((worker, calls))
    }

    /// Fails the calls on a thread that has ended or must, and replaces it.
    pub fn lose(&mut self, pool: &Pool, id: WorkerId, ending: Ending, now: Instant) {
        self.put_back_held(id);
        let was_working = self.workers.get(&id).is_some_and(|it| !it.calls.is_empty());
        let Some((worker, mut calls)) = self.remove(pool, id, now) else {
            return;
        };
        // A module that kills each new thread just after loading has not loaded to any purpose.
        let needed = self.wants_all || !worker.own.is_empty() || self.count_waiting(pool) > 0;
        let barren = needed && !worker.has_worked;
        self.barren_deaths += u32::from(barren);
        let loaded = worker.loaded && !(barren && self.barren_deaths > 1);
        if !loaded || pool.config.stateful {
            self.failure.get_or_insert(Failure {
                worker: id,
                at: now,
            });
            self.wants_all = false;
        } else {
            self.restarts += 1;
            // Its work shows that the module can load, whatever became of another thread.
            self.failure.take_if(|_| worker.has_worked);
        }
        // One that dies idle is replaced only on demand: it may do so every time.
        let replace = !worker.own.is_empty() || (was_working && !self.closing);
        if self.failure.is_some() {
            calls.extend(worker.own.iter().map(Job::id));
            calls.extend(self.unserved(pool));
        } else if replace {
            let heir = self.start_thread(pool, now);
            self.workers
                .entry(heir)
                .and_modify(|it| it.own = worker.own);
        }
        if ending == Ending::Evicted {
            self.outbox.push(Message::new(Kind::Stop, 0, id));
        }
        let kind = if loaded { Kind::Died } else { Kind::LoadFailed };
        let count = u32::try_from(calls.len()).unwrap_or(u32::MAX);
        self.outbox
            .push(Message::new(kind, 0, id).with_detail(count));
        self.fail(calls, id);
        self.staff(pool, now);
        // Calls that were left for this thread may now share another.
        pool.queue.rouse(&mut self.backlog.front);
    }

    /// Asks a thread to end. With `force`, one that has calls is stopped at once instead.
    pub fn dismiss(&mut self, pool: &Pool, id: WorkerId, force: bool, now: Instant) {
        let has_calls = self.workers.get(&id).is_some_and(|it| !it.calls.is_empty());
        let Some((worker, _)) = self.remove(pool, id, now) else {
            return;
        };
        let patience = match (force, has_calls) {
            (true, true) => 0,
            (false, false) if pool.config.stateful && worker.loaded => u32::MAX,
            _ => EXIT_PATIENCE_MS,
        };
        if patience > 0 {
            self.leaving.push(id);
            worker.ring();
        }
        self.outbox
            .push(Message::new(Kind::Stop, 0, id).with_detail(patience));
    }

    pub fn dismiss_all(&mut self, pool: &Pool, force: bool, now: Instant) {
        for id in self.workers.keys().copied().collect::<Vec<_>>() {
            self.dismiss(pool, id, force, now);
        }
    }

    /// Dismisses threads that have idled too long, and returns when the next will have.
    pub fn retire_idle(&mut self, pool: &Pool, now: Instant) -> Option<Instant> {
        let timeout = pool.config.idle_timeout?;
        while self.workers.len() > pool.config.min_threads
            && !self.wants_all
            && self.backlog.len() == 0
        {
            let workers = self.workers.iter();
            let idle = workers.filter(|(_, it)| it.loaded && it.is_free() && it.calls.is_empty());
            let (since, id) = idle.map(|(&id, it)| (it.last_active, id)).min()?;
            let due = since.checked_add(timeout)?;
            if due > now {
                return Some(due);
            }
            self.dismiss(pool, id, false, now);
        }
        None
    }
}
