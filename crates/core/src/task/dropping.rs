//! Which task is dropped when.
//!
//! A task cannot be dropped while its code is on the stack, nor while a descendant's is. That is so
//! during a poll, and during a drop too: a descendant's clean-up may cancel anything. Such a drop is
//! deferred until the code has returned.

use super::run::Run;
use super::tree::{List, TaskId};

impl Run {
    /// True if the caller is to drop the task now, and then call [`end_drop`](Self::end_drop).
    pub fn begin_drop(&mut self, id: TaskId) -> bool {
        if self.tree.live(id).is_none_or(|task| task.dropping) {
            return false;
        }
        if self.is_busy(id) {
            self.tree[id].drop_deferred = true;
            return false;
        }
        self.tree[id].dropping = true;
        self.drops.push(self.tree[id].parent);
        true
    }

    /// Marks a task that the caller drops within that task's own poll.
    pub fn unwind(&mut self, id: TaskId) {
        if let Some(task) = self.tree.live(id) {
            task.dropping = true;
        }
    }

    /// Ends the innermost drop. Gives an ancestor whose drop had to wait for it, and has now begun.
    pub fn end_drop(&mut self) -> Option<TaskId> {
        let parent = self.drops.pop()?;
        let deferred = (self.tree.path(parent))
            .take_while(|&id| !self.tree[id].running && !self.tree[id].dropping)
            .find(|&id| self.tree[id].drop_deferred)?;
        self.begin_drop(deferred).then_some(deferred)
    }

    /// The child that the caller is to drop next. With none left, the task waits for them no more.
    pub fn child_to_drop(&mut self, id: TaskId) -> Option<TaskId> {
        let children = self.tree.live(id)?.children()?;
        children.closed = true;
        let body = children.body;
        let Some(first) = self.tree.first(List::All, id) else {
            self.stop_waiting(id);
            return None;
        };
        let second = self.tree.next(List::All, first);
        let child = second.filter(|_| body == Some(first)).unwrap_or(first);
        self.tree[child].dropping = true;
        Some(child)
    }

    /// Whether the task's code, or a descendant's, is on the stack.
    fn is_busy(&self, id: TaskId) -> bool {
        let is_within = |&parent: &TaskId| self.tree.path(parent).any(|up| up == id);
        self.tree[id].running || self.drops.iter().any(is_within)
    }
}
