//! The tree of a run's tasks. The ready queue is threaded through it: a task that waits for
//! children lists those that the poll under way has yet to reach.

use std::mem::replace;
use std::ops::{Index, IndexMut};

use super::fake_source::FakeSource;
use super::timers::TimerKey;

/// Names a task within its run. The caller picks it: one that has ended, or the next unused.
pub type TaskId = u32;

/// The task that a run starts with.
pub const ROOT: TaskId = 0;

/// Deep enough for any real tree, and far short of the heap for one that recurses without end.
pub const MAX_DEPTH: u32 = 100_000;

/// Ends a list. It takes half the room of an `Option`.
const NONE: TaskId = TaskId::MAX;

fn some(id: TaskId) -> Option<TaskId> {
    (id != NONE).then_some(id)
}

/// The two doubly linked lists that a parent keeps of its children.
#[derive(Clone, Copy)]
pub(super) enum List {
    All,
    Ready,
}

/// A task's neighbours in a list. For the list itself, `previous` is its last and `next` its first.
#[derive(Clone, Copy)]
struct Links {
    previous: TaskId,
    next: TaskId,
}

impl Default for Links {
    fn default() -> Self {
        let (previous, next) = (NONE, NONE);
        Self { previous, next }
    }
}

/// What a task waits for. The caller is asked to resume it only once that has ended.
#[derive(Default)]
pub(super) enum Awaiting {
    /// Any wake: it is at a leaf that only the caller can poll.
    #[default]
    Wake,
    Timer(TimerKey<u64>),
    /// A timer that never fires.
    Never,
    Source(Box<FakeSource<()>>),
    Children(Box<Children>),
}

#[derive(Default)]
pub(super) struct Children {
    lists: [Links; 2],
    /// This child and those after it have not been queued for their first poll.
    first_unstarted: Option<TaskId>,
    spawned: u32,
    pub depth: u32,
    /// No child is polled any more. Those left are dropped, and the parent goes on.
    pub closed: bool,
    /// A group's body. It is polled first, and dropped after the others, which may use what it holds.
    pub body: Option<TaskId>,
    /// How many more pending polls close it.
    pub polls_left: Option<u64>,
    /// A simulation has put its choice at the front of the ready list.
    pub chosen: bool,
}

#[derive(Default)]
pub(super) struct Task {
    /// Stays readable after the task has ended, until its id is used again.
    pub parent: TaskId,
    /// Its place among its siblings.
    pub order: u32,
    links: [Links; 2],
    pub awaiting: Awaiting,
    /// It has not ended.
    pub live: bool,
    /// The next poll will reach it.
    pub woken: bool,
    /// It is in its parent's ready list. The parent is then queued too, or running.
    pub queued: bool,
    /// A new poll has reached it, and has not yet been counted against `polls_left`.
    pub uncounted: bool,
    /// It, or a descendant, is being polled.
    pub running: bool,
    pub dropping: bool,
    /// It was cancelled while it or a descendant was running code. It is dropped after that.
    pub drop_deferred: bool,
}

impl Task {
    #[inline]
    pub fn children(&mut self) -> Option<&mut Children> {
        match &mut self.awaiting {
            Awaiting::Children(children) => Some(children),
            _ => None,
        }
    }
}

pub(super) struct Tree(Vec<Task>);

impl Tree {
    /// A root, whose first poll is under way.
    pub fn new() -> Self {
        let mut root = Task::default();
        (root.live, root.running) = (true, true);
        Self(vec![root])
    }

    pub fn contains(&self, id: TaskId) -> bool {
        (id as usize) < self.0.len()
    }

    #[inline]
    pub fn live(&mut self, id: TaskId) -> Option<&mut Task> {
        self.0.get_mut(id as usize).filter(|task| task.live)
    }

    /// The task, and then each ancestor up to the root.
    pub fn path(&self, id: TaskId) -> impl Iterator<Item = TaskId> {
        std::iter::successors(Some(id), |&id| (id != ROOT).then(|| self[id].parent))
    }

    /// Adds a child. False if the parent takes none, or the id is not free.
    #[inline]
    pub fn add(&mut self, id: TaskId, parent: TaskId, is_body: bool) -> bool {
        if id as usize > self.0.len() || self.live(id).is_some() {
            return false;
        }
        let Some(children) = self.live(parent).and_then(Task::children) else {
            return false;
        };
        let mut task = Task::default();
        (task.parent, task.live) = (parent, true);
        let mut previous = NONE;
        if is_body {
            children.body = Some(id);
        } else {
            children.first_unstarted.get_or_insert(id);
            children.spawned = children.spawned.saturating_add(1);
            (task.order, previous) = (
                children.spawned,
                children.lists[List::All as usize].previous,
            );
        }
        match self.0.get_mut(id as usize) {
            Some(ended) => *ended = task,
            None => self.0.push(task),
        }
        self.insert_after(List::All, previous, id);
        true
    }

    /// Takes a task that waits for nothing out of the tree.
    #[inline]
    pub fn remove(&mut self, id: TaskId) {
        let (parent, next) = (self[id].parent, self.next(List::All, id));
        if let Some(children) = self[parent].children() {
            children.body.take_if(|body| *body == id);
            if children.first_unstarted == Some(id) {
                children.first_unstarted = next;
            }
        }
        self.dequeue(id);
        self.unlink(List::All, id);
        self[id] = Task::default();
        self[id].parent = parent;
    }

    #[inline]
    pub fn first(&self, list: List, parent: TaskId) -> Option<TaskId> {
        some(self.ends(list, parent).next)
    }

    #[inline]
    pub fn next(&self, list: List, id: TaskId) -> Option<TaskId> {
        some(self[id].links[list as usize].next)
    }

    #[inline]
    pub fn last_ready(&self, parent: TaskId) -> Option<TaskId> {
        some(self.ends(List::Ready, parent).previous)
    }

    /// Puts a ready list in the order spawned.
    pub fn sort_ready(&mut self, parent: TaskId) {
        let mut ready: Vec<_> = self.ready_children(parent).collect();
        // The stable sort is linear on the few sorted runs that wakes usually come in.
        ready.sort_by_key(|&id| self[id].order);
        for &id in ready.iter().rev() {
            self.move_to_front(id);
        }
    }

    pub fn ready_children(&self, parent: TaskId) -> impl Iterator<Item = TaskId> {
        let first = self.first(List::Ready, parent);
        std::iter::successors(first, |&id| self.next(List::Ready, id))
    }

    /// Queues up to `most` of the children that have yet to start.
    pub fn start_children(&mut self, parent: TaskId, most: usize) {
        let Some(children) = self[parent].children() else {
            return;
        };
        let mut unstarted = children.first_unstarted;
        for _ in 0..most {
            let Some(id) = unstarted else { break };
            self.enqueue(id);
            unstarted = self.next(List::All, id);
        }
        if let Some(children) = self[parent].children() {
            children.first_unstarted = unstarted;
        }
    }

    /// Puts a task at the back of its parent's ready list, unless it is in that list.
    #[inline]
    pub fn enqueue(&mut self, id: TaskId) {
        if !replace(&mut self[id].queued, true) {
            let last = self.ends(List::Ready, self[id].parent).previous;
            self.insert_after(List::Ready, last, id);
        }
    }

    #[inline]
    pub fn dequeue(&mut self, id: TaskId) {
        if replace(&mut self[id].queued, false) {
            self.unlink(List::Ready, id);
        }
    }

    /// The task must be queued.
    pub fn move_to_front(&mut self, id: TaskId) {
        self.unlink(List::Ready, id);
        self.insert_after(List::Ready, NONE, id);
    }

    #[inline]
    fn ends(&self, list: List, parent: TaskId) -> Links {
        match &self[parent].awaiting {
            Awaiting::Children(children) => children.lists[list as usize],
            _ => Links::default(),
        }
    }

    /// The links of a child of `parent`, or for `NONE`, those of the list itself.
    #[inline]
    fn links(&mut self, list: List, parent: TaskId, child: TaskId) -> &mut Links {
        if child != NONE {
            return &mut self[child].links[list as usize];
        }
        let children = self[parent].children();
        &mut children.expect("a task's parent waits for it").lists[list as usize]
    }

    #[inline(always)]
    fn insert_after(&mut self, list: List, previous: TaskId, id: TaskId) {
        let parent = self[id].parent;
        let next = replace(&mut self.links(list, parent, previous).next, id);
        self.links(list, parent, next).previous = id;
        self[id].links[list as usize] = Links { previous, next };
    }

    #[inline(always)]
    fn unlink(&mut self, list: List, id: TaskId) {
        let (parent, Links { previous, next }) = (self[id].parent, self[id].links[list as usize]);
        self.links(list, parent, previous).next = next;
        self.links(list, parent, next).previous = previous;
    }
}

impl Index<TaskId> for Tree {
    type Output = Task;

    #[inline]
    fn index(&self, id: TaskId) -> &Task {
        &self.0[id as usize]
    }
}

impl IndexMut<TaskId> for Tree {
    #[inline]
    fn index_mut(&mut self, id: TaskId) -> &mut Task {
        &mut self.0[id as usize]
    }
}
