//! What an execution asks its chooser, and how the answer is logged.

use super::execution::Execution;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// How long the I/O that is being started takes. See [`Execution::latency`].
    Latency { site: u32 },
    /// Which of the events that may come next does, in the order of `Events::tied`.
    Tie,
    /// Which due I/O ends in the same turn as the I/O before it, counting from 1. With 0, none does.
    SameTurn,
    /// One of several alternatives of the program's own.
    Pick,
    /// The seed of the program's random numbers.
    Seed,
}

/// Names a choice so that it can be found in another execution, where it may have another position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key {
    /// Stands for the place in the program that asked.
    pub site: u32,
    /// How many times that site had asked before.
    pub visit: u32,
    pub role: Role,
}

/// A choice among events has no site of its own, so it takes the key of the event that it chose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// A latency, a pick or a seed.
    #[default]
    Amount,
    WinsTie,
    JoinsTurn,
}

impl Key {
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub topic: Topic,
    pub key: Key,
    /// The largest answer, 1 or more. A larger one counts as this.
    pub max: u32,
}

/// An answer other than 0.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// How many questions the execution had asked before.
    pub position: u32,
    pub key: Key,
    pub value: u32,
}

/// A point where the order of events could have gone another way, given other latencies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Fire {
        event: usize,
    },
    /// After I/O, whether more `joins` its turn. Only the first `among` events existed by then.
    Turn {
        joins: Option<usize>,
        among: usize,
    },
    Pick {
        value: u32,
        max: u32,
    },
}

impl Decision {
    /// The event that it fired, if it made a step.
    pub fn event(self) -> Option<usize> {
        match self {
            Self::Fire { event } => Some(event),
            Self::Turn { joins, .. } => joins,
            Self::Pick { .. } => None,
        }
    }
}

pub trait Chooser {
    fn choose(&mut self, question: Question, execution: &Execution) -> u32;
}
