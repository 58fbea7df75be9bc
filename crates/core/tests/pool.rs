//! Orders of events that real threads cannot be made to keep. One thread plays every role.

#![cfg(not(loom))]

mod common;

use std::rc::Rc;
use std::sync::Arc;

use common::{config, header, read, receiver};
use wakepool_core::pool::{Attachment, AttachmentKind, Caller, Cause, Event, Extras, Header, Kind};
use wakepool_core::pool::{Outcome, Owner, Payload, Pool, Receiver, Wait, WorkerHandle};
use wakepool_core::pool::{ToCaller, ToThread};
use wakepool_core::time::Instant;

struct Main {
    owner: Owner,
    caller: Caller,
    receiver: Rc<Receiver>,
}

impl Main {
    fn new() -> Self {
        let receiver = receiver();
        let pool = Pool::new(config(1), None, receiver.inbox()).unwrap();
        let caller = || Caller::new(Arc::clone(&pool), Rc::clone(&receiver));
        Self {
            owner: Owner::new(caller()),
            caller: caller(),
            receiver,
        }
    }

    /// The worker that the pool has asked for, loaded and at the start of a time slice.
    fn start_worker(&self) -> (WorkerHandle, Rc<Receiver>) {
        let (id, receiver) = (self.owner.next_start().unwrap(), receiver());
        let pool = Arc::clone(self.owner.pool());
        let worker = WorkerHandle::attach(pool, id, Rc::clone(&receiver)).unwrap();
        worker.loaded();
        receiver.begin_slice();
        (worker, receiver)
    }

    /// Submits a call with a transfer, and has a worker reserve it.
    fn reserve(&self) -> (Arc<Attachment>, WorkerHandle) {
        let transfer = Attachment::new(AttachmentKind::Transferred, self.caller.thread(), 0);
        let extras = Extras {
            attachments: vec![Arc::clone(&transfer) as _],
            ..Extras::default()
        };
        let args = Payload {
            extras: Some(Box::new(extras)),
            ..Payload::default()
        };
        self.caller.submit(header(1), None, args).unwrap();
        let (worker, _) = self.start_worker();
        assert!(worker.next(None).is_none());
        self.assert_wanted_by(&worker);
        (transfer, worker)
    }

    #[track_caller]
    fn assert_wanted_by(&self, worker: &WorkerHandle) {
        let wants = |event: &Event| matches!(event, Event::Thread(ToThread::Want { to, .. }) if *to == worker.thread());
        assert!(read(&self.receiver).iter().any(wants));
    }
}

fn die(worker: WorkerHandle) {
    worker.report(Some(1), None);
}

#[test]
fn a_reserved_call_outlives_its_worker() {
    let main = Main::new();
    let (transfer, first) = main.reserve();
    let dead = first.thread();
    die(first);
    assert!(!transfer.begin_post(dead));

    let (second, receiver) = main.start_worker();
    assert!(second.next(None).is_none());
    main.assert_wanted_by(&second);
    assert!(transfer.begin_post(second.thread()));
    receiver.inbox().parker().take();
    transfer.posted(main.caller.thread(), second.thread());
    assert!(receiver.inbox().parker().is_notified());
    receiver.begin_slice();
    assert_eq!(second.next(None).map(|it| it.id), Some(1));
}

#[test]
fn a_reserved_call_dies_with_the_worker_that_has_its_transfer() {
    let main = Main::new();
    let (transfer, worker) = main.reserve();
    assert!(transfer.begin_post(worker.thread()));
    die(worker);
    let has_died = |event: &Event| match event {
        Event::Caller(1, ToCaller::Failed { cause, .. }) => matches!(cause, Cause::Died(_)),
        _ => false,
    };
    assert!(read(&main.receiver).iter().any(has_died));
}

#[test]
fn a_caller_is_held_until_its_last_result_has_been_read() {
    let main = Main::new();
    let stream = Header {
        kind: Kind::Stream,
        ..header(1)
    };
    let args = Payload::default();
    main.caller.submit(stream, None, args).unwrap();
    let (worker, _) = main.start_worker();
    assert!(worker.next(None).is_some());
    read(&main.receiver);
    assert!(main.receiver.is_held());

    worker.finish(1, Outcome::Returned, Payload::default(), None);
    assert!(main.receiver.is_held());
    let events = read(&main.receiver);
    assert!(matches!(
        events[..],
        [Event::Caller(1, ToCaller::Returned { .. })]
    ));
    assert!(!main.receiver.is_held());
}

#[test]
fn a_worker_whose_time_slice_is_over_unparks_itself() {
    let main = Main::new();
    for id in [1, 2] {
        let args = Payload::default();
        main.caller.submit(header(id), None, args).unwrap();
    }
    let (worker, receiver) = main.start_worker();
    while !receiver.slice_is_over(Instant::now()) {}
    // Each time slice has one look, however late.
    assert_eq!(worker.next(None).map(|it| it.id), Some(1));

    receiver.inbox().parker().take();
    let next = worker.finish(1, Outcome::Returned, Payload::default(), None);
    assert!(next.is_none());
    assert_eq!(receiver.wait(false, false), Wait::Yield);
    receiver.begin_slice();
    assert_eq!(worker.next(None).map(|it| it.id), Some(2));
}
