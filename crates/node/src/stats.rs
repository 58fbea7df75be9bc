//! A pool's statistics, as JavaScript reads them.

use std::time::Duration;

use napi::Result;
use napi_derive::napi;
use wakepool_core::pool as core;

use crate::caller::with;

#[napi(object, object_from_js = false)]
pub struct Percentiles {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

#[napi(object, object_from_js = false)]
pub struct Stats {
    pub threads: f64,
    pub queued: f64,
    pub running: f64,
    pub completed: f64,
    pub failed: f64,
    pub cancelled: f64,
    pub refused: f64,
    pub restarts: f64,
    pub recycled: f64,
    pub wait_ms: f64,
    pub run_ms: f64,
    pub utilization: f64,
    pub wait: Percentiles,
    pub run: Percentiles,
}

#[napi(catch_unwind)]
pub fn caller_stats(caller: u32, reset: bool) -> Result<Stats> {
    let stats = with(caller, |caller| caller.stats(reset))?;
    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    let percentiles = |it: core::Percentiles| Percentiles {
        p50: ms(it.p50),
        p90: ms(it.p90),
        p99: ms(it.p99),
        max: ms(it.max),
    };
    let [completed, failed, cancelled, refused] = stats.totals.map(|total| total as f64);
    Ok(Stats {
        threads: stats.threads as f64,
        queued: stats.queued as f64,
        running: stats.running as f64,
        completed,
        failed,
        cancelled,
        refused,
        restarts: stats.restarts as f64,
        recycled: stats.recycled as f64,
        wait_ms: ms(stats.waited),
        run_ms: ms(stats.ran),
        utilization: stats.utilization,
        wait: percentiles(stats.wait),
        run: percentiles(stats.run),
    })
}
