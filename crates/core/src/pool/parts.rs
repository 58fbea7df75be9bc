//! Running the parts of maps and splits.
//!
//! A group waits in the queue as one entry. Each time that a worker takes from it, the entry goes
//! to the back, so groups and other calls take turns.

use std::sync::Arc;

use smallvec::SmallVec;

use super::batch::{BATCH_TIME, Batch};
use super::begin::{Args, Handover};
use super::call::Call;
use super::event::{CallId, Cause, ToCaller, ToWorker, Total};
use super::finish::{ANNOUNCE_WITHIN, Pace};
use super::group::{Chunk, Group, Parts, Work};
use super::injector::WorkerId;
use super::packed::Packed;
use super::payload::ThreadId;
use super::ranges::RangeBatch;
use super::running::Running;
use super::state::State;

impl State {
    pub fn open_group(&mut self, call: Call, parts: Parts) {
        let id = call.header.id;
        self.groups
            .insert(id, Group::new(call, parts, self.config.threads));
        self.parts_added(id);
    }

    /// Returns the position up to which items may be read.
    pub fn push_items(
        &mut self,
        caller: ThreadId,
        id: CallId,
        index: Option<u16>,
        packed: Packed,
    ) -> u64 {
        let part = packed.first;
        self.accept_items(id, index, packed)
            .unwrap_or_else(|cause| {
                self.metrics.count(Total::Refused, 1);
                self.tell_caller(caller, id, ToCaller::Refused { part, cause });
                0
            })
    }

    fn accept_items(
        &mut self,
        id: CallId,
        index: Option<u16>,
        packed: Packed,
    ) -> Result<u64, Cause> {
        let is_nested = self
            .groups
            .get(&id)
            .is_some_and(|it| it.call.options().parent.is_some());
        if self.closing.is_some() && !is_nested {
            return Err(Cause::Closed);
        }
        // Items that came back from a batch must not get ahead of one that a worker has reserved.
        let must_go_singly = !packed.payload.attachments().is_empty();
        if must_go_singly {
            self.reclaim_batches(|running| running.header.id == id);
        }
        let items = self
            .groups
            .get_mut(&id)
            .and_then(Group::items)
            .filter(|it| it.is_open());
        let items = items.ok_or(Cause::Orphaned)?;
        if must_go_singly {
            items.stop_batching();
        }
        items.push(
            index,
            Chunk {
                items: packed,
                submitted: self.now,
            },
        );
        let limit = items.read_limit(self.config.threads, self.config.concurrency);
        self.retry_load();
        self.parts_added(id);
        Ok(limit)
    }

    fn parts_added(&mut self, id: CallId) {
        self.refresh_group(id);
        // Its one entry would start only one thread at a time.
        if let Some(group) = self.groups.get(&id).filter(|it| it.entries.contains(&None)) {
            self.start_workers(group.parts_waiting().saturating_sub(1) as usize);
        }
    }

    pub fn take_results(&mut self, id: CallId, taken: u64, bytes: u64) -> u64 {
        // The next push to a map that has been cancelled says why.
        let Some(items) = self.groups.get_mut(&id).and_then(Group::items) else {
            return taken + 1;
        };
        items.results_taken(taken, bytes, self.now);
        let limit = items.read_limit(self.config.threads, self.config.concurrency);
        self.refresh_group(id);
        limit
    }

    /// Brings a group's entries in the queue up to date, or ends it if it is done.
    pub fn refresh_group(&mut self, id: CallId) {
        let Some(group) = self.groups.get_mut(&id) else {
            return;
        };
        let runnable = group.runnable();
        let before = std::mem::replace(&mut group.entries, runnable.clone());
        let added = runnable.iter().filter(|it| !before.contains(it));
        let added: SmallVec<_, 1> = added.map(|&index| group.call.entry(index)).collect();
        for &index in before.iter().filter(|it| !runnable.contains(it)) {
            self.dequeue(id, index);
        }
        added.into_iter().for_each(|entry| self.enqueue(entry));

        let Some(group) = self.groups.get(&id) else {
            return;
        };
        // A blocked caller's process needs no holding.
        let is_active =
            !(group.call.header.blocking || group.entries.is_empty() && group.running.is_empty());
        if group.is_done() {
            self.end_group(id);
        } else if is_active != group.hold.is_some() {
            let hold = is_active.then(|| self.hold(group.call.caller)).flatten();
            self.groups.entry(id).and_modify(|group| group.hold = hold);
        }
    }

    fn end_group(&mut self, id: CallId) {
        let Some(group) = self.groups.remove(&id) else {
            return;
        };
        if let Some(deadline) = group.call.whole_deadline() {
            self.deadlines.remove(&(deadline, id));
        }
        for &worker in &group.workers {
            self.tell_worker(worker, ToWorker::Forget { call: id });
        }
        self.unnest(group.call.options().parent, id);
        if let Work::Ranges(split) = &group.work {
            self.metrics
                .count(Total::Completed, u64::from(!split.has_failed));
            self.tell_caller(group.call.caller, id, ToCaller::Released(None));
        }
    }

    /// Fills in `out` with the next part of the group whose entry this is.
    #[inline(never)]
    pub fn begin_part(
        &mut self,
        out: &mut Handover,
        mut entry: Call,
        worker: WorkerId,
    ) -> Option<()> {
        let (id, index) = (entry.header.id, entry.index);
        let (start, taker) = (out.call.as_mut()?, self.workers.get(&worker)?);
        let calls_left = (self.config.recycle_calls).saturating_sub(taker.calls_started());
        let group = self.groups.get_mut(&id)?;
        group.entries.retain(|&other| other != index);
        let (part, counts) = match &mut group.work {
            Work::Ranges(split) => {
                // Whoever claimed the last range is still running, and will end the split.
                let batch = RangeBatch::begin(start.id, &split.ranges, self.now)?;
                start.parts = batch.bounds();
                let is_first = !std::mem::replace(&mut split.has_started, true);
                (out.ranges.insert(batch).part, is_first)
            }
            Work::Items(items) => {
                let Chunk { items, submitted } =
                    items.take_batch(index, self.config.threads, calls_left)?;
                if items.count > 1 {
                    let batch =
                        Arc::new(Batch::new(items.copy_from(0), submitted, index, self.now));
                    self.batches.push((start.id, Arc::clone(&batch)));
                    out.items = Some(batch);
                }
                (start.parts, entry.submitted) = ((items.first, items.end()), submitted);
                start.payload = items.payload;
                (items.first, true)
            }
        };
        start.args = match &group.args {
            None => Args::None,
            Some(_) if group.workers.contains(&worker) => Args::Known,
            Some(args) => {
                group.workers.push(worker);
                Args::New(Arc::clone(args))
            }
        };
        group.running.insert(start.id);
        if out.items.is_some() {
            self.tick_by(self.now + BATCH_TIME + ANNOUNCE_WITHIN);
        }
        self.begin(start.id, &mut entry, worker, part, counts);
        self.refresh_group(id);
        Some(())
    }

    /// Sends the outcome of an item that was live.
    #[inline(never)]
    pub fn item_ended(&mut self, running: &Running, event: ToCaller, total: Total, size: u64) {
        let (header, caller) = (running.header, running.caller);
        let Some(group) = self.groups.get_mut(&header.id) else {
            return;
        };
        let waiting = group.parts_waiting();
        let Some(items) = group.items() else { return };
        items.results_sent(1, size);
        self.metrics.count(total, 1);
        let time = self.now - running.started;
        self.deliver(
            caller,
            header,
            event,
            Pace {
                results: 1,
                time,
                waiting,
            },
        );
    }

    #[inline(never)]
    pub fn part_released(&mut self, part: CallId, id: CallId) {
        self.groups
            .entry(id)
            .and_modify(|group| _ = group.running.remove(&part));
        self.refresh_group(id);
    }

    /// Cancels a whole split, or a map's items from position `from` on. False if it was cancelled before.
    pub fn cancel_parts(&mut self, id: CallId, from: u64, cause: &Cause) -> bool {
        self.reclaim_batches(|running| running.header.id == id);
        let Some(group) = self.groups.get_mut(&id) else {
            return false;
        };
        let caller = group.call.caller;
        let Some(items) = group.items() else {
            return self.fail_split(id, cause.total(), cause, true);
        };
        let dropped = items.end(from);
        self.cancel_running_parts(id, from, cause);
        dropped
            .into_iter()
            .for_each(|parts| self.fail(caller, id, parts, cause));
        self.refresh_group(id);
        true
    }

    pub fn cancel_running_parts(&mut self, id: CallId, from: u64, cause: &Cause) {
        let Some(group) = self.groups.get(&id) else {
            return;
        };
        let is_later = |part: &CallId| self.running.get(part).is_some_and(|it| it.part >= from);
        let mut parts: Vec<_> = group.running.iter().copied().filter(is_later).collect();
        parts.sort_unstable_by_key(|part| -part);
        parts
            .into_iter()
            .for_each(|part| _ = self.cancel_running(part, cause));
    }

    /// Fails at most `count` of the items that an entry stood for, or else its whole split.
    /// The entry must be out of the queue.
    pub fn fail_entry(&mut self, id: CallId, index: Option<u16>, mut count: u64, cause: &Cause) {
        let Some(group) = self.groups.get_mut(&id) else {
            return;
        };
        group.entries.retain(|&other| other != index);
        let caller = group.call.caller;
        if group.items().is_none() {
            self.cancel_parts(id, 0, cause);
        }
        while count > 0
            && let Some(items) = self.groups.get_mut(&id).and_then(Group::items)
            && let Some(Chunk { items, .. }) = items.take(index, count)
        {
            count -= items.count;
            self.fail(caller, id, items.first..items.end(), cause);
        }
        self.refresh_group(id);
    }

    /// Ends a map's items that have not started, and lets the rest finish.
    pub fn fail_waiting_items(&mut self, id: CallId, cause: &Cause) {
        let Some(group) = self.groups.get_mut(&id) else {
            return;
        };
        let caller = group.call.caller;
        for parts in group.items().map(|items| items.end(0)).unwrap_or_default() {
            self.fail(caller, id, parts, cause);
        }
        self.refresh_group(id);
    }

    /// As a part ends, reclaims its batch, and sizes the next ones by its time.
    #[inline(never)]
    pub fn finish_batch(&mut self, part: CallId) {
        let Some(running) = self.running.get(&part) else {
            return;
        };
        let (id, time) = (running.header.id, self.now - running.started);
        let finished = self.reclaim_batch(part);
        if let Some(items) = self.groups.get_mut(&id).and_then(Group::items)
            && (finished.is_some() || items.takes_singly())
        {
            items.measure(finished.unwrap_or(0) + 1, time);
        }
    }

    /// Returns whether any batch's running call passed `test`.
    #[inline]
    pub fn reclaim_batches(&mut self, test: impl Fn(&Running) -> bool) -> bool {
        if self.batches.is_empty() {
            return false;
        }
        let parts = self.batches.iter().map(|it| it.0);
        let parts: Vec<_> = parts
            .filter(|part| self.running.get(part).is_some_and(&test))
            .collect();
        parts.iter().for_each(|&part| _ = self.reclaim_batch(part));
        !parts.is_empty()
    }

    /// Sends a batch's results, and puts back its items that have not started. The part goes on as
    /// the one item that is running. Returns how many had finished.
    pub fn reclaim_batch(&mut self, part: CallId) -> Option<u64> {
        let position = self.batches.iter().position(|it| it.0 == part)?;
        let batch = self.batches.swap_remove(position).1;
        let reclaimed = batch.reclaim()?;
        let running = self.running.get_mut(&part)?;
        let Running {
            header,
            caller,
            worker,
            started,
            ..
        } = *running;
        let (count, is_outermost) = (reclaimed.results.count, running.parent().is_none());
        (running.part, running.started) = (reclaimed.results.end(), reclaimed.item_started);
        let items = self.groups.get_mut(&header.id)?.items()?;
        if reclaimed.unstarted.count > 0 {
            items.put_back(
                batch.index,
                Chunk {
                    items: reclaimed.unstarted,
                    submitted: batch.submitted,
                },
            );
        }
        if count > 0 {
            items.results_sent(count, reclaimed.results.payload.size());
            let time = (reclaimed.item_started - started) / count as u32;
            self.metrics.count(Total::Completed, count);
            self.metrics.run.record(time, count);
            self.metrics.wait.record(started - batch.submitted, count);
            self.count_calls(worker, count * u64::from(is_outermost));
            let pace = Pace {
                results: count,
                time,
                waiting: self.groups.get(&header.id)?.parts_waiting(),
            };
            self.deliver(caller, header, ToCaller::Results(reclaimed.results), pace);
        }
        self.refresh_group(header.id);
        Some(count)
    }
}
