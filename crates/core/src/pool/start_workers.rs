//! When threads start, and what becomes of calls when none can.

use std::time::Duration;

use super::call::Call;
use super::event::{CallId, Cause, ToCaller, ToOwner};
use super::injector::WorkerId;
use super::payload::Payload;
use super::queue::Lane;
use super::state::State;
use super::worker::{Phase, Worker};

/// After a failure to load, calls fail without another try for this long.
const RETRY_LOAD_AFTER: Duration = Duration::from_secs(1);

impl State {
    pub fn start_worker(&mut self, index: u16) {
        self.last_worker += 1;
        self.workers
            .insert(self.last_worker, Worker::new(index, self.now));
        self.set_index(index, Some(self.last_worker));
        self.tell_owner(ToOwner::Start);
        self.start_checks();
    }

    pub fn next_start(&mut self) -> Option<WorkerId> {
        let (&id, worker) = self
            .workers
            .iter_mut()
            .find(|it| it.1.phase() == Phase::Ordered)?;
        worker.enter(Phase::Loading, self.now);
        Some(id)
    }

    pub fn set_index(&mut self, index: u16, worker: Option<WorkerId>) {
        let index = usize::from(index);
        let before = std::mem::replace(&mut self.indexes[index], worker);
        self.vacant = self.vacant + usize::from(before.is_some()) - usize::from(worker.is_some());
        let flags = &mut self.submissions.injector.lock().flags;
        (flags.vacant[index], flags.any_vacant) = (worker.is_none(), self.vacant > 0);
    }

    /// How many shared calls can have a thread to themselves, started or not.
    #[inline]
    pub fn free_threads(&self) -> usize {
        self.free_workers() + self.failure.as_ref().map_or(self.vacant, |_| 0)
    }

    #[inline]
    fn free_workers(&self) -> usize {
        let has_own_calls = |id, worker: &Worker| {
            self.queue.has_others()
                && (self.queue.keyed(worker.index).is_some()
                    || self.has_calls_in(Lane::Reserved {
                        worker: id,
                        blocked: false,
                    }))
        };
        self.workers
            .iter()
            .filter(|&(&id, it)| it.is_free() && !has_own_calls(id, it))
            .count()
    }

    /// Starts a thread for each waiting call that has none, and for `extra` more calls.
    pub fn start_workers(&mut self, extra: usize) {
        if self.vacant == 0 || self.closing.as_ref().is_some_and(|it| it.dismissed) {
            return;
        }
        self.empty_injector();
        if self.failure.is_some() {
            return self.fail_unservable();
        }
        let mut unbound = self.queue.shared_len().saturating_add(extra);
        for (lane, calls) in self.queue.others().collect::<Vec<_>>() {
            match lane {
                Lane::Keyed(index, _) | Lane::Setup(index)
                    if self.indexes[usize::from(index)].is_none() =>
                {
                    self.start_worker(index);
                }
                Lane::Nested(_) => unbound = unbound.saturating_add(calls),
                _ => {}
            }
        }
        let wanted = match self.awaiting_ready.is_empty() {
            true => unbound.saturating_sub(self.free_workers()),
            false => self.vacant,
        };
        for _ in 0..wanted.min(self.vacant) {
            if let Some(index) = self.indexes.iter().position(Option::is_none) {
                self.start_worker(index as u16);
            }
        }
    }

    /// Lets threads start again, unless the last failure is fresh or final.
    /// Only a new request does this, so a broken module is never loaded in a loop.
    #[inline]
    pub fn retry_load(&mut self) {
        let may_retry = !self.config.is_actor;
        self.failure
            .take_if(|it| may_retry && self.now >= it.at + RETRY_LOAD_AFTER);
    }

    /// Fails what needs a thread that cannot be started.
    pub fn fail_unservable(&mut self) {
        let Some(cause) = self.failure.as_ref().map(|it| it.cause.clone()) else {
            return;
        };
        let mut reported = self.answer_ready(Some(&cause));
        let none_left = self.vacant == self.config.threads;
        let is_vacant: Vec<_> = self.indexes.iter().map(Option::is_none).collect();
        let is_unservable = |call: &Call| match Lane::of(call) {
            Lane::Keyed(index, _) | Lane::Setup(index) => is_vacant[usize::from(index)],
            Lane::Shared(_) => none_left,
            _ => false,
        };
        // Looking at every call is spared while some thread takes them.
        if none_left || self.queue.has_others() {
            reported |= self.fail_queued_where(is_unservable, &cause);
        }
        self.failure
            .iter_mut()
            .for_each(|failure| failure.reported |= reported);
    }

    /// Warns of a failed load that no caller was told of, once none will be.
    pub fn warn_of_failure(&mut self) {
        let is_loading = |it: &Worker| !it.was_ready() && it.reason().is_none();
        let is_settled =
            self.workers.values().any(Worker::was_ready) || !self.workers.values().any(is_loading);
        let Some(failure) = self
            .failure
            .as_mut()
            .filter(|it| is_settled && !it.reported)
        else {
            return;
        };
        failure.reported = true;
        let cause = failure.cause.clone();
        if !std::mem::replace(&mut self.warned_of_load, true) {
            self.tell_owner(ToOwner::Warning(cause));
        }
    }

    pub fn await_ready(&mut self, id: CallId) {
        self.awaiting_ready.push(id);
        self.start_workers(0);
        self.worker_ready();
    }

    pub fn worker_ready(&mut self) {
        self.warn_of_failure();
        let is_ready =
            |id: &Option<WorkerId>| id.is_some_and(|id| self.workers[&id].phase() == Phase::Ready);
        if self.indexes.iter().all(is_ready) {
            self.warned_of_load = false;
            self.answer_ready(None);
        }
    }

    /// Returns whether any request was waiting.
    pub fn answer_ready(&mut self, failure: Option<&Cause>) -> bool {
        let requests = std::mem::take(&mut self.awaiting_ready);
        for &id in &requests {
            let answer = match failure.cloned() {
                None => ToCaller::Returned {
                    part: 0,
                    value: Payload::default(),
                },
                Some(cause) => ToCaller::Failed {
                    part: 0,
                    count: 1,
                    cause,
                },
            };
            self.tell_caller(self.owner.id(), id, answer);
        }
        !requests.is_empty()
    }
}
