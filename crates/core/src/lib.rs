//! Poll-based executors and a thread pool. Nothing here knows of Node.

#![forbid(unsafe_code)]

mod batch;
mod bell;
pub mod calls;
pub mod explore;
mod listener;
mod pace;
mod queue;
pub mod shared_map;
mod spin;
mod sync;
pub mod task;
mod thread_pool;

pub use bell::Bell;
pub use listener::Listener;
pub use spin::Spinner;
pub use thread_pool::{BuildError, ThreadPool};
