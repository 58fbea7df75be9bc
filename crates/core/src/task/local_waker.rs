use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

/// Polls futures that wake only themselves, and only during their own poll.
pub(super) struct LocalWaker {
    woken: Arc<Flag>,
    waker: Waker,
}

impl Default for LocalWaker {
    fn default() -> Self {
        let woken = Arc::<Flag>::default();
        let waker = Waker::from(Arc::clone(&woken));
        Self { woken, waker }
    }
}

impl LocalWaker {
    #[inline]
    pub fn poll<F: Future + Unpin>(&self, future: &mut F) -> Poll<F::Output> {
        self.woken.0.store(false, Relaxed);
        Pin::new(future).poll(&mut Context::from_waker(&self.waker))
    }

    /// Whether the last poll woke its future.
    #[inline]
    pub fn was_woken(&self) -> bool {
        self.woken.0.load(Relaxed)
    }
}
