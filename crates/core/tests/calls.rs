#![cfg(not(loom))]

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use wakepool_core::calls::{Config, Kind, Message, Owner, Seat, WorkerId};
use wakepool_core::{Bell, Listener};

fn owner() -> Owner {
    let config = Config {
        threads: 1,
        concurrency: 1,
        max_queue: usize::MAX,
        idle_timeout: None,
        min_threads: 0,
        grace: None,
        evicts: true,
        stateful: false,
    };
    Owner::new(config, Arc::new(Bell::default()))
}

/// A loaded thread, and a way to have it look for work within a stint.
fn seat(owner: &Owner, id: WorkerId) -> (Rc<Seat>, impl Fn() -> Option<Kind> + use<>) {
    let listener = Rc::new(Listener::new(Bell::default()));
    let seat = Rc::new(Seat::new(owner.invitation(), id, Rc::clone(&listener)));
    seat.loaded();
    let looker = Rc::clone(&seat);
    let look = move || loop {
        listener.begin_stint(false);
        let next = looker.next(true);
        if next.is_some() || !listener.bell().is_rung() {
            return next.map(|message| message.kind);
        }
    };
    (seat, look)
}

fn kinds(owner: &mut Owner) -> Vec<Kind> {
    owner.read(true, |messages| {
        messages.drain(..).map(|it| it.kind).collect()
    })
}

#[test]
fn a_pool_is_busy_until_its_last_result_has_been_read() {
    let mut owner = owner();
    let call = owner.submit(Message::new(Kind::Call, 0, 0), None);
    let (seat, look) = seat(&owner, 1);
    assert_eq!(look(), Some(Kind::Call));
    seat.finish(Message::new(Kind::Returned, call, 1));
    assert!(owner.tick(Instant::now()).busy);
    assert_eq!(kinds(&mut owner), [Kind::Start, Kind::Returned]);
    assert!(!owner.tick(Instant::now()).busy);
}

#[test]
fn a_call_whose_parcel_was_not_posted_outlives_the_thread_that_drew_it() {
    let mut owner = owner();
    let message = Message {
        parcel: true,
        ..Message::new(Kind::Call, 0, 0)
    };
    let call = owner.submit(message, None);
    assert_eq!(seat(&owner, 1).1(), None);
    assert_eq!(
        kinds(&mut owner),
        [Kind::Start, Kind::WantParcel, Kind::Died, Kind::Start]
    );
    assert_eq!(owner.claim_parcel(0), None);

    let (_seat, look) = seat(&owner, 2);
    assert_eq!(look(), None);
    assert_eq!(owner.claim_parcel(call), Some((2, call)));
    assert_eq!(look(), None);
    owner.parcel_posted(2);
    assert_eq!(look(), Some(Kind::Call));
}

#[test]
fn a_thread_whose_stint_is_over_rings_itself_instead_of_sleeping() {
    let mut owner = owner();
    owner.submit(Message::new(Kind::Call, 0, 0), None);
    let listener = Rc::new(Listener::new(Bell::default()));
    let seat = Seat::new(owner.invitation(), 1, Rc::clone(&listener));
    seat.loaded();
    assert!(seat.next(true).is_none());
    assert!(!listener.bell().leave());
}
