use std::pin::Pin;
use std::sync::mpsc::Sender;
use std::task::{Context, Poll};

/// A stand-in for I/O that is pending a set number of times, and wakes itself each time.
#[must_use = "a future does nothing unless it is polled"]
pub struct FakeSource<Name> {
    remaining: u64,
    name: Option<Name>,
    channel: Option<Sender<Name>>,
}

impl<Name> FakeSource<Name> {
    /// A source that is pending `remaining` times, and then gives `name`.
    pub fn new(remaining: u64, name: Name) -> Self {
        Self {
            remaining,
            name: Some(name),
            channel: None,
        }
    }

    /// Also sends the name to `channel` when it ends. That poll panics if the receiver is gone.
    pub fn sending_to(self, channel: Sender<Name>) -> Self {
        Self {
            channel: Some(channel),
            ..self
        }
    }

    /// How many more polls will be pending.
    pub fn remaining(&self) -> u64 {
        self.remaining
    }
}

impl<Name: Clone + Unpin> Future for FakeSource<Name> {
    type Output = Name;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Name> {
        if self.remaining > 0 {
            self.remaining -= 1;
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let name = self.name.take().expect("a FakeSource runs once");
        if let Some(channel) = self.channel.take() {
            let sent = channel.send(name.clone());
            sent.expect("the FakeSource's channel is closed");
        }
        Poll::Ready(name)
    }
}
