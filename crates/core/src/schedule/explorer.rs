//! One exploration, as a step function: begin a run, drive it, and begin the next.

use super::choice::Chooser;
use super::exhaustive::Exhaustive;
use super::run::Run;
use super::shrink::Shrinker;
use super::strategy::Strategies;
use super::text::Schedule;

/// What came of asking for another run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Search {
    Started,
    /// Every order has been tried.
    Exhausted,
    /// Nothing is left to try, but some orders may have been out of reach.
    Incomplete,
    /// Given the same choices as before, the last run did something else.
    Unrepeatable,
}

enum Mode {
    Random(Strategies),
    Exhaustive(Box<Exhaustive>),
    Shrink(Shrinker),
    Replay(Schedule),
}

impl Mode {
    fn chooser(&mut self) -> &mut dyn Chooser {
        match self {
            Self::Random(strategies) => strategies,
            Self::Exhaustive(search) => search.as_mut(),
            Self::Shrink(shrinker) => shrinker,
            Self::Replay(schedule) => schedule,
        }
    }
}

/// Starts with its first run begun.
pub struct Explorer {
    pub run: Run,
    mode: Mode,
}

impl Explorer {
    /// A seeded random search.
    pub fn random(seed: u64, max_steps: u32) -> Self {
        let mut strategies = Strategies::new(seed);
        strategies.advance(&Run::default());
        Self::new(Mode::Random(strategies), max_steps)
    }

    /// A search of every order.
    pub fn exhaustive(max_steps: u32) -> Self {
        Self::new(Mode::Exhaustive(Box::default()), max_steps)
    }

    /// The one run of a schedule.
    pub fn replay(schedule: Schedule) -> Self {
        let max_steps = schedule.max_steps;
        Self::new(Mode::Replay(schedule), max_steps)
    }

    fn new(mode: Mode, max_steps: u32) -> Self {
        let mut run = Run::default();
        run.restart(max_steps);
        Self { run, mode }
    }

    /// After a run that passed, begins the next.
    pub fn search(&mut self) -> Search {
        let search = match &mut self.mode {
            Mode::Random(strategies) => {
                strategies.advance(&self.run);
                Search::Started
            }
            Mode::Exhaustive(search) => search.advance(&self.run),
            Mode::Shrink(_) | Mode::Replay(_) => Search::Incomplete,
        };
        if search == Search::Started {
            self.run.restart(self.run.max_steps);
        }
        search
    }

    /// Call after a run that failed, and then after each run that this begins, saying whether it
    /// failed likewise. In the end it begins none, and gives the plainest schedule that did.
    pub fn shrink(&mut self, failed: bool) -> Option<Schedule> {
        let Mode::Shrink(shrinker) = &mut self.mode else {
            self.mode = Mode::Shrink(Shrinker::new(&self.run));
            return self.next_candidate();
        };
        shrinker.learn(&self.run, failed);
        self.next_candidate()
    }

    fn next_candidate(&mut self) -> Option<Schedule> {
        if let Mode::Shrink(shrinker) = &mut self.mode
            && !shrinker.advance()
        {
            return Some(shrinker.best.clone());
        }
        self.run.restart(self.run.max_steps);
        None
    }

    /// How many events the run may fire.
    pub fn max_steps(&self) -> u32 {
        self.run.max_steps
    }

    /// Starts I/O that ends at most `max_ms` after the step `since`, and returns its event. Calls
    /// of one kind should share a `site`.
    pub fn io(&mut self, site: u32, max_ms: u32, since: usize) -> usize {
        self.run.io(site, max_ms, since, self.mode.chooser())
    }

    /// A number from 0 to `max`.
    pub fn pick(&mut self, site: u32, max: u32) -> u32 {
        self.run.pick(site, max, self.mode.chooser())
    }

    /// A seed for the program's own random numbers. An exhaustive search leaves it at 0.
    pub fn seed(&mut self) -> u32 {
        self.run.seed(self.mode.chooser())
    }

    /// Takes a step: moves the clock to the next event, and returns it.
    pub fn fire(&mut self) -> Option<usize> {
        self.run.fire(self.mode.chooser())
    }
}
