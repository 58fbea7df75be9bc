//! The two functions that every call passes through. napi-rs does not wrap them, because its
//! bookkeeping is a tenth of a tiny call's cost.

use std::panic::{UnwindSafe, catch_unwind};
use std::ptr::null_mut;

use napi::bindgen_prelude::{FromNapiValue, Function, ToNapiValue};
use napi::{Env, Error, JsError, Result, check_status, sys};
use napi_derive::napi;

use crate::wire::{self, Memory};
use crate::{owner, seat};

/// Both take this many integers, then a number, and then their buffers.
const INTEGERS: usize = 4;
const MAX_BUFFERS: usize = 2;

/// Gives the function that submits a call and returns its id. A negative `timeout` is none.
#[napi(
    catch_unwind,
    ts_return_type = "(pool: number, tag: number, target: number, length: number, timeout: number, buffer: ArrayBuffer) => number"
)]
pub fn pool_submitter(env: &Env) -> Result<Function<'_, (), f64>> {
    unsafe extern "C" fn submit(
        env: sys::napi_env,
        info: sys::napi_callback_info,
    ) -> sys::napi_value {
        let body = |[pool, tag, target, length]: [u32; 4], timeout, [buffer]: [Memory; 1]| {
            owner::submit(pool, wire::read(tag, 0.0, target, buffer, length)?, timeout)
        };
        // SAFETY: Node calls this with a live environment and call.
        unsafe { serve(env, info, body) }
    }
    env.create_function("poolSubmit", submit)
}

/// Gives the function that ends a call, and then does as `seatNext` does with `inbound`.
#[napi(
    catch_unwind,
    ts_return_type = "(seat: number, tag: number, weight: number, length: number, call: number, buffer: ArrayBuffer, inbound: ArrayBuffer) => number"
)]
pub fn seat_finisher(env: &Env) -> Result<Function<'_, (), f64>> {
    unsafe extern "C" fn finish(
        env: sys::napi_env,
        info: sys::napi_callback_info,
    ) -> sys::napi_value {
        let body = |[seat, tag, weight, length]: [u32; 4], call, [buffer, inbound]: [Memory; 2]| {
            seat::finish(seat, wire::read(tag, call, weight, buffer, length), inbound)
        };
        // SAFETY: Node calls this with a live environment and call.
        unsafe { serve(env, info, body) }
    }
    env.create_function("seatFinish", finish)
}

/// Passes `body` the call's arguments, and throws its error or panic.
///
/// # Safety
/// `env` and `info` must be those of the call that is under way.
#[inline(always)]
unsafe fn serve<const BUFFERS: usize>(
    env: sys::napi_env,
    info: sys::napi_callback_info,
    body: impl FnOnce([u32; INTEGERS], f64, [Memory; BUFFERS]) -> Result<f64> + UnwindSafe,
) -> sys::napi_value {
    // SAFETY: the environment and call are live. Node fills all of `args`, with `undefined`
    // where need be, and checks each value's type.
    let outcome = catch_unwind(|| unsafe {
        let mut args = [null_mut(); INTEGERS + 1 + MAX_BUFFERS];
        let mut count = INTEGERS + 1 + BUFFERS;
        let list = args[..count].as_mut_ptr();
        let mut status = sys::napi_get_cb_info(env, info, &mut count, list, null_mut(), null_mut());
        let (mut integers, mut number) = ([0; INTEGERS], 0.0);
        for (integer, value) in integers.iter_mut().zip(args) {
            status |= sys::napi_get_value_uint32(env, value, integer);
        }
        status |= sys::napi_get_value_double(env, args[INTEGERS], &mut number);
        check_status!(status, "expected a number")?;
        let mut buffers = [Memory::EMPTY; BUFFERS];
        for (buffer, &value) in buffers.iter_mut().zip(&args[INTEGERS + 1..]) {
            *buffer = Memory::from_napi_value(env, value)?;
        }
        f64::to_napi_value(env, body(integers, number, buffers)?)
    });
    let outcome = outcome.unwrap_or_else(|_| Err(Error::from_reason("wakepool panicked")));
    outcome.unwrap_or_else(|error| {
        // SAFETY: the environment is live.
        unsafe { JsError::from(error).throw_into(env) };
        null_mut()
    })
}
