//! Tries a program under many orders of its events, to find one that fails.
//!
//! An [`Execution`] is one pass through the program, on a virtual clock. Whenever more than one
//! thing could happen, it asks a chooser, and logs the answer as an integer. 0 is the *plain*
//! answer: no latency, and the oldest event first. A [`Schedule`] is the list of the other answers.
//!
//! An [`Explorer`] begins one execution after another, each with the chooser that it needs: a random
//! search, an exhaustive one, a shrinker, or a schedule to replay.

mod choice;
mod events;
mod execution;
mod exhaustive;
mod explorer;
mod random;
mod schedule;
mod shrink;
mod timing;

pub use execution::{Execution, Stop};
pub use explorer::{Explorer, Failure, Limits, Progress};
pub use schedule::{BadSchedule, Schedule, Version};
