//! On a device, a launch has the same findings with the proofs as without, and they are the oracle's.

use std::collections::{BTreeMap, BTreeSet};

use clamber_driver::Grid;
use clamber_instrument::Outcome;
use clamber_report::{Finding, Kind, Settings};

use super::claims::is_within;
use super::generator::Specimen;
use super::language::{Space, Type, print};
use super::launch::{Given, Setting};
use super::oracle::{self, End, Schedule, Verdict};
use super::{Tally, trials};
use crate::host::{Allocation, Checked, Disguise, Value};
use crate::seeded;

/// Where NVIDIA lets a sub-buffer start. Other drivers ask for less.
const ALIGNMENT: u64 = 512;
const MOST_BYTES: u64 = 1 << 14;

#[test]
fn findings_are_the_same_without_proofs() {
    let mut tally = Tally::default();
    for (seed, mut rng) in seeded(0..24) {
        let specimen = Specimen::random(&mut rng);
        let text = format!("{}\n{}", Type::ITEM, print(&specimen.functions, ""));
        let [mut with, mut without] = [false, true].map(|no_proofs| {
            let settings = Settings {
                no_proofs,
                ..Settings::default()
            };
            Checked::new(&text, &settings, Disguise::default())
        });
        // PoCL compiles again for each size of group.
        let mut groups = BTreeSet::new();
        for (setting, verdict) in (0..16).flat_map(|_| trials(&mut rng, &specimen, ALIGNMENT)) {
            let is_affordable = groups.len() < 2 || groups.contains(&setting.local);
            if !(is_affordable
                && can_run(&specimen, &setting)
                && is_settled(&specimen, &setting, &verdict))
            {
                continue;
            }
            groups.insert(setting.local);
            let runs = [&mut with, &mut without].map(|it| launch(it, &setting));
            if let Err(difference) = compare(&setting, &verdict, &runs) {
                println!("seed {seed}\n{text}{setting:?}\n{verdict}");
                for (title, Run { outcome, .. }) in ["with", "without"].iter().zip(&runs) {
                    println!(
                        "{title} proofs: {:?}\n{:?}",
                        summary(outcome),
                        outcome.touched
                    );
                }
                println!("FALSE: {difference}\n");
                tally.refuted += 1;
                break;
            }
            assert!(!without.was_proved);
            tally.add(&verdict, with.was_proved);
        }
    }
    tally.conclude();
}

/// The size of each allocation.
fn allocations(setting: &Setting) -> BTreeMap<usize, u64> {
    let mut sizes = BTreeMap::new();
    for (_, given) in &setting.arguments {
        if let Given::Buffer { allocation, bytes } = given {
            let size = sizes.entry(*allocation).or_default();
            *size = bytes.end.max(*size);
        }
    }
    sizes
}

fn can_run(specimen: &Specimen, setting: &Setting) -> bool {
    let sizes = allocations(setting);
    let is_small = sizes.values().all(|it| *it <= MOST_BYTES);
    // A constant argument that may race with a global one in its allocation is a gap.
    let mut parameters = specimen.functions.last().unwrap().parameters.iter();
    let has_constants = parameters.any(|it| {
        matches!(
            it.0,
            Type::Pointer {
                space: Space::Constant,
                ..
            }
        )
    });
    let buffers = setting
        .arguments
        .iter()
        .filter(|it| matches!(it.1, Given::Buffer { .. }));
    let may_alias_constants = has_constants && buffers.count() > sizes.len();
    is_small && !may_alias_constants && setting.is_uniform() && setting.local[0] <= 256
}

fn kinds(verdict: &Verdict) -> BTreeSet<Kind> {
    verdict.observed.faults.iter().map(|it| it.0).collect()
}

/// Whether C defines the launch, and neither the order of its work-items nor what its faulty reads
/// give seems to change what it does wrong.
fn is_settled(specimen: &Specimen, setting: &Setting, verdict: &Verdict) -> bool {
    let schedules = [(false, 0), (true, 0), (false, 3), (true, -77_777)];
    schedules.into_iter().all(|(is_reversed, junk)| {
        let other = oracle::run(&specimen.code, setting, Schedule { is_reversed, junk });
        let [one, two] = [verdict, &other].map(|it| (&it.observed.faults, &it.observed.extents));
        other.end == End::Finished
            && !other.has_overflowed
            && !other.observed.has_wild_pointer
            && one == two
    })
}

struct Run {
    outcome: Outcome,
    contents: BTreeMap<usize, Vec<u8>>,
}

fn launch(checked: &mut Checked, setting: &Setting) -> Run {
    let fill = |(allocation, bytes): (usize, u64)| {
        let content = Vec::from_iter((0..bytes).map(|it| setting.content(allocation, it)));
        (allocation, Allocation::of(&content))
    };
    let memory = BTreeMap::from_iter(allocations(setting).into_iter().map(fill));
    let values = setting.arguments.iter().map(|(_, given)| match given {
        Given::Scalar(ty, value) => Value::Scalar(value.to_le_bytes()[..ty.bytes()].into()),
        Given::Buffer { allocation, bytes } => {
            memory[allocation].part(bytes.start as usize..bytes.end as usize)
        }
        Given::Local(bytes) => Value::Local(*bytes as usize),
        Given::Null => Value::Null,
    });
    let sides = |sides: [u64; 3]| sides.map(|it| it as usize);
    let grid = Grid {
        dimensions: setting.dimensions,
        offset: sides(setting.offset),
        size: sides(setting.global),
        group: sides(setting.local),
    };
    Run {
        outcome: checked.outcome(&Vec::from_iter(values), &grid, true),
        contents: memory
            .iter()
            .map(|(number, it)| (*number, it.read()))
            .collect(),
    }
}

/// The kind and the line of each finding. Which sides of a race are seen depends on the order of the
/// work-items, so a race has no line.
fn summary(outcome: &Outcome) -> BTreeSet<(Kind, Option<u32>)> {
    let line = |it: &Finding| (it.kind != Kind::DataRace).then(|| it.locations[0].line);
    outcome
        .findings
        .iter()
        .map(|it| (it.kind, line(it)))
        .collect()
}

fn compare(setting: &Setting, verdict: &Verdict, runs: &[Run; 2]) -> Result<(), &'static str> {
    let demand = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
    let [with, without] = runs.each_ref().map(|it| summary(&it.outcome));
    demand(with == without, "the proofs change the findings")?;

    let (expected, found) = (
        kinds(verdict),
        BTreeSet::from_iter(with.iter().map(|it| it.0)),
    );
    demand(found.is_subset(&expected), "a false alarm")?;
    // What follows from an overrun is part of that finding, and a read that races may be of anything.
    let is_folded = |kind: &Kind| match kind {
        Kind::DataRace => found.contains(&Kind::OutOfBounds),
        Kind::UninitializedRead => {
            found.contains(&Kind::OutOfBounds) || found.contains(&Kind::DataRace)
        }
        _ => false,
    };
    demand(expected.difference(&found).all(is_folded), "a miss")?;
    if !verdict.is_correct() {
        return Ok(());
    }

    for run in runs {
        let buffers =
            (run.outcome.touched.iter().zip(&verdict.observed.extents)).zip(&setting.arguments);
        for ((touched, used), _) in buffers.filter(|it| matches!(it.1.1, Given::Buffer { .. })) {
            for (extent, used) in [&touched.read, &touched.written].into_iter().zip(used) {
                let is_exact = |it| is_within(it, used) && is_within(used, it);
                demand(
                    is_exact(&extent.at_least) && is_exact(&extent.at_most),
                    "the extents differ",
                )?;
            }
        }
        // Atomics leave results to the order of the work-items.
        for (&allocation, content) in run
            .contents
            .iter()
            .filter(|_| !verdict.observed.has_atomics)
        {
            let expected = (0..content.len() as u64).map(|at| {
                let written = verdict.observed.written.get(&(allocation, at)).copied();
                written.unwrap_or(setting.content(allocation, at))
            });
            demand(expected.eq(content.iter().copied()), "the results differ")?;
        }
    }
    Ok(())
}
