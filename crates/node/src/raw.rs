//! The functions that every call, item or poll passes through. napi-rs does not wrap them, because
//! its bookkeeping adds a few percent to a tiny call for each. Each export here returns one of
//! them. They take only numbers and buffers, so 0 and 1 stand for false and true.

use std::panic::{UnwindSafe, catch_unwind};
use std::ptr::null_mut;

use napi::bindgen_prelude::{FromNapiValue, Function, ToNapiValue};
use napi::{Env, Error, JsError, Result, check_status, sys};
use napi_derive::napi;

use crate::convert::Memory;
use crate::{caller, inbox, task, worker};

const MAX_ARGUMENTS: usize = 8;

/// A JavaScript function whose arguments are numbers and then buffers, which `$body` takes as two arrays.
macro_rules! raw_function {
    ($env:expr, $name:literal, $body:expr) => {{
        unsafe extern "C" fn callback(
            env: sys::napi_env,
            info: sys::napi_callback_info,
        ) -> sys::napi_value {
            // SAFETY: Node calls this with a live environment and call.
            unsafe { serve(env, info, $body) }
        }
        $env.create_function($name, callback)
    }};
}

/// Submits a call, and returns its id or a `Refusal`.
#[napi(
    catch_unwind,
    ts_return_type = "(caller: number, target: number, flags: number, length: number, buffer: ArrayBuffer) => number"
)]
pub fn raw_submit(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(
        env,
        "submit",
        |[caller, target, flags, length]: [f64; 4], [buffer]: [Memory; 1]| {
            caller::submit(
                caller as u32,
                target as u32,
                flags as u32,
                length as u32,
                buffer,
            )
        }
    )
}

/// Readies the next call's options. A negative `timeout`, a `key` of `NaN` and a `parent` of 0 are none.
#[napi(
    catch_unwind,
    ts_return_type = "(timeout: number, key: number, parent: number) => void"
)]
pub fn raw_stage_options(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "stageOptions", caller::stage_options)
}

/// Adds an item to a map. Returns the position up to which items may be read, or -1 for no change.
#[napi(
    catch_unwind,
    ts_return_type = "(caller: number, map: number, position: number, key: number, flags: number, length: number, buffer: ArrayBuffer) => number"
)]
pub fn raw_push_item(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "pushItem", |numbers, [buffer]: [Memory; 1]| {
        caller::push_item(numbers, buffer)
    })
}

/// Writes events as frames. `inbox::read` says what it returns.
#[napi(
    catch_unwind,
    ts_return_type = "(inbox: number, mustFit: number, buffer: ArrayBuffer) => number"
)]
pub fn raw_read(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "read", inbox::read)
}

/// Says what a thread that has run out of microtasks does next.
#[napi(
    catch_unwind,
    ts_return_type = "(inbox: number, expected: number, eager: number) => Wait"
)]
pub fn raw_wait(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "wait", inbox::wait)
}

/// Blocks for `ms` at most, and returns whether the thread was unparked.
#[napi(catch_unwind, ts_return_type = "(inbox: number, ms: number) => number")]
pub fn raw_block(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "block", inbox::block)
}

/// Writes the frame of a call to start, and returns as `rawRead` does.
#[napi(
    catch_unwind,
    ts_return_type = "(worker: number, blockedIn: number, mustFit: number, buffer: ArrayBuffer) => number"
)]
pub fn raw_next(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "next", worker::next)
}

/// Ends a call, and then does as `rawNext` does with `next`.
#[napi(
    catch_unwind,
    ts_return_type = "(worker: number, call: number, blockedIn: number, flags: number, length: number, buffer: ArrayBuffer, next: ArrayBuffer) => number"
)]
pub fn raw_finish(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "finish", worker::finish)
}

/// Records an item's result. Returns 1 if the batch's next item is to run, or 0 if nothing was recorded.
#[napi(
    catch_unwind,
    ts_return_type = "(worker: number, length: number, buffer: ArrayBuffer) => number"
)]
pub fn raw_finish_item(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "finishItem", worker::finish_item)
}

/// Says what a run's executor does next.
#[napi(catch_unwind, ts_return_type = "() => TaskAction")]
pub fn raw_run_next(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "runNext", task::run_next)
}

/// Has a task wait for the children that it spawns next. Returns 0 if it is nested too deep.
#[napi(
    catch_unwind,
    ts_return_type = "(run: number, task: number, polls: number) => number"
)]
pub fn raw_await_children(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "awaitChildren", task::await_children)
}

/// Returns the task's child that is to be dropped next, or -1.
#[napi(catch_unwind, ts_return_type = "(run: number, task: number) => number")]
pub fn raw_child_to_drop(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "childToDrop", task::child_to_drop)
}

/// The same for a range. The next one's bounds are written to `bounds`, as two doubles.
#[napi(
    catch_unwind,
    ts_return_type = "(worker: number, length: number, buffer: ArrayBuffer, bounds: ArrayBuffer) => number"
)]
pub fn raw_finish_range(env: &Env) -> Result<Function<'_, (), f64>> {
    raw_function!(env, "finishRange", worker::finish_range)
}

/// Passes `body` the call's arguments, and throws its error or panic.
///
/// # Safety
/// `env` and `info` must be those of the call that is under way.
#[inline(always)]
unsafe fn serve<const NUMBERS: usize, const BUFFERS: usize>(
    env: sys::napi_env,
    info: sys::napi_callback_info,
    body: impl FnOnce([f64; NUMBERS], [Memory; BUFFERS]) -> Result<f64> + UnwindSafe,
) -> sys::napi_value {
    // SAFETY: the environment and call are live. Node fills all of `args`, with `undefined`
    // where need be, and checks each value's type.
    let outcome = catch_unwind(|| unsafe {
        let mut args = [null_mut(); MAX_ARGUMENTS];
        let mut count = NUMBERS + BUFFERS;
        let list = args[..count].as_mut_ptr();
        let mut status = sys::napi_get_cb_info(env, info, &mut count, list, null_mut(), null_mut());
        let mut numbers = [0.0; NUMBERS];
        for (number, value) in numbers.iter_mut().zip(args) {
            status |= sys::napi_get_value_double(env, value, number);
        }
        check_status!(status, "expected a number")?;
        let mut buffers = [Memory::EMPTY; BUFFERS];
        for (buffer, &value) in buffers.iter_mut().zip(&args[NUMBERS..]) {
            *buffer = Memory::from_napi_value(env, value)?;
        }
        f64::to_napi_value(env, body(numbers, buffers)?)
    });
    let outcome = outcome.unwrap_or_else(|_| Err(Error::from_reason("wakepool panicked")));
    outcome.unwrap_or_else(|error| {
        // SAFETY: the environment is live.
        unsafe { JsError::from(error).throw_into(env) };
        null_mut()
    })
}
