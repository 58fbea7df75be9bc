//! Seeded random search. Each run keeps to one style, since a race tends to need many latencies of
//! a kind at once, which a fresh mix for each would almost never give.

use fastrand::Rng;

use super::choice::{Chooser, Question, Topic};
use super::run::Run;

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

pub struct Strategies {
    rng: Rng,
    runs: usize,
    style: Style,
    /// The style's one parameter, drawn for each run.
    salt: u64,
    /// How many questions a run asks, going by the last.
    length: u32,
}

impl Strategies {
    pub fn new(seed: u64) -> Self {
        let rng = Rng::with_seed(seed);
        Self {
            rng,
            runs: 0,
            style: Style::Uniform,
            salt: 0,
            length: 0,
        }
    }

    pub fn advance(&mut self, last: &Run) {
        self.style = STYLES[self.runs % STYLES.len()];
        self.runs += 1;
        self.salt = self.rng.u64(..);
        self.length = last.asked;
    }

    fn latency(&mut self, site: u32, max: u32, run: &Run) -> u32 {
        let uniform = self.rng.u32(..=max);
        let style = self.style;
        match style {
            Style::Uniform => uniform,
            Style::Extreme => [0, 0, max, max, uniform][self.rng.usize(..5)],
            Style::Tying => self.near_pending(max, run).unwrap_or(uniform),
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

    fn near_pending(&mut self, max: u32, run: &Run) -> Option<u32> {
        let (at, _) = self.rng.choice(run.later.as_slice())?.0;
        let latency = at - run.now + [-1, 0, 0, 1][self.rng.usize(..4)];
        let fits = u32::try_from(latency).ok().filter(|&it| it <= max);
        fits.filter(|_| self.rng.u8(..4) > 0)
    }

    /// True about one to four times a run.
    fn is_rare(&mut self) -> bool {
        self.rng.u32(..=self.length) <= self.salt as u32 % 4
    }
}

impl Chooser for Strategies {
    fn choose(&mut self, question: Question, run: &Run) -> u32 {
        let Question { topic, max, .. } = question;
        match (topic, self.style) {
            // No style may keep a run that could end from ending.
            (Topic::Latency { .. }, _) if run.is_late() => self.rng.u32(..=max) / 2,
            (Topic::Latency { site }, _) => self.latency(site, max, run),
            (Topic::Tie, Style::Sparse) if self.salt & 4 == 0 && !self.is_rare() => 0,
            (Topic::Pick, Style::Extreme) if self.rng.bool() => [0, max][self.rng.usize(..2)],
            _ => self.rng.u32(..=max),
        }
    }
}
