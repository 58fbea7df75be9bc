//! What the timer thread does for a pool.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::batch::BATCH_TIME;
use super::event::{Reason, ToOwner};
use super::finish::ANNOUNCE_WITHIN;
use super::injector::{KEPT_JOBS, WorkerId};
use super::queue::Lane;
use super::state::State;
use super::timer;
use super::worker::{Phase, Worker};

/// How often a pool is checked while calls wait, or threads start or end.
const CHECK_EVERY: Duration = Duration::from_millis(100);
/// How long a blocked owner gives a thread to get through its preloads.
const ATTACH_WITHIN: Duration = Duration::from_secs(30);
/// How long callers on other threads wait for the owner to learn why a thread died.
const EXPLAIN_WITHIN: Duration = Duration::from_millis(250);

impl State {
    pub fn tick(&mut self) {
        self.timer.take().into_iter().for_each(timer::cancel);
        let (now, overrun) = (self.now, BATCH_TIME + ANNOUNCE_WITHIN);
        // A slow item must hold up neither the results before it nor the items after it.
        self.reclaim_batches(|running| running.started + overrun <= now);
        self.announce_results();
        self.force_close_if_due();
        if self.next_check.is_some_and(|at| at <= now) {
            self.check();
        }
        let is_running = |it: &Worker| !matches!(it.phase(), Phase::Stopped(_));
        for id in
            self.workers_where(|it| is_running(it) && it.stop_at().is_some_and(|at| at <= now))
        {
            self.stop_worker(id, self.workers[&id].reason().unwrap_or(Reason::Stopped));
        }
        self.dismiss_idle();

        let stops = self
            .workers
            .values()
            .filter(|it| is_running(it))
            .filter_map(Worker::stop_at);
        let batches = self.batches.iter().map(|it| it.1.ends + ANNOUNCE_WITHIN);
        let first_deadline = self.deadlines.first().map(|it| it.0);
        let next = stops
            .chain(batches)
            .chain(first_deadline)
            .chain(self.next_check)
            .min();
        next.into_iter().for_each(|at| self.tick_by(at));
    }

    #[inline]
    pub fn start_checks(&mut self) {
        if self.next_check.is_none() {
            self.submissions.injector.lock().flags.checking = true;
            self.next_check = Some(self.now + CHECK_EVERY);
            self.tick_by(self.now + CHECK_EVERY);
        }
    }

    fn check(&mut self) {
        self.next_check = None;
        self.submissions.injector.lock().flags.checking = false;
        self.empty_injector();
        self.expire_promises();
        self.check_responsive();
        let is_unsettled = |it: &Worker| it.inbox().is_none() || it.vanished().is_some();
        let unsettled = self.workers_where(is_unsettled);
        unsettled.iter().for_each(|&id| self.check_alive(id));
        let is_closing = self.closing.as_ref().is_some_and(|it| !it.dismissed);
        if is_closing {
            self.end_unread();
        }
        if is_closing
            || !(self.queue.is_empty() && unsettled.is_empty() && self.promised_at.is_empty())
        {
            return self.start_checks();
        }
        self.submissions.injector.lock().trim();
        self.spare.shrink_to(KEPT_JOBS);
        self.running.shrink_to(KEPT_JOBS);
        self.queue.trim();
    }

    /// A worker with no call can still be busy, in a timer that a call left behind.
    /// One that misses two checks in a row is not counted on, so another thread is found.
    fn check_responsive(&mut self) {
        let any_waiting = !self.queue.is_empty();
        let mut any_missed = false;
        for worker in self
            .workers
            .values_mut()
            .filter(|it| it.phase() == Phase::Ready)
        {
            let missed = any_waiting && worker.slots.used() == 0;
            worker.poll.missed_checks = if missed {
                worker.poll.missed_checks + 1
            } else {
                0
            };
            any_missed |= missed;
        }
        // A push during a backoff starts no thread either.
        if any_missed && self.queue.shared_len() > 0 {
            self.notify_all();
        } else {
            self.start_workers(0);
        }
    }

    /// Node tells of a thread's end only through the owner's event loop, which may not be turning.
    fn check_alive(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.get(&id) else {
            return;
        };
        let owner_is_blocked = self.owner.blocked.load(Relaxed);
        if let Some(since) = worker.vanished() {
            let others_wait = self.callers.keys().any(|&thread| thread != self.owner.id());
            if owner_is_blocked || (others_wait && since + EXPLAIN_WITHIN <= self.now) {
                self.end_worker(id);
            }
        } else if worker.phase() == Phase::Ordered {
            // An owner that was exiting has let the order pass, and may yet need the thread.
            self.tell_owner(ToOwner::Start);
        } else if owner_is_blocked {
            // One that ends before Node has set it up leaves no trace but its silence.
            if worker.changed() + ATTACH_WITHIN > self.now {
                return self.tell_owner(ToOwner::Probe { worker: id });
            }
            self.tell_owner(ToOwner::Stop { worker: id });
            self.end_worker(id);
        }
    }

    fn dismiss_idle(&mut self) {
        let Some(timeout) = self.config.idle_timeout else {
            return;
        };
        self.empty_injector();
        while self.config.threads - self.vacant > self.config.min_threads
            && self.awaiting_ready.is_empty()
            && self.queue.shared_len() == 0
        {
            let is_idle = |&(&id, it): &(&WorkerId, &Worker)| {
                let own_lanes = [
                    Lane::Setup(it.index),
                    Lane::Reserved {
                        worker: id,
                        blocked: false,
                    },
                ];
                it.phase() == Phase::Ready
                    && it.slots.calls() == 0
                    && self.queue.keyed(it.index).is_none()
                    && !own_lanes.into_iter().any(|lane| self.has_calls_in(lane))
            };
            let idle = self
                .workers
                .iter()
                .filter(is_idle)
                .map(|(&id, it)| (it.changed(), id));
            let Some((since, id)) = idle.min() else {
                return;
            };
            match since.checked_add(timeout) {
                Some(due) if due <= self.now => self.dismiss(id, Reason::Idle),
                due => return due.into_iter().for_each(|due| self.tick_by(due)),
            }
        }
    }
}
