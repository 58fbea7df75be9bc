//! A thread's runs: which is polled next, and for how long.

use std::collections::VecDeque;
use std::mem::replace;
use std::time::Instant;

use slab::Slab;

use super::polling::Next;
use super::run::Run;
use super::time_slice::TimeSlice;
use super::tree::{ROOT, TaskId};

pub type RunId = u32;
pub type EventLoopId = u32;

#[derive(Clone, Copy, Default)]
pub struct RunOptions {
    /// Where the run waits. With none, it blocks its thread.
    pub event_loop: Option<EventLoopId>,
    /// It polls whether or not anything was woken.
    pub spins: bool,
    /// A simulation sets its clock, orders its ready tasks and schedules each of its polls.
    pub simulated: bool,
}

/// The top of the ready queue: the runs that one event loop has to poll, in order. They share a time
/// slice, so the loop waits no longer however many there are, and however they wake each other.
struct EventLoop {
    /// A run that was removed leaves its place behind, which the serial number gives away.
    ready: VecDeque<(RunId, u64)>,
    slice: TimeSlice,
}

struct Entry {
    run: Run,
    event_loop: Option<EventLoopId>,
    serial: u64,
    /// It is in its event loop's queue.
    scheduled: bool,
    /// Used only if it blocks.
    slice: TimeSlice,
}

/// The trees, ready queue, timers and poll counts of tasks whose code the caller runs.
pub struct Scheduler {
    runs: Slab<Entry>,
    event_loops: Vec<EventLoop>,
    runs_added: u64,
    epoch: Instant,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            runs: Slab::new(),
            event_loops: Vec::new(),
            runs_added: 0,
            epoch: Instant::now(),
        }
    }
}

impl Scheduler {
    pub fn add_event_loop(&mut self) -> EventLoopId {
        let (ready, slice) = (VecDeque::new(), TimeSlice::EVENT_LOOP);
        self.event_loops.push(EventLoop { ready, slice });
        self.event_loops.len() as EventLoopId - 1
    }

    /// Starts a new time slice. Call when the event loop has done its other work.
    pub fn renew_slice(&mut self, event_loop: EventLoopId) -> Option<()> {
        self.event_loops.get_mut(event_loop as usize)?.slice.renew();
        Some(())
    }

    /// `None` if there is no such event loop.
    pub fn add_run(&mut self, options: RunOptions) -> Option<RunId> {
        if let Some(event_loop) = options.event_loop {
            self.event_loops.get(event_loop as usize)?;
        }
        self.runs_added += 1;
        Some(self.runs.insert(Entry {
            run: Run::new(options.spins, options.simulated, self.epoch),
            event_loop: options.event_loop,
            serial: self.runs_added,
            scheduled: false,
            slice: TimeSlice::BLOCKING,
        }) as RunId)
    }

    pub fn remove_run(&mut self, id: RunId) -> Option<Run> {
        Some(self.runs.try_remove(id as usize)?.run)
    }

    #[inline]
    pub fn run(&mut self, id: RunId) -> Option<&mut Run> {
        Some(&mut self.runs.get_mut(id as usize)?.run)
    }

    /// Puts a run at the back of its event loop's queue, unless it is there.
    pub fn schedule(&mut self, id: RunId) {
        if let Some(entry) = self.runs.get_mut(id as usize)
            && let Some(event_loop) = entry.event_loop
            && !replace(&mut entry.scheduled, true)
        {
            self.event_loops[event_loop as usize]
                .ready
                .push_back((id, entry.serial));
        }
    }

    /// The run at the front of the queue. It keeps that place until [`next`](Self::next) gives
    /// [`Next::Yield`], which moves it to the back, or [`Next::Wait`], which takes it out.
    pub fn next_run(&mut self, event_loop: EventLoopId) -> Option<RunId> {
        let ready = &mut self.event_loops.get_mut(event_loop as usize)?.ready;
        loop {
            let &(id, serial) = ready.front()?;
            match self.runs.get(id as usize) {
                Some(entry) if entry.serial == serial => return Some(id),
                _ => ready.pop_front(),
            };
        }
    }

    /// What to do after acting on the task `last`. Between polls, pass [`ROOT`].
    /// `None` if there is no such run or task.
    #[inline]
    pub fn next(&mut self, id: RunId, mut last: TaskId) -> Option<Next> {
        let entry = self.runs.get_mut(id as usize)?;
        let Entry { run, slice, .. } = entry;
        if !run.tree.contains(last) {
            return None;
        }
        let (slice, mut ready) = match entry.event_loop {
            Some(event_loop) => {
                let EventLoop { ready, slice } = &mut self.event_loops[event_loop as usize];
                (slice, Some(ready))
            }
            None => (slice, None),
        };
        // A run that is not in the queue is at its first poll, after which its caller goes on.
        let shares = (ready.as_ref()).is_some_and(|ready| ready.len() > 1 || !entry.scheduled);
        let mut polling = last != ROOT || run.tree[ROOT].running || run.tree[ROOT].dropping;
        let next = loop {
            if polling {
                match run.walk(last) {
                    Some(next) => return Some(next),
                    None if shares || run.is_simulated() => break Next::Yield,
                    None => {}
                }
            }
            if !run.is_simulated() && slice.is_over() {
                break Next::Pause;
            }
            if !run.start_poll() {
                break Next::Wait;
            }
            if run.enter(ROOT) {
                return Some(Next::Resume(ROOT));
            }
            (polling, last) = (true, ROOT);
        };
        match &mut ready {
            None => slice.renew(),
            Some(ready) if entry.scheduled && next != Next::Pause => {
                let place = ready.pop_front().filter(|_| next == Next::Yield);
                entry.scheduled = place.is_some();
                ready.extend(place);
            }
            Some(_) => {}
        }
        Some(next)
    }
}
