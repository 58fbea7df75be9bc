//! Encoded values. Nothing in this crate looks inside them.

use std::any::Any;
use std::collections::TryReserveError;
use std::sync::Arc;

use smallvec::SmallVec;

/// Names a thread's inbox. Never used twice in a process.
pub type ThreadId = u32;
/// A few numbers need no allocation.
pub type Bytes = SmallVec<u8, INLINE>;
const INLINE: usize = 24;

/// A long run of data that travels beside a payload's bytes, to be copied only once each way.
#[derive(Debug)]
pub enum Blob {
    Bytes(Vec<u8>),
    Utf16(Vec<u16>),
}

/// Part of a value that only JavaScript can carry between threads. `attachment` has the rules.
pub trait Attach: Any + Send + Sync {
    /// Whether `thread` has it. If not, `from` is asked to post it there.
    fn request(&self, thread: ThreadId, from: ThreadId) -> bool;
    /// Takes a request back. False if the thread has been posted what no other can have.
    fn withdraw(&self, thread: ThreadId) -> bool;
}

#[derive(Default)]
pub struct Payload {
    pub bytes: Bytes,
    /// Boxed to keep the usual payload, which has none, small.
    pub extras: Option<Box<Extras>>,
}

#[derive(Default)]
pub struct Extras {
    pub blobs: Vec<Blob>,
    pub attachments: Vec<Arc<dyn Attach>>,
    /// Pools and shared maps that the bytes name by number. They live as long as the payload.
    pub natives: Vec<Arc<dyn Any + Send + Sync>>,
    /// The bytes in the blobs, and in transferred buffers.
    pub size: u64,
}

/// There was no memory for a copy of a user's value.
#[derive(Debug)]
pub struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

fn try_copy<T: Copy>(items: &[T]) -> Result<Vec<T>, OutOfMemory> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

impl Payload {
    pub fn try_from_bytes(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        Self::try_from_start(bytes, bytes.len())
    }

    /// A copy of the first `length` bytes of `buffer`, which must have that many.
    #[inline(always)]
    pub fn try_from_start(buffer: &[u8], length: usize) -> Result<Self, OutOfMemory> {
        let bytes = match buffer.first_chunk::<INLINE>() {
            // A copy of a fixed size needs no call.
            Some(&start) if length <= INLINE => Bytes::inline_with_length(start, length),
            _ => try_copy(&buffer[..length])?.into(),
        };
        Ok(Self {
            bytes,
            extras: None,
        })
    }

    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut copy = Self::try_from_bytes(&self.bytes)?;
        if let Some(extras) = &self.extras {
            copy.extras = Some(Box::new(extras.try_clone()?));
        }
        Ok(copy)
    }

    /// Roughly the memory that it holds.
    #[inline]
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.extras.as_ref().map_or(0, |extras| extras.size)
    }

    #[inline]
    pub fn attachments(&self) -> &[Arc<dyn Attach>] {
        self.extras.as_ref().map_or(&[], |it| &it.attachments)
    }
}

impl Extras {
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let copy = |blob: &Blob| match blob {
            Blob::Bytes(bytes) => try_copy(bytes).map(Blob::Bytes),
            Blob::Utf16(units) => try_copy(units).map(Blob::Utf16),
        };
        Ok(Self {
            blobs: self.blobs.iter().map(copy).collect::<Result<_, _>>()?,
            attachments: self.attachments.clone(),
            natives: self.natives.clone(),
            size: self.size,
        })
    }
}
