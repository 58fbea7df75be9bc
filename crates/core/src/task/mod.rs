//! Executors, and what tasks wait for.
//!
//! [`Executor`] polls a Rust future. [`Scheduler`] makes the same decisions for a tree of tasks
//! that its caller polls, as JavaScript must for its generators.

mod executor;
mod fake_source;
mod scheduler;
mod sleep;
mod stint;
mod timers;

pub use executor::{Executor, Outcome, Waiting, run_loop, run_task};
pub use fake_source::FakeSource;
pub use scheduler::{Ready, Scheduler, Step, TaskId, UnknownTask};
pub use sleep::{Sleep, sleep};
pub use stint::Stint;
