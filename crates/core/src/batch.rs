//! Items that one thread gathers, and another takes all at once.

use std::collections::VecDeque;
use std::mem::{self, MaybeUninit};

/// The capacity that an emptied buffer keeps.
const SPARE: usize = 1024;
/// How many slots are claimed from the reader's cache at a time.
const STRIDE: usize = 16;

pub(crate) struct Batch<T>(Vec<T>);

impl<T> Batch<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.0.push(item);
        // The reader last had this memory, so each push would wait for a cache line at its
        // unlock. Writing ahead fetches many lines in one wait.
        if self.0.len() % STRIDE == 3 {
            let ahead = self.0.spare_capacity_mut().iter_mut().take(STRIDE);
            ahead.for_each(|slot| *slot = MaybeUninit::zeroed());
        }
    }

    /// Appends the items to `reader`: by swapping buffers, if that is empty.
    #[inline]
    pub fn move_to(&mut self, reader: &mut VecDeque<T>) {
        if self.0.is_empty() {
            return;
        }
        if reader.is_empty() {
            let items = mem::replace(&mut self.0, mem::take(reader).into());
            *reader = items.into();
        } else {
            reader.extend(self.0.drain(..));
        }
    }

    /// Gives back the memory of a past burst, here and in the reader's buffer.
    pub fn trim(&mut self, reader: &mut VecDeque<T>) {
        if self.0.is_empty() && reader.is_empty() {
            self.0.shrink_to(SPARE);
            reader.shrink_to(SPARE);
        }
    }
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}
