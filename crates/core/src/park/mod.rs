//! How a thread waits: it spins for a moment, and then parks or returns to its event loop.

mod parker;
mod spinner;
mod time_slice;

pub use parker::Parker;
pub use spinner::Spinner;
pub use time_slice::TimeSlice;
