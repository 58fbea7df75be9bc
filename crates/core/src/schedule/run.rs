//! One run: a virtual clock, the events that wait for it, and a record of what was chosen.
//!
//! Which questions are asked here, and what their answers mean, is version 1 of the schedule
//! string. A change to either, or to a constant, needs a new version beside this one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;

use super::choice::{Choice, Chooser, Key, Question, Topic};
use super::text::Schedule;

/// This many immediates in a row may be a loop that waits for something else. So pending I/O ends,
/// or else a millisecond passes. Late in a run that is likelier, and fewer are enough.
const SPINS: u32 = 100;
const LATE_SPINS: u32 = 10;
/// Keeps every sum of times far from overflow, and exact as a JavaScript number.
const END_OF_TIME: i64 = 1 << 52;

const TIMER_SITE: u32 = u32::MAX;
const SEED_SITE: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Io,
    Timer,
    Immediate,
}

/// Steps are numbered from 1, each firing one event. Step 0 is the program's start.
#[derive(Clone, Debug)]
pub(super) struct Event {
    pub kind: Kind,
    pub key: Key,
    /// It comes `span` after the step `since`: at the latest if it is I/O, and otherwise exactly.
    pub since: usize,
    pub span: i64,
    /// The step that made it.
    pub born: usize,
    /// The step that fired or cancelled it.
    pub ended: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Decision {
    Fire { event: usize },
    Pick { value: u32, max: u32 },
}

/// Events are numbered from 0 as they are made. Times are whole milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub(super) now: i64,
    pub(super) events: Vec<Event>,
    /// The time of each step.
    pub(super) times: Vec<i64>,
    pub(super) decisions: Vec<Decision>,
    pub(super) log: Vec<Choice>,
    pub(super) asked: u32,
    /// Whether spinning or blocking moved an event, so that `events` does not explain `times`.
    pub(super) bent: bool,
    pub(super) max_steps: u32,
    /// By time, then age. Ended events stay here, and in `due_timers`, until they reach the front.
    pub(super) later: BinaryHeap<Reverse<(i64, usize)>>,
    due_timers: VecDeque<usize>,
    due_io: VecDeque<usize>,
    pending_io: usize,
    spins: u32,
    /// No immediate comes before this time, so that none overtakes one that was held back.
    immediates_from: i64,
    visits: FxHashMap<u32, u32>,
}

impl Run {
    /// Virtual milliseconds since the start.
    pub fn now(&self) -> i64 {
        self.now
    }

    /// The schedule that repeats this run so far.
    pub fn schedule(&self) -> Schedule {
        Schedule {
            choices: self.log.iter().map(|it| (it.position, it.value)).collect(),
            max_steps: self.max_steps,
        }
    }

    /// Sets a timer. With no delay, it is an immediate. They keep their order among themselves.
    pub fn timer(&mut self, delay: i64) -> usize {
        let (kind, at) = if delay > 0 {
            (Kind::Timer, self.now + delay.min(END_OF_TIME - self.now))
        } else {
            if self.spins >= SPINS && self.spins.is_multiple_of(self.patience()) {
                self.immediates_from = self.now + 1;
            }
            (Kind::Immediate, self.now.max(self.immediates_from))
        };
        let key = self.visit(TIMER_SITE);
        self.add(kind, key, self.step(), at, at)
    }

    /// Cancels a timer, unless it has ended.
    pub fn cancel(&mut self, timer: usize) {
        let step = self.step();
        if let Some(event) = self.events.get_mut(timer).filter(|it| it.kind != Kind::Io) {
            event.ended.get_or_insert(step);
        }
    }

    /// Moves the clock on within a step, as code that holds the thread does.
    pub fn block(&mut self, ms: i64) {
        self.now += ms.clamp(0, END_OF_TIME - self.now);
        self.bent |= self.pending_io > 0;
    }

    pub(super) fn restart(&mut self, max_steps: u32) {
        self.events.clear();
        self.times.clear();
        self.times.push(0);
        self.decisions.clear();
        self.log.clear();
        self.later.clear();
        self.due_timers.clear();
        self.due_io.clear();
        self.visits.clear();
        (self.now, self.immediates_from) = (0, 0);
        (self.asked, self.spins, self.pending_io) = (0, 0, 0);
        self.bent = false;
        self.max_steps = max_steps;
    }

    pub(super) fn step(&self) -> usize {
        self.times.len() - 1
    }

    pub(super) fn is_late(&self) -> bool {
        self.step() > self.max_steps as usize / 10
    }

    /// Turns an answer into a latency, and back. The plain latency is 0, but late in a run it is
    /// the longest: a loop that polls by I/O would otherwise never reach the timer it waits for.
    pub(super) fn latency(&self, answer: u32, max: u32) -> u32 {
        if self.is_late() { max - answer } else { answer }
    }

    /// The events that may come next: the first due timer, and all due I/O.
    pub(super) fn tied(&self) -> impl Iterator<Item = usize> {
        let timer = self.due_timers.front();
        timer.into_iter().chain(&self.due_io).copied()
    }

    pub(super) fn io(
        &mut self,
        site: u32,
        max_ms: u32,
        since: usize,
        chooser: &mut dyn Chooser,
    ) -> usize {
        let since = since.min(self.step());
        let start = if since == self.step() {
            self.now
        } else {
            self.times[since]
        };
        let max = (start + i64::from(max_ms) - self.now).max(0) as u32;
        let key = self.visit(site);
        let answer = self.ask(Topic::Latency { site }, key, max, chooser);
        let at = self.now + i64::from(self.latency(answer, max));
        self.pending_io += 1;
        self.add(Kind::Io, key, since, at, self.now + i64::from(max))
    }

    pub(super) fn pick(&mut self, site: u32, max: u32, chooser: &mut dyn Chooser) -> u32 {
        let key = self.visit(site);
        let value = self.ask(Topic::Pick, key, max, chooser);
        if max > 0 {
            self.decisions.push(Decision::Pick { value, max });
        }
        value
    }

    pub(super) fn seed(&mut self, chooser: &mut dyn Chooser) -> u32 {
        let key = self.visit(SEED_SITE);
        self.ask(Topic::Seed, key, u32::MAX, chooser)
    }

    pub(super) fn fire(&mut self, chooser: &mut dyn Chooser) -> Option<usize> {
        let event = self.hurry_io().or_else(|| self.take_due(chooser))?;
        self.times.push(self.now);
        self.decisions.push(Decision::Fire { event });
        self.events[event].ended = Some(self.step());
        let kind = self.events[event].kind;
        self.pending_io -= usize::from(kind == Kind::Io);
        self.spins = if kind == Kind::Immediate {
            self.spins + 1
        } else {
            0
        };
        Some(event)
    }

    fn patience(&self) -> u32 {
        if self.is_late() { LATE_SPINS } else { SPINS }
    }

    /// Ends a spin by completing the next I/O early, which its latency allows.
    fn hurry_io(&mut self) -> Option<usize> {
        if self.spins < self.patience() || self.pending_io == 0 {
            return None;
        }
        self.bent = true;
        self.due_io.pop_front().or_else(|| {
            let pending = self.later.iter().map(|it| it.0).filter(|&(_, id)| {
                self.events[id].kind == Kind::Io && self.events[id].ended.is_none()
            });
            pending.min().map(|(_, id)| id)
        })
    }

    fn take_due(&mut self, chooser: &mut dyn Chooser) -> Option<usize> {
        self.gather_due();
        let timers = self.due_timers.len().min(1);
        let max = (timers + self.due_io.len()).checked_sub(1)?;
        let index = self.ask(Topic::Tie, Key::default(), max as u32, chooser) as usize;
        if index < timers {
            return self.due_timers.pop_front();
        }
        let event = self.due_io.remove(index - timers)?;
        if index > 0 {
            self.log.last_mut()?.key = Key {
                tie: true,
                ..self.events[event].key
            };
        }
        Some(event)
    }

    /// Lists all that is due. If nothing is, it first moves the clock to the next event.
    fn gather_due(&mut self) {
        while (self.due_timers.front()).is_some_and(|&id| self.events[id].ended.is_some()) {
            self.due_timers.pop_front();
        }
        while let Some(&Reverse((at, id))) = self.later.peek() {
            let event = &self.events[id];
            if event.ended.is_none() {
                if at > self.now && self.tied().next().is_some() {
                    return;
                }
                self.now = self.now.max(at);
                match event.kind {
                    Kind::Io => self.due_io.push_back(id),
                    _ => self.due_timers.push_back(id),
                }
            }
            self.later.pop();
        }
    }

    fn add(&mut self, kind: Kind, key: Key, since: usize, at: i64, latest: i64) -> usize {
        let id = self.events.len();
        let (span, born) = (latest - self.times[since], self.step());
        self.events.push(Event {
            kind,
            key,
            since,
            span,
            born,
            ended: None,
        });
        self.later.push(Reverse((at, id)));
        id
    }

    fn visit(&mut self, site: u32) -> Key {
        let visit = *self
            .visits
            .entry(site)
            .and_modify(|it| *it += 1)
            .or_default();
        Key {
            site,
            visit,
            tie: false,
        }
    }

    /// A question with one possible answer is not asked, and has no position.
    fn ask(&mut self, topic: Topic, key: Key, max: u32, chooser: &mut dyn Chooser) -> u32 {
        if max == 0 {
            return 0;
        }
        let value = chooser.choose(Question { topic, key, max }, self).min(max);
        if value > 0 {
            self.log.push(Choice {
                position: self.asked,
                key,
                value,
            });
        }
        self.asked = self.asked.saturating_add(1);
        value
    }
}
