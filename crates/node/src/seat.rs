//! A pool, as one of its threads sees it. `Seat` in the core documents each operation.

use napi::{Env, JsString, Result};
use napi_derive::napi;
use wakepool_core::calls::{Message, Seat};

use crate::handles::Handles;
use crate::owner::invitations;
use crate::reactor::listener;
use crate::wire::{self, Memory, invalid};

struct Worker {
    seat: Seat,
    /// A message that waits for JavaScript to make room for it.
    kept: Option<Message>,
}

thread_local! {
    static SEATS: Handles<Worker> = const { Handles::new() };
}

#[inline]
fn with<R>(seat: u32, action: impl FnOnce(&mut Worker) -> R) -> Result<R> {
    SEATS.with(|seats| seats.with(seat, action))
}

#[inline]
fn send<R>(
    seat: u32,
    message: Result<Message>,
    action: impl FnOnce(&mut Worker, Message) -> R,
) -> Result<R> {
    let message = message?;
    with(seat, |it| {
        let worker = it.seat.id();
        action(it, Message { worker, ..message })
    })
}

/// Joins the pool with this ticket as thread `worker`, until this environment ends.
#[napi(catch_unwind)]
pub fn seat_take(env: &Env, ticket: u32, worker: u32, bell: u32) -> Result<u32> {
    let invitation = invitations().get(&ticket).cloned();
    let invitation = invitation.ok_or_else(|| invalid("no pool has this ticket"))?;
    let worker = Worker {
        seat: Seat::new(invitation, worker, listener(bell)?),
        kept: None,
    };
    let seat = SEATS.with(|seats| seats.insert(worker));
    // This runs however the thread ends, even when no JavaScript can, and needs no other thread.
    env.add_env_cleanup_hook(seat, |seat| drop(SEATS.with(|seats| seats.remove(seat))))?;
    Ok(seat)
}

#[napi(catch_unwind)]
pub fn seat_loaded(seat: u32) -> Result<()> {
    with(seat, |it| it.seat.loaded())
}

/// Writes the next message, if there is one, to `buffer`.
#[napi(catch_unwind)]
pub fn seat_next(
    seat: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    take_calls: bool,
) -> Result<f64> {
    with(seat, |it| {
        let next = it.kept.take().or_else(|| it.seat.next(take_calls));
        wire::write_one(next, &mut it.kept, buffer)
    })
}

#[inline]
pub(crate) fn finish(seat: u32, outcome: Result<Message>, inbound: Memory) -> Result<f64> {
    send(seat, outcome, |it, outcome| {
        wire::write_one(it.seat.finish(outcome), &mut it.kept, inbound)
    })
}

/// Returns a `Flow`.
#[napi(catch_unwind)]
pub fn seat_yield(
    seat: u32,
    tag: u32,
    call: f64,
    weight: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<u32> {
    let value = wire::read(tag, call, weight, buffer, length);
    send(seat, value, |it, value| it.seat.yielded(value) as u32)
}

#[napi(catch_unwind)]
pub fn seat_tell(
    seat: u32,
    tag: u32,
    call: f64,
    detail: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] buffer: Memory,
    length: u32,
) -> Result<()> {
    let message = wire::read(tag, call, detail, buffer, length);
    send(seat, message, |it, message| it.seat.tell(message))
}

#[napi(catch_unwind)]
pub fn seat_await_answers(seat: u32, call: Option<f64>, change: i32) -> Result<()> {
    let call = call.map(|call| call as u64);
    with(seat, |it| it.seat.await_answers(call, change))
}

#[napi(catch_unwind)]
pub fn seat_target(env: &Env, seat: u32, number: u32) -> Result<JsString<'_>> {
    let target = with(seat, |it| it.seat.target(number as usize))?;
    env.create_string_utf16(target.ok_or_else(|| invalid("no such target"))?)
}
