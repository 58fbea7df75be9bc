//! Whether latencies exist that give a certain order of events, and which.
//!
//! Whether a timer can beat some I/O depends on how long earlier I/O took. So the time of each step
//! is an unknown, and an order is a set of bounds on their differences. Bellman-Ford solves those.

use super::choice::Decision;
use super::events::Kind;
use super::execution::Execution;

/// `time[step] >= time[other] + gap`
struct Bound {
    step: usize,
    other: usize,
    gap: i64,
}

/// The time of each step, in an execution that makes the first `depth` decisions of `base` and then
/// `next`, which fires an event. `None` if no latencies give that order.
pub fn retime(base: &Execution, depth: usize, next: Decision) -> Option<Vec<i64>> {
    let decisions = base.decisions[..depth].iter().copied().chain([next]);
    let steps: Vec<_> = decisions.filter(|it| it.event().is_some()).collect();
    let last = steps.len();
    let bounds = bounds(base, &steps);
    let mut times = base.times[..last].to_vec();
    let own = bounds.iter().filter(|it| it.step == last);
    let earliest = own.map(|it| times[it.other] + it.gap).max()?;
    times.push(earliest);

    // The times of `base` meet every bound that leaves `last` out. So each rise starts from `last`,
    // and one that comes back to it would go round for ever.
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

/// Step n is `steps[n - 1]`.
fn bounds(base: &Execution, steps: &[Decision]) -> Vec<Bound> {
    let (events, last) = (&base.events.all, steps.len());
    let fired = |step: usize| steps[step - 1].event();

    let mut bounds = Vec::new();
    let mut bound = |step, other, gap| bounds.push(Bound { step, other, gap });
    for (id, event) in events.iter().enumerate().take_while(|it| it.1.made < last) {
        // While an event is pending, the clock does not pass its latest time.
        let end = event.ended.map_or(last, |step| step.min(last));
        bound(event.since, end, -event.span);
        if event.kind == Kind::Io {
            continue;
        }
        // A timer never fires early.
        if end > event.made && fired(end) == Some(id) {
            bound(end, event.since, event.span);
        }
        // Where this timer was allowed to fire, a younger one comes first only if it is due sooner.
        let overtakes = |&step: &usize| {
            fired(step).is_some_and(|other| other > id && events[other].kind != Kind::Io)
                && base.allowed[step].includes(event.kind)
        };
        if let Some(step) = (event.made + 1..=end).rfind(overtakes) {
            bound(event.since, step, 1 - event.span);
        }
    }
    // Time never runs back, and it stands still within a turn. These come last and in reverse, so
    // that they are applied first and in order, and a rise spreads forwards in one sweep.
    for step in (1..=last).rev() {
        bound(step, step - 1, 0);
        if matches!(steps[step - 1], Decision::Turn { .. }) {
            bound(step - 1, step, 0);
        }
    }
    bounds
}
