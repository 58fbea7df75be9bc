//! Set-ups: calls that every thread runs before any other, and that later threads replay.

use super::call::{Call, UNNUMBERED};
use super::event::{CallId, Cause, ToCaller, ToOwner};
use super::injector::WorkerId;
use super::payload::Payload;
use super::queue::Lane;
use super::running::Running;
use super::state::{Refusal, Setup, State};
use super::worker::{Phase, Worker};

impl State {
    pub fn add_setup(&mut self, call: Call) -> Result<(), Refusal> {
        let staying = self.workers.values().filter(|it| it.reason().is_none());
        let mut indexes: Vec<_> = staying.map(|it| it.index).collect();
        if indexes.is_empty() {
            indexes.push(self.indexes.iter().position(Option::is_none).unwrap_or(0) as u16);
        }
        let mut entries = Vec::new();
        for index in indexes {
            let payload = call.payload.try_clone().map_err(|_| Refusal::OutOfMemory)?;
            entries.push(Call {
                payload,
                ..call.entry(Some(index))
            });
        }
        self.setups.push(Setup {
            call,
            waiting: entries.len(),
        });
        entries.into_iter().for_each(|entry| self.enqueue(entry));
        Ok(())
    }

    pub fn construct(&mut self, call: Call) {
        self.setups.push(Setup { call, waiting: 0 });
        self.start_worker(0);
    }

    /// Queues the set-ups for a worker whose module has loaded.
    pub fn loaded(&mut self, id: WorkerId) {
        let Some(worker) = self
            .workers
            .get_mut(&id)
            .filter(|it| it.phase() == Phase::Loading)
        else {
            return;
        };
        worker.enter(Phase::Replaying, self.now);
        let index = worker.index;
        // Those that were given since it started wait for it already, and are the newest.
        let given: Vec<_> = std::iter::from_fn(|| self.queue.pop(Lane::Setup(index))).collect();
        let is_given = |setup: &&Setup| {
            given
                .iter()
                .any(|it| it.1.header.id == setup.call.header.id)
        };
        for setup in self.setups.iter().filter(|it| !is_given(it)) {
            let mut replay = setup.call.entry(Some(index));
            replay.extra.get_or_insert_default().is_replay = true;
            // Without its arguments it fails, and so does the load.
            replay.payload = setup.call.payload.try_clone().unwrap_or_default();
            self.queue.push(replay);
        }
        given
            .into_iter()
            .for_each(|(_, call)| _ = self.queue.push(call));
        self.ready_if_replayed(id);
    }

    fn ready_if_replayed(&mut self, id: WorkerId) {
        let Some(worker) = self
            .workers
            .get_mut(&id)
            .filter(|it| it.phase() == Phase::Replaying)
        else {
            return;
        };
        if !self
            .queue
            .front(Lane::Setup(worker.index))
            .is_some_and(|it| it.1.is_replay())
        {
            worker.enter(Phase::Ready, self.now);
            self.tell_owner(ToOwner::Ready { worker: id });
            self.worker_ready();
        }
    }

    pub fn next_setup(&self, worker: &Worker) -> Option<Lane> {
        let may_start = matches!(worker.phase(), Phase::Replaying | Phase::Ready)
            && worker.poll.blocked_in.is_none()
            && !worker.poll.setting_up
            && worker.slots.used() < self.config.concurrency;
        Some(Lane::Setup(worker.index)).filter(|&lane| may_start && self.has_calls_in(lane))
    }

    #[inline(never)]
    pub fn begin_setup(&mut self, part: CallId, mut call: Call, worker: WorkerId) {
        self.workers
            .entry(worker)
            .and_modify(|it| it.poll.setting_up = true);
        self.begin(part, &mut call, worker, 0, false);
    }

    #[inline(never)]
    pub fn setup_ended(&mut self, running: &Running, event: ToCaller) {
        let Some(worker) = self.workers.get_mut(&running.worker) else {
            return;
        };
        worker.poll.setting_up = false;
        // A replay that throws never gets here: it ends its thread.
        if worker.phase() == Phase::Replaying {
            return self.ready_if_replayed(running.worker);
        }
        let Some(position) = self.pending_setup(running.header.id) else {
            return;
        };
        if matches!(event, ToCaller::Threw { .. }) {
            self.setups.remove(position);
            return self.tell_caller(running.caller, running.header.id, event);
        }
        self.setups[position].waiting -= 1;
        if self.setups[position].waiting > 0 {
            return;
        }
        let target = running.header.target;
        let is_same =
            |it: &Setup| it.call.header.target == target && target != UNNUMBERED && it.waiting == 0;
        if let Some(older) = self.setups[..position].iter().position(is_same) {
            self.setups[older] = self.setups.remove(position);
        }
        let done = ToCaller::Returned {
            part: 0,
            value: Payload::default(),
        };
        self.tell_caller(running.caller, running.header.id, done);
    }

    pub fn fail_setup(&mut self, id: CallId, cause: &Cause) {
        if let Some(position) = self.pending_setup(id) {
            let caller = self.setups.remove(position).call.caller;
            self.tell_caller(
                caller,
                id,
                ToCaller::Failed {
                    part: 0,
                    count: 1,
                    cause: cause.clone(),
                },
            );
        }
    }

    fn pending_setup(&self, id: CallId) -> Option<usize> {
        self.setups
            .iter()
            .position(|it| it.call.header.id == id && it.waiting > 0)
    }
}
