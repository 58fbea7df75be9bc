//! Calls a JavaScript function on its own event loop, from any thread.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};

use napi::bindgen_prelude::{Function, retain_current_module_for_unload_safety};
use napi::{Env, JsValue, Result, check_status, sys};

struct Raw(sys::napi_threadsafe_function);

// SAFETY: Node-API lets any thread call a thread-safe function.
unsafe impl Send for Raw {}

/// Holds neither the event loop nor a payload. Does nothing once its environment has ended.
pub struct Summons(Arc<Mutex<Option<Raw>>>);

impl Summons {
    pub fn new(env: &Env, callback: Function<(), ()>) -> Result<Self> {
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
        // SAFETY: `raw` was just made, on this thread.
        check_status!(unsafe { sys::napi_unref_threadsafe_function(env.raw(), raw) })?;

        let shared = Arc::new(Mutex::new(Some(Raw(raw))));
        // Hooks run last first, so this one runs before the one in which Node frees the function.
        env.add_env_cleanup_hook(Arc::clone(&shared), |shared| {
            let taken = shared.lock().unwrap_or_else(PoisonError::into_inner).take();
            if let Some(Raw(raw)) = taken {
                let mode = sys::ThreadsafeFunctionReleaseMode::abort;
                // SAFETY: Node has not freed it yet, and no other thread can reach it any more.
                unsafe { sys::napi_release_threadsafe_function(raw, mode) };
            }
        })?;
        Ok(Self(shared))
    }

    pub fn send(&self) {
        if let Some(Raw(raw)) = *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            let mode = sys::ThreadsafeFunctionCallMode::nonblocking;
            // SAFETY: the cleanup hook clears it under this lock before Node frees it.
            unsafe { sys::napi_call_threadsafe_function(raw, null_mut(), mode) };
        }
    }
}
