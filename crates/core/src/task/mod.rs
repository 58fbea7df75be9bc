//! Executors, and what tasks wait for.
//!
//! [`run_task`] and [`run_loop`] poll a Rust future. A [`Scheduler`] makes the same decisions for
//! tasks that only its caller can resume, such as JavaScript's generators.

mod dropping;
mod executor;
mod fake_source;
mod local_waker;
mod polling;
mod run;
mod scheduler;
mod sleep;
mod time_slice;
mod timers;
mod tree;

pub use executor::{Outcome, run_loop, run_task};
pub use fake_source::FakeSource;
pub use polling::Next;
pub use run::Run;
pub use scheduler::{EventLoopId, RunId, RunOptions, Scheduler};
pub use sleep::{Sleep, sleep};
pub use tree::{MAX_DEPTH, ROOT, TaskId};
