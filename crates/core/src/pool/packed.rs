//! Many values in one payload: consecutive items of a map, their results, or some ranges' results.

use super::payload::{OutOfMemory, Payload};

/// Each value has a header of this size, and then its bytes, padded to a multiple of this size.
/// The header is two little-endian `u32`s: its length and, for a range's result, which range.
/// A value that has extras is packed alone.
pub const PACKED_ALIGN: usize = 8;

pub struct Packed {
    /// The position of the first value in its map.
    pub first: u64,
    pub count: u64,
    pub payload: Payload,
}

impl Packed {
    pub(super) fn empty(first: u64) -> Self {
        let (count, payload) = (0, Payload::default());
        Self {
            first,
            count,
            payload,
        }
    }

    /// One value, which may be large, with the extras of `payload`.
    pub(super) fn alone(first: u64, value: &[u8], payload: Payload) -> Result<Self, OutOfMemory> {
        let mut packed = Self {
            first,
            count: 0,
            payload,
        };
        let reserved = packed
            .payload
            .bytes
            .try_reserve_exact(value.len() + 2 * PACKED_ALIGN);
        reserved.map_err(|_| OutOfMemory)?;
        packed.push(value);
        Ok(packed)
    }

    pub(super) fn end(&self) -> u64 {
        self.first + self.count
    }

    #[inline]
    pub(super) fn push(&mut self, value: &[u8]) {
        self.push_part(0, value);
    }

    #[inline]
    pub(super) fn push_part(&mut self, part: u64, value: &[u8]) {
        let bytes = &mut self.payload.bytes;
        bytes.extend_from_slice_copy(&(value.len() as u64 | part << 32).to_le_bytes());
        bytes.extend_from_slice_copy(value);
        bytes.resize(bytes.len().next_multiple_of(PACKED_ALIGN), 0);
        self.count += 1;
    }

    /// A copy of the values from the one at offset `from`, without any extras.
    pub(super) fn copy_from(&self, from: u64) -> Self {
        let mut rest = Self::empty(self.first + from);
        rest.count = self.count - from;
        let bytes = &self.payload.bytes[self.byte_offset(from)..];
        rest.payload.bytes.extend_from_slice_copy(bytes);
        rest
    }

    /// Keeps the first `count` values, and returns the rest.
    pub(super) fn split_off(&mut self, count: u64) -> Self {
        let rest = self.copy_from(count);
        let kept = self.payload.bytes.len() - rest.payload.bytes.len();
        self.payload.bytes.truncate(kept);
        self.count = count;
        rest
    }

    fn byte_offset(&self, values: u64) -> usize {
        let bytes = &self.payload.bytes;
        let length_at = |at| {
            bytes
                .get(at..)?
                .first_chunk()
                .map(|it| u32::from_le_bytes(*it))
        };
        (0..values).fold(0, |at, _| {
            let length = length_at(at).unwrap_or(0) as usize;
            (at + PACKED_ALIGN + length.next_multiple_of(PACKED_ALIGN)).min(bytes.len())
        })
    }
}
