//! The one export that napi-rs does not wrap. Its bookkeeping is a tenth of a tiny call's cost.

use std::panic::catch_unwind;
use std::ptr::null_mut;

use napi::bindgen_prelude::{FromNapiValue, Function, ToNapiValue};
use napi::{Env, Error, JsError, Result, check_status, sys};
use napi_derive::napi;

use crate::owner;
use crate::wire::{self, Memory};

/// Gives the function that submits a call and returns its id. A negative `timeout` is none.
#[napi(
    catch_unwind,
    ts_return_type = "(pool: number, tag: number, target: number, buffer: ArrayBuffer, length: number, timeout: number) => number"
)]
pub fn pool_submitter(env: &Env) -> Result<Function<'_, (), f64>> {
    env.create_function("poolSubmit", callback)
}

unsafe extern "C" fn callback(
    env: sys::napi_env,
    info: sys::napi_callback_info,
) -> sys::napi_value {
    // SAFETY: Node calls this with a live environment and call.
    let outcome = catch_unwind(|| unsafe { submit(env, info) });
    let outcome = outcome.unwrap_or_else(|_| Err(Error::from_reason("wakepool panicked")));
    outcome.unwrap_or_else(|error| {
        // SAFETY: as above.
        unsafe { JsError::from(error).throw_into(env) };
        null_mut()
    })
}

#[inline(always)]
unsafe fn submit(env: sys::napi_env, info: sys::napi_callback_info) -> Result<sys::napi_value> {
    let mut args = [null_mut(); 6];
    let mut count = args.len();
    // SAFETY: the caller gives a live environment and call. Node fills all of `args`, with
    // `undefined` where need be, and checks each value's type.
    unsafe {
        let (list, none) = (args.as_mut_ptr(), null_mut());
        check_status!(sys::napi_get_cb_info(
            env,
            info,
            &mut count,
            list,
            none,
            null_mut()
        ))?;
        let [pool, tag, target, buffer, length, timeout] = args;
        let mut status = sys::Status::napi_ok;
        let [pool, tag, target, length] = [pool, tag, target, length].map(|value| {
            let mut number = 0;
            status |= sys::napi_get_value_uint32(env, value, &mut number);
            number
        });
        let mut ms = 0.0;
        status |= sys::napi_get_value_double(env, timeout, &mut ms);
        check_status!(status, "expected a number")?;
        let message = wire::read(
            tag,
            0.0,
            target,
            Memory::from_napi_value(env, buffer)?,
            length,
        )?;
        f64::to_napi_value(env, owner::submit(pool, message, ms)?)
    }
}
