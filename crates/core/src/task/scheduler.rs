use std::fmt;
use std::time::Instant;

use super::Waiting;
use super::timers::{TimerKey, Timers};

/// Any more stay due for the next poll, so that a crowd of timers cannot make one poll long.
const MAX_TIMERS_PER_POLL: usize = 1024;

/// A task's place in a [`Scheduler`]. The caller picks it: one that was removed, or the next unused.
pub type TaskId = u32;

/// An id that names no task.
#[derive(Debug, PartialEq, Eq)]
pub struct UnknownTask(pub TaskId);

impl fmt::Display for UnknownTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown task: {}", self.0)
    }
}

impl std::error::Error for UnknownTask {}

/// A task to poll: it was woken, or something below it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ready {
    pub id: TaskId,
    /// Whether its own timer has fired.
    pub timer_fired: bool,
}

/// What the caller does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Poll the root, and through it the tasks of [`Scheduler::ready`].
    Poll,
    /// Wait for a wake, or until [`Scheduler::next_deadline`].
    Wait,
}

#[derive(Default)]
struct Task {
    parent: TaskId,
    order: u32,
    timer: Option<TimerKey>,
    /// Its entry in `woken` counts. Clearing this takes the wake back.
    woken: bool,
    /// It is in `ready`, and so are its ancestors.
    listed: bool,
    timer_fired: bool,
}

/// The ready queue, timers and poll count of a tree of tasks.
///
/// The caller makes the first poll unasked, and calls [`step`](Self::step) before each later one.
/// Time is passed in, so it may be virtual.
pub struct Scheduler {
    waiting: Waiting,
    tasks: Vec<Task>,
    woken: Vec<TaskId>,
    ready: Vec<TaskId>,
    timers: Timers<TaskId>,
    polls: u64,
}

impl Scheduler {
    /// The task that is there from the start.
    pub const ROOT: TaskId = 0;

    pub fn new(waiting: Waiting) -> Self {
        Self {
            waiting,
            tasks: vec![Task::default()],
            woken: Vec::new(),
            ready: Vec::new(),
            timers: Timers::new(),
            polls: 1,
        }
    }

    /// The polls of the root so far.
    pub fn polls(&self) -> u64 {
        self.polls
    }

    /// Adds a task. Siblings are polled by rising `order`. Its parent may be added after it.
    pub fn add(&mut self, id: TaskId, parent: TaskId, order: u32) -> Result<(), UnknownTask> {
        if id as usize == self.tasks.len() {
            self.tasks.push(Task::default());
        }
        let task = self.task(id)?;
        (task.parent, task.order) = (parent, order);
        Ok(())
    }

    /// Forgets a task's wake and timer, so that its id can be used again.
    pub fn remove(&mut self, id: TaskId) -> Result<(), UnknownTask> {
        self.task(id)?.woken = false;
        self.set_timer(id, None)
    }

    /// Has the next poll reach this task. Wakes before that poll merge.
    #[inline]
    pub fn wake(&mut self, id: TaskId) -> Result<(), UnknownTask> {
        if !std::mem::replace(&mut self.task(id)?.woken, true) {
            self.woken.push(id);
        }
        Ok(())
    }

    /// Replaces the task's one timer.
    pub fn set_timer(&mut self, id: TaskId, deadline: Option<Instant>) -> Result<(), UnknownTask> {
        if let Some(timer) = self.task(id)?.timer {
            self.timers.cancel(timer);
        }
        self.task(id)?.timer = deadline.map(|deadline| self.timers.start(deadline, id));
        Ok(())
    }

    /// When the next timer is due.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    /// Takes the wakes and the timers that are due, and counts a poll if there is to be one.
    ///
    /// Even a spinning scheduler waits when it has neither wakes nor timers, since polling
    /// could change nothing. A task that must be polled regardless wakes itself.
    #[inline]
    pub fn step(&mut self, now: impl FnOnce() -> Instant) -> Step {
        self.ready.clear();
        let mut polls = self.take_wakes();
        if !self.timers.is_empty() {
            polls |= self.fire_timers(now()) || self.waiting == Waiting::Spin;
        }
        for &id in &self.ready {
            self.tasks[id as usize].listed = false;
        }
        self.polls += u64::from(polls);
        if polls { Step::Poll } else { Step::Wait }
    }

    /// What the last step chose. The root is left out unless its own timer fired.
    ///
    /// Among siblings, those woken come first, by `order`, and then those with a timer at or below
    /// them, by deadline. So a thread that was held up still sees timers in their true order.
    #[inline]
    pub fn ready(&self) -> impl ExactSizeIterator<Item = Ready> {
        self.ready.iter().map(|&id| {
            let timer_fired = self.tasks[id as usize].timer_fired;
            Ready { id, timer_fired }
        })
    }

    #[inline]
    fn take_wakes(&mut self) -> bool {
        let mut any = false;
        for index in 0..self.woken.len() {
            let id = self.woken[index];
            if std::mem::take(&mut self.tasks[id as usize].woken) {
                any = true;
                self.list(id);
            }
        }
        self.woken.clear();
        if self.ready.len() > 1 {
            // The stable sort is linear on the few sorted runs that wakes usually come in.
            self.ready.sort_by_key(|&id| self.tasks[id as usize].order);
        }
        any
    }

    fn fire_timers(&mut self, now: Instant) -> bool {
        let mut fired = 0;
        while fired < MAX_TIMERS_PER_POLL
            && let Some(id) = self.timers.pop_due(now)
        {
            fired += 1;
            match id {
                Self::ROOT => self.ready.push(id),
                _ => self.list(id),
            }
            let task = &mut self.tasks[id as usize];
            (task.timer, task.timer_fired) = (None, true);
        }
        fired > 0
    }

    #[inline]
    fn list(&mut self, mut id: TaskId) {
        while id != Self::ROOT
            && let Some(task) = self.tasks.get_mut(id as usize)
            && !task.listed
        {
            (task.listed, task.timer_fired) = (true, false);
            self.ready.push(id);
            id = task.parent;
        }
    }

    #[inline]
    fn task(&mut self, id: TaskId) -> Result<&mut Task, UnknownTask> {
        self.tasks.get_mut(id as usize).ok_or(UnknownTask(id))
    }
}
