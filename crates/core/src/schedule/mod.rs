//! Schedules: the choices that decide in which order a program's events come.
//!
//! A [`Run`] is a virtual clock that asks a chooser whenever more than one thing could happen, and
//! logs each answer as an integer. 0 is always the plain answer. An [`Explorer`] supplies the
//! choosers: seeded strategies, an exhaustive search, a shrinker, and a stored [`Schedule`].

mod choice;
mod exhaustive;
mod explorer;
mod run;
mod shrink;
mod strategy;
mod text;
mod timing;

pub use explorer::{Explorer, Search};
pub use run::Run;
pub use text::{BadSchedule, DEFAULT_MAX_STEPS, Schedule};
