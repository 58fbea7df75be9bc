//! Explorations of programs that are chains of waits, each starting when the one before it ends.

use std::collections::{BTreeSet, HashMap};

use wakepool_core::schedule::{BadSchedule, DEFAULT_MAX_STEPS, Explorer, Schedule, Search};

#[derive(Clone, Copy, Debug)]
enum Wait {
    Io(u32),
    Timer(i64),
}
use Wait::{Io, Timer};

/// The chain and the time of each event.
type Trace = Vec<(usize, i64)>;

fn run(explorer: &mut Explorer, chains: &[Vec<Wait>]) -> Trace {
    let mut rest: Vec<_> = chains.iter().map(|chain| chain.iter()).collect();
    let mut owners = HashMap::new();
    let mut trace = Trace::new();
    let mut ready: Vec<usize> = (0..chains.len()).collect();
    loop {
        for chain in ready.drain(..) {
            let event = match rest[chain].next() {
                Some(&Io(max)) => explorer.io(chain as u32, max, trace.len()),
                Some(&Timer(ms)) => explorer.run.timer(ms),
                None => continue,
            };
            owners.insert(event, chain);
        }
        let Some(event) = explorer.fire() else {
            return trace;
        };
        trace.push((owners[&event], explorer.run.now()));
        ready.push(owners[&event]);
    }
}

fn order(trace: &Trace) -> Vec<usize> {
    trace.iter().map(|event| event.0).collect()
}

fn all_orders(chains: &[Vec<Wait>]) -> Vec<Vec<usize>> {
    let mut explorer = Explorer::exhaustive(DEFAULT_MAX_STEPS);
    let mut orders = Vec::new();
    loop {
        orders.push(order(&run(&mut explorer, chains)));
        match explorer.search() {
            Search::Started => {}
            Search::Exhausted => return orders,
            other => panic!("{other:?} for {chains:?}"),
        }
    }
}

/// The orders under every value of every choice.
fn brute_force(
    chains: &[Vec<Wait>],
    prefix: &mut Vec<(u32, u32)>,
    found: &mut BTreeSet<Vec<usize>>,
) {
    let choices = prefix.clone();
    let mut explorer = Explorer::replay(Schedule {
        choices,
        max_steps: DEFAULT_MAX_STEPS,
    });
    let trace = run(&mut explorer, chains);
    // The last choice was never asked for, or was too large.
    if explorer.run.schedule().choices != *prefix {
        return;
    }
    found.insert(order(&trace));
    let next = prefix.last().map_or(0, |last| last.0 + 1);
    for position in next..2 * trace.len() as u32 {
        for value in 1..=3 {
            prefix.push((position, value));
            brute_force(chains, prefix, found);
            prefix.pop();
        }
    }
}

#[test]
fn independent_io_comes_in_factorially_many_orders() {
    for (count, factorial) in [1, 1, 2, 6, 24, 120, 720].into_iter().enumerate() {
        let orders = all_orders(&vec![vec![Io(100)]; count]);
        assert_eq!(orders.len(), factorial);
        assert_eq!(BTreeSet::from_iter(orders).len(), factorial);
    }
}

#[test]
fn an_exhaustive_search_tries_each_possible_order_once() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut chain = |length| {
            let wait = |_| [Io(rng.u32(..=3)), Timer(rng.i64(0..=4))][rng.usize(..2)];
            (0..length).map(wait).collect::<Vec<_>>()
        };
        let chains = [chain(3), chain(2), chain(1)];
        let mut expected = BTreeSet::new();
        brute_force(&chains, &mut Vec::new(), &mut expected);
        let mut orders = all_orders(&chains);
        orders.sort();
        assert_eq!(orders, Vec::from_iter(expected), "{chains:?}");
    }
}

#[test]
fn a_program_that_changes_is_unrepeatable() {
    let mut explorer = Explorer::exhaustive(DEFAULT_MAX_STEPS);
    run(&mut explorer, &vec![vec![Io(9)]; 3]);
    assert_eq!(explorer.search(), Search::Started);
    run(&mut explorer, &vec![vec![Io(9)]; 2]);
    assert_eq!(explorer.search(), Search::Unrepeatable);
}

#[test]
fn every_random_run_keeps_its_bounds_and_replays_from_its_string() {
    let chains = [
        vec![Io(100), Timer(7), Io(u32::MAX)],
        vec![Timer(50), Io(1)],
        vec![Io(0); 9],
    ];
    for max_steps in [DEFAULT_MAX_STEPS, 50] {
        let mut explorer = Explorer::random(1, max_steps);
        for _ in 0..1000 {
            let trace = run(&mut explorer, &chains);
            let times =
                |chain| Vec::from_iter(trace.iter().filter(|it| it.0 == chain).map(|it| it.1));
            assert!(trace.is_sorted_by_key(|event| event.1));
            assert!(times(0)[0] <= 100 && times(0)[1] == times(0)[0] + 7);
            assert!(matches!(times(1)[..], [50, 50 | 51]));
            assert_eq!(times(2), [0; 9]);

            let schedule = explorer.run.schedule().to_string().parse().unwrap();
            assert_eq!(run(&mut Explorer::replay(schedule), &chains), trace);
            explorer.search();
        }
    }
}

#[test]
fn shrinking_keeps_only_the_choice_that_matters() {
    let mut chains = vec![vec![Io(100); 2]; 21];
    chains.push(vec![Timer(42)]);
    let fails = |explorer: &mut Explorer| {
        let order = order(&run(explorer, &chains));
        let place = |chain| order.iter().position(|&it| it == chain);
        place(21) < place(10)
    };
    for seed in 0..50 {
        let mut explorer = Explorer::random(seed, DEFAULT_MAX_STEPS);
        while !fails(&mut explorer) {
            explorer.search();
        }
        let mut plainest = explorer.shrink(true);
        while plainest.is_none() {
            let failed = fails(&mut explorer);
            plainest = explorer.shrink(failed);
        }
        assert_eq!(plainest.unwrap().to_string(), "v1:10=42");
    }
}

#[test]
fn a_cancelled_timer_neither_fires_nor_moves_the_clock() {
    let mut explorer = Explorer::random(1, DEFAULT_MAX_STEPS);
    let [first, second, late] = [5, 5, 900].map(|ms| explorer.run.timer(ms));
    assert_eq!(explorer.fire(), Some(first));
    for timer in [first, second, late, 1000] {
        explorer.run.cancel(timer);
    }
    assert_eq!((explorer.fire(), explorer.run.now()), (None, 5));
}

#[test]
fn strings_parse_strictly() {
    for text in [
        "v1:",
        "v1:0=70,3=1",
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
        "v2:anything".parse::<Schedule>(),
        Err(BadSchedule::UnknownVersion)
    );
}
