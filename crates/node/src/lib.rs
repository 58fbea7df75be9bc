//! The Node-API binding. It converts and forwards; `wakepool-core` decides.
//!
//! Exports are free functions over integer handles, because a `#[napi]` method takes a
//! process-wide lock. Each one opts in to `catch_unwind`.

pub mod blobs;
pub mod explore;
mod handles;
pub mod natives;
pub mod owner;
pub mod raw;
pub mod reactor;
pub mod seat;
pub mod shared_map;
mod spares;
mod summons;
pub mod task;
mod task_buffer;
mod wire;
