//! Long strings and byte runs, copied straight between JavaScript values and messages.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ptr::null_mut;

use napi::bindgen_prelude::{Uint8ArraySlice, Unknown};
use napi::{Env, JsString, JsValue, Result, check_status, sys};
use napi_derive::napi;
use wakepool_core::pool::Blob;

use crate::convert::{invalid, out_of_memory};
use crate::spares::{self, Spares};

thread_local! {
    /// For the message that is about to be sent.
    static STAGED: RefCell<Vec<Blob>> = const { RefCell::new(Vec::new()) };
    /// Of the message that was just received.
    static ARRIVED: RefCell<VecDeque<Blob>> = const { RefCell::new(VecDeque::new()) };
}

pub(crate) fn take_staged() -> Vec<Blob> {
    STAGED.take()
}

#[inline]
pub(crate) fn arrive(blobs: Vec<Blob>) {
    ARRIVED.set(blobs.into());
}

pub(crate) fn swap_arrived(other: &mut VecDeque<Blob>) {
    ARRIVED.with_borrow_mut(|arrived| std::mem::swap(arrived, other));
}

/// JavaScript can throw before it sends what it has staged, so the first blob starts afresh.
fn stage(index: u32, blob: Result<Blob>) -> Result<()> {
    let staged = STAGED.with_borrow_mut(|staged| {
        staged.truncate(index as usize);
        staged.try_reserve(1).map_err(out_of_memory)?;
        staged.push(blob?);
        Ok(())
    });
    staged.inspect_err(|_| drop(take_staged()))
}

fn next_arrived() -> Result<Blob> {
    let blob = ARRIVED.with_borrow_mut(VecDeque::pop_front);
    blob.ok_or_else(|| invalid("no blob is waiting"))
}

type GetString<Unit> =
    unsafe fn(sys::napi_env, sys::napi_value, *mut Unit, usize, *mut usize) -> sys::napi_status;

/// `T` must be the size of `Unit`.
fn copy_string<T, Unit>(text: Unknown, get: GetString<Unit>, spares: &Spares<T>) -> Result<Vec<T>> {
    const { assert!(size_of::<T>() == size_of::<Unit>()) };
    let (env, value, mut length) = (text.value().env, text.raw(), 0);
    // SAFETY: the value is live, and with no buffer this only reports the length.
    let status = unsafe { get(env, value, null_mut(), 0, &mut length) };
    check_status!(status, "expected a string")?;
    let mut units = spares.take(length + 1).map_err(out_of_memory)?;
    // SAFETY: there is room for `length` units and a terminator. Node reports how many it wrote.
    unsafe {
        let start = units.as_mut_ptr().cast();
        check_status!(get(env, value, start, length + 1, &mut length))?;
        units.set_len(length);
    }
    Ok(units)
}

/// Makes a string blob `index` of the next message. Unless `wide`, it must be all Latin-1.
#[napi(catch_unwind)]
pub fn blob_stage_string(
    index: u32,
    #[napi(ts_arg_type = "string")] text: Unknown,
    wide: bool,
) -> Result<()> {
    stage(
        index,
        if wide {
            copy_string(text, sys::napi_get_value_string_utf16, &spares::UTF16).map(Blob::Utf16)
        } else {
            copy_string(text, sys::napi_get_value_string_latin1, &spares::BYTES).map(Blob::Bytes)
        },
    )
}

/// Makes bytes blob `index` of the next message.
#[napi(catch_unwind)]
pub fn blob_stage_bytes(index: u32, bytes: &[u8]) -> Result<()> {
    stage(
        index,
        spares::BYTES
            .take(bytes.len())
            .map_err(out_of_memory)
            .map(|mut copy| {
                copy.extend_from_slice(bytes);
                Blob::Bytes(copy)
            }),
    )
}

/// The received message's next blob, as a string.
#[napi(catch_unwind)]
pub fn blob_take_string(env: &Env) -> Result<JsString<'_>> {
    match next_arrived()? {
        Blob::Bytes(bytes) => env
            .create_string_latin1(&bytes)
            .inspect(|_| spares::BYTES.give(bytes)),
        Blob::Utf16(units) => env
            .create_string_utf16(&units)
            .inspect(|_| spares::UTF16.give(units)),
    }
}

/// Copies the received message's next blob into `target`, which must be as long.
#[napi(catch_unwind)]
pub fn blob_take_bytes(mut target: Uint8ArraySlice) -> Result<()> {
    match next_arrived()? {
        Blob::Bytes(bytes) if bytes.len() == target.len() => {
            // SAFETY: no JavaScript runs during the copy, and the decoder's array is not shared.
            unsafe { target.as_mut() }.copy_from_slice(&bytes);
            spares::BYTES.give(bytes);
            Ok(())
        }
        _ => Err(invalid("the blob does not fit its target")),
    }
}

/// Frees the memory that is kept for the next blobs, and any blobs that were never taken.
#[napi(catch_unwind)]
pub fn blob_free_spares() {
    drop((ARRIVED.take(), take_staged()));
    spares::BYTES.free();
    spares::UTF16.free();
}
