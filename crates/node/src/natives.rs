//! The objects that cross between threads as a number, such as a `SharedMap`.
//!
//! The registry keeps nothing alive. A message that names an object holds its `Arc` until it has
//! been decoded, so the receiver's [`lookup`] succeeds.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

struct Registry {
    objects: BTreeMap<u32, Weak<dyn Any + Send + Sync>>,
    last_id: u32,
    /// Dead objects' entries are removed at this length, which is twice what the last sweep left.
    sweep_at: usize,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    objects: BTreeMap::new(),
    last_id: 0,
    sweep_at: 0,
});

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the object an id, which is never 0 and never used again.
///
/// # Panics
/// Once the process has used up every `u32`.
pub fn register<T: Any + Send + Sync>(object: &Arc<T>) -> u32 {
    let mut registry = registry();
    if registry.objects.len() >= registry.sweep_at {
        registry.objects.retain(|_, weak| weak.strong_count() > 0);
        registry.sweep_at = 2 * registry.objects.len();
    }
    let id = registry.last_id.checked_add(1).expect("no ids are left");
    registry.last_id = id;
    registry.objects.insert(id, Arc::<T>::downgrade(object));
    id
}

/// The object with this id, unless it has died.
pub fn lookup(id: u32) -> Option<Arc<dyn Any + Send + Sync>> {
    registry().objects.get(&id)?.upgrade()
}
