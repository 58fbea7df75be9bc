//! Conversions that several exports need.

use std::marker::PhantomData;
use std::ptr::{dangling_mut, null_mut, slice_from_raw_parts_mut};
use std::time::Duration;

use napi::bindgen_prelude::FromNapiValue;
use napi::{Error, Result, Status, check_status, sys};
use wakepool_core::pool::OutOfMemory;

pub fn invalid(reason: &str) -> Error {
    Error::new(Status::InvalidArg, reason)
}

#[cold]
pub fn out_of_memory(_: impl Into<OutOfMemory>) -> Error {
    Error::from_reason("out of memory while copying a value")
}

/// `None` for a time that is negative, or never comes.
#[inline]
pub fn duration(ms: f64) -> Option<Duration> {
    (ms >= 0.0).then(|| Duration::try_from_secs_f64(ms / 1e3).ok())?
}

/// An `ArrayBuffer` argument. No export runs JavaScript while it uses the bytes.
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

    /// An export that may be given one buffer twice is done with one before it asks for the other.
    #[inline]
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the argument keeps the memory alive for the call, and with no JavaScript running
        // nothing can detach it. Shared memory, which Node lets through, is never passed.
        unsafe { &mut *self.0 }
    }

    #[inline]
    pub fn first(&mut self, length: usize) -> Result<&[u8]> {
        let bytes = self.bytes().get(..length);
        bytes.ok_or_else(|| invalid("the length is past the buffer's end"))
    }
}

/// Declares an enum for TypeScript, with conversions to and from its twin in the core.
macro_rules! twin_enum {
    ($(#[$doc:meta])* $name:ident = $core:ty { $($variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[napi_derive::napi]
        pub enum $name { $($variant),* }

        impl From<$name> for $core {
            fn from(value: $name) -> Self {
                match value { $($name::$variant => Self::$variant),* }
            }
        }

        impl From<$core> for $name {
            fn from(value: $core) -> Self {
                match value { $(<$core>::$variant => Self::$variant),* }
            }
        }
    };
}
pub(crate) use twin_enum;
