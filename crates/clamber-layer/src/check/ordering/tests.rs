use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::clock::{Placement, Role, Timestamp};
use super::history::{Access, Entry, History, Race};

fn access(origin: usize, bytes: Range<u64>, writes: bool) -> Access<usize> {
    Access {
        allocation: 0,
        region: bytes.into(),
        writes,
        atomic: false,
        measured: true,
        origin,
    }
}

/// Even queues are in order.
fn on<'a>(queue: u64, role: Role, waits: impl IntoIterator<Item = &'a Timestamp>) -> Placement<'a> {
    Placement {
        queue,
        in_order: queue.is_multiple_of(2),
        role,
        waits: waits.into_iter().map(|stamp| &stamp.clock).collect(),
    }
}

/// A command as the oracle sees it, with every command that must end before it starts.
struct Known {
    queue: u64,
    role: Role,
    after: BTreeSet<usize>,
    access: Option<Access<usize>>,
    entry: Arc<Entry<usize>>,
}

fn clash(a: &Known, b: &Known) -> bool {
    let (Some(a), Some(b)) = (&a.access, &b.access) else {
        return false;
    };
    let shared = a.region.hull().any(|byte| b.region.hull().contains(&byte));
    shared && a.allocation == b.allocation && (a.writes || b.writes) && !(a.atomic && b.atomic)
}

fn random_program(seed: u64) -> (Vec<Known>, Vec<Race<usize>>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut history = History::default();
    let (mut commands, mut races) = (Vec::<Known>::new(), Vec::new());
    let (mut ended, mut running) = (BTreeSet::new(), Vec::new());
    for number in 0..60 {
        let queue = rng.u64(0..4);
        let role = [Role::Marker, Role::Barrier].get(rng.usize(0..8));
        let role = role.copied().unwrap_or(Role::Plain);
        let waits = Vec::from_iter((0..rng.usize(0..3).min(number)).map(|_| rng.usize(0..number)));
        let mut after = ended.clone();
        for (index, earlier) in commands.iter().enumerate() {
            let in_line = queue.is_multiple_of(2)
                || earlier.role == Role::Barrier
                || role != Role::Plain && waits.is_empty();
            if waits.contains(&index) || earlier.queue == queue && in_line {
                after.extend(earlier.after.iter().chain([&index]));
            }
        }
        let start = rng.u64(0..12);
        let actual = (role == Role::Plain).then(|| Access {
            allocation: rng.u64(0..2),
            atomic: rng.u8(0..5) == 0,
            ..access(number, start..start + rng.u64(1..8), rng.bool())
        });
        let possible = actual.iter().map(|actual| Access {
            allocation: actual.allocation,
            ..access(number, 0..20, true)
        });
        let stamps = waits.iter().map(|&index| &*commands[index].entry.stamp);
        let entry = history.enqueue(on(queue, role, stamps), possible.collect());
        commands.push(Known {
            queue,
            role,
            after,
            access: actual,
            entry,
        });
        running.push(number);

        while !running.is_empty() && (number == 59 || rng.bool()) {
            let command = &commands[running.swap_remove(rng.usize(..running.len()))];
            races.extend(history.resolve(&command.entry, Vec::from_iter(command.access.clone())));
        }
        let seen = match rng.u8(0..10) {
            0 => {
                let all = history.timeline.all_of(queue);
                history.timeline.end(&all);
                Vec::from_iter((0..=number).filter(|&index| commands[index].queue == queue))
            }
            1 => {
                let index = rng.usize(..=number);
                history.timeline.end(&commands[index].entry.stamp.clock);
                vec![index]
            }
            _ => Vec::new(),
        };
        for index in seen {
            ended.extend(commands[index].after.iter().chain([&index]));
        }
    }
    (commands, races)
}

#[test]
fn exactly_the_commands_that_race_are_reported() {
    let mut total = 0;
    for seed in 0..1000 {
        let (commands, races) = random_program(seed);
        let is_race = |earlier: usize, later: usize| {
            !commands[later].after.contains(&earlier) && clash(&commands[earlier], &commands[later])
        };
        for race in &races {
            assert!(
                is_race(race.earlier.origin, race.later.origin),
                "seed {seed}"
            );
        }
        let racing = (0..commands.len()).filter(|&later| (0..later).any(|it| is_race(it, later)));
        let reported = BTreeSet::from_iter(races.iter().map(|race| race.later.origin));
        assert_eq!(reported, racing.collect(), "seed {seed}");
        total += reported.len();
    }
    assert!((5000..40_000).contains(&total), "{total} is no fair mix");
}

#[test]
fn a_user_event_orders_its_waiters_after_what_the_host_saw_end() {
    for (host_waits, gated_first) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut history = History::default();
        let user_event = history.timeline.new_user_event();
        let mut races = Vec::new();
        let mut free = None;
        for is_blocked in [gated_first, !gated_first] {
            let placement = on(
                2 * u64::from(is_blocked),
                Role::Plain,
                is_blocked.then_some(&user_event),
            );
            let entry = history.enqueue(placement, vec![access(0, 0..4, true)]);
            races.extend(history.resolve(&entry, vec![access(0, 0..4, true)]));
            free = free.or((!is_blocked).then_some(entry));
        }
        assert!(races.is_empty());
        if host_waits {
            history.timeline.end(&free.unwrap().stamp.clock);
        }
        assert_eq!(
            history.set_user_event(&user_event).len(),
            usize::from(!host_waits)
        );
    }
}

#[test]
fn history_stays_small_when_the_host_never_waits() {
    for (queue, stride) in [(0, 0), (0, 4), (1, 4)] {
        let mut history = History::default();
        for number in 0..5000 {
            let accesses = vec![access(0, number * stride..number * stride + 4, true)];
            let entry = history.enqueue(on(queue, Role::Plain, []), accesses.clone());
            assert!(history.resolve(&entry, accesses).is_empty());
        }
        assert!(history.size() <= if stride == 0 { 1 } else { 256 });
    }
}
