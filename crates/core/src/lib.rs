//! Poll-based executors and a thread pool. Nothing here knows of Node.

#![forbid(unsafe_code)]

pub mod explore;
pub mod park;
pub mod pool;
pub mod shared_map;
mod sync;
pub mod task;
pub mod time;

pub use pool::{BuildError, ThreadPool};
