//! `SharedMap`'s exports. A thread holds a map for as long as its one JavaScript object lives.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;

use napi::bindgen_prelude::Object;
use napi::{Env, Error, JsValue, Result, check_status, sys};
use napi_derive::napi;
use rustc_hash::FxBuildHasher;
use wakepool_core::shared_map::SharedMap;

use crate::convert::{Memory, out_of_memory};
use crate::natives;

/// `sharedMapGet` writes the value's version here, as an `f64`, and then the value.
const VERSION_BYTES: usize = size_of::<f64>();
/// V8 hears of a map's size once it has changed by this much.
const REPORT_STEP: usize = 64 << 10;
/// Opening a map costs a look at about this many others.
const LOOKS_FOR_EACH_OPEN: usize = 64;

/// A map that this thread has an object for. It never outlives `env`, whose end runs `finalize`.
struct Local {
    map: Arc<SharedMap>,
    env: sys::napi_env,
    /// Weak. Deleting it cancels the object's finalizer.
    object: sys::napi_ref,
    /// The size that V8 has been told of.
    reported: usize,
}

thread_local! {
    static LOCALS: RefCell<HashMap<u32, Local, FxBuildHasher>> =
        const { RefCell::new(HashMap::with_hasher(FxBuildHasher)) };
    static OPENS_SINCE_SWEEP: Cell<usize> = const { Cell::new(0) };
}

impl Local {
    /// The object, unless it has been collected.
    fn object(&self) -> Option<sys::napi_value> {
        let mut object = null_mut();
        // SAFETY: the environment and the reference are live. A failure leaves `object` null.
        unsafe { sys::napi_get_reference_value(self.env, self.object, &mut object) };
        (!object.is_null()).then_some(object)
    }

    /// This may start a collection, but finalizers wait for the event loop.
    fn report(&mut self, size: usize) {
        let change = size as i64 - std::mem::replace(&mut self.reported, size) as i64;
        // SAFETY: the environment is live.
        unsafe { sys::napi_adjust_external_memory(self.env, change, &mut 0) };
    }

    fn report_growth(&mut self) {
        let size = size_of::<SharedMap>() + self.map.memory();
        if self.reported == 0 || size.abs_diff(self.reported) >= REPORT_STEP {
            self.report(size);
        }
    }

    fn release(mut self) {
        self.report(0);
        // SAFETY: the environment is live, and the reference goes with `self`.
        unsafe { sys::napi_delete_reference(self.env, self.object) };
    }
}

extern "C" fn finalize(_: sys::napi_env, id: *mut c_void, _: *mut c_void) {
    if let Some(local) = LOCALS.with_borrow_mut(|locals| locals.remove(&(id.addr() as u32))) {
        local.release();
    }
}

/// Lets go of the maps whose objects have been collected, since no finalizer runs between blocking
/// calls. Tells V8 what the rest have grown to, since other threads may have filled them.
fn sweep(locals: &mut HashMap<u32, Local, FxBuildHasher>) {
    OPENS_SINCE_SWEEP.set(OPENS_SINCE_SWEEP.get() + 1);
    if OPENS_SINCE_SWEEP.get() * LOOKS_FOR_EACH_OPEN < locals.len() {
        return;
    }
    OPENS_SINCE_SWEEP.set(0);
    let has_died = |_: &u32, local: &mut Local| {
        let env = local.env;
        let mut scope = null_mut();
        // SAFETY: the environment is live, and the scope is closed at once. Without it, the look
        // itself would keep the object alive through the collection that a report may start.
        unsafe {
            sys::napi_open_handle_scope(env, &mut scope);
            let has_died = local.object().is_none();
            sys::napi_close_handle_scope(env, scope);
            has_died
        }
    };
    locals
        .extract_if(has_died)
        .for_each(|(_, local)| local.release());
    locals.values_mut().for_each(Local::report_growth);
}

fn with_local<R>(id: u32, use_local: impl FnOnce(&mut Local) -> R) -> Result<R> {
    let result = LOCALS.with_borrow_mut(|locals| locals.get_mut(&id).map(use_local));
    result.ok_or_else(gone)
}

fn write<R>(id: u32, write: impl FnOnce(&SharedMap) -> R) -> Result<R> {
    with_local(id, |local| {
        let result = write(&local.map);
        local.report_growth();
        result
    })
}

#[cold]
fn gone() -> Error {
    Error::from_reason("the SharedMap has been freed")
}

/// Makes `object` this thread's object for the map with this id, or for a new one. Returns the id.
#[napi(catch_unwind)]
pub fn shared_map_open(env: &Env, object: Object, id: Option<u32>) -> Result<u32> {
    let map: Arc<SharedMap> = match id {
        Some(id) => (natives::lookup(id).ok_or_else(gone)?.downcast()).map_err(|_| gone())?,
        None => Arc::default(),
    };
    let id = id.unwrap_or_else(|| natives::register(&map));
    let (env, data, mut reference) = (env.raw(), without_provenance_mut(id as usize), null_mut());
    // SAFETY: the environment and the object are live, and `finalize` reads `data` as a number.
    let status = unsafe {
        sys::napi_add_finalizer(
            env,
            object.raw(),
            data,
            Some(finalize),
            null_mut(),
            &mut reference,
        )
    };
    check_status!(status, "expected an object")?;
    let mut local = Local {
        map,
        env,
        object: reference,
        reported: 0,
    };
    local.report_growth();
    LOCALS.with_borrow_mut(|locals| {
        if let Some(collected) = locals.insert(id, local) {
            collected.release();
        }
        sweep(locals);
    });
    Ok(id)
}

/// This thread's object for the map, if it has one.
#[napi(catch_unwind)]
pub fn shared_map_object(env: &Env, id: u32) -> Option<Object<'_>> {
    let object = LOCALS.with_borrow(|locals| locals.get(&id)?.object())?;
    Some(Object::from_raw(env.raw(), object))
}

#[napi(catch_unwind)]
pub fn shared_map_size(id: u32) -> Result<f64> {
    with_local(id, |local| local.map.size() as f64)
}

/// Returns how many bytes `out` needs, or 0 if the key has no value. If it has that many, it now
/// holds the value's version as an `f64`, and then the value.
#[napi(catch_unwind)]
pub fn shared_map_get(
    id: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut key: Memory,
    key_length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut out: Memory,
) -> Result<f64> {
    let key = key.first(key_length as usize)?;
    let parts = out.bytes().split_at_mut_checked(VERSION_BYTES);
    let (head, rest) = parts.ok_or_else(|| Error::from_reason("no room for the version"))?;
    let Some((version, length)) = with_local(id, |local| local.map.get(key, rest))? else {
        return Ok(0.0);
    };
    head.copy_from_slice(&(version as f64).to_le_bytes());
    Ok((VERSION_BYTES + length) as f64)
}

#[napi(catch_unwind)]
pub fn shared_map_has(
    id: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut key: Memory,
    key_length: u32,
) -> Result<bool> {
    let key = key.first(key_length as usize)?;
    with_local(id, |local| local.map.contains(key))
}

/// Says whether it set the key. It does not if a version is `expected` and the key has another.
/// The version of a key with no value is 0.
#[napi(catch_unwind)]
pub fn shared_map_set(
    id: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut key: Memory,
    key_length: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut value: Memory,
    value_length: u32,
    expected: Option<f64>,
) -> Result<bool> {
    let (key, value) = (
        key.first(key_length as usize)?,
        value.first(value_length as usize)?,
    );
    let expected = expected.map(|version| version as u64);
    let set = write(id, |map| map.set(key, value, expected))?;
    set.map_err(out_of_memory)
}

/// Returns the sum, or nothing if the key's value is not a number, which starts with `tag`.
#[napi(catch_unwind)]
pub fn shared_map_add(
    id: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut key: Memory,
    key_length: u32,
    tag: u8,
    n: f64,
) -> Result<Option<f64>> {
    let key = key.first(key_length as usize)?;
    write(id, |map| map.add(key, tag, n))?.map_err(out_of_memory)
}

#[napi(catch_unwind)]
pub fn shared_map_delete(
    id: u32,
    #[napi(ts_arg_type = "ArrayBuffer")] mut key: Memory,
    key_length: u32,
) -> Result<bool> {
    let key = key.first(key_length as usize)?;
    write(id, |map| map.remove(key))
}

#[napi(catch_unwind)]
pub fn shared_map_clear(id: u32) -> Result<()> {
    write(id, SharedMap::clear)
}

/// Returns how many bytes `out` needs. If it has that many, it now holds each key, and after it the
/// value if `with_values`. Each of those follows its length, a `u32`.
#[napi(catch_unwind)]
pub fn shared_map_snapshot(
    id: u32,
    with_values: bool,
    #[napi(ts_arg_type = "ArrayBuffer")] mut out: Memory,
) -> Result<f64> {
    let out = out.bytes();
    with_local(id, |local| local.map.snapshot(with_values, out) as f64)
}
