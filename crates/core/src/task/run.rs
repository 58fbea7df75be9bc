//! One task on one executor, with all that it spawns: what each of them waits for.
//! `polling.rs` and `dropping.rs` have the rest of its methods.

use std::mem::replace;
use std::time::{Duration, Instant};

use super::fake_source::FakeSource;
use super::local_waker::LocalWaker;
use super::timers::Timers;
use super::tree::{Awaiting, Children, List, MAX_DEPTH, ROOT, Task, TaskId, Tree};

enum Clock {
    Since(Instant),
    Virtual { ms: f64 },
}

/// The caller resumes [`ROOT`] once unasked, and then does what
/// [`Scheduler::next`](super::Scheduler::next) says. Calls that name an ended task do nothing.
pub struct Run {
    pub(super) tree: Tree,
    /// The parent of each task whose drop is under way, outermost first.
    pub(super) drops: Vec<TaskId>,
    /// The wakes for the next poll. An entry counts only while its task is marked `woken`.
    pub(super) wakes: Vec<TaskId>,
    /// Deadlines are the bits of milliseconds, which sort as the numbers do.
    pub(super) timers: Timers<u64, TaskId>,
    clock: Clock,
    pub(super) source_waker: Option<LocalWaker>,
    pub(super) spins: bool,
    pub(super) polls: u64,
}

impl Run {
    pub(super) fn new(spins: bool, simulated: bool, epoch: Instant) -> Self {
        Self {
            tree: Tree::new(),
            drops: Vec::new(),
            wakes: Vec::new(),
            timers: Timers::new(),
            clock: match simulated {
                true => Clock::Virtual { ms: 0.0 },
                false => Clock::Since(epoch),
            },
            source_waker: None,
            spins,
            polls: 1,
        }
    }

    /// The polls of the root so far.
    pub fn polls(&self) -> u64 {
        self.polls
    }

    /// Has the next poll reach this task. Wakes before that poll merge.
    #[inline]
    pub fn wake(&mut self, id: TaskId) {
        if let Some(task) = self.tree.live(id)
            && !task.dropping
            && !replace(&mut task.woken, true)
        {
            self.wakes.push(id);
        }
    }

    /// Has the poll under way reach this task if it still can, or else the next poll.
    #[inline]
    pub fn wake_now(&mut self, id: TaskId) {
        if self.tree.live(id).is_none() {
            return;
        }
        let will_be_reached = |task: &Task| task.queued || task.running || task.dropping;
        let reached = (self.tree.path(id)).position(|id| will_be_reached(&self.tree[id]));
        let Some(levels) = reached else {
            return self.wake(id);
        };
        let mut id = id;
        for _ in 0..levels {
            self.tree.enqueue(id);
            id = self.tree[id].parent;
        }
    }

    /// Whether a wake has come since the last poll began.
    pub fn is_woken(&self) -> bool {
        !self.wakes.is_empty()
    }

    /// Adds a child. Its first poll comes when none of its started siblings is ready.
    #[inline]
    pub fn spawn(&mut self, parent: TaskId, id: TaskId) {
        if self.tree.add(id, parent, false) {
            self.wake_now(parent);
        }
    }

    /// Adds a group's body, which is polled before the other children and dropped after them.
    pub fn spawn_body(&mut self, parent: TaskId, id: TaskId) {
        if self.tree.add(id, parent, true) {
            self.wake_now(id);
        }
    }

    /// Forgets a task other than the root, so that its id can be used again.
    #[inline]
    pub fn end(&mut self, id: TaskId) {
        if id != ROOT && self.tree.live(id).is_some() {
            self.stop_waiting(id);
            self.tree.remove(id);
            self.wake_now(self.tree[id].parent);
        }
    }

    /// Has the task wait for the children that it is about to spawn: until none is left, until
    /// [`close`](Self::close), or until `polls` polls have been pending. False if it is too deep.
    pub fn await_children(&mut self, id: TaskId, polls: Option<u64>) -> bool {
        let Some(&mut Task { parent, .. }) = self.tree.live(id) else {
            return false;
        };
        self.stop_waiting(id);
        let mut children = Box::<Children>::default();
        children.depth = self.tree[parent].children().map_or(0, |up| up.depth) + 1;
        if children.depth > MAX_DEPTH {
            return false;
        }
        children.polls_left = polls;
        self.tree[id].awaiting = Awaiting::Children(children);
        self.tree[id].uncounted = true;
        true
    }

    /// Ends the polling of this task's children.
    pub fn close(&mut self, id: TaskId) {
        if let Some(children) = self.tree.live(id).and_then(Task::children) {
            children.closed = true;
        }
    }

    /// Answers [`Next::Choose`](super::Next::Choose).
    pub fn choose(&mut self, parent: TaskId, index: u32) {
        if let Some(children) = self.tree.live(parent).and_then(Task::children) {
            children.chosen = true;
            let child = self.tree.ready_children(parent).nth(index as usize);
            child.into_iter().for_each(|id| self.tree.move_to_front(id));
        }
    }

    /// Has the task wait for `ms` milliseconds.
    pub fn await_timer(&mut self, id: TaskId, ms: f64) {
        if self.tree.live(id).is_some() {
            self.stop_waiting(id);
            self.tree[id].awaiting = match Duration::try_from_secs_f64(ms / 1e3) {
                Ok(_) => Awaiting::Timer(self.timers.start((self.now() + ms).to_bits(), id)),
                Err(_) => Awaiting::Never,
            };
        }
    }

    /// The milliseconds until the next timer is due.
    pub fn next_timer(&self) -> Option<f64> {
        let deadline = f64::from_bits(self.timers.next_deadline()?);
        Some((deadline - self.now()).max(0.0))
    }

    /// Moves a simulated run's clock.
    pub fn set_clock(&mut self, now: f64) {
        if let Clock::Virtual { ms } = &mut self.clock {
            *ms = now;
        }
    }

    /// The source that the task waits for.
    pub fn source(&mut self, id: TaskId) -> Option<&FakeSource<()>> {
        match &self.tree.live(id)?.awaiting {
            Awaiting::Source(source) => Some(source),
            _ => None,
        }
    }

    /// Lets go of the task's timer, source or children.
    #[inline]
    pub fn stop_waiting(&mut self, id: TaskId) {
        match self.tree.live(id).map(|task| &task.awaiting) {
            None | Some(Awaiting::Wake) => return,
            Some(&Awaiting::Timer(timer)) => drop(self.timers.cancel(timer)),
            Some(Awaiting::Children(_)) => self.forget_descendants(id),
            Some(Awaiting::Never | Awaiting::Source(_)) => {}
        }
        self.tree[id].awaiting = Awaiting::Wake;
    }

    /// Some are left only if the caller failed to drop them, as it may when its stack is full.
    fn forget_descendants(&mut self, top: TaskId) {
        let mut id = top;
        loop {
            if let Some(child) = self.tree.first(List::All, id) {
                id = child;
            } else if id == top {
                return;
            } else {
                self.stop_waiting(id);
                self.tree.remove(id);
                id = self.tree[id].parent;
            }
        }
    }

    pub(super) fn is_simulated(&self) -> bool {
        matches!(self.clock, Clock::Virtual { .. })
    }

    pub(super) fn now(&self) -> f64 {
        match self.clock {
            Clock::Since(epoch) => epoch.elapsed().as_secs_f64() * 1e3,
            Clock::Virtual { ms } => ms,
        }
    }
}
