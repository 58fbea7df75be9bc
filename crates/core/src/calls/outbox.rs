//! Messages for the owner, and when they are worth waking it for.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::Message;
use crate::batch::Batch;
use crate::pace::TINY;

/// Waking the owner for each result of such a call takes a core from a thread too often.
/// Tiny calls are left out: their owner is the bottleneck, and never sleeps.
const SHORT: Range<Duration> = TINY..Duration::from_micros(250);
/// How long a doze lasts.
const DOZE: Duration = Duration::from_millis(1);
/// The calls that must wait for a doze to start, and how many for each result that it keeps back.
const DEEP_QUEUE: usize = 32;
const WAITING_PER_RESULT: usize = 4;

#[derive(Default)]
#[repr(C)]
pub(super) struct Outbox {
    pub messages: Batch<Message>,
    /// Whether to ring the owner once the lock is released.
    pub ring: bool,
    /// The owner takes all messages at once, so one ring serves them all.
    announced: bool,
    /// Whether a result has come since the last tick, and the latest was of a short call.
    flowing: bool,
    /// Whether the owner will tick within `DOZE`, rung or not.
    dozing: bool,
    /// How many of the messages are `Output`.
    pub outputs: usize,
}

impl Outbox {
    pub fn push(&mut self, message: Message) {
        self.ring |= !std::mem::replace(&mut self.announced, true);
        self.messages.push(message);
    }

    /// A dozing owner is not woken while far more calls wait than it has results to read.
    #[inline]
    pub fn push_result(&mut self, result: Message, took: Duration, waiting: usize) {
        self.flowing = SHORT.contains(&took);
        if self.dozing && self.messages.len() * WAITING_PER_RESULT + DEEP_QUEUE < waiting {
            self.messages.push(result);
        } else {
            self.push(result);
        }
    }

    /// Starts or ends a doze, at a tick. Returns when the next tick must come.
    pub fn doze(&mut self, waiting: usize, now: Instant) -> Option<Instant> {
        self.dozing = std::mem::take(&mut self.flowing) && waiting > DEEP_QUEUE;
        if !(self.dozing || self.announced || self.messages.is_empty()) {
            (self.ring, self.announced) = (true, true);
        }
        self.dozing.then_some(now + DOZE)
    }

    pub fn move_to(&mut self, collected: &mut VecDeque<Message>) {
        self.outputs = 0;
        self.announced = false;
        self.messages.move_to(collected);
    }
}
