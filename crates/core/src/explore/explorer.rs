//! The course of an exploration: search, check that the failure repeats, and shrink it.

use super::choice::Chooser;
use super::execution::{Execution, LATE_DIVISOR, Stop};
use super::exhaustive::Exhaustive;
use super::random::Random;
use super::schedule::{DEFAULT_MAX_STEPS, Schedule, Version};
use super::shrink::Shrinker;

const DEFAULT_RUNS: u64 = 1000;
/// Keeps every count of steps, or of calls within one, far from overflow.
const MAX_STEPS: u32 = i32::MAX as u32;

/// `None` is the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The most schedules to search.
    pub runs: Option<u64>,
    /// The most events in one execution.
    pub max_steps: Option<u32>,
}

/// How an execution failed. Both parts are only compared with those of another.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: String,
    pub trace: String,
}

/// What follows an execution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// Another has begun.
    Again,
    /// The search has found its failure, and another execution has begun to check it.
    Found,
    /// The end: nothing failed, but some orders were not tried.
    Passed,
    /// The end: every order passed.
    Exhausted,
    /// The end: the last execution failed, and its schedule is the one to report.
    Failed,
    /// The end: the program did different things under one schedule.
    Unrepeatable,
}

enum Stage {
    Random(Random),
    Exhaustive(Box<Exhaustive>),
    /// Replays the failure that the search found.
    ConfirmFailure(Schedule, Shrinker),
    /// Replays the first pass: state that outlives an execution can make all later ones fail.
    ConfirmPass(Schedule, Shrinker),
    Shrink(Shrinker),
    ConfirmShrunk(Schedule, Failure),
    /// Replays a schedule that the user gave.
    Replay(Schedule),
}

impl Stage {
    fn chooser(&mut self) -> &mut dyn Chooser {
        match self {
            Self::Random(search) => search,
            Self::Exhaustive(search) => search.as_mut(),
            Self::Shrink(shrinker) => shrinker,
            Self::ConfirmFailure(schedule, _)
            | Self::ConfirmPass(schedule, _)
            | Self::ConfirmShrunk(schedule, _)
            | Self::Replay(schedule) => schedule,
        }
    }
}

/// Starts with its first execution begun. Drive that to its end, and then call [`Self::finish`].
pub struct Explorer {
    pub execution: Execution,
    stage: Stage,
    runs: u64,
    max_runs: u64,
    max_steps: u32,
    /// Whether `max_steps` has been raised. See [`Self::may_have_failed_by_rushing`].
    raised: bool,
    first_pass: Option<Schedule>,
    reported: Option<Schedule>,
}

impl Explorer {
    /// A seeded random search.
    pub fn random(seed: u64, limits: Limits) -> Self {
        Self::new(Stage::Random(Random::new(seed)), limits)
    }

    /// A search of every order.
    pub fn exhaustive(limits: Limits) -> Self {
        Self::new(Stage::Exhaustive(Box::default()), limits)
    }

    /// The one execution of a schedule.
    pub fn replay(schedule: Schedule) -> Self {
        Self::new(Stage::Replay(schedule), Limits::default())
    }

    fn new(stage: Stage, limits: Limits) -> Self {
        let mut explorer = Self {
            execution: Execution::default(),
            stage,
            runs: 1,
            max_runs: limits.runs.unwrap_or(DEFAULT_RUNS),
            max_steps: limits
                .max_steps
                .unwrap_or(DEFAULT_MAX_STEPS)
                .clamp(1, MAX_STEPS),
            raised: false,
            first_pass: None,
            reported: None,
        };
        explorer.begin();
        explorer
    }

    /// How many schedules the search has tried, up to the first that failed.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The schedule to report: the shrunk one, or else the one found, or else the current one.
    pub fn schedule(&self) -> Schedule {
        (self.reported.clone()).unwrap_or_else(|| self.execution.schedule())
    }

    /// Takes the outcome of the current execution, and begins the next if there is one.
    pub fn finish(&mut self, failure: Option<Failure>) -> Progress {
        let progress = self.advance(failure);
        if matches!(progress, Progress::Again | Progress::Found) {
            self.begin();
        }
        progress
    }

    /// Starts I/O, and returns its event. It ends at most `max_ms` after the step `since`, or after
    /// now. Calls from one place in the program should share a `site`.
    pub fn io(&mut self, site: u32, max_ms: u32, since: Option<usize>) -> Result<usize, Stop> {
        self.execution.io(site, max_ms, since, self.stage.chooser())
    }

    /// A number from 0 to `max`, for the program's own use.
    pub fn pick(&mut self, max: u32) -> Result<u32, Stop> {
        self.execution.pick(max, self.stage.chooser())
    }

    /// Which of a task's ready children is polled next, from 0 to `max`.
    pub fn pick_child(&mut self, max: u32) -> u32 {
        self.execution.pick_child(max, self.stage.chooser())
    }

    /// A seed for the program's own random numbers. An exhaustive search leaves it at 0.
    pub fn seed(&mut self) -> u32 {
        self.execution.seed(self.stage.chooser())
    }

    /// Begins a turn: moves the clock to the next event, and returns it.
    pub fn fire(&mut self) -> Result<usize, Stop> {
        self.execution.fire(self.stage.chooser())
    }

    /// Call after each event, before its microtasks run. Returns more I/O that ends in this turn, as
    /// when one read from a socket carries two replies.
    pub fn fire_in_same_turn(&mut self) -> Option<usize> {
        self.execution.fire_in_same_turn(self.stage.chooser())
    }

    fn begin(&mut self) {
        let (version, max_steps) = match &self.stage {
            Stage::Replay(schedule) | Stage::ConfirmPass(schedule, _) => {
                (schedule.version, schedule.max_steps)
            }
            _ => (Version::default(), self.max_steps),
        };
        self.execution.restart(version, max_steps);
    }

    fn advance(&mut self, failure: Option<Failure>) -> Progress {
        let rushed = self.may_have_failed_by_rushing();
        match (&mut self.stage, failure) {
            (Stage::Random(_) | Stage::Exhaustive(_), None) => self.search_on(),
            (Stage::Random(_) | Stage::Exhaustive(_), Some(_)) if rushed => self.retry_unrushed(),
            (Stage::Random(_) | Stage::Exhaustive(_), Some(failure)) => {
                let schedule = self.reported.insert(self.execution.schedule()).clone();
                let shrinker = Shrinker::new(&self.execution, failure);
                self.stage = Stage::ConfirmFailure(schedule, shrinker);
                Progress::Found
            }
            (Stage::ConfirmFailure(_, shrinker), Some(failure)) if failure == shrinker.failure => {
                let shrinker = shrinker.clone();
                let Some(pass) = self.first_pass.take() else {
                    return self.shrink(shrinker);
                };
                self.stage = Stage::ConfirmPass(pass, shrinker);
                Progress::Again
            }
            (Stage::ConfirmPass(_, shrinker), None) => {
                let shrinker = shrinker.clone();
                self.shrink(shrinker)
            }
            (Stage::Shrink(shrinker), failure) => {
                shrinker.learn(&self.execution, failure.filter(|_| !rushed));
                self.next_candidate()
            }
            (Stage::ConfirmShrunk(schedule, expected), Some(failure)) if failure == *expected => {
                self.reported = Some(schedule.clone());
                Progress::Failed
            }
            (Stage::Replay(_), Some(_)) => Progress::Failed,
            (Stage::Replay(_), None) => Progress::Passed,
            _ => Progress::Unrepeatable,
        }
    }

    fn search_on(&mut self) -> Progress {
        self.first_pass
            .get_or_insert_with(|| self.execution.schedule());
        let progress = match &mut self.stage {
            Stage::Random(search) => {
                search.advance(&self.execution);
                Progress::Again
            }
            Stage::Exhaustive(search) => search.advance(&self.execution),
            _ => Progress::Passed,
        };
        match progress {
            Progress::Again if self.runs >= self.max_runs => return Progress::Passed,
            Progress::Again => self.runs += 1,
            _ => {}
        }
        progress
    }

    /// Late in an execution, immediates move the clock ten times as fast, so that a loop which spins
    /// on them can end in time. A long series of yields may then meet a timeout that it should not.
    fn may_have_failed_by_rushing(&self) -> bool {
        let state = &self.execution.state;
        state.rushed && !state.endless && !self.raised
    }

    /// Tries the same choices with so many steps that none within the user's limit is late.
    fn retry_unrushed(&mut self) -> Progress {
        self.raised = true;
        self.max_steps = self.max_steps.saturating_mul(LATE_DIVISOR).min(MAX_STEPS);
        match &mut self.stage {
            Stage::Random(search) => search.repeat(),
            // Its plans were made for the old limit.
            Stage::Exhaustive(search) => search.gaps = true,
            _ => {}
        }
        Progress::Again
    }

    fn shrink(&mut self, shrinker: Shrinker) -> Progress {
        self.stage = Stage::Shrink(shrinker);
        self.next_candidate()
    }

    fn next_candidate(&mut self) -> Progress {
        if let Stage::Shrink(shrinker) = &mut self.stage
            && !shrinker.advance()
        {
            self.stage = Stage::ConfirmShrunk(shrinker.best.clone(), shrinker.failure.clone());
        }
        Progress::Again
    }
}
