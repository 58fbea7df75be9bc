//! Whether latencies exist that give a certain order of events, and which.
//!
//! Whether a timer can beat some I/O depends on how long earlier I/O took. So the time of each step
//! is an unknown, and an order is a set of bounds on their differences.

use super::run::{Decision, Kind, Run};

/// `time[step] >= time[other] + gap`
struct Bound {
    step: usize,
    other: usize,
    gap: i64,
}

/// Times for the steps of `run` before `last`, and for `last` itself, such that the earlier steps
/// fire what they did and `last` fires `event`.
pub fn retime(run: &Run, last: usize, event: usize) -> Option<Vec<i64>> {
    let bounds = bounds(run, last, event);
    let mut times = run.times[..last].to_vec();
    let own = bounds.iter().filter(|it| it.step == last);
    let earliest = own.map(|it| times[it.other] + it.gap).max()?;
    times.push(earliest);

    // The run's own times meet every bound without `last`. So each rise starts from `last`, and
    // one that comes back to it would go round for ever.
    for _ in 0..=last + 1 {
        let mut settled = true;
        for &Bound { step, other, gap } in bounds.iter().rev() {
            if times[step] < times[other] + gap {
                times[step] = times[other] + gap;
                settled = false;
            }
        }
        if times[last] > earliest {
            return None;
        }
        if settled {
            return Some(times.iter().map(|time| time - times[0]).collect());
        }
    }
    None
}

fn bounds(run: &Run, last: usize, event: usize) -> Vec<Bound> {
    let earlier = run.decisions.iter().filter_map(|decision| match decision {
        Decision::Fire { event } => Some(*event),
        Decision::Pick { .. } => None,
    });
    // Step n fires `fired[n - 1]`.
    let fired: Vec<usize> = earlier.take(last - 1).chain([event]).collect();
    let is_timer = |id: usize| run.events[id].kind != Kind::Io;

    let mut bounds = Vec::new();
    let mut bound = |step, other, gap| bounds.push(Bound { step, other, gap });
    for (id, event) in run
        .events
        .iter()
        .enumerate()
        .take_while(|it| it.1.born < last)
    {
        // No step passes an event that is pending.
        let end = event.ended.map_or(last, |step| step.min(last));
        bound(event.since, end, -event.span);
        if !is_timer(id) {
            continue;
        }
        if end > event.born && fired[end - 1] == id {
            bound(end, event.since, event.span);
        }
        // A younger timer comes first only if it is due sooner.
        let overtakes = |step: &usize| fired[step - 1] > id && is_timer(fired[step - 1]);
        if let Some(step) = (event.born + 1..=end).rfind(overtakes) {
            bound(event.since, step, 1 - event.span);
        }
    }
    // Bounds are applied from the end, and a rise in time spreads forwards.
    for step in (1..=last).rev() {
        bound(step, step - 1, 0);
    }
    bounds
}
