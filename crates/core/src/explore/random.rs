//! Seeded random search. Each execution keeps to one style, since a race tends to need many
//! latencies of a kind at once, which a fresh mix for each would almost never give.

use fastrand::Rng;

use super::choice::{Chooser, Question, Topic};
use super::execution::Execution;

#[derive(Clone, Copy, Debug)]
enum Style {
    Uniform,
    /// The shortest or the longest.
    Extreme,
    /// At the time of a pending event, or a millisecond to either side.
    Tying,
    /// Round numbers, which meet each other and the timers that are set later.
    Coarse,
    /// All below one small bound, for programs whose timers are short.
    Quick,
    /// All near the longest, so that they add up to a timeout.
    Slow,
    /// Plain but for a few, so that one event is overtaken by a long chain of others.
    Sparse,
    /// Each site is quick or slow throughout, as one server might be.
    BySite,
}

/// Taken in turn.
const STYLES: [Style; 14] = {
    use Style::*;
    [
        Uniform, Extreme, Uniform, Tying, Sparse, Uniform, BySite, Quick, Uniform, Coarse, Tying,
        Uniform, Slow, Sparse,
    ]
};

pub struct Random {
    rng: Rng,
    /// The state of `rng` when this execution began.
    start: u64,
    /// How many executions came before it.
    index: usize,
    /// The style's parameters, drawn for each execution.
    salt: u64,
    /// How many questions an execution asks, going by the last.
    length: u32,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            salt: rng.u64(..),
            start: rng.get_seed(),
            rng,
            index: 0,
            length: 0,
        }
    }

    pub fn advance(&mut self, last: &Execution) {
        self.index += 1;
        self.salt = self.rng.u64(..);
        self.start = self.rng.get_seed();
        self.length = last.asked;
    }

    /// Makes the next execution get the same answers as the last.
    pub fn repeat(&mut self) {
        self.rng.seed(self.start);
    }

    fn style(&self) -> Style {
        STYLES[self.index % STYLES.len()]
    }

    fn latency(&mut self, site: u32, max: u32, execution: &Execution) -> u32 {
        let uniform = self.rng.u32(..=max);
        match self.style() {
            Style::Uniform => uniform,
            Style::Extreme => [0, 0, max, max, uniform][self.rng.usize(..5)],
            Style::Tying => self.near_pending(max, execution).unwrap_or(uniform),
            Style::Coarse => {
                let grain = (max / [2, 4, 10, 20][self.salt as usize % 4]).max(1);
                grain * self.rng.u32(..=max / grain)
            }
            Style::Quick => {
                let halvings = 1 + self.salt as u32 % max.ilog2().max(1);
                self.rng.u32(..=(max >> halvings).max(1))
            }
            Style::Slow => max - (uniform >> (2 + self.salt % 8)),
            Style::Sparse if self.is_rare() => [uniform, max][self.rng.usize(..2)],
            Style::Sparse => 0,
            Style::BySite => {
                let speed = Rng::with_seed(self.salt ^ u64::from(site)).usize(..3);
                [uniform / 16, uniform, max - uniform / 16][speed]
            }
        }
    }

    fn near_pending(&mut self, max: u32, execution: &Execution) -> Option<u32> {
        let (at, _) = self.rng.choice(execution.events.later.as_slice())?.0;
        let latency = at - execution.now() + [-1, 0, 0, 1][self.rng.usize(..4)];
        let fits = u32::try_from(latency).ok().filter(|&it| it <= max);
        fits.filter(|_| self.rng.u8(..4) > 0)
    }

    /// True about one to four times an execution.
    fn is_rare(&mut self) -> bool {
        self.rng.u32(..=self.length) <= self.salt as u32 % 4
    }
}

impl Chooser for Random {
    fn choose(&mut self, question: Question, execution: &Execution) -> u32 {
        let Question { topic, max, .. } = question;
        match (topic, self.style()) {
            // A style with only short latencies would keep a polling loop from reaching its timer.
            (Topic::Latency { .. }, _) if execution.is_late() => self.rng.u32(..=max) / 2,
            (Topic::Latency { site }, _) => self.latency(site, max, execution),
            (Topic::Tie, Style::Sparse) if self.salt & 4 == 0 && !self.is_rare() => 0,
            // Races that need separate turns get a quarter of the executions to themselves.
            (Topic::SameTurn, _) if self.salt >> 62 == 0 || self.rng.u8(..3) == 0 => 0,
            (Topic::SameTurn, _) => self.rng.u32(1..=max),
            (Topic::Pick, Style::Extreme) if self.rng.bool() => [0, max][self.rng.usize(..2)],
            _ => self.rng.u32(..=max),
        }
    }
}
