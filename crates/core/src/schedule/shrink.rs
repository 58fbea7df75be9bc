//! Makes a failing schedule plainer: fewer choices that are not 0, and then smaller ones.
//!
//! Changing one choice reorders the later ones, so candidates go by key and not by position.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::choice::{Choice, Chooser, Key, Question, Topic};
use super::run::{Kind, Run};
use super::text::Schedule;

/// Shrinking stops when it has spent this many steps and questions, counting each run as at least
/// `MIN_COST`.
const BUDGET: usize = 1_000_000;
const MIN_COST: usize = 250;
/// Pairs of choices are tried only among this many.
const FEW: usize = 12;

enum Edit {
    Clear(Range<usize>),
    Lower {
        index: usize,
        to: u32,
    },
    /// Two delays in a chain can often be one.
    Merge {
        from: usize,
        into: usize,
    },
    /// Where many events overtake one, delaying just that one may do.
    Only(Key),
}

pub struct Shrinker {
    pub best: Schedule,
    choices: Vec<Choice>,
    edits: Vec<Edit>,
    /// The edit on trial, and how many in a row have been of no use.
    cursor: usize,
    misses: usize,
    spent: usize,
    candidate: FxHashMap<Key, u32>,
}

impl Shrinker {
    pub fn new(failed: &Run) -> Self {
        Self {
            best: failed.schedule(),
            choices: failed.log.clone(),
            edits: edits(failed),
            cursor: 0,
            misses: 0,
            spent: 0,
            candidate: FxHashMap::default(),
        }
    }

    /// Takes the outcome of the last candidate.
    pub fn learn(&mut self, run: &Run, failed: bool) {
        self.spent += MIN_COST.max(run.step() + run.asked as usize);
        if failed && size(&run.log) < size(&self.choices) {
            let cursor = if run.log.len() < self.choices.len() {
                0
            } else {
                self.cursor
            };
            *self = Self {
                cursor,
                spent: self.spent,
                ..Self::new(run)
            };
        } else {
            self.cursor += 1;
            self.misses += 1;
        }
    }

    /// Makes the next candidate. False if there is none.
    pub fn advance(&mut self) -> bool {
        if self.misses >= self.edits.len() || self.spent >= BUDGET {
            return false;
        }
        let mut values: Vec<_> = self.choices.iter().map(|it| (it.key, it.value)).collect();
        match self.edits[self.cursor % self.edits.len()] {
            Edit::Clear(ref range) => drop(values.drain(range.clone())),
            Edit::Lower { index, to } => values[index].1 = to,
            Edit::Merge { from, into } => {
                values[into].1 = values[into].1.saturating_add(values[from].1);
                values.remove(from);
            }
            Edit::Only(key) => values = vec![(key, u32::MAX)],
        }
        self.candidate = values.into_iter().collect();
        true
    }
}

fn size(choices: &[Choice]) -> (usize, u64) {
    (
        choices.len(),
        choices.iter().map(|it| u64::from(it.value)).sum(),
    )
}

/// The boldest first.
fn edits(run: &Run) -> Vec<Edit> {
    let count = run.log.len();
    let mut edits = Vec::new();
    let mut width = count;
    while width > 0 {
        let starts = (0..count).step_by(width).rev();
        edits.extend(starts.map(|start| Edit::Clear(start..count.min(start + width))));
        width /= 2;
    }
    let amounts = || run.log.iter().enumerate().filter(|it| !it.1.key.tie);
    if (2..=FEW).contains(&count) {
        for (from, _) in amounts() {
            let others = amounts().filter(|it| it.0 != from);
            edits.extend(others.map(|(into, _)| Edit::Merge { from, into }));
        }
        let io = run.events.iter().filter(|it| it.kind == Kind::Io);
        edits.extend(io.take(FEW * FEW).map(|it| Edit::Only(it.key)));
    }
    for (index, &Choice { value, .. }) in amounts().filter(|it| it.1.value > 1) {
        let nearer = (1..=value.ilog2()).map(|halvings| value - (value >> halvings));
        edits.extend(
            [1].into_iter()
                .chain(nearer)
                .map(|to| Edit::Lower { index, to }),
        );
    }
    edits
}

impl Chooser for Shrinker {
    fn choose(&mut self, question: Question, run: &Run) -> u32 {
        if question.topic != Topic::Tie {
            return self.candidate.get(&question.key).copied().unwrap_or(0);
        }
        let wins = |id: usize| {
            let key = Key {
                tie: true,
                ..run.events[id].key
            };
            self.candidate.contains_key(&key)
        };
        run.tied().position(wins).unwrap_or(0) as u32
    }
}
