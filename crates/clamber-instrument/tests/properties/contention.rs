//! Many groups at one shadow word at once, on a device that must change it in halves.

use std::ops::Range;

use clamber_instrument::{Extent, Touched};
use clamber_report::{Kind, Settings, Severity};

use crate::host::{Allocation, Checked, Disguise, line};

const WORDS: usize = 1 << 14;

const HALVES: Disguise = Disguise {
    local_memory: None,
    lacks_long_atomics: true,
};

/// Every group sweeps the same words, so those that run side by side keep catching one another up.
const SWEEP: &str = "
kernel void run(global uint *v, global const uint *task) {
    const uint words = task[0], value = task[1], writer = task[2];
    uint sum = 0;
    for (uint i = get_local_id(0); i < words; i += get_local_size(0))
        if (value) v[i] = value;
        else sum += v[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_group_id(0) == writer)
        for (uint i = get_local_id(0); i < words; i += get_local_size(0)) v[words - 1 - i] = sum;
}";

fn on_device() -> Settings {
    Settings {
        no_proofs: true,
        ..Settings::default()
    }
}

#[test]
fn verdicts_do_not_depend_on_how_groups_interleave() {
    let mut checked = Checked::new(SWEEP, &on_device(), HALVES);
    let mut run = |groups, value, writer| {
        let v = Allocation::of_words(&[0; WORDS]);
        let task = Allocation::of_words(&[WORDS as u32, value, writer]);
        checked.run(&[v.whole(), task.whole()], &line(groups, 8))
    };
    for _ in 0..30 {
        assert_eq!(run(16, 0, u32::MAX), [], "reads alone");
        assert_eq!(run(1, 7, 0), [], "one group alone");
        // A torn word would lose the site or the value, and make this an error.
        let same = run(16, 7, u32::MAX);
        let verdicts = Vec::from_iter(same.iter().map(|it| (it.kind, it.severity)));
        assert_eq!(verdicts, [(Kind::DataRace, Severity::Warning)], "{same:?}");
        // Each word is read by the other group and written by this one, in either order.
        let races: u64 = run(2, 0, 0).iter().map(|it| it.count).sum();
        assert!(races >= WORDS as u64, "only {races} races");
    }
}

#[test]
fn extents_are_measured() {
    let text =
        "kernel void run(global uint *v) { v[get_global_id(0) + 900] = v[get_global_id(0)]; }";
    let mut checked = Checked::new(text, &on_device(), HALVES);
    let v = Allocation::of_words(&[0; 2000]);
    let exactly = |bytes: Range<u64>| Extent {
        at_least: bytes.clone(),
        at_most: bytes,
    };
    let expected = Touched {
        read: exactly(0..2400),
        written: exactly(3600..6000),
        only_atomically: false,
    };
    let outcome = checked.outcome(&[v.whole()], &line(75, 8), true);
    assert_eq!(outcome.touched, [expected]);
}
