//! Control flow: checks change no result, and a group that comes apart at a barrier is reported.
//!
//! The oracle is the same source, built without checks and without barriers. The kernel as it is
//! written cannot serve, since PoCL miscompiles some of them.

mod generator;
mod reductions;

use clamber_driver::Grid;
use clamber_report::{Check, Kind, Settings};
use fastrand::Rng;

use crate::host::{Allocation, Checked, Disguise, Value, host, line};
use crate::seeded;
use generator::GROUP_SIZE;

/// Each group takes a path of its own through the kernel.
const GROUPS: usize = 200;

/// How many groups are launched, one at a time, with one member out of step.
const SPLITS: usize = 100;

const ORACLE: &str = "-DALONE -DORACLE";

struct Input {
    us: Vec<u32>,
    xs: Vec<u32>,
}

struct Output<T> {
    xs: Vec<u32>,
    notes: Vec<u32>,
    paths: Vec<u32>,
    returned: T,
}

impl Input {
    fn random(rng: &mut Rng, groups: usize) -> Self {
        Self {
            us: (0..groups)
                .flat_map(|_| [rng.u32(..); GROUP_SIZE])
                .collect(),
            xs: (0..groups * GROUP_SIZE).map(|_| rng.u32(..)).collect(),
        }
    }

    fn feed<T>(&self, run: impl FnOnce(&[Value], &Grid) -> T) -> Output<T> {
        let [us, xs, paths, notes] =
            [&self.us, &self.xs, &self.xs, &self.xs].map(|it| Allocation::of_words(it));
        let grid = line(self.us.len() / GROUP_SIZE, GROUP_SIZE);
        Output {
            returned: run(
                &[us.whole(), xs.whole(), paths.whole(), notes.whole()],
                &grid,
            ),
            xs: xs.read_words(),
            notes: notes.read_words(),
            paths: paths.read_words(),
        }
    }
}

impl<T> Output<T> {
    fn agrees_with<U>(&self, other: &Output<U>) -> bool {
        (&self.xs, &self.notes) == (&other.xs, &other.notes)
    }
}

/// The default checks for every other seed, and in between each set that rewrites in its own way.
/// Most seeds have no proofs, which would leave out checks that could change the results.
fn settings(seed: u64) -> Settings {
    use Check::*;
    let sets: [&[Check]; 7] = [
        &[Bounds],
        &[Races],
        &[Barriers],
        &[Hangs],
        &[Uninitialized],
        &[Bounds, Barriers, Hangs],
        &[Races, Uninitialized],
    ];
    let mut settings = Settings {
        no_proofs: !seed.is_multiple_of(4),
        ..Settings::default()
    };
    if seed % 2 == 1 {
        settings.checks = sets[seed as usize / 2 % sets.len()]
            .iter()
            .copied()
            .collect();
    }
    settings
}

#[test]
fn results_are_unchanged_and_divergence_is_found() {
    let mut divergent = 0;
    // This one's loop with a barrier would have several ways back to its top.
    let rare = (1727, Rng::with_seed(1727));
    for (seed, mut rng) in seeded(0..14).chain([rare]) {
        let (sample, settings) = (generator::sample(&mut rng), settings(seed));
        println!("seed {seed}, {:?}\n{}", settings.checks, sample.source);
        let mut alone = host().build(&sample.source, ORACLE, "run");
        let has_barriers = seed % 5 != 4;
        let head = if has_barriers { "" } else { "#define ALONE\n" };
        let mut checked = Checked::new(
            &format!("{head}{}", sample.source),
            &settings,
            Disguise::default(),
        );

        let input = Input::random(&mut rng, GROUPS);
        let expected = input.feed(|values, grid| host().run(&mut alone, values, grid));
        let seen = input.feed(|values, grid| checked.run(values, grid));
        assert_eq!(seen.returned, [], "a false alarm");
        assert!(seen.agrees_with(&expected), "the results differ");

        let can_split = has_barriers && sample.hides_agreement && settings.has(Check::Barriers);
        for _ in (0..SPLITS).filter(|_| can_split) {
            let mut input = Input::random(&mut rng, 1);
            input.us[rng.usize(..GROUP_SIZE)] ^= 1 << rng.u8(..24);
            let paths = input
                .feed(|values, grid| host().run(&mut alone, values, grid))
                .paths;
            let findings = input
                .feed(|values, grid| checked.run(values, grid))
                .returned;
            if paths.iter().any(|&path| path != paths[0]) {
                let is_found = findings.iter().any(|it| it.kind == Kind::BarrierDivergence);
                assert!(is_found, "a miss with {:?}: {findings:?}", input.us);
                divergent += 1;
            }
        }
    }
    assert!(divergent > 0, "too few groups came apart");
}

/// Shows that the oracle gives what the kernels do natively. On many other seeds PoCL crashes.
#[test]
fn the_driver_agrees_with_the_oracle() {
    for (seed, mut rng) in seeded(2..4) {
        let source = generator::sample(&mut rng).source;
        println!("seed {seed}\n{source}");
        let input = Input::random(&mut rng, GROUPS);
        let [native, alone] = ["", ORACLE].map(|options| {
            let mut kernel = host().build(&source, options, "run");
            input.feed(|values, grid| host().run(&mut kernel, values, grid))
        });
        assert!(
            native.agrees_with(&alone),
            "the driver's own results differ"
        );
    }
}
