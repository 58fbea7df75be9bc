//! Integers that both languages can reach, so that one call into the addon carries many changes.

use std::ptr::null_mut;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use napi::bindgen_prelude::{FromNapiValue, Function, JsObjectValue, Unknown};
use napi::{Env, Error, JsValue, Result, check_status, sys};
use napi_derive::napi;

const LENGTH: usize = 4096;

/// The places in the buffer.
#[napi]
#[derive(Clone, Copy)]
pub enum TaskSlot {
    /// The run that `runNext` is asked about.
    Run,
    /// The task that was last acted on, which `runNext` replaces with the one to act on next.
    Task,
    /// With `TaskAction.Choose`, how many choices there are.
    Choices,
    /// How many integers of changes are waiting.
    Used,
    /// Where they start. Each change is four: a `TaskChange`, a run, a task and an argument.
    Changes,
}

/// An `Int32Array` over a `SharedArrayBuffer`.
pub struct Buffer {
    slots: &'static [AtomicI32],
    array: sys::napi_ref,
}

impl Buffer {
    /// Makes one that lives as long as the environment. The addon's own realm makes it, so it keeps
    /// no test runner's sandbox alive.
    pub fn new(env: &Env) -> Result<Self> {
        let global = env.get_global()?;
        let memory: Function<u32, Unknown> = global.get_named_property("SharedArrayBuffer")?;
        let view: Function<Unknown, Unknown> = global.get_named_property("Int32Array")?;
        let array = view.new_instance(memory.new_instance(4 * LENGTH as u32)?)?;

        let (raw, array) = (env.raw(), array.raw());
        let (mut kind, mut length, mut data, mut buffer) = (0, 0, null_mut(), null_mut());
        let mut detachable = true;
        // SAFETY: the environment and the value are live, and Node checks the value's type.
        unsafe {
            check_status!(sys::napi_get_typedarray_info(
                raw,
                array,
                &mut kind,
                &mut length,
                &mut data,
                &mut buffer,
                null_mut()
            ))?;
            check_status!(sys::napi_is_arraybuffer(raw, buffer, &mut detachable))?;
        }
        if kind != sys::TypedarrayType::int32_array || detachable || length != LENGTH {
            let reason = "the global SharedArrayBuffer or Int32Array has been replaced";
            return Err(Error::from_reason(reason));
        }
        let mut reference = null_mut();
        // SAFETY: as above.
        check_status!(unsafe { sys::napi_create_reference(raw, array, 1, &mut reference) })?;
        // Node lets go of the array when a thread ends, but would never free the reference.
        env.add_env_cleanup_hook(reference, move |reference| {
            // SAFETY: hooks run last first, so the environment outlives this one, which runs once.
            unsafe { sys::napi_delete_reference(raw, reference) };
        })?;
        // SAFETY: shared memory is aligned for its view, and is never detached, moved or shrunk.
        // The reference holds it until the thread's JavaScript ends, and only its calls read it.
        let slots = unsafe { std::slice::from_raw_parts(data.cast(), length) };
        let array = reference;
        Ok(Self { slots, array })
    }

    pub fn array<'env>(&self, env: &'env Env) -> Result<Unknown<'env>> {
        let mut array = null_mut();
        // SAFETY: the reference is live, as `new` says, and is of this thread's isolate.
        unsafe {
            check_status!(sys::napi_get_reference_value(
                env.raw(),
                self.array,
                &mut array
            ))?;
            Unknown::from_napi_value(env.raw(), array)
        }
    }

    #[inline]
    pub fn get(&self, slot: TaskSlot) -> u32 {
        self.slots[slot as usize].load(Relaxed) as u32
    }

    #[inline]
    pub fn set(&self, slot: TaskSlot, value: u32) {
        self.slots[slot as usize].store(value as i32, Relaxed);
    }

    /// Takes the changes that JavaScript has left.
    #[inline]
    pub fn take_changes(&self) -> impl Iterator<Item = [u32; 4]> {
        let count = self.get(TaskSlot::Used) as usize / 4;
        self.set(TaskSlot::Used, 0);
        let (changes, _) = self.slots[TaskSlot::Changes as usize..].as_chunks::<4>();
        let read = |slot: &AtomicI32| slot.load(Relaxed) as u32;
        (changes.iter().take(count)).map(move |change| change.each_ref().map(read))
    }
}
