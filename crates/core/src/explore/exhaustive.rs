//! Depth-first search of every order of events, and of every pick.
//!
//! An execution follows a plan of decisions, and is plain from there on. The next plan keeps as many
//! of its decisions as it can and changes the one after, with latencies worked out to bring that
//! order about.
//!
//! The search has two passes. The first gives each I/O a turn of its own, and the second also tries
//! every way to share turns. Those are far more, and would keep a limited search from most orders.

use super::choice::{Chooser, Decision, Question, Topic};
use super::events::Kind;
use super::execution::Execution;
use super::explorer::Progress;
use super::timing::retime;

/// A decision of the current path, and how far the search has got through its alternatives.
struct Fork {
    /// The step that it makes, or that follows it.
    step: usize,
    /// The event or value that it had first.
    first: Option<usize>,
    /// The events or values below this one have been tried.
    untried: usize,
}

#[derive(Default)]
pub struct Exhaustive {
    /// The last execution that kept to its plan.
    base: Execution,
    forks: Vec<Fork>,
    plan: Vec<Decision>,
    /// The planned time of each step.
    times: Vec<i64>,
    /// The planned time of each event that the plan fires, by id.
    due: Vec<Option<i64>>,
    second_pass: bool,
    /// Whether the first pass saw I/O that could have shared a turn.
    needs_second_pass: bool,
    /// Whether some order may have been missed.
    pub gaps: bool,
}

impl Exhaustive {
    /// Learns from the execution that has just passed, and plans the next.
    pub fn advance(&mut self, last: &Execution) -> Progress {
        self.gaps |= last.state.retimed;
        match self.first_step_off_plan(last) {
            None => self.adopt(last),
            // At other times, a program that reads the clock may well do other things.
            Some(step) if self.gaps || self.times[..step] != self.base.times[..step] => {
                self.gaps = true;
            }
            Some(_) => return Progress::Unrepeatable,
        }
        while !self.forks.is_empty() {
            if self.plan_alternative() {
                return Progress::Again;
            }
            self.forks.pop();
        }
        if self.needs_second_pass && !self.second_pass {
            self.second_pass = true;
            self.plan.clear();
            Progress::Again
        } else if self.gaps {
            Progress::Passed
        } else {
            Progress::Exhausted
        }
    }

    fn first_step_off_plan(&self, execution: &Execution) -> Option<usize> {
        let differs = |&(index, fork): &(usize, &Fork)| {
            let planned = self.plan[index];
            execution.decisions.get(index) != Some(&planned)
                || planned.event().is_some() && execution.times[fork.step] != self.times[fork.step]
        };
        let (_, fork) = self.forks.iter().enumerate().find(differs)?;
        Some(fork.step)
    }

    /// Makes `execution` the base, with a new fork for each decision beyond the plan.
    fn adopt(&mut self, execution: &Execution) {
        let mut step = 1;
        for (index, &decision) in execution.decisions.iter().enumerate() {
            if index >= self.forks.len() {
                let first = match decision {
                    Decision::Pick { value, .. } => Some(value as usize),
                    _ => decision.event(),
                };
                self.forks.push(Fork {
                    step,
                    first,
                    untried: 0,
                });
            }
            step += usize::from(decision.event().is_some());
        }
        self.base.clone_from(execution);
    }

    /// Plans the next possible alternative at the deepest fork, if there is one.
    fn plan_alternative(&mut self) -> bool {
        let depth = self.forks.len() - 1;
        if matches!(self.base.decisions[depth], Decision::Turn { .. }) && !self.second_pass {
            self.needs_second_pass = true;
            return false;
        }
        let Some((decision, times)) = self.forks[depth].next(depth, &self.base) else {
            return false;
        };
        self.plan.clear();
        self.plan.extend(&self.base.decisions[..depth]);
        self.plan.push(decision);
        self.due = vec![None; self.base.events.all.len()];
        for (decision, fork) in self.plan.iter().zip(&self.forks) {
            if let Some(event) = decision.event() {
                self.due[event] = Some(times[fork.step]);
            }
        }
        self.times = times;
        true
    }
}

impl Fork {
    /// The next alternative to the decision at `depth`, with the times of the steps up to it.
    fn next(&mut self, depth: usize, base: &Execution) -> Option<(Decision, Vec<i64>)> {
        loop {
            let other = self.untried;
            self.untried += 1;
            if Some(other) == self.first {
                continue;
            }
            let events = &base.events.all;
            let (decision, fits) = match base.decisions[depth] {
                Decision::Pick { max, .. } => {
                    let value = u32::try_from(other).ok().filter(|&it| it <= max)?;
                    let times = base.times[..self.step].to_vec();
                    return Some((Decision::Pick { value, max }, times));
                }
                Decision::Turn { among, .. } => {
                    let joins = Some(other);
                    let kind = events[..among].get(other)?.kind;
                    (Decision::Turn { joins, among }, kind == Kind::Io)
                }
                Decision::Fire { .. } => {
                    let kind = events.get(other).filter(|it| it.made < self.step)?.kind;
                    let fits = base.allowed[self.step].includes(kind);
                    (Decision::Fire { event: other }, fits)
                }
            };
            let pending = events[other].ended.is_none_or(|step| step >= self.step);
            if fits
                && pending
                && let Some(times) = retime(base, depth, decision)
            {
                return Some((decision, times));
            }
        }
    }
}

impl Chooser for Exhaustive {
    fn choose(&mut self, question: Question, execution: &Execution) -> u32 {
        let events = &execution.events;
        let Some(&planned) = self.plan.get(execution.decisions.len()) else {
            return 0;
        };
        let is_planned = |event| Some(event) == planned.event();
        match (question.topic, planned) {
            (Topic::Latency { .. }, _) => {
                // What the plan does not fire must wait until the plan is over.
                let due = self.due.get(events.all.len()).copied().flatten();
                let at = due.or(self.times.last().copied()).unwrap_or(0);
                let latency = (at - execution.now()).clamp(0, question.max.into());
                execution.latency(latency as u32, question.max)
            }
            (Topic::Tie, _) => execution.tied().position(is_planned).unwrap_or(0) as u32,
            (Topic::SameTurn, _) => events.same_turn_answer(is_planned),
            (Topic::Pick, Decision::Pick { value, .. }) => value,
            _ => 0,
        }
    }
}
