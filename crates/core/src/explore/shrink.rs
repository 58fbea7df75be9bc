//! Makes a failing schedule plainer: fewer choices that are not 0, and then smaller ones.
//!
//! Changing one choice reorders the later ones, so candidates go by key and not by position.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::choice::{Choice, Chooser, Key, Question, Role, Topic};
use super::events::Kind;
use super::execution::Execution;
use super::explorer::Failure;
use super::schedule::Schedule;

/// Shrinking stops when it has spent this many steps and questions, counting each execution as at
/// least `MIN_COST`.
const BUDGET: usize = 1_000_000;
const MIN_COST: usize = 250;
/// Pairs of choices are tried only among this many.
const FEW: usize = 12;

#[derive(Clone)]
enum Edit {
    /// Sets these choices to 0.
    Clear(Range<usize>),
    Lower {
        index: usize,
        to: u32,
    },
    /// Sets to 0 every choice with this value, since latencies that meet must move together.
    ClearEqual(u32),
    /// Two delays in a chain can often be one.
    Merge {
        from: usize,
        into: usize,
    },
    /// Where many events overtake one, delaying just that one may do.
    Only(Key),
}

#[derive(Clone)]
pub struct Shrinker {
    /// The plainest schedule that has failed so far, and how it did.
    pub best: Schedule,
    pub failure: Failure,
    choices: Vec<Choice>,
    edits: Vec<Edit>,
    /// The edit on trial, and how many in a row have been of no use.
    cursor: usize,
    misses: usize,
    spent: usize,
    candidate: FxHashMap<Key, u32>,
}

impl Shrinker {
    pub fn new(failed: &Execution, failure: Failure) -> Self {
        Self {
            best: failed.schedule(),
            failure,
            choices: failed.log.clone(),
            edits: edits(failed),
            cursor: 0,
            misses: 0,
            spent: 0,
            candidate: FxHashMap::default(),
        }
    }

    /// Takes the outcome of the last candidate. A failure of another kind is of no use.
    pub fn learn(&mut self, execution: &Execution, failure: Option<Failure>) {
        self.spent += MIN_COST.max(execution.step() + execution.asked as usize);
        if let Some(failure) = failure
            && failure.kind == self.failure.kind
            && size(&execution.log) < size(&self.choices)
        {
            let cursor = if execution.log.len() < self.choices.len() {
                0
            } else {
                self.cursor
            };
            *self = Self {
                cursor,
                spent: self.spent,
                ..Self::new(execution, failure)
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
            Edit::ClearEqual(value) => {
                values.retain(|it| it.0.role != Role::Amount || it.1 != value);
            }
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

/// Those that would remove the most come first.
fn edits(execution: &Execution) -> Vec<Edit> {
    let count = execution.log.len();
    let mut edits = Vec::new();
    let mut width = count;
    while width > 0 {
        let starts = (0..count).step_by(width).rev();
        edits.extend(starts.map(|start| Edit::Clear(start..count.min(start + width))));
        width /= 2;
    }
    let amounts = || {
        execution
            .log
            .iter()
            .enumerate()
            .filter(|it| it.1.key.role == Role::Amount)
    };
    if (2..=FEW).contains(&count) {
        for (from, choice) in amounts() {
            edits.push(Edit::ClearEqual(choice.value));
            let others = amounts().filter(|it| it.0 != from);
            edits.extend(others.map(|(into, _)| Edit::Merge { from, into }));
        }
        let io = execution.events.all.iter().filter(|it| it.kind == Kind::Io);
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
    fn choose(&mut self, question: Question, execution: &Execution) -> u32 {
        let events = &execution.events;
        let has = |id: usize, role| {
            let key = events.all[id].key.with_role(role);
            self.candidate.contains_key(&key)
        };
        match question.topic {
            Topic::Tie => {
                let winner = execution.tied().position(|id| has(id, Role::WinsTie));
                winner.unwrap_or(0) as u32
            }
            Topic::SameTurn => events.same_turn_answer(|id| has(id, Role::JoinsTurn)),
            _ => self.candidate.get(&question.key).copied().unwrap_or(0),
        }
    }
}
