//! Spinning before a sleep, for as long as it pays.

use std::time::{Duration, Instant};

use crate::Bell;

/// Always spun: enough for a peer that is already running to answer.
const BRIEF: Duration = Duration::from_micros(2);
/// Spun while spinning pays: enough for a sleeping peer to wake and answer.
const PATIENT: Duration = Duration::from_micros(60);
/// A longer wait costs more CPU than the sleep that it saves.
const WORTHWHILE: Duration = Duration::from_micros(25);
/// The most waits that pass between two patient ones.
const MAX_PENALTY: u32 = 256;
/// A yield that takes longer has run another thread.
const SWITCHED: Duration = Duration::from_nanos(1200);

/// One listener's record of whether spinning has paid lately.
#[derive(Default)]
pub struct Spinner {
    brief_waits_left: u32,
    penalty: u32,
    /// Whether the last ring came from a thread that needed this core to get there.
    shares_core: bool,
}

impl Spinner {
    /// Waits a few microseconds from `start` for a ring, and takes it.
    pub fn spin(&mut self, bell: &Bell, start: Instant) -> bool {
        if bell.take() {
            return true;
        }
        if cfg!(loom) {
            return false;
        }
        let patient = self.brief_waits_left == 0;
        let waited = self.watch(bell, start, patient);
        let rung = bell.take();
        if rung && waited < WORTHWHILE {
            self.penalty /= 2;
            self.brief_waits_left = 0;
        } else if patient {
            self.brief_waits_left = self.penalty;
            self.penalty = (self.penalty * 2 + 1).min(MAX_PENALTY);
        } else {
            self.brief_waits_left -= 1;
        }
        rung
    }

    /// Returns roughly how long it watched.
    fn watch(&mut self, bell: &Bell, start: Instant, patient: bool) -> Duration {
        let mut waited = Duration::ZERO;
        while waited < if patient { PATIENT } else { BRIEF } {
            // The peer may be waiting for this very core.
            if patient && (self.shares_core || waited > BRIEF) {
                std::thread::yield_now();
                let before = std::mem::replace(&mut waited, start.elapsed());
                self.shares_core = waited - before > SWITCHED && bell.is_rung();
            }
            for _ in 0..16 {
                if bell.is_rung() {
                    return waited;
                }
                std::hint::spin_loop();
            }
            waited = start.elapsed();
        }
        waited
    }
}
