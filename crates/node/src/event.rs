//! Turns each of the core's events into a frame.

use napi_derive::napi;
use wakepool_core::pool::{self as core, Cause, Event, Exit, Extras, Payload};
use wakepool_core::pool::{ToCaller, ToOwner, ToThread, ToWorker};

use crate::convert::twin_enum;
use crate::frame::{Frame, FrameKind as Kind};

/// A cause is four fields: one of these and, for a thread's end, its `Reason`, its exit code or
/// `NaN`, and 1 if it was stopped. Any payload is what the thread threw, or an abort's reason.
#[napi]
pub enum CauseKind {
    Aborted,
    Timeout,
    Closed,
    Orphaned,
    Died,
    Load,
}

twin_enum!(
    Reason = core::Reason {
        Closed,
        Idle,
        Recycled,
        Stopped,
        Died,
        Load
    }
);
twin_enum!(
    Outcome = core::Outcome {
        Returned,
        Threw,
        Cancelled
    }
);
twin_enum!(
    ExitWhen = core::ExitWhen {
        StreamsEnd,
        Idle,
        Now
    }
);

fn with_exit<'a>(mut frame: Frame<'a>, kind: CauseKind, exit: Option<&'a Exit>) -> Frame<'a> {
    frame.fields.push(f64::from(kind as u32));
    if let Some(exit) = exit {
        let (reason, code) = (
            Reason::from(exit.reason) as u32,
            exit.code.map_or(f64::NAN, f64::from),
        );
        frame
            .fields
            .extend([reason.into(), code, u8::from(exit.stopped).into()]);
        frame.payload = exit.thrown.as_ref();
    }
    frame
}

fn with_cause<'a, const N: usize>(kind: Kind, fields: [f64; N], cause: &'a Cause) -> Frame<'a> {
    let (cause, exit, reason) = match cause {
        Cause::Aborted(reason) => (CauseKind::Aborted, None, Some(&**reason)),
        Cause::Timeout => (CauseKind::Timeout, None, None),
        Cause::Closed => (CauseKind::Closed, None, None),
        Cause::Orphaned => (CauseKind::Orphaned, None, None),
        Cause::Died(exit) => (CauseKind::Died, Some(&**exit), None),
        Cause::Load(exit) => (CauseKind::Load, Some(&**exit), None),
    };
    with_exit(Frame::new(kind, fields, reason), cause, exit)
}

#[inline]
fn to_caller(call: f64, event: &ToCaller) -> Frame<'_> {
    match event {
        ToCaller::Returned { part, value } => Frame::new(
            Kind::Returned,
            [call, *part as f64, value.size() as f64],
            Some(value),
        ),
        ToCaller::Threw { part, error } => Frame::new(
            Kind::Threw,
            [call, *part as f64, error.size() as f64],
            Some(error),
        ),
        ToCaller::Failed { part, count, cause } => {
            with_cause(Kind::Failed, [call, *part as f64, *count as f64], cause)
        }
        ToCaller::Refused { part, cause } => with_cause(Kind::Refused, [call, *part as f64], cause),
        ToCaller::Results(it) => Frame::new(
            Kind::Results,
            [call, it.first as f64, it.count as f64],
            Some(&it.payload),
        ),
        ToCaller::Yielded(value) => {
            Frame::new(Kind::Yielded, [call, value.size() as f64], Some(value))
        }
        ToCaller::Released(error) => Frame::new(Kind::Released, [call], error.as_ref()),
        ToCaller::Unread => Frame::new(Kind::Unread, [call], None),
    }
}

fn to_worker(event: &ToWorker) -> Frame<'_> {
    match event {
        ToWorker::Cancel { call, cause } => with_cause(Kind::Cancel, [*call as f64], cause),
        ToWorker::Resume { call } => Frame::new(Kind::Resume, [*call as f64], None),
        ToWorker::Forget { call } => Frame::new(Kind::Forget, [*call as f64], None),
        ToWorker::Reply {
            request,
            outcome,
            value,
        } => {
            let fields = [*request, Outcome::from(*outcome) as u32].map(f64::from);
            Frame::new(Kind::Reply, fields, Some(value))
        }
        ToWorker::Exit(when) => {
            Frame::new(Kind::Exit, [f64::from(ExitWhen::from(*when) as u32)], None)
        }
    }
}

fn to_owner(pool: f64, event: &ToOwner) -> Frame<'_> {
    let about = |kind, worker: &u32| Frame::new(kind, [pool, f64::from(*worker)], None);
    match event {
        ToOwner::Start => Frame::new(Kind::Start, [pool], None),
        ToOwner::Attached { worker, thread } => Frame::new(
            Kind::Attached,
            [pool, f64::from(*worker), f64::from(*thread)],
            None,
        ),
        ToOwner::Ready { worker } => about(Kind::Ready, worker),
        ToOwner::Probe { worker } => about(Kind::Probe, worker),
        ToOwner::Stop { worker } => about(Kind::Stop, worker),
        ToOwner::Ended { worker, exit } => {
            let cause = if exit.reason == core::Reason::Load {
                CauseKind::Load
            } else {
                CauseKind::Died
            };
            with_exit(about(Kind::Ended, worker), cause, Some(exit))
        }
        ToOwner::Warning(cause) => with_cause(Kind::Warning, [pool], cause),
        ToOwner::Sent => Frame::new(Kind::Sent, [pool], None),
        ToOwner::Room => Frame::new(Kind::Room, [pool], None),
        ToOwner::Closed(exit) => Frame::new(
            Kind::Closed,
            [pool],
            exit.as_ref().and_then(|it| it.thrown.as_ref()),
        ),
    }
}

fn to_thread(event: &ToThread) -> Frame<'_> {
    match *event {
        ToThread::Request {
            pool,
            call,
            from,
            request,
            ref args,
        } => Frame::new(
            Kind::Request,
            [pool.into(), call as f64, from.into(), request.into()],
            Some(args),
        ),
        ToThread::Output {
            descriptor,
            ref data,
        } => Frame::new(Kind::Output, [descriptor.into()], Some(data)),
        ToThread::Want { attachment, to } => {
            Frame::new(Kind::Want, [attachment as f64, to.into()], None)
        }
        ToThread::Posted { from, .. } => Frame::new(Kind::Posted, [from.into()], None),
        ToThread::Release { attachment, from } => {
            Frame::new(Kind::Release, [attachment as f64, from.into()], None)
        }
        ToThread::Connect { from, to, via } => {
            Frame::new(Kind::Connect, [from, to, via].map(f64::from), None)
        }
        ToThread::Connected { to } => Frame::new(Kind::Connected, [to.into()], None),
    }
}

#[inline]
pub(crate) fn frame_of(event: &Event) -> Frame<'_> {
    match event {
        Event::Caller(call, event) => to_caller(*call as f64, event),
        Event::Worker(event) => to_worker(event),
        Event::Owner(pool, event) => to_owner(f64::from(*pool), event),
        Event::Thread(event) => to_thread(event),
    }
}

/// The extras of an event's payload, unless other events share that.
pub(crate) fn take_extras(event: &mut Event) -> Option<Box<Extras>> {
    let payload: &mut Payload = match event {
        Event::Caller(
            _,
            ToCaller::Returned { value: it, .. } | ToCaller::Threw { error: it, .. },
        )
        | Event::Caller(_, ToCaller::Yielded(it) | ToCaller::Released(Some(it)))
        | Event::Worker(ToWorker::Reply { value: it, .. })
        | Event::Thread(ToThread::Request { args: it, .. } | ToThread::Output { data: it, .. }) => {
            it
        }
        _ => return None,
    };
    payload.extras.take()
}
