//! What a run asks, and how the answer is logged.

use super::run::Run;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// How long the I/O that is being started takes. See [`Run::latency`].
    Latency { site: u32 },
    /// Which of [`Run::tied`] comes first.
    Tie,
    /// One of several alternatives of the program's own.
    Pick,
    /// The seed of the program's random numbers.
    Seed,
}

/// Names "the same" choice in another run, where it may come at another position: its site, and
/// how often that site was met before. A tie goes by the key of the event that won it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub site: u32,
    pub visit: u32,
    pub tie: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub topic: Topic,
    pub key: Key,
    /// The largest answer, 1 or more. A larger one counts as this.
    pub max: u32,
}

/// An answer that was not the plain one.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// How many questions the run had asked before.
    pub position: u32,
    pub key: Key,
    pub value: u32,
}

pub trait Chooser {
    fn choose(&mut self, question: Question, run: &Run) -> u32;
}
