//! The calls that wait, in lanes by who may take them. Any of them can be taken out cheaply.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::call::{Call, Kind, Name, Priority};
use super::event::CallId;
use super::injector::{KEPT_JOBS, WorkerId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    Shared(Priority),
    /// For the thread with this index.
    Keyed(u16, Priority),
    Setup(u16),
    /// A call that this worker will start once its attachments have come. A blocked worker has
    /// a lane apart, since it cannot start what it reserved before it blocked.
    Reserved {
        worker: WorkerId,
        blocked: bool,
    },
    Nested(Nested),
}

/// The calls nested in one parent that need the same of a worker. Shallow ones sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nested {
    pub depth: u32,
    pub parent: CallId,
    pub blocking: bool,
    pub is_stream: bool,
}

const FIRST_NESTED: Lane = Lane::Nested(Nested {
    depth: 0,
    parent: CallId::MIN,
    blocking: false,
    is_stream: false,
});

impl Lane {
    #[inline]
    pub fn of(call: &Call) -> Self {
        let header = call.header;
        match (call.options().parent, call.index) {
            (Some(parent), _) => Self::Nested(Nested {
                depth: call.depth(),
                parent,
                blocking: header.blocking,
                is_stream: header.kind == Kind::Stream,
            }),
            (_, Some(index)) if header.kind == Kind::Setup => Self::Setup(index),
            (_, Some(index)) => Self::Keyed(index, header.priority),
            (_, None) => Self::Shared(header.priority),
        }
    }
}

/// Counts up as calls join the queue. It is not the call's id: a map joins again and again.
pub(super) type Order = u64;

/// A removed call leaves a gap, since closing it would cost its distance from an end.
/// The first entry is never a gap, and at most half are.
#[derive(Default)]
struct Fifo {
    entries: VecDeque<(Order, Option<Call>)>,
    len: usize,
}

impl Fifo {
    #[inline(always)]
    fn take(&mut self, position: usize) -> Option<(Order, Call)> {
        let (order, call) = match position {
            0 => self.entries.pop_front()?,
            _ => self
                .entries
                .get_mut(position)
                .map(|it| (it.0, it.1.take()))?,
        };
        self.len -= usize::from(call.is_some());
        if self.entries.len() > self.len {
            self.close_gaps();
        }
        Some((order, call?))
    }

    #[cold]
    fn close_gaps(&mut self) {
        while self.entries.pop_front_if(|it| it.1.is_none()).is_some() {}
        if self.entries.len() > 2 * self.len {
            self.entries.retain(|it| it.1.is_some());
        }
    }

    fn position(&self, order: Order) -> usize {
        self.entries.partition_point(|it| it.0 < order)
    }

    fn calls(&self) -> impl Iterator<Item = (Order, &Call)> {
        self.entries
            .iter()
            .filter_map(|it| Some((it.0, it.1.as_ref()?)))
    }
}

#[derive(Default)]
pub(super) struct Queue {
    shared: [Fifo; 3],
    /// None of these is empty.
    others: BTreeMap<Lane, Fifo>,
    len: usize,
    last_order: Order,
    /// Built when a call is first looked for, and kept up until the queue is empty.
    /// So calls that are never cancelled pay nothing for it.
    places: Option<FxHashMap<Name, (Lane, Order)>>,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn shared_len(&self) -> usize {
        self.shared.iter().map(|fifo| fifo.len).sum()
    }

    /// Whether any lane but the shared ones has a call.
    #[inline]
    pub fn has_others(&self) -> bool {
        !self.others.is_empty()
    }

    /// The lanes that have a call, but for the shared ones, each with its length.
    pub fn others(&self) -> impl Iterator<Item = (Lane, usize)> {
        self.others.iter().map(|(&lane, fifo)| (lane, fifo.len))
    }

    /// The nested lanes that have a call, the shallowest first.
    pub fn nested(&self) -> impl DoubleEndedIterator<Item = Nested> {
        self.others
            .range(FIRST_NESTED..)
            .filter_map(|(lane, _)| match lane {
                Lane::Nested(nested) => Some(*nested),
                _ => None,
            })
    }

    /// The most urgent lane of keyed calls for this thread that has any.
    pub fn keyed(&self, index: u16) -> Option<Lane> {
        let lanes = Lane::Keyed(index, Priority::High)..=Lane::Keyed(index, Priority::Low);
        self.others.range(lanes).next().map(|(&lane, _)| lane)
    }

    /// The most urgent of the shared lanes that has a call.
    #[inline]
    pub fn first_shared(&self) -> Option<Lane> {
        let mut all = Priority::ALL.into_iter();
        all.find(|&it| self.shared[it as usize].len > 0)
            .map(Lane::Shared)
    }

    #[inline]
    pub fn front(&self, lane: Lane) -> Option<(Order, &Call)> {
        let fifo = match lane {
            Lane::Shared(priority) => &self.shared[priority as usize],
            _ => self.others.get(&lane)?,
        };
        fifo.calls().next()
    }

    #[inline]
    pub fn push(&mut self, call: Call) -> Lane {
        let lane = Lane::of(&call);
        self.last_order += 1;
        self.insert(lane, self.last_order, call);
        lane
    }

    /// Puts a call in a lane, at the place that `order` gives it.
    #[inline(always)]
    pub fn insert(&mut self, lane: Lane, order: Order, call: Call) {
        if let Some(places) = &mut self.places {
            places.insert(call.name(), (lane, order));
        }
        let fifo = match lane {
            Lane::Shared(priority) => &mut self.shared[priority as usize],
            _ => self.others.entry(lane).or_default(),
        };
        match fifo.entries.back().is_none_or(|last| last.0 < order) {
            true => fifo.entries.push_back((order, Some(call))),
            false if fifo.entries[0].0 > order => fifo.entries.push_front((order, Some(call))),
            false => fifo
                .entries
                .insert(fifo.position(order), (order, Some(call))),
        }
        fifo.len += 1;
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self, lane: Lane) -> Option<(Order, Call)> {
        self.take(lane, |_| 0)
    }

    /// `index` tells apart the entries of a map or a set-up.
    pub fn remove(&mut self, call: CallId, index: Option<u16>) -> Option<(Lane, Call)> {
        let (lane, order) = self.find(call, index)?;
        Some((lane, self.take(lane, |fifo| fifo.position(order))?.1))
    }

    pub fn find(&mut self, call: CallId, index: Option<u16>) -> Option<(Lane, Order)> {
        if self.places.is_none() && self.len > 0 {
            let place = |(lane, order, call)| (Call::name(call), (lane, order));
            self.places = Some(self.entries().map(place).collect());
        }
        self.places.as_ref()?.get(&(call, index)).copied()
    }

    #[inline(always)]
    fn take(&mut self, lane: Lane, position: impl Fn(&Fifo) -> usize) -> Option<(Order, Call)> {
        let fifo = match lane {
            Lane::Shared(priority) => &mut self.shared[priority as usize],
            _ => self.others.get_mut(&lane)?,
        };
        let taken = fifo.take(position(fifo))?;
        if fifo.len == 0 && !matches!(lane, Lane::Shared(_)) {
            self.others.remove(&lane);
        }
        self.len -= 1;
        if let Some(places) = &mut self.places {
            places.remove(&taken.1.name());
            self.places.take_if(|places| places.is_empty());
        }
        Some(taken)
    }

    fn entries(&self) -> impl Iterator<Item = (Lane, Order, &Call)> {
        let shared = Priority::ALL
            .into_iter()
            .map(Lane::Shared)
            .zip(&self.shared);
        let lanes = shared.chain(self.others.iter().map(|(&lane, fifo)| (lane, fifo)));
        lanes.flat_map(|(lane, fifo)| fifo.calls().map(move |(order, call)| (lane, order, call)))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.entries().map(|entry| entry.2)
    }

    /// Gives back the memory of a past burst.
    pub fn trim(&mut self) {
        for fifo in &mut self.shared {
            fifo.entries.shrink_to(KEPT_JOBS);
        }
    }
}
