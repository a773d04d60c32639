//! Asynchronous copies of a tile's rows, and waits and reads in any order. The oracle is a list of
//! the rows that are pending.

use clamber_report::{Kind, Settings};
use fastrand::Rng;

use crate::host::{Allocation, Checked, Disguise, line};
use crate::seeded;

const ROWS: u32 = 40;

/// The table has the number of rows to copy, how many share an event, and then pairs of steps: an
/// event to wait for, and a row to read.
const SOURCE: &str = "
kernel void run(global const uint *table, global const uint *v, global uint *out) {
    local uint tile[40][4];
    event_t events[40];
    const uint rows = table[0], share = table[1], steps = table[2];
    for (uint row = 0; row < rows; row++) {
        const global uint *from = v + row * row % 7;
        if (row % share == 0) events[row / share] = async_work_group_copy(tile[row], from, 3, 0);
        else async_work_group_copy(tile[row], from, 3, events[row / share]);
    }
    for (uint step = 0; step < steps; step++) {
        wait_group_events(1, events + table[3 + 2 * step]);
        out[get_local_id(0)] += tile[table[4 + 2 * step]][get_local_id(0)];
    }
}";

#[test]
fn waits_end_just_their_own_copies() {
    let mut checked = Checked::new(SOURCE, &Settings::default(), Disguise::default());
    let (v, out) = (
        Allocation::of_words(&[1; 16]),
        Allocation::of_words(&[0; 3]),
    );
    for (seed, mut rng) in seeded(0..400) {
        let (rows, share) = (rng.u32(1..=ROWS), [1, 1, 5, ROWS][rng.usize(..4)]);
        let (steps, expected) = script(&mut rng, rows, share);
        let table = [&[rows, share, steps.len() as u32], steps.as_flattened()].concat();
        let table = Allocation::of_words(&table);
        let findings = checked.run(&[table.whole(), v.whole(), out.whole()], &line(1, 3));
        let found = Vec::from_iter(findings.iter().map(|it| it.kind));
        assert_eq!(found, expected.as_slice(), "seed {seed}: {findings:?}");
    }
}

/// Waits for every event, with at most one fault.
fn script(rng: &mut Rng, rows: u32, share: u32) -> (Vec<[u32; 2]>, Option<Kind>) {
    let events = rows.div_ceil(share);
    let mut order = Vec::from_iter(0..events);
    order.rotate_left(rng.usize(..events as usize));
    for _ in 0..rng.u8(..5) {
        order.swap(rng.usize(..events as usize), rng.usize(..events as usize));
    }
    let row_of = |rng: &mut Rng, events: &[u32]| {
        let first = events[rng.usize(..events.len())] * share;
        rng.u32(first..rows.min(first + share))
    };
    let step = |at: usize| [order[at], row_of(rng, &order[..=at])];
    let mut steps = Vec::from_iter((0..order.len()).map(step));
    let at = rng.usize(..steps.len());
    let kind = match rng.u8(..4) {
        0 if at + 1 < steps.len() => {
            steps[at][1] = row_of(rng, &order[at + 1..]);
            Some(Kind::DataRace)
        }
        1 => {
            steps.insert(at + 1, steps[rng.usize(..=at)]);
            Some(Kind::UseAfterRelease)
        }
        2 if events < ROWS => {
            steps.insert(at + 1, [rng.u32(events..ROWS), steps[at][1]]);
            Some(Kind::UninitializedRead)
        }
        _ => None,
    };
    (steps, kind)
}
