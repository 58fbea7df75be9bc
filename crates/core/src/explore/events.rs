//! The events of one execution, and which of them may come next.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::choice::Key;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Io,
    Timer,
    Immediate,
}

/// Steps are numbered from 1, and each fires one event. Step 0 is the program's start.
#[derive(Clone, Debug)]
pub struct Event {
    pub kind: Kind,
    pub key: Key,
    /// When it is due.
    pub at: i64,
    /// A timer is due `span` after the step `since`. I/O may be due at any time up to then.
    pub since: usize,
    pub span: i64,
    /// The step that made it.
    pub made: usize,
    /// The step that fired or cancelled it.
    pub ended: Option<usize>,
}

/// What Node's event loop, which goes round timers, I/O and immediates, can run next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    Any,
    /// I/O has just ended, and an immediate is waiting.
    NoTimer,
    /// The loop is partway through the immediates that were waiting when it reached them.
    OnlyImmediate,
}

impl Allowed {
    pub fn includes(self, kind: Kind) -> bool {
        match self {
            Self::Any => true,
            Self::NoTimer => kind != Kind::Timer,
            Self::OnlyImmediate => kind == Kind::Immediate,
        }
    }
}

/// An event's id is its index in `all`.
#[derive(Clone, Debug, Default)]
pub struct Events {
    pub all: Vec<Event>,
    /// Those not yet seen to be due, by time and then by age. One that has ended stays here, or in
    /// the queues of timers and immediates, until it reaches the front.
    pub later: BinaryHeap<Reverse<(i64, usize)>>,
    due_timers: VecDeque<usize>,
    due_immediates: VecDeque<usize>,
    pub due_io: VecDeque<usize>,
    pub pending_io: usize,
}

impl Events {
    pub fn clear(&mut self) {
        self.all.clear();
        self.later.clear();
        self.due_timers.clear();
        self.due_immediates.clear();
        self.due_io.clear();
        self.pending_io = 0;
    }

    pub fn add(&mut self, event: Event) -> usize {
        let id = self.all.len();
        self.later.push(Reverse((event.at, id)));
        self.pending_io += usize::from(event.kind == Kind::Io);
        self.all.push(event);
        id
    }

    /// Marks a pending event as fired or cancelled.
    pub fn end(&mut self, id: usize, step: usize) {
        self.all[id].ended = Some(step);
        if self.all[id].kind == Kind::Io {
            self.pending_io -= 1;
            if let Some(index) = self.due_io.iter().position(|&it| it == id) {
                self.due_io.remove(index);
            }
        }
    }

    /// Queues all that is due by `now`. Returns when the first of the others is.
    pub fn collect_due(&mut self, now: i64) -> Option<i64> {
        for queue in [&mut self.due_timers, &mut self.due_immediates] {
            while let Some(_ended) = queue.pop_front_if(|id| self.all[*id].ended.is_some()) {}
        }
        while let Some(&Reverse((at, id))) = self.later.peek() {
            match self.all[id].kind {
                _ if self.all[id].ended.is_some() => {}
                _ if at > now => return Some(at),
                Kind::Io => self.due_io.push_back(id),
                Kind::Timer => self.due_timers.push_back(id),
                Kind::Immediate => self.due_immediates.push_back(id),
            }
            self.later.pop();
        }
        None
    }

    pub fn first_immediate(&self) -> Option<usize> {
        self.due_immediates.front().copied()
    }

    /// The pending I/O that is due soonest.
    pub fn first_io(&self) -> Option<usize> {
        self.due_io.front().copied().or_else(|| {
            let pending =
                self.later.iter().map(|it| it.0).filter(|&(_, id)| {
                    self.all[id].kind == Kind::Io && self.all[id].ended.is_none()
                });
            pending.min().map(|(_, id)| id)
        })
    }

    /// The answer to `Topic::SameTurn` that fires the first due I/O that is `wanted`, if any is.
    pub fn same_turn_answer(&self, wanted: impl Fn(usize) -> bool) -> u32 {
        let index = self.due_io.iter().position(|&id| wanted(id));
        index.map_or(0, |index| index as u32 + 1)
    }

    /// The events that may come next: the earliest timer or immediate, and then all due I/O.
    pub fn tied(&self, allowed: Allowed) -> impl Iterator<Item = usize> {
        let timer = self.due_timers.front();
        let timer = timer.filter(|_| allowed.includes(Kind::Timer));
        let fronts = timer.into_iter().chain(self.due_immediates.front());
        let earliest = fronts.min_by_key(|&&id| (self.all[id].at, id));
        let io = if allowed.includes(Kind::Io) {
            self.due_io.len()
        } else {
            0
        };
        earliest.into_iter().chain(self.due_io.range(..io)).copied()
    }
}
