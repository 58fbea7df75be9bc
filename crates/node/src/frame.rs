//! Events and calls on their way into JavaScript. `src/message/frame.ts` is the other end.
//!
//! A frame is a header of four `u32`s, then its fields, then three numbers for each attachment (its
//! id, the thread that it came from, and its kind), and then the payload's bytes, padded to a
//! multiple of 8. Numbers are `f64`s. The header holds the frame's kind, and the counts of its
//! fields, attachments and bytes.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use napi_derive::napi;
use smallvec::SmallVec;
use wakepool_core::pool::{Attachment, Extras, Payload, ThreadId};

use crate::attachment::AttachmentKind;
use crate::blobs;

#[napi]
pub const FRAME_HEADER: u32 = 16;
/// In place of the count of bytes, if there was no memory for the payload.
#[napi]
pub const PAYLOAD_LOST: u32 = u32::MAX;

/// Each kind lists its fields. The core's `Event` says what they mean.
#[napi]
#[derive(Clone, Copy)]
pub enum FrameKind {
    /// call, part, size
    Returned,
    /// call, part, size
    Threw,
    /// call, part, count, and a cause
    Failed,
    /// call, part, and a cause
    Refused,
    /// call, first, count
    Results,
    /// call, size
    Yielded,
    /// call
    Released,
    /// call
    Unread,
    /// call, and a cause
    Cancel,
    /// call
    Resume,
    /// call
    Forget,
    /// request, outcome
    Reply,
    /// when
    Exit,
    /// pool
    Start,
    /// pool, worker, thread
    Attached,
    /// pool, worker
    Ready,
    /// pool, worker
    Probe,
    /// pool, worker
    Stop,
    /// pool, worker, and a cause
    Ended,
    /// pool, and a cause
    Warning,
    /// pool
    Sent,
    /// pool
    Room,
    /// pool. Any payload is what a teardown threw.
    Closed,
    /// pool, call, from, request
    Request,
    /// descriptor
    Output,
    /// attachment, to
    Want,
    /// from
    Posted,
    /// attachment, from
    Release,
    /// from, to, via
    Connect,
    /// to
    Connected,
    /// call. These arguments are shared by its parts. Only `rawNext` gives this and the next.
    Args,
    /// id, call, kind, target, flags, and the first part and the one after the last
    Call,
}

pub(crate) struct Frame<'a> {
    pub kind: FrameKind,
    pub fields: SmallVec<f64, 10>,
    pub payload: Option<&'a Payload>,
}

/// A frame's extras, which must live until JavaScript has decoded it.
#[derive(Default)]
pub(crate) struct Arrived(RefCell<Option<Kept>>);

#[expect(dead_code, reason = "they are only kept alive")]
enum Kept {
    Own(Box<Extras>),
    Shared(Arc<Payload>),
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn new<const N: usize>(
        kind: FrameKind,
        fields: [f64; N],
        payload: Option<&'a Payload>,
    ) -> Self {
        let mut frame = Self {
            kind,
            fields: SmallVec::new(),
            payload,
        };
        frame.fields.extend_from_slice_copy(&fields);
        frame
    }

    #[inline]
    pub fn has_extras(&self) -> bool {
        self.payload.is_some_and(|it| it.extras.is_some())
    }

    /// The room that it takes.
    #[inline]
    pub fn size(&self) -> usize {
        let (attachments, bytes) = self
            .payload
            .map_or((0, 0), |it| (it.attachments().len(), it.bytes.len()));
        FRAME_HEADER as usize
            + 8 * (self.fields.len() + 3 * attachments)
            + bytes.next_multiple_of(8)
    }

    /// `out` must have room for it. With `is_lost`, it must have no payload.
    #[inline(always)]
    pub fn write(&self, out: &mut [u8], reader: ThreadId, is_lost: bool) {
        let (attachments, bytes) = self
            .payload
            .map_or((&[][..], &[][..]), |it| (it.attachments(), &it.bytes));
        let length = if is_lost {
            PAYLOAD_LOST
        } else {
            bytes.len() as u32
        };
        let header = [
            self.kind as u32,
            self.fields.len() as u32,
            attachments.len() as u32,
            length,
        ];
        let (head, rest) = out.split_at_mut(FRAME_HEADER as usize);
        for (slot, number) in head.as_chunks_mut().0.iter_mut().zip(header) {
            *slot = number.to_ne_bytes();
        }
        let (numbers, rest) = rest.split_at_mut(8 * (self.fields.len() + 3 * attachments.len()));
        let (fields, lists) = numbers.as_chunks_mut().0.split_at_mut(self.fields.len());
        for (slot, field) in fields.iter_mut().zip(&self.fields) {
            *slot = field.to_ne_bytes();
        }
        for (slots, attachment) in lists.as_chunks_mut().0.iter_mut().zip(attachments) {
            if let Some(it) = (&**attachment as &dyn Any).downcast_ref::<Attachment>() {
                let kind = AttachmentKind::from(it.kind()) as u32;
                *slots =
                    [it.id() as f64, it.read_by(reader).into(), kind.into()].map(f64::to_ne_bytes);
            }
        }
        rest[..bytes.len()].copy_from_slice(bytes);
    }
}

impl Arrived {
    /// Hands the blobs to the decoder, and keeps the rest.
    pub fn keep(&self, mut extras: Option<Box<Extras>>) {
        if let Some(extras) = &mut extras {
            blobs::arrive(std::mem::take(&mut extras.blobs));
        }
        drop(self.0.replace(extras.map(Kept::Own)));
    }

    /// The same, for a payload that other threads read too. Without memory for a copy of its
    /// blobs, decoding it fails.
    pub fn keep_copy(&self, payload: Option<&Payload>) {
        let extras = payload.and_then(|it| it.extras.as_ref());
        self.keep(extras.map(|it| Box::new(it.try_clone().unwrap_or_default())));
    }

    /// As `keep_copy`, but copies nothing unless there are blobs.
    pub fn keep_shared(&self, payload: Arc<Payload>) {
        match payload.extras.as_ref().map(|it| it.blobs.is_empty()) {
            Some(true) => drop(self.0.replace(Some(Kept::Shared(payload)))),
            _ => self.keep_copy(Some(&payload)),
        }
    }

    #[inline]
    pub fn clear(&self) {
        if self.0.borrow().is_some() {
            self.keep(None);
        }
    }
}
