//! Poll-based executors and a thread pool. Nothing here knows of Node.

#![forbid(unsafe_code)]

mod bell;
mod listener;
mod spin;
mod sync;
pub mod task;

pub use bell::Bell;
pub use listener::Listener;
pub use spin::Spinner;
