//! The schedule string, such as `v1:0=70,3=1` or `v1:2=5;steps=500`.
//!
//! Users store these. Version 1 must parse, and mean what it means today, in every release.

use std::error::Error;
use std::fmt;
use std::str::FromStr;

use super::choice::{Chooser, Question};
use super::run::Run;

/// The limit on steps of a string that names none.
pub const DEFAULT_MAX_STEPS: u32 = 10_000;

/// All that decides one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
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
    fn choose(&mut self, _: Question, run: &Run) -> u32 {
        let found = self.choices.binary_search_by_key(&run.asked, |it| it.0);
        found.map_or(0, |index| self.choices[index].1)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("v1:")?;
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
        if number(version)? != 1 {
            return Err(BadSchedule::UnknownVersion);
        }
        let (list, max_steps) = match rest.split_once(";steps=") {
            Some((list, steps)) => (list, number(steps)?),
            None => (rest, DEFAULT_MAX_STEPS),
        };
        let pairs = list.split(',').filter(|_| !list.is_empty());
        let choices = pairs.map(pair).collect::<Result<Vec<_>, _>>()?;
        if max_steps == 0 || !choices.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(BadSchedule::Malformed);
        }
        Ok(Self { choices, max_steps })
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
            Self::Malformed => "a string from a failed exploration, such as 'v1:0=70,3=1'",
            Self::UnknownVersion => "of version 1 (a later one needs a later wakepool)",
        })
    }
}

impl Error for BadSchedule {}
