//! Many strings, copied in one call. They pass as a function's arguments, which Node-API reaches
//! far sooner than an array's elements.
//!
//! A batch is a `u16` that says whether it is wide, a `u16` for each string's length, and then the
//! text: UTF-16 if it is wide, and otherwise Latin-1.

use std::borrow::Cow;
use std::ptr::null_mut;

use napi::bindgen_prelude::{Function, FunctionCallContext, Unknown};
use napi::{Env, Error, JsValue, Result, check_status, sys};
use napi_derive::napi;

use crate::convert::{Memory, invalid};

/// Returns a function that writes a batch at the even position `at`, and returns its size. It needs
/// two bytes for each string and each character, and four more.
#[napi(
    catch_unwind,
    ts_return_type = "(buffer: ArrayBuffer, at: number, ...strings: string[]) => number"
)]
pub fn strings_writer(env: &Env) -> Result<Function<'_, (), u32>> {
    env.create_function_from_closure("writeStrings", write)
}

fn write(call: FunctionCallContext) -> Result<u32> {
    let (mut buffer, at) = (call.get::<Memory>(0)?, call.get::<u32>(1)?);
    let out = buffer.bytes().get_mut(at as usize..).ok_or_else(misfit)?;
    // SAFETY: any two bytes are a `u16`, and the other way round.
    let ([], out, _) = (unsafe { out.align_to_mut::<u16>() }) else {
        return Err(misfit());
    };
    let count = call.length() - 2;
    let (head, text) = out.split_at_mut_checked(1 + count).ok_or_else(misfit)?;
    let mut end = 0;
    for (index, length) in head[1..].iter_mut().enumerate() {
        let (env, string) = (call.env.raw(), call.get::<Unknown>(2 + index)?.raw());
        let (room, mut units) = (&mut text[end..], 0);
        // SAFETY: the environment and the value are live, and Node is told how much room there is.
        let status = unsafe {
            sys::napi_get_value_string_utf16(env, string, room.as_mut_ptr(), room.len(), &mut units)
        };
        check_status!(status, "expected a string")?;
        *length = u16::try_from(units).map_err(|_| misfit())?;
        end += units;
    }
    let text = &mut text[..end];
    let is_wide = |units: &[u16]| units.iter().fold(0, |all, unit| all | unit) > 0xff;
    let wide = text.chunks(256).any(is_wide);
    head[0] = wide.into();
    if !wide {
        narrow(text);
    }
    Ok((size_of_val(head) + (end << head[0])) as u32)
}

/// Packs the units' low bytes at the start. A block at a time, so that it is vectorised.
fn narrow(text: &mut [u16]) {
    const BLOCK: usize = 128;
    let mut bytes = [0; BLOCK];
    for start in (0..text.len()).step_by(BLOCK) {
        for (byte, &unit) in bytes.iter_mut().zip(&text[start..]) {
            *byte = unit as u8;
        }
        for (unit, &pair) in text[start / 2..].iter_mut().zip(bytes.as_chunks().0) {
            *unit = u16::from_ne_bytes(pair);
        }
    }
}

/// Makes the `count` strings of the batch of `size` bytes at `at`, and returns `list(...strings)`.
#[napi(catch_unwind, ts_return_type = "string[]")]
pub fn strings_read<'env>(
    env: &'env Env,
    #[napi(ts_arg_type = "ArrayBuffer")] mut buffer: Memory,
    at: u32,
    size: u32,
    count: u32,
    #[napi(ts_arg_type = "(...strings: string[]) => string[]")] list: Unknown,
) -> Result<Unknown<'env>> {
    let batch = &buffer.first(at as usize + size as usize)?[at as usize..];
    let parts = batch.split_at_checked(2 * (1 + count as usize));
    let (head, text) = parts.ok_or_else(misfit)?;
    let head = units_of(head);
    let strings = if head[0] == 0 {
        make(text, &head[1..], |text| env.create_string_latin1(text))?
    } else {
        make(&units_of(text), &head[1..], |text| {
            env.create_string_utf16(text)
        })?
    };
    let (env, list, mut array) = (env.raw(), list.raw(), null_mut());
    // SAFETY: the values are live, and the buffer is not used once JavaScript has run.
    unsafe {
        let status =
            sys::napi_call_function(env, list, list, strings.len(), strings.as_ptr(), &mut array);
        check_status!(status, "expected a function that returns")?;
        Ok(Unknown::from_raw_unchecked(env, array))
    }
}

fn make<'env, Unit>(
    mut text: &[Unit],
    lengths: &[u16],
    create: impl Fn(&[Unit]) -> Result<napi::JsString<'env>>,
) -> Result<Vec<sys::napi_value>> {
    let mut strings = Vec::with_capacity(lengths.len());
    for &length in lengths {
        let units = text.split_off(..length.into()).ok_or_else(misfit)?;
        strings.push(create(units)?.raw());
    }
    Ok(strings)
}

/// A value in a `SharedMap`'s snapshot may start at an odd address, and is then copied.
fn units_of(bytes: &[u8]) -> Cow<'_, [u16]> {
    // SAFETY: any two bytes are a `u16`.
    if let ([], units, []) = unsafe { bytes.align_to() } {
        return Cow::Borrowed(units);
    }
    let pairs = bytes.as_chunks().0.iter();
    pairs.map(|&pair| u16::from_ne_bytes(pair)).collect()
}

#[cold]
fn misfit() -> Error {
    invalid("the strings do not fit their buffer")
}
