//! Calls a JavaScript function on its own event loop, from any thread.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use napi::bindgen_prelude::{Function, retain_current_module_for_unload_safety};
use napi::{CleanupEnvHook, Env, JsValue, Result, check_status, sys};

struct Raw(sys::napi_threadsafe_function);

// SAFETY: Node-API lets any thread call a thread-safe function.
unsafe impl Send for Raw {}

/// Holds a thread-safe function, or none. Without one, a call does nothing.
#[derive(Clone, Default)]
pub struct Slot(Arc<Mutex<Option<Raw>>>);

impl Slot {
    fn lock(&self) -> MutexGuard<'_, Option<Raw>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn call(&self) {
        if let Some(Raw(raw)) = *self.lock() {
            let mode = sys::ThreadsafeFunctionCallMode::nonblocking;
            // SAFETY: it is taken out under this lock before Node frees it.
            unsafe { sys::napi_call_threadsafe_function(raw, null_mut(), mode) };
        }
    }

    fn release(self) {
        if let Some(Raw(raw)) = self.lock().take() {
            let mode = sys::ThreadsafeFunctionReleaseMode::abort;
            // SAFETY: Node has not freed it yet, and no other thread can reach it any more.
            unsafe { sys::napi_release_threadsafe_function(raw, mode) };
        }
    }
}

/// The function in a slot, as its own thread holds it.
pub struct ThreadsafeFunction {
    slot: Slot,
    hook: CleanupEnvHook<Slot>,
    holds_event_loop: bool,
}

impl ThreadsafeFunction {
    /// `slot` must be empty.
    pub fn new(env: &Env, slot: &Slot, callback: Function<(), ()>) -> Result<Self> {
        // Other threads keep running this library's code after the one that loaded it has ended.
        retain_current_module_for_unload_safety();
        let name = env.create_string("wakepool")?;
        let mut raw = null_mut();
        // SAFETY: the environment and both values are live, and the other pointers are optional.
        let status = unsafe {
            sys::napi_create_threadsafe_function(
                env.raw(),
                callback.raw(),
                null_mut(),
                name.raw(),
                0,
                1,
                null_mut(),
                None,
                null_mut(),
                None,
                &mut raw,
            )
        };
        check_status!(status, "expected a function")?;
        *slot.lock() = Some(Raw(raw));
        // Hooks run last first, so this one runs before the one in which Node frees the function.
        let hook = env.add_env_cleanup_hook(slot.clone(), Slot::release)?;
        let mut function = Self {
            slot: slot.clone(),
            hook,
            holds_event_loop: true,
        };
        function.hold_event_loop(env, false)?;
        Ok(function)
    }

    #[inline]
    pub fn hold_event_loop(&mut self, env: &Env, holds: bool) -> Result<()> {
        if std::mem::replace(&mut self.holds_event_loop, holds) != holds
            && let Some(Raw(raw)) = *self.slot.lock()
        {
            let change = match holds {
                true => sys::napi_ref_threadsafe_function,
                false => sys::napi_unref_threadsafe_function,
            };
            // SAFETY: the function is live while it is in the slot, and this is its own thread.
            check_status!(unsafe { change(env.raw(), raw) })?;
        }
        Ok(())
    }

    /// Lets go of the callback, and so of all that it can reach.
    pub fn close(self, env: &Env) -> Result<()> {
        self.slot.release();
        env.remove_env_cleanup_hook(self.hook)
    }
}
