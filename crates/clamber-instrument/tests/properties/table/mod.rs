//! Races, bounds and uninitialised reads, in kernels whose accesses come from a table.
//!
//! A build is slow and a launch is quick, so each kernel runs hundreds of scripts.

mod kernel;
mod oracle;
mod script;
mod trial;

use clamber_driver::Grid;
use clamber_report::Kind::{self, DataRace, OutOfBounds, UninitializedRead};
use fastrand::Rng;

use crate::host::{Disguise, line};
use crate::{pick, seeded};
use kernel::Target::{self, Declared, First, Given, Own, Second};
use kernel::{Access, Barrier, Design, Phase, Verb};
use trial::{Options, Trial};

const WIDTHS: [usize; 5] = [1, 2, 4, 8, 12];
const FAULTS: [Kind; 3] = [DataRace, OutOfBounds, UninitializedRead];
const SCRIPTS: usize = 150;

/// Every access is on offer in every round, and the table chooses the fences.
fn open_design(targets: &[Target], widths: &[usize]) -> Design {
    Design {
        phases: vec![Phase {
            accesses: Access::all(targets, widths),
            barrier: Barrier::Chosen,
        }],
        rounds: 4,
    }
}

/// Each phase has few accesses and a fixed barrier, so the rewriter can prove some checks needless.
fn sparse_design(rng: &mut Rng) -> Design {
    let widths = pick(rng, &[&[4][..], &[4, 12], &[2, 4], &[4, 8]]);
    let all = Access::all(&[First, Second, Given, Declared], widths);
    let phase = |index: usize| {
        let suits = |it: &&Access| match index % 2 {
            0 => it.verb != Verb::Read,
            _ => it.verb == Verb::Read,
        };
        let mut accesses = rng.choose_multiple(all.iter().filter(suits).copied(), 4);
        accesses.push(pick(rng, &all));
        let barriers = [0, 1, 1, 2, 3, 3].map(Barrier::Fixed);
        let barrier = rng.choice(barriers).filter(|_| rng.u8(..6) > 0);
        Phase {
            accesses,
            barrier: barrier.unwrap_or(Barrier::None),
        }
    };
    Design {
        phases: (0..4).map(phase).collect(),
        rounds: rng.usize(1..3),
    }
}

#[test]
fn global_memory_through_overlapping_arguments() {
    let options = Options {
        tracks_global: true,
        ..Options::default()
    };
    let mut trial = Trial::new(open_design(&[First, Second], &WIDTHS), options);
    for (_, mut rng) in seeded(0..1) {
        trial.run(&mut rng, line(3, 3), &FAULTS, SCRIPTS);
    }
}

#[test]
fn global_and_private_memory_without_barriers() {
    let design = Design {
        phases: vec![Phase {
            accesses: Access::all(&[First, Own], &[2, 4, 12]),
            barrier: Barrier::None,
        }],
        rounds: 3,
    };
    let mut trial = Trial::new(design, Options::default());
    for (_, mut rng) in seeded(0..1) {
        trial.run(&mut rng, line(2, 4), &FAULTS, SCRIPTS);
    }
}

#[test]
fn local_memory() {
    let mut trial = Trial::new(open_design(&[Given, Declared], &WIDTHS), Options::default());
    for (_, mut rng) in seeded(0..1) {
        trial.run(&mut rng, line(2, 5), &FAULTS, SCRIPTS);
    }
    assert!(trial.checked.had_local_shadow);
}

#[test]
fn local_shadow_that_spills_beside_a_global_one() {
    let options = Options {
        disguise: Disguise {
            local_memory: Some(256),
            ..Disguise::default()
        },
        ..Options::default()
    };
    let mut trial = Trial::new(open_design(&[First, Given, Declared], &[2, 4]), options);
    for (_, mut rng) in seeded(0..1) {
        trial.run(&mut rng, line(40, 4), &FAULTS, SCRIPTS);
    }
    assert!(!trial.checked.had_local_shadow);
}

#[test]
fn three_dimensions_with_an_offset() {
    let grid = Grid {
        dimensions: 3,
        offset: [5, 1, 7],
        size: [6, 2, 4],
        group: [3, 1, 2],
    };
    let mut trial = Trial::new(open_design(&[First, Declared], &[4]), Options::default());
    for (_, mut rng) in seeded(0..1) {
        trial.run(&mut rng, grid, &FAULTS, SCRIPTS);
    }
}

#[test]
fn phases_that_the_rewriter_can_reason_about() {
    for (seed, mut rng) in seeded(0..3) {
        println!("seed {seed}");
        let mut trial = Trial::new(sparse_design(&mut rng), Options::default());
        trial.run(
            &mut rng,
            line(2, 4),
            &[DataRace, UninitializedRead],
            SCRIPTS,
        );
    }
}

/// Words of different layouts meet in one shadow, which is cleared only for the kernel with a loop.
#[test]
fn kernels_that_take_turns_with_an_aged_shadow() {
    let design = |barriers: &[Barrier], rounds| Design {
        phases: Vec::from_iter(barriers.iter().map(|&barrier| Phase {
            accesses: Access::all(&[First], &[4]),
            barrier,
        })),
        rounds,
    };
    let (chosen, own) = (Barrier::Chosen, Barrier::OfSubGroup);
    let mut turns = [
        (design(&[Barrier::None], 3), line(40, 4)),
        (
            design(&[Barrier::Fixed(2), chosen, Barrier::None], 1),
            line(2, 4),
        ),
        (design(&[own, chosen, own], 1), line(2, 8)),
        (design(&[chosen], 4), line(3, 3)),
    ]
    .map(|(design, grid)| (Trial::new(design, Options::default()), grid));
    for (_, mut rng) in seeded(0..1) {
        for _ in 0..60 {
            let (trial, grid) = &mut turns[rng.usize(..4)];
            trial.run(&mut rng, *grid, &[DataRace], 8);
        }
    }
    let is_aged = turns.map(|it| it.0.checked.had_aged_shadow);
    assert_eq!(is_aged, [true, true, true, false]);
}

fn without_long_atomics(local_memory: Option<u64>) -> Options {
    Options {
        disguise: Disguise {
            local_memory,
            lacks_long_atomics: true,
        },
        ..Options::default()
    }
}

#[test]
fn shadow_words_that_change_in_halves() {
    let unordered = Design {
        phases: vec![Phase {
            accesses: Access::all(&[First], &[4, 12]),
            barrier: Barrier::None,
        }],
        rounds: 3,
    };
    for (design, local_memory, grid) in [
        (
            open_design(&[First, Second, Declared], &[2, 4]),
            None,
            line(3, 11),
        ),
        (open_design(&[First, Given], &[4]), Some(256), line(40, 2)),
        (unordered, None, line(5, 4)),
    ] {
        let kinds = match design.uses(Target::is_local) {
            true => &[DataRace, UninitializedRead][..],
            false => &[DataRace],
        };
        let mut trial = Trial::new(design, without_long_atomics(local_memory));
        for (_, mut rng) in seeded(0..1) {
            trial.run(&mut rng, grid, kinds, SCRIPTS);
        }
    }
}

#[test]
fn a_sub_group_barrier_orders_only_its_own() {
    for options in [Options::default(), without_long_atomics(None)] {
        let phase = |barrier| Phase {
            accesses: Access::all(&[First, Declared], &[4]),
            barrier,
        };
        let design = Design {
            phases: [Barrier::OfSubGroup, Barrier::OfSubGroup, Barrier::Chosen]
                .map(phase)
                .into(),
            rounds: 3,
        };
        let mut trial = Trial::new(design, options);
        for (_, mut rng) in seeded(0..1) {
            trial.run(&mut rng, line(2, 8), &[DataRace], 3 * SCRIPTS);
        }
    }
}
