//! A worker that runs a batch without the pool's lock, against all that reclaims one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wakepool_core::pool::{CallId, Close, Header, Item, Kind, Options, Parts, Payload};

use crate::common::{config, header};
use crate::model;
use crate::owner::{Heard, Model};
use crate::worker::Ending;

const MAP: CallId = 1;
const SPLIT: CallId = 1;
/// The first item runs alone, and the next two as a batch.
const ITEMS: u64 = 4;

fn open_map(pool: &Model) {
    let header = Header {
        kind: Kind::Map,
        ..header(MAP)
    };
    let (ahead, ordered, args) = (ITEMS, true, Payload::default());
    let parts = Parts::Items { ahead, ordered };
    let opened = pool.caller.open(header, Options::default(), parts, args);
    opened.unwrap();
    for position in 0..ITEMS {
        let item = Item {
            map: MAP,
            position,
            key: None,
            bytes: &[],
            payload: Payload::default(),
        };
        pool.caller.push_item(item).unwrap();
    }
    pool.caller.end_map(MAP, ITEMS, Payload::default());
}

fn wait_for_items(pool: &mut Model, count: u64) {
    pool.poll_until(|it| (0..count).all(|item| it.outcomes.of_part(MAP, item).is_some()));
}

/// Item 2 ends as `ending` says. `is_right` is given each item's outcome, and whether it ran.
fn check(
    threads: usize,
    ending: Ending,
    race: fn(&mut Model),
    is_right: fn(u64, Option<Heard>, bool) -> bool,
) {
    let has_batched = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&has_batched);
    model(if threads == 1 { 3 } else { 2 }, move || {
        let pool = Model::new(config(threads), move |worker, _| match worker.item() {
            2 => ending,
            _ => Ending::Return,
        });
        let mut pool = pool.warm();
        open_map(&pool);
        race(&mut pool);
        let runs = pool.runs();
        for item in 0..ITEMS {
            let heard = pool.outcomes.of_part(MAP, item);
            let has_run = runs.iter().any(|it| it.part == item);
            assert!(is_right(item, heard, has_run), "{item} gave {heard:?}");
        }
        assert_eq!(pool.totals().iter().sum::<u64>(), ITEMS);
        seen.fetch_or(runs.iter().any(|it| it.in_batch), Relaxed);
    });
    assert!(has_batched.load(Relaxed));
}

fn finish(pool: &mut Model) {
    wait_for_items(pool, ITEMS);
    pool.clean_up();
}

fn returned(_: u64, heard: Option<Heard>, has_run: bool) -> bool {
    has_run && heard == Some(Heard::Returned)
}

#[test]
fn each_item_runs_once_as_the_timer_reclaims_its_batch() {
    let race = |pool: &mut Model| {
        pool.tick(1);
        finish(pool);
    };
    check(1, Ending::Return, race, returned);
}

#[test]
fn each_item_runs_once_as_an_idle_worker_reclaims_its_batch() {
    check(2, Ending::Return, finish, returned);
}

#[test]
fn a_death_in_a_batch_fails_only_the_item_that_was_running() {
    check(1, Ending::Die, finish, |item, heard, has_run| match item {
        2 => has_run && heard == Some(Heard::Died),
        _ => returned(item, heard, has_run),
    });
}

#[test]
fn cancelling_the_end_of_a_batch_spares_its_start() {
    let race = |pool: &mut Model| {
        pool.caller.end_map(MAP, 2, Payload::default());
        wait_for_items(pool, 2);
        pool.clean_up();
    };
    check(1, Ending::Return, race, |item, heard, has_run| {
        returned(item, heard, has_run) || (item >= 2 && heard.is_none())
    });
}

#[test]
fn a_close_cancels_only_the_items_that_have_not_started() {
    let race = |pool: &mut Model| pool.close(Close::CancelQueued);
    check(1, Ending::Return, race, |item, heard, has_run| {
        returned(item, heard, has_run) || (!has_run && heard == Some(Heard::Closed))
    });
}

/// Range 2 of 3 ends as `ending` says. Returns with the split released.
fn split(threads: usize, ending: Ending, race: fn(&Model)) -> Model {
    let pool = Model::new(config(threads), move |worker, _| match worker.item() {
        2 => ending,
        _ => Ending::Return,
    });
    let mut pool = pool.warm();
    let header = Header {
        kind: Kind::Split,
        ..header(SPLIT)
    };
    let ranges = Parts::Ranges {
        length: 3,
        pieces: Some(3),
    };
    let opened = pool
        .caller
        .open(header, Options::default(), ranges, Payload::default());
    opened.unwrap();
    race(&pool);
    pool.poll_until(|it| it.outcomes.is_released(SPLIT));
    pool
}

#[test]
fn each_range_has_its_result_before_its_split_is_released() {
    model(2, || {
        let mut pool = split(2, Ending::Return, |_| {});
        let ranges = [0, 1, 2].map(|part| pool.outcomes.of_part(SPLIT, part));
        assert_eq!(ranges, [Some(Heard::Returned); 3]);
        pool.clean_up();
    });
}

#[test]
fn no_range_starts_once_an_aborted_split_is_released() {
    model(2, || {
        let mut pool = split(2, Ending::Return, |pool| pool.abort(SPLIT));
        let runs = pool.runs();
        pool.clean_up();
        assert_eq!(pool.runs(), runs);
    });
}

#[test]
fn a_death_in_a_batch_of_ranges_fails_the_split() {
    model(3, || {
        let mut pool = split(1, Ending::Die, |_| {});
        pool.clean_up();
        assert_eq!(pool.totals(), [0, 1, 0, 0]);
    });
}
