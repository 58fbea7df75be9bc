//! The Node-API binding. It converts and forwards; `wakepool-core` decides.
//!
//! Exports are free functions over integer handles, because a `#[napi]` method takes a
//! process-wide lock. Each one opts in to `catch_unwind`.

pub mod attachment;
pub mod blobs;
pub mod caller;
mod convert;
pub mod event;
pub mod explore;
pub mod frame;
mod handles;
pub mod inbox;
pub mod natives;
pub mod owner;
pub mod raw;
pub mod shared_map;
mod spares;
pub mod stage;
pub mod stats;
pub mod strings;
pub mod task;
mod task_buffer;
mod threadsafe;
pub mod worker;
