//! Attachments by id. `Attachment` in the core documents each operation.

use napi_derive::napi;
use wakepool_core::pool::{self as core, Attachment};

use crate::convert::twin_enum;
use crate::stage::STAGED;

twin_enum!(
    AttachmentKind = core::AttachmentKind {
        Transferred,
        Cloned,
        Shared
    }
);

/// Adds an attachment to the staged payload, and returns its id. That is `id` if it is still live.
#[napi(catch_unwind)]
pub fn stage_attachment(id: f64, kind: AttachmentKind, maker: u32, size: f64) -> f64 {
    let new = || Attachment::new(kind.into(), maker, size as u64);
    let attachment = Attachment::find(id as u64).unwrap_or_else(new);
    let id = attachment.id();
    STAGED.with_borrow_mut(|staged| staged.attachments.push(attachment));
    id as f64
}

#[napi(catch_unwind)]
pub fn attachment_is_on(id: f64, thread: u32) -> bool {
    Attachment::find(id as u64).is_some_and(|it| it.is_on(thread))
}

#[napi(catch_unwind)]
pub fn attachment_begin_post(id: f64, to: u32) -> bool {
    Attachment::find(id as u64).is_some_and(|it| it.begin_post(to))
}

#[napi(catch_unwind)]
pub fn attachment_posted(id: f64, from: u32, to: u32) {
    match Attachment::find(id as u64) {
        Some(attachment) => attachment.posted(from, to),
        None => Attachment::release(id as u64, from, to),
    }
}
