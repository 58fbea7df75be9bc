//! A poll: a walk from the root to each task that is ready, depth first. The walk stops wherever the
//! caller has to act, and goes on from the task that the caller passes back. So it needs no stack,
//! and a task that is being dropped can start a second walk over its own children.

use std::mem::take;

use super::fake_source::FakeSource;
use super::run::Run;
use super::tree::{Awaiting, List, ROOT, Task, TaskId};

/// Any more stay due for the next poll. Without this, 100,000 timers that fall due together hold
/// up the event loop four times as long.
const MAX_TIMERS_PER_POLL: usize = 1024;
/// Children start this many at a time. A simulation chooses among those that have started, so
/// changing this would change what stored schedules replay.
const MAX_STARTS: usize = 1024;

/// What the caller does next. It then asks again, and passes back the task that was named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Resume this task's own code.
    Resume(TaskId),
    /// Drop what is left of this task's children, and then resume it.
    DropChildren(TaskId),
    /// Drop this task, whose cancellation had to wait.
    Drop(TaskId),
    /// Ask the simulation which of this task's `count` ready children is next.
    Choose { parent: TaskId, count: u32 },
    /// Nothing is ready. Wait for a wake, or for [`Run::next_timer`].
    Wait,
    /// The poll is over, and other runs or a simulation come first.
    Yield,
    /// The time slice is over. Let the rest of the thread run.
    Pause,
}

impl Run {
    /// Has the task wait for a source, and polls that once. True if it has ended already.
    pub fn await_source(&mut self, id: TaskId, source: FakeSource<()>) -> bool {
        self.tree.live(id).is_some() && {
            self.stop_waiting(id);
            self.tree[id].awaiting = Awaiting::Source(Box::new(source));
            self.poll_awaited(id)
        }
    }

    /// Queues the tasks that were woken, and counts a poll. False if there is nothing to poll.
    ///
    /// Among siblings, those woken come first, in the order spawned. Those with a timer at or below
    /// them follow by deadline, so a thread that was held up still sees timers in their true order.
    #[inline]
    pub(super) fn start_poll(&mut self) -> bool {
        let mut ready = self.queue_woken();
        if !self.timers.is_empty() {
            // With no timer, even a spinning run waits: polling could change nothing. A leaf that
            // must be polled regardless wakes itself. Spinning would never move a virtual clock.
            ready |= self.queue_due_timers() || (self.spins && !self.is_simulated());
        }
        self.polls += u64::from(ready);
        self.tree[ROOT].uncounted = true;
        // No poll starts within a drop, so any that is listed was cut short.
        self.drops.clear();
        ready
    }

    #[inline]
    fn queue_woken(&mut self) -> bool {
        let (mut any, mut unsorted) = (false, Vec::new());
        for index in 0..self.wakes.len() {
            let id = self.wakes[index];
            if take(&mut self.tree[id].woken) {
                any = true;
                self.queue_path(id, |parent| unsorted.push(parent));
            }
        }
        self.wakes.clear();
        if !unsorted.is_empty() {
            unsorted.sort_unstable();
            unsorted.dedup();
            unsorted.into_iter().for_each(|id| self.tree.sort_ready(id));
        }
        any
    }

    /// Queues a task and its ancestors, and names each parent whose ready list that puts out of order.
    #[inline]
    fn queue_path(&mut self, mut id: TaskId, mut on_unsorted: impl FnMut(TaskId)) {
        while id != ROOT && !self.tree[id].queued {
            let Task { parent, order, .. } = self.tree[id];
            if (self.tree.last_ready(parent)).is_some_and(|last| self.tree[last].order > order) {
                on_unsorted(parent);
            }
            self.tree[id].uncounted = true;
            self.tree.enqueue(id);
            id = parent;
        }
    }

    fn queue_due_timers(&mut self) -> bool {
        let (now, mut fired) = (self.now().to_bits(), 0);
        while fired < MAX_TIMERS_PER_POLL
            && let Some(id) = self.timers.pop_due(now)
        {
            fired += 1;
            self.tree[id].awaiting = Awaiting::Wake;
            self.queue_path(id, |_| {});
        }
        fired > 0
    }

    /// Polls what the task waits for. True if the task's own code is to be resumed.
    #[inline]
    fn poll_awaited(&mut self, id: TaskId) -> bool {
        match &mut self.tree[id].awaiting {
            Awaiting::Wake => true,
            Awaiting::Timer(_) | Awaiting::Never | Awaiting::Children(_) => false,
            Awaiting::Source(source) => {
                let waker = self.source_waker.get_or_insert_default();
                let ended = waker.poll(source).is_ready();
                if waker.was_woken() {
                    self.wake(id);
                }
                if ended {
                    self.tree[id].awaiting = Awaiting::Wake;
                }
                ended
            }
        }
    }

    /// Moves the walk to a task. True if the caller must resume it.
    #[inline]
    pub(super) fn enter(&mut self, id: TaskId) -> bool {
        self.tree[id].running = true;
        self.poll_awaited(id)
    }

    /// Walks on from a task that has been entered. `None` when the poll is over.
    #[inline]
    pub(super) fn walk(&mut self, mut id: TaskId) -> Option<Next> {
        loop {
            if self.tree[id].children().is_some() {
                if self.is_closed(id) {
                    return Some(self.leave_children(id));
                }
                if let Some(child) = self.tree.first(List::Ready, id) {
                    if let Some(count) = self.choices(id) {
                        return Some(Next::Choose { parent: id, count });
                    }
                    self.tree.dequeue(child);
                    id = child;
                    if self.enter(id) {
                        return Some(Next::Resume(id));
                    }
                    continue;
                }
            }
            let task = &mut self.tree[id];
            if task.dropping {
                // This was the second walk, which that task started.
                return Some(Next::Wait);
            }
            task.running = false;
            if take(&mut task.drop_deferred) {
                task.dropping = true;
                return Some(Next::Drop(id));
            }
            if id == ROOT {
                return None;
            }
            id = task.parent;
        }
    }

    /// Whether the task's wait for its children is over. If none is ready, more are started first.
    #[inline]
    fn is_closed(&mut self, id: TaskId) -> bool {
        if self.tree.first(List::Ready, id).is_none() {
            self.tree.start_children(id, MAX_STARTS);
        }
        if self.tree.first(List::Ready, id).is_none() {
            self.count_pending_poll(id);
        }
        let closed = (self.tree[id].children()).is_some_and(|children| children.closed);
        closed || self.tree.first(List::All, id).is_none()
    }

    /// One poll may come by more than once, as when a child of a group ends. It counts once.
    fn count_pending_poll(&mut self, id: TaskId) {
        if take(&mut self.tree[id].uncounted)
            && let Some(children) = self.tree[id].children()
            && !children.closed
            && let Some(left) = &mut children.polls_left
        {
            *left = left.saturating_sub(1);
            children.closed = *left == 0;
            if self.spins && !children.closed {
                self.wake(id);
            }
        }
    }

    fn leave_children(&mut self, id: TaskId) -> Next {
        if self.tree.first(List::All, id).is_some() {
            return Next::DropChildren(id);
        }
        self.stop_waiting(id);
        Next::Resume(id)
    }

    /// How many ready children a simulation has to choose from, unless it has just chosen.
    #[inline]
    fn choices(&mut self, id: TaskId) -> Option<u32> {
        if !self.is_simulated() || take(&mut self.tree[id].children()?.chosen) {
            return None;
        }
        Some(self.tree.ready_children(id).count() as u32).filter(|&count| count > 1)
    }
}
