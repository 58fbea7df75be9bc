//! What the tests of the pool share, with loom and without.

use std::rc::Rc;

use wakepool_core::park::Parker;
use wakepool_core::pool::{CallId, Config, Event, Header, Receiver};

/// Nothing in it depends on time.
pub fn config(threads: usize) -> Config {
    Config {
        threads,
        concurrency: 1,
        max_queue: usize::MAX,
        idle_timeout: None,
        min_threads: 0,
        grace: None,
        stops_threads: true,
        is_actor: false,
        has_teardown: false,
        recycle_calls: u64::MAX,
        recycle_bytes: u64::MAX,
    }
}

pub fn header(id: CallId) -> Header {
    Header {
        id,
        ..Header::default()
    }
}

pub fn receiver() -> Rc<Receiver> {
    Rc::new(Receiver::new(Parker::default()))
}

pub fn read(receiver: &Receiver) -> Vec<Event> {
    let mut events = Vec::new();
    receiver.read(|event| {
        events.push(event);
        None
    });
    events
}
