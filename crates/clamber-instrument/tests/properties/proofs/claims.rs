//! Whatever a plan claims to have proved must be true. No kernel is built or run for this.

use std::ops::Range;

use clamber_instrument::{AccessRestriction, Argument, Kernel, Launch, Space};
use clamber_report::{Kind, Settings};
use fastrand::Rng;

use super::generator::Specimen;
use super::language::code::Code;
use super::language::{Type, print};
use super::launch::{Given, Setting};
use super::oracle::{End, Verdict};
use super::{Tally, trials};
use crate::host::{Disguise, read};
use crate::{pick, seeded};

/// The kernels that share a source, and so a run of clang.
const BATCH: usize = 50;

#[test]
fn claims_about_the_idioms_are_true() {
    let specimens = Vec::from_iter(Specimen::idioms());
    for (seed, mut rng) in seeded(0..1) {
        let tallies = examine(seed, &mut rng, &specimens, 12);
        for (specimen, tally) in specimens.iter().zip(&tallies) {
            println!("{:<32}{tally:?}", specimen.name());
            assert!(tally.correct > 0, "{} is never correct", specimen.name());
        }
        tallies.into_iter().sum::<Tally>().conclude();
    }
}

#[test]
fn claims_about_mutants_are_true() {
    let batches = seeded(0..10).flat_map(|(seed, mut rng)| {
        let specimens = Vec::from_iter((0..BATCH).map(|_| Specimen::random(&mut rng)));
        examine(seed, &mut rng, &specimens, 3)
    });
    batches.sum::<Tally>().conclude();
}

fn examine(seed: u64, rng: &mut Rng, specimens: &[Specimen], rounds: usize) -> Vec<Tally> {
    let texts = specimens.iter().enumerate();
    let texts = Vec::from_iter(texts.map(|(index, it)| print(&it.functions, &format!("_{index}"))));
    let program = read(
        &format!("{}\n{}", Type::ITEM, texts.concat()),
        Disguise::default(),
    );
    let examine = |(index, specimen): (usize, &Specimen)| {
        let text = &texts[index];
        let mut tally = Tally::default();
        for _ in 0..rounds {
            // A kernel that has been given a few sets of proofs stops relying on new ones.
            let kernel = program.kernel(&format!("run_{index}"), &Settings::default());
            let kernel = kernel.unwrap_or_else(|error| panic!("seed {seed}\n{text}\n{error}"));
            // A buffer on the host's memory can start anywhere.
            let alignment = pick(rng, &[128, 16, 16, 4, 4, 2]);
            for (setting, verdict) in trials(rng, specimen, alignment) {
                match judge(&kernel, &specimen.code, &setting, &verdict) {
                    Ok(is_proved) => tally.add(&verdict, is_proved),
                    Err(claim) => {
                        println!("seed {seed}\n{text}{setting:?}\n{verdict}\nFALSE: {claim}\n");
                        return Tally {
                            refuted: 1,
                            ..tally
                        };
                    }
                }
            }
        }
        tally
    };
    specimens.iter().enumerate().map(examine).collect()
}

/// Whether the whole launch was proved, or else the claim that is false.
fn judge(
    kernel: &Kernel,
    code: &Code,
    setting: &Setting,
    verdict: &Verdict,
) -> Result<bool, String> {
    let plan = kernel.plan(setting.launch());
    let (proved, observed) = (kernel.proved(&plan), &verdict.observed);
    let claims = |name| proved.iter().filter(move |it| it.0 == name).map(|it| &it.1);
    for &(kind, name) in &observed.faults {
        let mut denials = claims(name).map(|it| match kind {
            Kind::DataRace => it.is_race_free,
            Kind::UninitializedRead => it.is_initialized,
            Kind::MisalignedAccess => it.is_aligned,
            _ => it.is_in_bounds,
        });
        // Several variables may have one name, and a scalar has no claims of its own.
        let namesakes = code.variables.iter().filter(|it| it.name == name).count();
        let is_denied = denials.clone().count() >= namesakes.max(1) && denials.all(|it| it);
        if plan.is_proved() || is_denied {
            return Err(format!("{kind:?} in `{name}` is denied: {proved:?}"));
        }
    }
    if plan.is_proved() && matches!(verdict.end, End::Diverged | End::Endless) {
        return Err("a launch that cannot finish goes unchecked".into());
    }

    let outcome = kernel.decode(&plan, &[]);
    for (index, (name, given)) in setting.arguments.iter().enumerate() {
        if !matches!(given, Given::Buffer { .. }) {
            continue;
        }
        let touched = &outcome.touched[index];
        // A constant buffer counts as read from end to end.
        let is_global = kernel.parameters[index].space == Some(Space::Global);
        for (side, extent) in [&touched.read, &touched.written].into_iter().enumerate() {
            let used = &observed.extents[index][side];
            let is_true = is_within(used, &extent.at_most)
                && is_within(&extent.at_least, used)
                && (!plan.is_proved() || extent.at_least == extent.at_most);
            if is_global && verdict.end == End::Finished && !is_true {
                return Err(format!("`{name}` is said to have {touched:?}"));
            }
            if !used.is_empty() && kernel.plan(forbidding(setting, index, side)).is_proved() {
                return Err(format!(
                    "a use of `{name}` against its flags goes unchecked"
                ));
            }
        }
    }
    Ok(plan.is_proved())
}

pub fn is_within(inner: &Range<u64>, outer: &Range<u64>) -> bool {
    inner.is_empty() || (outer.start <= inner.start && inner.end <= outer.end)
}

/// The launch with a buffer that may not be read, for side 0, or written.
fn forbidding(setting: &Setting, index: usize, side: usize) -> Launch {
    let mut launch = setting.launch();
    if let Argument::Buffer(buffer) = &mut launch.arguments[index] {
        *[&mut buffer.no_reading, &mut buffer.no_writing][side] = Some(AccessRestriction::Flags);
    }
    launch
}
