//! The schedule string, such as `v2:0=70,3=1` or `v2:2=5;steps=500`.
//!
//! Users store these. Every version must parse, and mean what it means today, in every release.

use std::error::Error;
use std::fmt;
use std::str::FromStr;

use super::choice::{Chooser, Question};
use super::execution::Execution;

/// The limit on steps of a string that names none.
pub const DEFAULT_MAX_STEPS: u32 = 10_000;

/// The rules by which an execution asks its questions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Version {
    /// Each event has a turn of its own, and I/O and timers may come between any two immediates.
    V1 = 1,
    /// I/O may share a turn, and immediates keep their place in Node's event loop.
    #[default]
    V2 = 2,
}

/// All that decides one execution.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub version: Version,
    /// The position and value of each answer that is not 0, by rising position.
    pub choices: Vec<(u32, u32)>,
    pub max_steps: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BadSchedule {
    Malformed,
    UnknownVersion,
}

impl Chooser for Schedule {
    fn choose(&mut self, _: Question, execution: &Execution) -> u32 {
        let found = self
            .choices
            .binary_search_by_key(&execution.asked, |it| it.0);
        found.map_or(0, |index| self.choices[index].1)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}:", self.version as u8)?;
        for (index, (position, value)) in self.choices.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(f, "{comma}{position}={value}")?;
        }
        if self.max_steps != DEFAULT_MAX_STEPS {
            write!(f, ";steps={}", self.max_steps)?;
        }
        Ok(())
    }
}

impl FromStr for Schedule {
    type Err = BadSchedule;

    fn from_str(text: &str) -> Result<Self, BadSchedule> {
        let parts = text.strip_prefix('v').and_then(|it| it.split_once(':'));
        let (version, rest) = parts.ok_or(BadSchedule::Malformed)?;
        let version = match number(version)? {
            1 => Version::V1,
            2 => Version::V2,
            _ => return Err(BadSchedule::UnknownVersion),
        };
        let (list, max_steps) = match rest.split_once(";steps=") {
            Some((list, steps)) => (list, number(steps)?),
            None => (rest, DEFAULT_MAX_STEPS),
        };
        let pairs = list.split(',').filter(|_| !list.is_empty());
        let choices = pairs.map(pair).collect::<Result<Vec<_>, _>>()?;
        if max_steps == 0 || !choices.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(BadSchedule::Malformed);
        }
        Ok(Self {
            version,
            choices,
            max_steps,
        })
    }
}

fn pair(text: &str) -> Result<(u32, u32), BadSchedule> {
    let (position, value) = text.split_once('=').ok_or(BadSchedule::Malformed)?;
    Ok((number(position)?, number(value)?))
}

fn number(text: &str) -> Result<u32, BadSchedule> {
    let parsed = text.parse().ok().filter(|_| !text.starts_with('+'));
    parsed.ok_or(BadSchedule::Malformed)
}

impl fmt::Display for BadSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "a string from a failed exploration, such as 'v2:0=70,3=1'",
            Self::UnknownVersion => "of version 1 or 2 (a later one needs a later wakepool)",
        })
    }
}

impl Error for BadSchedule {}
