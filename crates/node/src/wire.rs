//! Messages into and out of JavaScript's buffers. `src/wire/` is the other end.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ptr::{dangling_mut, null_mut, slice_from_raw_parts_mut};
use std::time::Duration;

use napi::bindgen_prelude::FromNapiValue;
use napi::{Error, Result, Status, check_status, sys};
use wakepool_core::calls::{Bytes, Kind, Message, Payload};

use crate::blobs;

/// A frame is this header and then the payload's bytes, padded to a multiple of 8:
/// call (f64), worker, detail and length (u32 each), kind and parcel (u8 each), little-endian.
const HEADER: usize = 24;
/// Added to a kind when the message has a parcel.
const PARCEL: u32 = 0x80;
/// Added to a kind when the staged blobs are the message's.
const BLOBS: u32 = 0x100;
/// Bounds the work that a reader takes on between looks at the clock.
const MAX_FRAMES: usize = 256;

pub fn invalid(reason: &str) -> Error {
    Error::new(Status::InvalidArg, reason)
}

/// `None` for a time that is negative, or never comes.
#[inline]
pub fn duration(ms: f64) -> Option<Duration> {
    (ms >= 0.0).then(|| Duration::try_from_secs_f64(ms / 1e3).ok())?
}

/// An `ArrayBuffer` argument. No export that takes one runs JavaScript.
pub struct Memory<'call>(*mut [u8], PhantomData<&'call ()>);

impl FromNapiValue for Memory<'_> {
    #[inline]
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> Result<Self> {
        let (mut data, mut length) = (null_mut(), 0);
        // SAFETY: the caller gives a live environment and value. A wrong type is an error.
        let status = unsafe { sys::napi_get_arraybuffer_info(env, value, &mut data, &mut length) };
        check_status!(status, "expected an ArrayBuffer")?;
        if data.is_null() {
            return Ok(Self::EMPTY);
        }
        Ok(Self(
            slice_from_raw_parts_mut(data.cast(), length),
            PhantomData,
        ))
    }
}

impl Memory<'_> {
    pub const EMPTY: Self = Self(slice_from_raw_parts_mut(dangling_mut(), 0), PhantomData);

    /// Only this file's functions call this, and none keeps the slice, so two never overlap.
    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the argument keeps the memory alive for the call, and with no JavaScript running
        // nothing can detach it. Shared memory, which Node lets through, is never passed.
        unsafe { &mut *self.0 }
    }
}

/// The message whose bytes start `buffer`. `tag` is its kind and flags.
#[inline(always)]
pub fn read(tag: u32, call: f64, detail: u32, mut buffer: Memory, length: u32) -> Result<Message> {
    let blobs = (tag & BLOBS != 0).then(|| Box::new(blobs::take_staged()));
    let kind = Kind::from_number(tag & !(PARCEL | BLOBS)).ok_or_else(|| invalid("no such kind"))?;
    let bytes = buffer.bytes().get(..length as usize);
    let bytes = bytes.ok_or_else(|| invalid("the length is past the buffer's end"))?;
    Ok(Message {
        kind,
        parcel: tag & PARCEL != 0,
        call: call as u64,
        worker: 0,
        detail,
        payload: Payload {
            bytes: Bytes::from(bytes),
            blobs,
        },
    })
}

fn frame_length(message: &Message) -> usize {
    HEADER + message.payload.bytes.len().next_multiple_of(8)
}

#[inline]
fn write_frame(message: Message, frame: &mut [u8]) {
    let bytes = &message.payload.bytes;
    frame[0..8].copy_from_slice(&(message.call as f64).to_le_bytes());
    frame[8..12].copy_from_slice(&message.worker.to_le_bytes());
    frame[12..16].copy_from_slice(&message.detail.to_le_bytes());
    frame[16..20].copy_from_slice(&(bytes.len() as u32).to_le_bytes());
    frame[20] = message.kind as u8;
    frame[21] = message.parcel.into();
    frame[HEADER..][..bytes.len()].copy_from_slice(bytes);
    if let Some(blobs) = message.payload.blobs {
        blobs::arrive(*blobs);
    }
}

/// Moves messages into `buffer`, and returns the bytes written. If the first does not fit,
/// it stays, and the result is the room that it needs, negated.
///
/// A message with blobs goes alone, so that they are taken before any user code runs.
#[inline]
pub fn write(messages: &mut VecDeque<Message>, mut buffer: Memory) -> f64 {
    let mut end = 0;
    for _ in 0..MAX_FRAMES {
        let Some(next) = messages.front() else { break };
        let (length, alone) = (frame_length(next), next.payload.blobs.is_some());
        let Some(frame) = buffer.bytes().get_mut(end..end + length) else {
            return if end == 0 {
                -(length as f64)
            } else {
                end as f64
            };
        };
        if alone && end > 0 {
            break;
        }
        if let Some(message) = messages.pop_front() {
            write_frame(message, frame);
        }
        end += length;
        if alone {
            break;
        }
    }
    end as f64
}

/// As `write`, for a reader that takes one message at a time. One that does not fit is kept.
#[inline]
pub fn write_one(message: Option<Message>, kept: &mut Option<Message>, mut buffer: Memory) -> f64 {
    let Some(message) = message else { return 0.0 };
    let length = frame_length(&message);
    let Some(frame) = buffer.bytes().get_mut(..length) else {
        *kept = Some(message);
        return -(length as f64);
    };
    write_frame(message, frame);
    length as f64
}
