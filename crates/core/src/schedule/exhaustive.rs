//! Depth-first search of every order of events, and of every pick, each once.
//!
//! A run follows a plan, and is plain from there on. The next plan keeps as many of its decisions
//! as it can and changes the one after, with latencies worked out to bring that order about.

use super::choice::{Chooser, Question, Topic};
use super::explorer::Search;
use super::run::{Decision, Run};
use super::timing::retime;

/// A decision of the current path.
struct Fork {
    /// The step that it fires, or that follows it.
    step: usize,
    /// The event or value that it had first.
    first: usize,
    /// Those below this one have been tried.
    untried: usize,
}

#[derive(Default)]
pub struct Exhaustive {
    /// The last run that kept to its plan.
    base: Run,
    forks: Vec<Fork>,
    plan: Vec<Decision>,
    /// The planned time of each step, and by event, of each that is planned to fire.
    times: Vec<i64>,
    due: Vec<Option<i64>>,
    /// Whether some order may have been missed.
    gaps: bool,
}

impl Exhaustive {
    /// Learns from the run that has just passed, and plans the next.
    pub fn advance(&mut self, last: &Run) -> Search {
        self.gaps |= last.bent;
        match self.steps_before_straying(last) {
            None => self.adopt(last),
            // At other times, a program that reads the clock may well do other things.
            Some(steps) if self.gaps || self.times[..steps] != self.base.times[..steps] => {
                self.gaps = true;
            }
            Some(_) => return Search::Unrepeatable,
        }
        while !self.forks.is_empty() {
            if self.plan_alternative() {
                return Search::Started;
            }
            self.forks.pop();
        }
        if self.gaps {
            Search::Incomplete
        } else {
            Search::Exhausted
        }
    }

    fn steps_before_straying(&self, run: &Run) -> Option<usize> {
        let strays = |&(index, fork): &(usize, &Fork)| {
            let planned = self.plan[index];
            run.decisions.get(index) != Some(&planned)
                || matches!(planned, Decision::Fire { .. })
                    && run.times[fork.step] != self.times[fork.step]
        };
        let (_, fork) = self.forks.iter().enumerate().find(strays)?;
        Some(fork.step)
    }

    fn adopt(&mut self, run: &Run) {
        let mut step = 1;
        for (index, decision) in run.decisions.iter().enumerate() {
            let (first, steps) = match *decision {
                Decision::Fire { event } => (event, 1),
                Decision::Pick { value, .. } => (value as usize, 0),
            };
            if index >= self.forks.len() {
                self.forks.push(Fork {
                    step,
                    first,
                    untried: 0,
                });
            }
            step += steps;
        }
        self.base.clone_from(run);
    }

    /// Plans the next possible alternative at the deepest fork, if there is one.
    fn plan_alternative(&mut self) -> bool {
        let depth = self.forks.len() - 1;
        let Some((decision, times)) =
            self.forks[depth].next(self.base.decisions[depth], &self.base)
        else {
            return false;
        };
        self.plan.clear();
        self.plan.extend(&self.base.decisions[..depth]);
        self.plan.push(decision);
        self.due = vec![None; self.base.events.len()];
        for (decision, fork) in self.plan.iter().zip(&self.forks) {
            if let Decision::Fire { event } = *decision {
                self.due[event] = Some(times[fork.step]);
            }
        }
        self.times = times;
        true
    }
}

impl Fork {
    /// Its next alternative, with the times of the steps up to it.
    fn next(&mut self, taken: Decision, run: &Run) -> Option<(Decision, Vec<i64>)> {
        loop {
            let other = self.untried;
            self.untried += 1;
            if other == self.first {
                continue;
            }
            if let Decision::Pick { max, .. } = taken {
                let value = u32::try_from(other).ok().filter(|&it| it <= max)?;
                return Some((
                    Decision::Pick { value, max },
                    run.times[..self.step].to_vec(),
                ));
            }
            let event = run.events.get(other).filter(|it| it.born < self.step)?;
            if event.ended.is_none_or(|step| step >= self.step)
                && let Some(times) = retime(run, self.step, other)
            {
                return Some((Decision::Fire { event: other }, times));
            }
        }
    }
}

impl Chooser for Exhaustive {
    fn choose(&mut self, question: Question, run: &Run) -> u32 {
        match (question.topic, self.plan.get(run.decisions.len())) {
            (Topic::Latency { .. }, Some(_)) => {
                // What the plan does not fire must wait until it is over.
                let planned = self.due.get(run.events.len()).copied().flatten();
                let at = planned.or(self.times.last().copied()).unwrap_or(0);
                let latency = (at - run.now).clamp(0, question.max.into());
                run.latency(latency as u32, question.max)
            }
            (Topic::Tie, Some(Decision::Fire { event })) => {
                run.tied().position(|it| it == *event).unwrap_or(0) as u32
            }
            (Topic::Pick, Some(Decision::Pick { value, .. })) => *value,
            _ => 0,
        }
    }
}
