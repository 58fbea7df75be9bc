//! Turns a lane's first call into a running one.

use std::sync::Arc;

use super::batch::Batch;
use super::call::{Call, Header, Kind, Timeout};
use super::call_batch::CallBatch;
use super::event::CallId;
use super::injector::WorkerId;
use super::payload::Payload;
use super::queue::Lane;
use super::ranges::RangeBatch;
use super::running::Running;
use super::state::State;
use super::take::Next;
use super::worker::Worker;

/// A call for a worker to run.
pub struct Taken {
    /// What the worker knows it by. For a part, that is not the header's id.
    pub id: CallId,
    pub header: Header,
    pub is_nested: bool,
    pub is_replay: bool,
    /// A range's bounds, or the positions of the items that `payload` packs.
    pub parts: (u64, u64),
    pub payload: Payload,
    pub args: Args,
}

impl Taken {
    /// Takes the call's payload.
    #[inline(always)]
    pub(super) fn new(id: CallId, call: &mut Call) -> Self {
        Self {
            id,
            header: call.header,
            is_nested: call.options().parent.is_some(),
            is_replay: call.is_replay(),
            parts: (0, 0),
            payload: std::mem::take(&mut call.payload),
            args: Args::None,
        }
    }
}

/// The arguments that the parts of a map or a split share.
pub enum Args {
    None,
    /// The worker must keep these until `Forget`.
    New(Arc<Payload>),
    Known,
}

/// What a worker takes with it from under the pool's lock. It is filled in place, as it is large.
#[derive(Default)]
pub(super) struct Handover {
    pub call: Option<Taken>,
    /// Lets the worker go on to more items, ranges or calls without the lock.
    pub items: Option<Arc<Batch>>,
    pub ranges: Option<RangeBatch>,
    pub calls: Option<Arc<CallBatch>>,
}

impl State {
    /// Starts a lane's first call, or reserves it if the worker lacks any of its attachments.
    /// `None` if that was the entry of a split whose ranges have all been claimed since.
    #[inline]
    pub fn start_from(&mut self, id: WorkerId, lane: Lane, out: &mut Handover) -> Option<Next> {
        let (order, mut call) = self.queue.pop(lane)?;
        let is_plain = matches!(call.header.kind, Kind::Run | Kind::Stream);
        if !(is_plain && call.payload.extras.is_none() || self.request_attachments(&call, id)) {
            let blocked = self.workers.get(&id)?.poll.blocked_in.is_some();
            self.queue.insert(
                Lane::Reserved {
                    worker: id,
                    blocked,
                },
                order,
                call,
            );
            return Some(Next::Nothing);
        }
        self.backoff.took(id, 1);
        self.last_part -= i64::from(!is_plain);
        let running_id = if is_plain {
            call.header.id
        } else {
            self.last_part
        };
        out.call = Some(Taken::new(running_id, &mut call));
        match call.header.kind {
            Kind::Run | Kind::Stream => {
                self.begin(running_id, &mut call, id, 0, true);
                if self.backoff.jobs_are_tiny() && !self.queue.is_empty() {
                    out.calls = self.batch_after(&call, id, lane);
                }
            }
            Kind::Setup => self.begin_setup(running_id, call, id),
            Kind::Map | Kind::Split => {
                if self.begin_part(out, call, id).is_none() {
                    out.call = None;
                    return None;
                }
            }
        }
        Some(Next::Call)
    }

    /// Whether the worker has all that the call needs. What it lacks, the caller is asked to post.
    #[inline(never)]
    fn request_attachments(&self, call: &Call, worker: WorkerId) -> bool {
        let Some(inbox) = self.workers.get(&worker).and_then(Worker::inbox) else {
            return false;
        };
        let attachments = self
            .payloads_of(call, worker)
            .flat_map(Payload::attachments);
        attachments
            .filter(|it| !it.request(inbox.id(), call.caller))
            .count()
            == 0
    }

    /// What a worker is given when it takes this entry of the queue.
    pub fn payloads_of<'a>(
        &'a self,
        call: &'a Call,
        worker: WorkerId,
    ) -> impl Iterator<Item = &'a Payload> {
        let of_group = self
            .groups
            .get(&call.header.id)
            .map(|it| it.next_payloads(call.index, worker));
        of_group.into_iter().flatten().chain([&call.payload])
    }

    /// Makes a call, or a part of one, a running call. It `counts` if the stats take it for a call.
    #[inline(always)]
    pub fn begin(
        &mut self,
        id: CallId,
        call: &mut Call,
        worker_id: WorkerId,
        part: u64,
        counts: bool,
    ) {
        let (now, kind, options) = (self.now, call.header.kind, call.options());
        let parent = options
            .parent
            .and_then(|id| Some((id, self.running.get(&id)?)));
        let mut running = Running::new(call, worker_id, part, parent, now);
        let Some(worker) = self.workers.get_mut(&worker_id) else {
            return;
        };
        if worker.slots.calls() == 0 {
            worker.toggle_busy(now);
        }
        worker.slots.add(running.slot());
        if kind != Kind::Split {
            // A whole deadline has been in `deadlines` since the call was submitted.
            running.replace_deadline(call.whole_deadline());
        }
        self.running.insert(id, running);
        if let Some(Timeout::Running(time)) = options.timeout {
            self.set_deadline(id, Some(time));
        }
        if counts {
            self.metrics.wait.record(now - call.submitted, 1);
            self.count_calls(worker_id, u64::from(options.parent.is_none()));
        }
    }
}
