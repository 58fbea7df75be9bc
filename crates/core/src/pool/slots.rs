//! How much of a worker's `concurrency` its calls use.

use rustc_hash::FxHashMap;

use super::event::CallId;

/// What one running call uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    /// It is a paused stream.
    None,
    Own,
    /// It is nested, or has made nested calls. On one worker, the calls under one `root` use a slot
    /// for each that is `active`, and one if none is. Only another of them can fill that one.
    Tree {
        root: CallId,
        active: bool,
    },
}

#[derive(Default)]
pub(super) struct Slots {
    calls: usize,
    used: usize,
    trees: FxHashMap<CallId, Tree>,
}

#[derive(Default)]
struct Tree {
    calls: usize,
    active: usize,
}

impl Tree {
    fn used(&self) -> usize {
        self.active.max(self.calls.min(1))
    }
}

impl Slots {
    /// The running calls, whatever each uses.
    pub fn calls(&self) -> usize {
        self.calls
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn has_trees(&self) -> bool {
        !self.trees.is_empty()
    }

    /// `None` if no call under `root` runs here. Otherwise, whether they all wait for nested calls.
    pub fn tree_is_waiting(&self, root: CallId) -> Option<bool> {
        self.trees.get(&root).map(|tree| tree.active == 0)
    }

    #[inline]
    pub fn add(&mut self, slot: Slot) {
        self.change(slot, 1);
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        self.change(slot, -1);
    }

    #[inline(always)]
    fn change(&mut self, slot: Slot, by: isize) {
        self.calls = self.calls.strict_add_signed(by);
        match slot {
            Slot::None => {}
            Slot::Own => self.used = self.used.strict_add_signed(by),
            Slot::Tree { root, active } => {
                let tree = self.trees.entry(root).or_default();
                self.used -= tree.used();
                tree.calls = tree.calls.strict_add_signed(by);
                tree.active = tree.active.strict_add_signed(by * isize::from(active));
                self.used += tree.used();
                if tree.calls == 0 {
                    self.trees.remove(&root);
                }
            }
        }
    }
}
