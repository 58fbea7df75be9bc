//! What only a split needs of the pool's state. `parts` has what it shares with a map.

use super::event::{CallId, Cause, ToCaller, ToWorker, Total};
use super::group::{Group, Work};
use super::ranges::RangeBatch;
use super::running::Running;
use super::state::State;

impl State {
    /// Sends a batch's results. Its running call goes on as the one range that has not ended.
    #[inline(never)]
    pub fn end_range_batch(&mut self, batch: RangeBatch) {
        let Some(running) = self.running.get_mut(&batch.id).filter(|it| it.is_live()) else {
            return;
        };
        running.part = batch.part;
        if batch.results.count > 0 {
            let (caller, id) = (running.caller, running.header.id);
            self.send_to_caller(caller, id, ToCaller::Results(batch.results), false);
        }
    }

    /// Sends the outcome of a range that was live. Its caller needs nothing until `Released`.
    #[inline(never)]
    pub fn range_ended(&mut self, running: &Running, event: ToCaller, total: Total) {
        let (id, worker) = (running.header.id, running.worker);
        self.send_to_caller(running.caller, id, event, false);
        if total == Total::Failed {
            self.fail_split(id, total, &Cause::Orphaned, false);
        }
        // Told now, the worker has this out of the way before a next split can come.
        if let Some(group) = self.groups.get_mut(&id)
            && group.parts_waiting() == 0
            && let Some(position) = group.workers.iter().position(|&it| it == worker)
        {
            group.workers.swap_remove(position);
            self.tell_worker(worker, ToWorker::Forget { call: id });
        }
    }

    /// Its other ranges are cancelled with `cause`, which its caller also hears with `tell`.
    pub fn fail_split(&mut self, id: CallId, total: Total, cause: &Cause, tell: bool) -> bool {
        let Some(Group {
            work: Work::Ranges(split),
            call,
            ..
        }) = self.groups.get_mut(&id)
        else {
            return false;
        };
        let caller = call.caller;
        split.ranges.clear();
        if std::mem::replace(&mut split.has_failed, true) {
            return false;
        }
        match tell {
            true => self.fail(caller, id, 0..1, cause),
            false => self.metrics.count(total, 1),
        }
        self.cancel_running_parts(id, 0, cause);
        self.refresh_group(id);
        true
    }
}
