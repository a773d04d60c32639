//! The proofs that make checks needless, judged by an interpreter that runs every work-item.
//!
//! A build is slow and a launch is quick, so each kernel gets many launches.

mod claims;
mod device;
mod generator;
mod language;
mod launch;
mod memory;
mod oracle;

use fastrand::Rng;

use generator::Specimen;
use launch::Setting;
use oracle::{Schedule, Verdict};

/// A random launch with huge buffers, then with ones that just fit, and then twice with some flaw.
fn trials(rng: &mut Rng, specimen: &Specimen, alignment: u64) -> [(Setting, Verdict); 4] {
    let schedule = Schedule {
        is_reversed: rng.bool(),
        junk: crate::pick(rng, &[0, 1, 5, 100]),
    };
    let judge = |setting: Setting| {
        let verdict = oracle::run(&specimen.code, &setting, schedule);
        (setting, verdict)
    };
    let roomy = judge(Setting::roomy(rng, &specimen.functions));
    let fitted = roomy.0.fitted(&roomy.1.observed);
    let [first, second] = [(); 2].map(|()| judge(fitted.spoiled(rng, alignment)));
    [roomy, judge(fitted), first, second]
}

/// How many launches were of each sort, to show that a test is not idle.
#[derive(Debug, Default)]
struct Tally {
    faulty: usize,
    correct: usize,
    proved: usize,
    /// Each ends the launches of its kernel, and has been printed.
    refuted: usize,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, it| Self {
            faulty: sum.faulty + it.faulty,
            correct: sum.correct + it.correct,
            proved: sum.proved + it.proved,
            refuted: sum.refuted + it.refuted,
        })
    }
}

impl Tally {
    fn add(&mut self, verdict: &Verdict, is_proved: bool) {
        self.faulty += usize::from(!verdict.observed.faults.is_empty());
        self.correct += usize::from(verdict.is_correct());
        self.proved += usize::from(verdict.is_correct() && is_proved);
    }

    fn conclude(&self) {
        println!("{self:?}");
        assert_eq!(self.refuted, 0, "the oracle disagrees");
        assert!(4 * self.faulty > self.correct, "too few faults: {self:?}");
        assert!(4 * self.correct > self.faulty, "too many faults: {self:?}");
        assert!(3 * self.proved > self.correct, "too few proofs: {self:?}");
    }
}
