//! Integers that both sides can reach, so that one call carries a whole batch each way.

use std::ptr::null_mut;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use napi::bindgen_prelude::Unknown;
use napi::{Env, Error, JsValue, Result, Status, check_status, sys};

/// The slot that names whom the contents are for, or holds -1.
const ADDRESSEE: usize = 0;
/// The slot that counts the contents.
const USED: usize = 1;
const CONTENTS: usize = 2;

/// An `Int32Array` over a `SharedArrayBuffer`.
#[derive(Clone, Copy)]
pub struct Mailbox(&'static [AtomicI32]);

impl Mailbox {
    /// Keeps `array` alive for as long as its environment.
    pub fn new(env: &Env, array: Unknown) -> Result<Self> {
        let (hooks, env, array) = (env, env.raw(), array.raw());
        let (mut kind, mut length, mut data, mut buffer) = (0, 0, null_mut(), null_mut());
        let mut detachable = true;
        // SAFETY: the environment and the value are live, and Node checks the value's type.
        unsafe {
            check_status!(
                sys::napi_get_typedarray_info(
                    env,
                    array,
                    &mut kind,
                    &mut length,
                    &mut data,
                    &mut buffer,
                    null_mut()
                ),
                "expected an Int32Array"
            )?;
            check_status!(sys::napi_is_arraybuffer(env, buffer, &mut detachable))?;
        }
        if kind != sys::TypedarrayType::int32_array || detachable || length <= CONTENTS {
            let reason = "a mailbox must be an Int32Array over a SharedArrayBuffer";
            return Err(Error::new(Status::InvalidArg, reason));
        }
        let mut reference = null_mut();
        // SAFETY: as above.
        check_status!(unsafe { sys::napi_create_reference(env, array, 1, &mut reference) })?;
        // Node lets go of the array when a thread ends, but would never free the reference.
        hooks.add_env_cleanup_hook(reference, move |reference| {
            // SAFETY: hooks run last first, so the environment outlives this one, which runs once.
            unsafe { sys::napi_delete_reference(env, reference) };
        })?;
        // SAFETY: shared memory is aligned for its view, and is never detached, moved or shrunk.
        // The reference holds it until the environment ends, and only calls from there read it.
        let slots = unsafe { std::slice::from_raw_parts(data.cast(), length) };
        Ok(Self(slots))
    }

    /// Also empties it.
    pub fn address(self, addressee: Option<u32>) {
        self.0[USED].store(0, Relaxed);
        self.0[ADDRESSEE].store(addressee.map_or(-1, |handle| handle as i32), Relaxed);
    }

    /// Empties the mailbox, and gives what JavaScript left in it.
    #[inline]
    pub fn take(self) -> impl Iterator<Item = u32> {
        let used = self.0[USED].load(Relaxed) as usize;
        self.0[USED].store(0, Relaxed);
        let slots = self.0[CONTENTS..].iter().take(used);
        slots.map(|slot| slot.load(Relaxed) as u32)
    }

    /// Writes as many of `values` as fit. They do not count as in use.
    #[inline]
    pub fn reply(self, values: impl Iterator<Item = i32>) {
        for (slot, value) in self.0[CONTENTS..].iter().zip(values) {
            slot.store(value, Relaxed);
        }
    }
}
