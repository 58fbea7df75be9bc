//! Integers that stand for Rust values in JavaScript.

use std::cell::RefCell;

use napi::{Error, Result, Status};
use slab::Slab;

/// A table for a `thread_local!`, so a handle means nothing on another thread.
pub struct Handles<T>(RefCell<Slab<T>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(RefCell::new(Slab::new()))
    }

    pub fn insert(&self, value: T) -> u32 {
        self.0.borrow_mut().insert(value) as u32
    }

    pub fn remove(&self, handle: u32) -> Result<T> {
        let removed = self.0.borrow_mut().try_remove(handle as usize);
        removed.ok_or_else(|| stale(handle))
    }

    /// The values are dropped once the table is no longer borrowed.
    pub fn clear(&self) {
        drop(self.0.take());
    }

    /// The table is borrowed meanwhile, so `use_value` must not run JavaScript.
    #[inline]
    pub fn with<R>(&self, handle: u32, use_value: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut table = self.0.borrow_mut();
        let value = table.get_mut(handle as usize);
        value.map(use_value).ok_or_else(|| stale(handle))
    }
}

#[cold]
fn stale(handle: u32) -> Error {
    Error::new(Status::InvalidArg, format!("stale handle: {handle}"))
}
