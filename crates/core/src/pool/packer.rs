//! Packs the items that a caller reads in quick succession, to take the pool's lock once for many.
//! Without packs, a map of 2 µs items takes 40% longer.
//!
//! The source of the items may stall at any moment, so the timer thread sends a pack that has waited.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::event::CallId;
use super::packed::Packed;
use super::payload::{OutOfMemory, Payload, ThreadId};
use super::shared::Pool;
use super::timer;
use crate::time::Instant;

/// An item that comes this long after the last pack was sent is sent at once, with any before it.
const SEND_EVERY: Duration = Duration::from_micros(100);
const STALLED_AFTER: Duration = Duration::from_millis(2);
const MAX_BYTES: usize = 32 << 10;

/// Its lock is taken before the pool's, and held while a pack is sent, so packs keep their order.
pub(super) struct Packer {
    pool: Arc<Pool>,
    caller: ThreadId,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    pack: Option<Pack>,
    last_sent: Option<Instant>,
    has_timer: bool,
}

struct Pack {
    map: CallId,
    index: Option<u16>,
    items: Packed,
}

/// One item of a map.
pub struct Item<'a> {
    pub map: CallId,
    pub position: u64,
    pub key: Option<f64>,
    pub bytes: &'a [u8],
    /// Only its extras count.
    pub payload: Payload,
}

impl Packer {
    pub fn new(pool: Arc<Pool>, caller: ThreadId) -> Arc<Self> {
        Arc::new(Self {
            pool,
            caller,
            inner: Mutex::default(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If the item is sent, returns the position up to which its map's items may be read.
    #[inline]
    pub fn push(
        self: &Arc<Self>,
        item: Item,
        index: Option<u16>,
        now: Instant,
    ) -> Result<Option<u64>, OutOfMemory> {
        let Item {
            map,
            position,
            bytes,
            payload,
            ..
        } = item;
        let inner = &mut *self.lock();
        let goes_alone = payload.extras.is_some() || bytes.len() > MAX_BYTES;
        let follows = |it: &Pack| (it.map, it.index, it.items.end()) == (map, index, position);
        if goes_alone || !inner.pack.as_ref().is_some_and(follows) {
            self.send(inner);
        }
        let mut items = Packed::empty(position);
        if goes_alone {
            items = Packed::alone(position, bytes, payload)?;
        }
        let pack = inner.pack.get_or_insert(Pack { map, index, items });
        if !goes_alone {
            pack.items.push(bytes);
        }
        // A model checker must get the same answer each time.
        let is_due = (inner.last_sent).is_none_or(|sent| !cfg!(loom) && now >= sent + SEND_EVERY);
        if goes_alone || is_due || pack.items.payload.bytes.len() > MAX_BYTES {
            inner.last_sent = Some(now);
            return Ok(self.send(inner));
        }
        if !std::mem::replace(&mut inner.has_timer, true) {
            let packer = Arc::clone(self);
            timer::start(now + STALLED_AFTER, move || {
                let inner = &mut *packer.lock();
                inner.has_timer = false;
                packer.send(inner);
            });
        }
        Ok(None)
    }

    pub fn flush(&self) {
        self.send(&mut self.lock());
    }

    fn send(&self, inner: &mut Inner) -> Option<u64> {
        let Pack { map, index, items } = inner.pack.take()?;
        Some(
            self.pool
                .with_state(|state| state.push_items(self.caller, map, index, items)),
        )
    }
}
