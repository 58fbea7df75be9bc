//! A worker's `stdout` and `stderr`, which its owner writes. A worker that is ahead is slowed down.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::event::{Event, ToThread};
use super::inbox::Inbox;
use super::payload::Payload;

const MAX_UNREAD: u64 = 4 << 20;
/// What an event takes beside its data.
const OVERHEAD: u64 = 256;
const NANOS_PER_BYTE: u64 = 50;
const WAIT_WHILE_FULL: Duration = Duration::from_millis(1);

pub(super) fn weight(data: &Payload) -> u64 {
    data.size() + OVERHEAD
}

impl Inbox {
    pub(super) fn send_output(&self, descriptor: u32, data: Payload) {
        let weight = weight(&data);
        let unread = self.unread_output.fetch_add(weight, Relaxed);
        self.send(Event::Thread(ToThread::Output { descriptor, data }));
        // It is only slowed, never stopped: the owner may be waiting for it by other means.
        if unread > MAX_UNREAD {
            let delay = Duration::from_nanos(weight * NANOS_PER_BYTE);
            std::thread::sleep(delay.min(Duration::from_millis(100)));
        }
    }

    /// Whether its stream is full, or that of a thread which it passes its output on to.
    /// A blocked thread's stream cannot drain, so output is buffered there instead.
    fn is_output_full(&self) -> bool {
        !self.blocked.load(Relaxed)
            && (self.output_full.load(Relaxed)
                || self.parent().is_some_and(|it| it.is_output_full()))
    }

    /// If the output is full, sleeps for a moment and returns true.
    pub(super) fn wait_for_drain(&self) -> bool {
        let waits = self.is_output_full();
        if waits {
            std::thread::sleep(WAIT_WHILE_FULL);
        }
        waits
    }
}
