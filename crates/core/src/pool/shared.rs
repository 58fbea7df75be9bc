//! A pool, as its callers, workers and owner all hold it.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, PoisonError};

use crossbeam_utils::CachePadded;

use super::call::UNNUMBERED;
use super::event::{Cause, PoolId, ToOwner};
use super::inbox::Inbox;
use super::injector::{Injector, Unparks, WorkerId};
use super::payload::ThreadId;
use super::state::{Config, State, Submissions};
use super::timer;
use crate::sync::{Mutex, lock};
use crate::time::Instant;

/// So that made-up targets cannot fill memory.
const MAX_TARGETS: usize = 1024;

pub struct Pool {
    id: PoolId,
    config: Config,
    /// For the messages of errors.
    module: Option<String>,
    owner: ThreadId,
    pub(super) submissions: Arc<Submissions>,
    /// How many workers have ever attached.
    pub(super) attached: AtomicU32,
    was_sent: AtomicBool,
    targets: std::sync::Mutex<Targets>,
    state: CachePadded<Mutex<State>>,
}

#[derive(Default)]
struct Targets {
    texts: Vec<Arc<[u16]>>,
    numbers: HashMap<Arc<[u16]>, u32>,
}

impl Pool {
    /// It fails only if the timer thread cannot be started.
    pub fn new(
        config: Config,
        module: Option<String>,
        owner: &Arc<Inbox>,
    ) -> io::Result<Arc<Self>> {
        static LAST_ID: AtomicU32 = AtomicU32::new(0);
        timer::start_thread()?;
        let id = LAST_ID.fetch_add(1, Relaxed) + 1;
        let submissions = Arc::new(Submissions {
            injector: Injector::new(),
            priorities: CachePadded::default(),
        });
        let mut injector = submissions.injector.lock();
        (injector.flags.any_vacant, injector.flags.vacant) = (true, vec![true; config.threads]);
        drop(injector);
        let state = State::new(id, config, Arc::clone(&submissions), Arc::clone(owner));
        Ok(Arc::new(Self {
            id,
            config,
            module,
            owner: owner.id(),
            submissions,
            attached: AtomicU32::new(0),
            was_sent: AtomicBool::new(false),
            targets: std::sync::Mutex::default(),
            state: CachePadded::new(Mutex::new(state)),
        }))
    }

    pub fn id(&self) -> PoolId {
        self.id
    }

    pub fn module(&self) -> Option<&str> {
        self.module.as_deref()
    }

    pub fn owner(&self) -> ThreadId {
        self.owner
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Numbers a target, so that its calls need not carry its text.
    pub fn define(&self, text: &[u16]) -> u32 {
        let targets = &mut *self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        match targets.numbers.get(text) {
            Some(&number) => number,
            None if targets.texts.len() >= MAX_TARGETS => UNNUMBERED,
            None => {
                let (text, number) = (Arc::from(text), targets.texts.len() as u32);
                targets.texts.push(Arc::clone(&text));
                targets.numbers.insert(text, number);
                number
            }
        }
    }

    pub fn target(&self, number: u32) -> Option<Arc<[u16]>> {
        let targets = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        targets.texts.get(number as usize).cloned()
    }

    /// Notes that a payload names the pool.
    pub fn mark_sent(self: &Arc<Self>) {
        if !self.was_sent.swap(true, Relaxed) {
            self.with_state(|state| state.tell_owner(ToOwner::Sent));
        }
    }

    /// Does what is due at `now`. The timer thread calls this.
    pub fn tick(self: &Arc<Self>, now: Instant) {
        self.with_state_at(now, State::tick);
    }

    pub(super) fn with_state<R>(self: &Arc<Self>, change: impl FnOnce(&mut State) -> R) -> R {
        self.with_state_at(Instant::now(), change)
    }

    #[inline]
    pub(super) fn with_state_at<R>(
        self: &Arc<Self>,
        now: Instant,
        change: impl FnOnce(&mut State) -> R,
    ) -> R {
        self.with_state_for(None, now, change)
    }

    /// Every change to the state goes through here. A `taker` is a worker between two calls.
    #[inline]
    pub(super) fn with_state_for<R>(
        self: &Arc<Self>,
        taker: Option<WorkerId>,
        now: Instant,
        change: impl FnOnce(&mut State) -> R,
    ) -> R {
        let mut state = lock(&self.state);
        state.now = now;
        if !state.call_batches.is_empty() {
            state.reclaim_call_batches(taker);
        }
        // So a call that ends late has timed out, even if the timer thread has not woken yet.
        state.expire();
        let result = change(&mut state);
        state.follow_up();
        if let Some(due) = state.next_tick.take() {
            self.restart_timer(&mut state, due);
        }
        if !state.unparks.is_empty() {
            let unparks = std::mem::replace(&mut state.unparks, Unparks::new());
            drop(state);
            unparks.iter().for_each(|parker| parker.unpark());
        }
        result
    }

    #[cold]
    fn restart_timer(self: &Arc<Self>, state: &mut State, due: Instant) {
        let pool = Arc::downgrade(self);
        let tick = move || pool.upgrade().iter().for_each(|it| it.tick(Instant::now()));
        state
            .timer
            .replace(timer::start(due, tick))
            .into_iter()
            .for_each(timer::cancel);
    }
}

impl State {
    /// What any change may have made due.
    #[inline]
    pub(super) fn follow_up(&mut self) {
        // A list, since recursion could overflow the stack.
        while let Some(orphan) = self.orphans.pop() {
            self.cancel(orphan, &Cause::Orphaned);
        }
        if self.closing.is_some() {
            self.advance_close();
        }
        if self.wants_room {
            self.offer_room();
        }
    }
}
