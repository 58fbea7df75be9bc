//! A map or a split: one call with many parts, which workers take a few at a time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::batch::BATCH_TIME;
use super::call::Call;
use super::event::CallId;
use super::inbox::Hold;
use super::injector::WorkerId;
use super::packed::Packed;
use super::payload::Payload;
use super::ranges::Ranges;
use super::running::MAX_BYTES_AHEAD;
use crate::time::Instant;

/// How many items a map reads until a result shows how large results are.
const FIRST_ITEMS_AHEAD: u64 = 64;
/// A split's default. A nested one has fewer, because it often takes only microseconds.
const RANGES_PER_THREAD: u64 = 32;
const NESTED_RANGES_PER_THREAD: u64 = 4;

/// What a caller asks for.
#[derive(Clone, Copy)]
pub enum Parts {
    Ranges { length: u64, pieces: Option<u64> },
    Items { ahead: u64, ordered: bool },
}

pub(super) struct Group {
    pub call: Call,
    pub args: Option<Arc<Payload>>,
    /// The workers that have been given `args`.
    pub workers: SmallVec<WorkerId, 4>,
    /// The indexes for which it has an entry in the queue.
    pub entries: SmallVec<Option<u16>, 2>,
    /// Its running parts, cancelled ones too.
    pub running: FxHashSet<CallId>,
    pub hold: Option<Hold>,
    pub work: Work,
}

pub(super) enum Work {
    Ranges(Split),
    Items(Items),
}

pub(super) struct Split {
    pub ranges: Arc<Ranges>,
    pub has_started: bool,
    /// Set when it fails or is cancelled.
    pub has_failed: bool,
}

pub(super) struct Chunk {
    pub items: Packed,
    pub submitted: Instant,
}

pub(super) struct Items {
    /// The items that have not started, by the thread that they are bound to. None is empty.
    lanes: BTreeMap<Option<u16>, VecDeque<Chunk>>,
    waiting: u64,
    is_open: bool,
    ordered: bool,
    ahead: u64,
    /// How many results its reader has taken, the size of those that it has not, and when it last took any.
    taken: u64,
    unread_bytes: u64,
    last_read: Instant,
    /// The largest sizes of late.
    item_size: u64,
    result_size: Option<u64>,
    /// How many items a worker takes at a time. `None` once it must take them singly.
    batch_size: Option<u64>,
}

impl Group {
    pub fn new(mut call: Call, parts: Parts, threads: usize) -> Self {
        let options = call.options();
        let work = match parts {
            Parts::Ranges { length, pieces } => {
                let each = options
                    .parent
                    .map_or(RANGES_PER_THREAD, |_| NESTED_RANGES_PER_THREAD);
                let pieces = pieces.unwrap_or(each * threads as u64);
                Work::Ranges(Split {
                    ranges: Arc::new(Ranges::new(length, pieces)),
                    has_started: false,
                    has_failed: false,
                })
            }
            Parts::Items { ahead, ordered } => Work::Items(Items {
                lanes: BTreeMap::new(),
                waiting: 0,
                is_open: true,
                ordered,
                ahead,
                taken: 0,
                unread_bytes: 0,
                last_read: call.submitted,
                item_size: 1,
                result_size: None,
                // Only an item that runs by itself has a deadline of its own.
                batch_size: options.timeout.is_none().then_some(1),
            }),
        };
        let args = std::mem::take(&mut call.payload);
        Self {
            call,
            args: (!args.bytes.is_empty()).then(|| Arc::new(args)),
            workers: SmallVec::new(),
            entries: SmallVec::new(),
            running: FxHashSet::default(),
            hold: None,
            work,
        }
    }

    pub fn items(&mut self) -> Option<&mut Items> {
        match &mut self.work {
            Work::Items(items) => Some(items),
            Work::Ranges(_) => None,
        }
    }

    pub fn parts_waiting(&self) -> u64 {
        match &self.work {
            Work::Ranges(split) => split.ranges.unclaimed(),
            Work::Items(items) => items.waiting,
        }
    }

    /// The indexes for which a part may start now.
    pub fn runnable(&self) -> SmallVec<Option<u16>, 2> {
        match &self.work {
            Work::Ranges(split) => (split.ranges.unclaimed() > 0)
                .then_some(None)
                .into_iter()
                .collect(),
            Work::Items(items) => {
                // The item that its reader waits for must run, however much is unread behind it.
                let is_awaited = |first: &Chunk| items.ordered && first.items.first <= items.taken;
                let has_room = items.unread_bytes < MAX_BYTES_AHEAD;
                let lanes = items.lanes.iter();
                let runnable =
                    lanes.filter(|(_, lane)| has_room || lane.front().is_some_and(is_awaited));
                runnable.map(|(&index, _)| index).collect()
            }
        }
    }

    pub fn is_done(&self) -> bool {
        let is_open = matches!(&self.work, Work::Items(items) if items.is_open);
        !is_open && self.running.is_empty() && self.parts_waiting() == 0
    }

    /// In the stats, each item of a map is a call, and a whole split is one.
    pub fn calls_queued(&self) -> u64 {
        match &self.work {
            Work::Ranges(split) => u64::from(!split.has_started && !split.has_failed),
            Work::Items(items) => items.waiting,
        }
    }

    pub fn is_running_split(&self) -> bool {
        matches!(&self.work, Work::Ranges(it) if it.has_started && !it.has_failed)
    }

    /// For a map whose items wait for its reader, when that was last heard of.
    pub fn unread_since(&self) -> Option<Instant> {
        let Work::Items(items) = &self.work else {
            return None;
        };
        (items.waiting > 0 && self.entries.is_empty()).then_some(items.last_read)
    }

    /// What a worker would be given with the next part for `index`.
    pub fn next_payloads(
        &self,
        index: Option<u16>,
        worker: WorkerId,
    ) -> impl Iterator<Item = &Payload> {
        let args = self
            .args
            .as_deref()
            .filter(|_| !self.workers.contains(&worker));
        let chunk = match &self.work {
            Work::Items(items) => items.lanes.get(&index).and_then(VecDeque::front),
            Work::Ranges(_) => None,
        };
        args.into_iter().chain(chunk.map(|it| &it.items.payload))
    }
}

impl Items {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn push(&mut self, index: Option<u16>, chunk: Chunk) {
        let size = chunk.items.payload.size() / chunk.items.count;
        self.item_size = size.max(self.item_size * 7 / 8).max(1);
        self.waiting += chunk.items.count;
        self.lanes.entry(index).or_default().push_back(chunk);
    }

    /// Returns items that a worker had taken, and did not start.
    pub fn put_back(&mut self, index: Option<u16>, chunk: Chunk) {
        self.waiting += chunk.items.count;
        let lane = self.lanes.entry(index).or_default();
        lane.insert(
            lane.partition_point(|it| it.items.first < chunk.items.first),
            chunk,
        );
    }

    /// Takes a batch of at most `limit` items, and leaves the other threads their share.
    pub fn take_batch(&mut self, index: Option<u16>, threads: usize, limit: u64) -> Option<Chunk> {
        let share = self.waiting.div_ceil(threads as u64);
        self.take(
            index,
            self.batch_size.unwrap_or(1).min(share).min(limit).max(1),
        )
    }

    /// Takes at most `count` items from a lane's first chunk.
    pub fn take(&mut self, index: Option<u16>, count: u64) -> Option<Chunk> {
        let lane = self.lanes.get_mut(&index)?;
        let mut chunk = lane.pop_front()?;
        if count < chunk.items.count {
            lane.push_front(Chunk {
                items: chunk.items.split_off(count),
                ..chunk
            });
        } else if lane.is_empty() {
            self.lanes.remove(&index);
        }
        self.waiting -= chunk.items.count;
        Some(chunk)
    }

    /// Refuses further items, and drops those from position `from` on. Returns their positions.
    pub fn end(&mut self, from: u64) -> Vec<Range<u64>> {
        self.is_open = false;
        let mut dropped = Vec::new();
        self.lanes.retain(|_, lane| {
            while let Some(mut last) = lane.pop_back_if(|it| it.items.end() > from) {
                dropped.push(last.items.first.max(from)..last.items.end());
                if last.items.first < from {
                    last.items.split_off(from - last.items.first);
                    lane.push_back(last);
                }
            }
            !lane.is_empty()
        });
        self.waiting -= dropped.iter().map(|it| it.end - it.start).sum::<u64>();
        dropped.sort_unstable_by_key(|it| it.start);
        dropped
    }

    pub fn stop_batching(&mut self) {
        self.batch_size = None;
    }

    /// Sizes the next batches by the time that `count` items have just taken.
    pub fn measure(&mut self, count: u64, time: Duration) {
        // A model checker must get the same answer each time.
        let time = if cfg!(loom) { Duration::ZERO } else { time };
        let fitting = BATCH_TIME.as_nanos() * u128::from(count) / time.as_nanos().max(1);
        self.batch_size = self
            .batch_size
            .and(Some((fitting as u64).clamp(1, 2 * count)));
    }

    pub fn takes_singly(&self) -> bool {
        self.batch_size == Some(1)
    }

    pub fn results_sent(&mut self, count: u64, bytes: u64) {
        self.unread_bytes += bytes;
        self.result_size = Some((bytes / count).max(self.result_size.unwrap_or(0) * 7 / 8));
    }

    pub fn results_taken(&mut self, taken: u64, bytes: u64, now: Instant) {
        (self.taken, self.last_read) = (taken, now);
        self.unread_bytes = self.unread_bytes.saturating_sub(bytes);
    }

    /// The position up to which its caller may read items.
    pub fn read_limit(&self, threads: usize, concurrency: usize) -> u64 {
        let fitting = MAX_BYTES_AHEAD / self.item_size.max(self.result_size.unwrap_or(0));
        let slots = threads.saturating_mul(concurrency) as u64;
        let at_first = self
            .result_size
            .map_or(FIRST_ITEMS_AHEAD.max(slots), |_| u64::MAX);
        // However large the items, each thread gets one to run and one to go on with.
        self.taken.saturating_add(
            fitting
                .min(at_first)
                .max(2 * threads as u64)
                .min(self.ahead),
        )
    }
}
