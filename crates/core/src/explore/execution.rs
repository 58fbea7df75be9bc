//! One pass through a program: a virtual clock, and a record of all that was chosen.
//!
//! The questions that are asked here, and what their answers mean, are what a stored schedule
//! relies on. A change to them, or to a constant, needs a new [`Version`] beside the old ones.

use rustc_hash::FxHashMap;

use super::choice::{Choice, Chooser, Decision, Key, Question, Role, Topic};
use super::events::{Allowed, Event, Events, Kind};
use super::schedule::{Schedule, Version};

/// This many immediates in a row may be a loop that waits for something else. So pending I/O ends
/// early, or else a millisecond passes.
const SPINS: u32 = 100;
/// Late in an execution such a loop is likelier, and the steps that are left must last it.
const LATE_SPINS: u32 = 10;
/// An execution is late once it has used its steps divided by this.
pub(super) const LATE_DIVISOR: u32 = 10;
/// Code that reads the clock this often within a step is waiting for it, so a millisecond passes.
const READS_PER_MS: u32 = 10_000;
/// A step that makes more calls than this is in an endless loop.
const MAX_CALLS: u32 = 1_000_000;
/// What a millisecond spent reading the clock counts for, against `MAX_CALLS`.
const CALLS_PER_MS: u32 = 1_000;
/// Keeps every sum of times far from overflow, and exact as a JavaScript number.
const END_OF_TIME: i64 = 1 << 52;

// The program's own sites are below these.
const TIMER_SITE: u32 = u32::MAX;
const SEED_SITE: u32 = u32::MAX - 1;
const PICK_SITE: u32 = u32::MAX - 2;
const CHILD_SITE: u32 = u32::MAX - 3;

/// Why an execution cannot go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// No event is pending.
    Deadlock,
    TooManySteps,
    /// One step goes on calling, and never ends.
    EndlessLoop,
}

/// Times are whole milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    pub(super) events: Events,
    /// For each step, its time, and the kinds of event that it could have fired.
    pub(super) times: Vec<i64>,
    pub(super) allowed: Vec<Allowed>,
    pub(super) decisions: Vec<Decision>,
    pub(super) log: Vec<Choice>,
    pub(super) asked: u32,
    /// How often each site has asked.
    visits: FxHashMap<u32, u32>,
    pub(super) state: State,
}

/// The rest of an execution. `restart` replaces this, but reuses the collections' memory.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    version: Version,
    max_steps: u32,
    now: i64,
    last_fired: Option<Kind>,
    /// Immediates with ids below this belong to the pass of the event loop that is running them.
    immediates_below: usize,
    /// How many immediates have come in a row.
    spins: u32,
    /// No immediate comes before this time, so that none overtakes one that was held back.
    immediates_from: i64,
    /// Readings of the clock, and other calls, within this step.
    reads: u32,
    calls: u32,
    /// Whether spinning or blocking moved some I/O, so that latencies alone do not explain `times`.
    pub retimed: bool,
    /// Whether `LATE_SPINS` moved the clock when `SPINS` would not have.
    pub rushed: bool,
    /// Whether it ran out of steps, or of calls within one.
    pub endless: bool,
}

impl Execution {
    /// Virtual milliseconds since the start.
    pub fn now(&self) -> i64 {
        self.state.now
    }

    /// How many events have been fired.
    pub fn step(&self) -> usize {
        self.times.len() - 1
    }

    /// How many events may be fired.
    pub fn max_steps(&self) -> u32 {
        self.state.max_steps
    }

    pub fn version(&self) -> Version {
        self.state.version
    }

    /// The schedule that repeats this execution so far.
    pub fn schedule(&self) -> Schedule {
        Schedule {
            version: self.version(),
            choices: self.log.iter().map(|it| (it.position, it.value)).collect(),
            max_steps: self.max_steps(),
        }
    }

    /// Sets a timer, or with no delay an immediate, and returns its event.
    pub fn timer(&mut self, delay: i64) -> Result<usize, Stop> {
        self.count_calls(1)?;
        let now = self.now();
        let (kind, at) = if delay > 0 {
            (Kind::Timer, now + delay.min(END_OF_TIME - now))
        } else {
            self.hold_back_spin();
            (Kind::Immediate, now.max(self.state.immediates_from))
        };
        let key = self.visit(TIMER_SITE);
        Ok(self.add(kind, key, self.step(), at, at))
    }

    /// Cancels a timer or an immediate, unless it has ended.
    pub fn cancel(&mut self, timer: usize) {
        let event = self.events.all.get(timer);
        if event.is_some_and(|it| it.kind != Kind::Io && it.ended.is_none()) {
            self.events.end(timer, self.step());
        }
    }

    /// Moves the clock on within a step, as code that holds the thread does.
    pub fn block(&mut self, ms: i64) -> Result<(), Stop> {
        self.count_calls(1)?;
        self.pass_time(ms);
        Ok(())
    }

    /// The time, for the program's own code, which may be spinning on it.
    pub fn read_clock(&mut self) -> Result<i64, Stop> {
        self.state.reads = (self.state.reads + 1) % READS_PER_MS;
        if self.state.reads == 0 {
            self.count_calls(CALLS_PER_MS)?;
            self.pass_time(1);
        }
        Ok(self.now())
    }

    /// Counts calls that the program makes within a step, to catch a loop that lets no event come.
    pub fn count_calls(&mut self, calls: u32) -> Result<(), Stop> {
        self.state.calls = self.state.calls.saturating_add(calls);
        if self.state.calls <= MAX_CALLS.max(self.max_steps()) {
            return Ok(());
        }
        // The program's clean-up may make more.
        self.state.calls = 0;
        self.state.endless = true;
        Err(Stop::EndlessLoop)
    }

    pub(super) fn restart(&mut self, version: Version, max_steps: u32) {
        self.events.clear();
        self.times.clear();
        self.times.push(0);
        self.allowed.clear();
        self.allowed.push(Allowed::Any);
        self.decisions.clear();
        self.log.clear();
        self.asked = 0;
        self.visits.clear();
        self.state = State {
            version,
            max_steps,
            ..State::default()
        };
    }

    pub(super) fn is_late(&self) -> bool {
        self.step() > (self.max_steps() / LATE_DIVISOR) as usize
    }

    /// Turns an answer into a latency, and back. The plain latency is 0, but late in an execution it
    /// is the longest: a loop that polls by I/O would otherwise never reach the timer it waits for.
    pub(super) fn latency(&self, answer: u32, max: u32) -> u32 {
        if self.is_late() { max - answer } else { answer }
    }

    /// The events that the next step may fire.
    pub(super) fn tied(&self) -> impl Iterator<Item = usize> {
        self.events.tied(self.allowed_next())
    }

    pub(super) fn io(
        &mut self,
        site: u32,
        max_ms: u32,
        since: Option<usize>,
        chooser: &mut dyn Chooser,
    ) -> Result<usize, Stop> {
        self.count_calls(1)?;
        let now = self.now();
        let (since, start) = match since {
            Some(step) if step < self.step() => (step, self.times[step]),
            _ => (self.step(), now),
        };
        let max = (start + i64::from(max_ms) - now).max(0) as u32;
        let key = self.visit(site);
        let answer = self.ask(Topic::Latency { site }, key, max, chooser);
        let at = now + i64::from(self.latency(answer, max));
        Ok(self.add(Kind::Io, key, since, at, now + i64::from(max)))
    }

    pub(super) fn pick(&mut self, max: u32, chooser: &mut dyn Chooser) -> Result<u32, Stop> {
        self.count_calls(1)?;
        Ok(self.pick_at(PICK_SITE, max, chooser))
    }

    pub(super) fn pick_child(&mut self, max: u32, chooser: &mut dyn Chooser) -> u32 {
        self.pick_at(CHILD_SITE, max, chooser)
    }

    pub(super) fn seed(&mut self, chooser: &mut dyn Chooser) -> u32 {
        let key = self.visit(SEED_SITE);
        self.ask(Topic::Seed, key, u32::MAX, chooser)
    }

    pub(super) fn fire(&mut self, chooser: &mut dyn Chooser) -> Result<usize, Stop> {
        (self.state.reads, self.state.calls) = (0, 0);
        let before = self.now();
        let next_due = self.events.collect_due(before);
        let event = match self.io_that_ends_spin() {
            Some(event) => event,
            None => self.choose_due(next_due, chooser).ok_or(Stop::Deadlock)?,
        };
        if self.is_out_of_steps() {
            (self.state.now, self.state.endless) = (before, true);
            return Err(Stop::TooManySteps);
        }
        self.decisions.push(Decision::Fire { event });
        self.take_step(event);
        Ok(event)
    }

    pub(super) fn fire_in_same_turn(&mut self, chooser: &mut dyn Chooser) -> Option<usize> {
        let after_io = self.state.last_fired == Some(Kind::Io);
        let more_io = self.events.pending_io > 0 && !self.is_out_of_steps();
        if self.version() == Version::V1 || !after_io || !more_io {
            return None;
        }
        self.events.collect_due(self.now());
        let max = self.events.due_io.len() as u32;
        let answer = self.ask(Topic::SameTurn, Key::default(), max, chooser) as usize;
        let joins = answer.checked_sub(1).map(|index| self.events.due_io[index]);
        let among = self.events.all.len();
        self.decisions.push(Decision::Turn { joins, among });
        let event = joins?;
        self.name_last_choice(event, Role::JoinsTurn);
        self.take_step(event);
        Some(event)
    }

    fn is_out_of_steps(&self) -> bool {
        self.step() >= self.max_steps() as usize
    }

    fn allowed_next(&self) -> Allowed {
        match (self.state.last_fired, self.events.first_immediate()) {
            _ if self.version() == Version::V1 => Allowed::Any,
            (Some(Kind::Io), Some(_)) => Allowed::NoTimer,
            (Some(Kind::Immediate), Some(id)) if id < self.state.immediates_below => {
                Allowed::OnlyImmediate
            }
            _ => Allowed::Any,
        }
    }

    /// Moves the clock to `next_due` if nothing is due yet, and has the chooser break a tie.
    fn choose_due(&mut self, next_due: Option<i64>, chooser: &mut dyn Chooser) -> Option<usize> {
        if self.tied().next().is_none() {
            self.state.now = next_due?;
            self.events.collect_due(self.now());
        }
        let max = self.tied().count() as u32 - 1;
        let index = self.ask(Topic::Tie, Key::default(), max, chooser);
        let event = self.tied().nth(index as usize)?;
        if index > 0 {
            self.name_last_choice(event, Role::WinsTie);
        }
        Some(event)
    }

    fn take_step(&mut self, event: usize) {
        let (kind, allowed) = (self.events.all[event].kind, self.allowed_next());
        self.times.push(self.now());
        self.allowed.push(allowed);
        self.events.end(event, self.step());
        self.state.last_fired = Some(kind);
        if kind != Kind::Immediate {
            self.state.spins = 0;
            return;
        }
        self.state.spins += 1;
        if allowed != Allowed::OnlyImmediate {
            self.state.immediates_below = self.events.all.len();
        }
    }

    fn spin_limit(&self) -> u32 {
        if self.is_late() { LATE_SPINS } else { SPINS }
    }

    /// A latency may be anything up to its bound, so ending one early breaks no rule.
    fn io_that_ends_spin(&mut self) -> Option<usize> {
        let spinning = self.state.spins >= self.spin_limit() && self.events.pending_io > 0;
        if !spinning || !self.allowed_next().includes(Kind::Io) {
            return None;
        }
        self.state.retimed = true;
        self.events.first_io()
    }

    /// Every so many immediates in a row, makes the next wait for a millisecond.
    fn hold_back_spin(&mut self) {
        let spins = self.state.spins;
        if spins >= SPINS && spins.is_multiple_of(self.spin_limit()) {
            self.state.immediates_from = self.now() + 1;
            self.state.rushed |= !spins.is_multiple_of(SPINS);
            self.state.retimed |= self.events.pending_io > 0;
        }
    }

    fn pass_time(&mut self, ms: i64) {
        self.state.now += ms.min(END_OF_TIME - self.now()).max(0);
        self.state.retimed |= self.events.pending_io > 0;
    }

    fn add(&mut self, kind: Kind, key: Key, since: usize, at: i64, latest: i64) -> usize {
        self.events.add(Event {
            kind,
            key,
            at,
            since,
            span: latest - self.times[since],
            made: self.step(),
            ended: None,
        })
    }

    fn pick_at(&mut self, site: u32, max: u32, chooser: &mut dyn Chooser) -> u32 {
        let key = self.visit(site);
        let value = self.ask(Topic::Pick, key, max, chooser);
        if max > 0 {
            self.decisions.push(Decision::Pick { value, max });
        }
        value
    }

    fn visit(&mut self, site: u32) -> Key {
        let visits = self.visits.entry(site);
        let visit = *visits.and_modify(|it| *it += 1).or_default();
        let role = Role::Amount;
        Key { site, visit, role }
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

    fn name_last_choice(&mut self, event: usize, role: Role) {
        if let Some(choice) = self.log.last_mut() {
            choice.key = self.events.all[event].key.with_role(role);
        }
    }
}
