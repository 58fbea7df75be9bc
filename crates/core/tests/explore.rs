//! Explorations of programs that are chains of waits, each starting when the one before it ends.

use std::collections::{BTreeSet, HashMap};

use wakepool_core::explore::{BadSchedule, Explorer, Failure, Limits, Progress, Schedule, Stop};

const UNLIMITED: Limits = Limits {
    runs: Some(u64::MAX),
    max_steps: None,
};

#[derive(Clone, Copy, Debug)]
enum Wait {
    Io(u32),
    Timer(i64),
}
use Wait::{Io, Timer};

/// For each event, its chain, its time, and whether it came in the same turn as the one before.
type Trace = Vec<(usize, i64, bool)>;
type Order = Vec<(usize, bool)>;

fn execute(explorer: &mut Explorer, chains: &[Vec<Wait>]) -> Trace {
    let mut rest: Vec<_> = chains.iter().map(|chain| chain.iter()).collect();
    let mut owners = HashMap::new();
    let mut trace = Trace::new();
    let mut ready: Vec<usize> = (0..chains.len()).collect();
    loop {
        for chain in ready.drain(..) {
            let event = match rest[chain].next() {
                Some(&Io(max)) => explorer.io(chain as u32, max, None),
                Some(&Timer(ms)) => explorer.execution.timer(ms),
                None => continue,
            };
            owners.insert(event.unwrap(), chain);
        }
        let mut next = explorer.fire().ok();
        if next.is_none() {
            return trace;
        }
        while let Some(event) = next {
            trace.push((owners[&event], explorer.execution.now(), !ready.is_empty()));
            ready.push(owners[&event]);
            next = explorer.fire_in_same_turn();
        }
    }
}

fn order(trace: &Trace) -> Order {
    trace.iter().map(|event| (event.0, event.2)).collect()
}

fn all_orders(chains: &[Vec<Wait>]) -> Vec<Order> {
    let mut explorer = Explorer::exhaustive(UNLIMITED);
    let mut orders = Vec::new();
    loop {
        orders.push(order(&execute(&mut explorer, chains)));
        match explorer.finish(None) {
            Progress::Again => {}
            Progress::Exhausted => return orders,
            other => panic!("{other:?} for {chains:?}"),
        }
    }
}

/// Adds the orders under every value of every choice after `prefix`. False if that is not valid.
fn brute_force(
    chains: &[Vec<Wait>],
    prefix: &mut Vec<(u32, u32)>,
    found: &mut BTreeSet<Order>,
) -> bool {
    let choices = prefix.clone();
    let plain: Schedule = "v2:".parse().unwrap();
    let mut explorer = Explorer::replay(Schedule { choices, ..plain });
    let trace = execute(&mut explorer, chains);
    // The last choice was never asked for, or was too large.
    if explorer.execution.schedule().choices != *prefix {
        return false;
    }
    found.insert(order(&trace));
    let next = prefix.last().map_or(0, |last| last.0 + 1);
    for position in next..3 * trace.len() as u32 {
        for value in 1..=3 {
            prefix.push((position, value));
            let valid = brute_force(chains, prefix, found);
            prefix.pop();
            if !valid {
                break;
            }
        }
    }
    true
}

#[test]
fn independent_io_comes_in_every_order_and_then_in_every_grouping() {
    for (count, factorial) in [(2, 2), (3, 6), (4, 24), (5, 120)] {
        let orders = all_orders(&vec![vec![Io(100)]; count]);
        let (first, second) = orders.split_at(factorial);
        assert!(first.iter().flatten().all(|&(_, same_turn)| !same_turn));
        assert_eq!(BTreeSet::from_iter(first).len(), factorial);
        assert_eq!(second.len(), factorial << (count - 1));
        assert_eq!(BTreeSet::from_iter(second).len(), second.len());
    }
}

#[test]
fn an_exhaustive_search_tries_each_possible_order_once_a_pass() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let mut chain = |length| {
            let wait = |_| [Io(rng.u32(..=3)), Timer(rng.i64(-2..=4).max(0))][rng.usize(..2)];
            (0..length).map(wait).collect::<Vec<_>>()
        };
        let chains = [chain(3), chain(2), chain(1)];
        let mut expected = BTreeSet::new();
        brute_force(&chains, &mut Vec::new(), &mut expected);
        let mut orders = all_orders(&chains);
        let separate = expected.iter().filter(|it| it.iter().all(|event| !event.1));
        let mut passes = Vec::from_iter(separate.cloned());
        let first = passes.len();
        if first < expected.len() {
            passes.extend(expected);
        }
        let (one, two) = orders.split_at_mut(first);
        one.sort();
        two.sort();
        assert_eq!(orders, passes, "{chains:?}");
    }
}

#[test]
fn a_program_that_changes_is_unrepeatable() {
    let mut explorer = Explorer::exhaustive(UNLIMITED);
    execute(&mut explorer, &vec![vec![Io(9)]; 3]);
    assert_eq!(explorer.finish(None), Progress::Again);
    execute(&mut explorer, &vec![vec![Io(9)]; 2]);
    assert_eq!(explorer.finish(None), Progress::Unrepeatable);
}

#[test]
fn every_random_execution_keeps_its_bounds_and_replays_from_its_string() {
    let chains = [
        vec![Io(100), Timer(7), Io(u32::MAX)],
        vec![Timer(50), Io(1)],
        vec![Io(0); 9],
    ];
    for max_steps in [None, Some(50)] {
        let mut explorer = Explorer::random(
            1,
            Limits {
                max_steps,
                ..UNLIMITED
            },
        );
        for _ in 0..1000 {
            let trace = execute(&mut explorer, &chains);
            let times =
                |chain| Vec::from_iter(trace.iter().filter(|it| it.0 == chain).map(|it| it.1));
            assert!(trace.is_sorted_by_key(|event| event.1));
            assert!(times(0)[0] <= 100 && times(0)[1] == times(0)[0] + 7);
            assert!(matches!(times(1)[..], [50, 50 | 51]));
            assert_eq!(times(2), [0; 9]);

            let schedule = explorer.execution.schedule().to_string().parse().unwrap();
            assert_eq!(execute(&mut Explorer::replay(schedule), &chains), trace);
            explorer.finish(None);
        }
    }
}

#[test]
fn shrinking_keeps_only_the_choice_that_matters() {
    let mut chains = vec![vec![Io(100); 2]; 21];
    chains.push(vec![Timer(42)]);
    for seed in 0..50 {
        let mut explorer = Explorer::random(seed, UNLIMITED);
        let end = loop {
            let trace = execute(&mut explorer, &chains);
            let place = |chain| trace.iter().position(|it| it.0 == chain);
            let failure = (place(21) < place(10)).then(|| Failure {
                kind: "the timer came first".into(),
                trace: format!("{trace:?}"),
            });
            match explorer.finish(failure) {
                Progress::Again | Progress::Found => {}
                end => break end,
            }
        };
        assert_eq!(end, Progress::Failed);
        assert_eq!(explorer.schedule().to_string(), "v2:10=42");
    }
}

#[test]
fn a_cancelled_timer_neither_fires_nor_moves_the_clock() {
    let mut explorer = Explorer::random(1, UNLIMITED);
    let [first, second, late] = [5, 5, 900].map(|ms| explorer.execution.timer(ms).unwrap());
    assert_eq!(explorer.fire(), Ok(first));
    for timer in [first, second, late, 1000] {
        explorer.execution.cancel(timer);
    }
    assert_eq!(
        (explorer.fire(), explorer.execution.now()),
        (Err(Stop::Deadlock), 5)
    );
}

#[test]
fn strings_parse_strictly() {
    for text in [
        "v1:",
        "v2:0=70,3=1",
        "v1:;steps=5",
        "v1:2=4294967295;steps=500",
    ] {
        assert_eq!(text.parse::<Schedule>().unwrap().to_string(), text);
    }
    let malformed = [
        "",
        "v1",
        "1:",
        "v1:3",
        "v1:1=1,",
        "v1:2=1,2=1",
        "v1:1=+1",
        "v1:;steps=0",
    ];
    for text in malformed {
        assert_eq!(
            text.parse::<Schedule>(),
            Err(BadSchedule::Malformed),
            "{text}"
        );
    }
    assert_eq!(
        "v3:anything".parse::<Schedule>(),
        Err(BadSchedule::UnknownVersion)
    );
}
