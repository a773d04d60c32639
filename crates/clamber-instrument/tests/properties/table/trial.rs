//! Runs scripts with checks, and holds the findings and results against the oracle's.

use std::collections::BTreeSet;

use clamber_driver::Grid;
use clamber_report::{Check, Finding, Kind, Settings, Severity};
use fastrand::Rng;

use super::kernel::{ARRAY_BYTES, Design, TURNS, Target, sub_group_functions};
use super::oracle;
use super::script::{ARENA_BYTES, Script, Step};
use crate::host::{Allocation, Checked, Disguise, Value};

pub struct Trial {
    design: Design,
    source: String,
    lines: Vec<Vec<u32>>,
    tracks_global: bool,
    pub checked: Checked,
}

#[derive(Default)]
pub struct Options {
    /// Whether some global memory starts unwritten.
    pub tracks_global: bool,
    pub disguise: Disguise,
}

impl Trial {
    pub fn new(design: Design, options: Options) -> Self {
        let (source, lines) = design.source();
        let mut settings = Settings::default();
        if options.tracks_global {
            settings.checks.insert(Check::UninitializedGlobal);
        }
        let mut checked = Checked::new(&source, &settings, options.disguise);
        if design.has_sub_groups() {
            checked.preamble += &sub_group_functions();
        }
        Self {
            checked,
            tracks_global: options.tracks_global,
            design,
            source,
            lines,
        }
    }

    /// Runs `count` crowded scripts that have no fault, and each again with one fault of each kind.
    pub fn run(&mut self, rng: &mut Rng, grid: Grid, kinds: &[Kind], count: usize) {
        for &kind in kinds {
            let mut spoiled = 0;
            for _ in 0..count {
                let mut script = Script::empty(rng, &self.design, grid);
                if kind == Kind::UninitializedRead {
                    script.fills = false;
                    if self.tracks_global {
                        script.unwritten = rng.usize(500..540)..rng.usize(1024..1070);
                    }
                }
                script.crowd(rng, &self.design);
                self.judge(&script, None);
                if let Some((script, culprit)) = script.spoiled(rng, &self.design, kind) {
                    self.judge(&script, Some(culprit));
                    spoiled += 1;
                }
            }
            assert!(spoiled > count / 4, "too few scripts had {kind:?}");
        }
    }

    fn line(&self, step: &Step) -> u32 {
        self.lines[step.interval % self.lines.len()][step.case]
    }

    fn judge(&mut self, script: &Script, culprit: Option<Step>) {
        let before = Vec::from_iter((0..ARENA_BYTES).map(|it| (it * 7 + it / 256) as u8));
        let (findings, arena, sums) = self.launch(script, &before);
        let faults = oracle::faults(script);
        let demand = |holds: bool, what: &str| {
            let steps = script
                .steps
                .iter()
                .map(|it| format!("line {}: {it:?}\n", self.line(it)));
            let setting = Script {
                steps: Vec::new(),
                ..script.clone()
            };
            assert!(
                holds,
                "{}{setting:?}\n{}\n{what}\nadded last: {culprit:?}\nexpected {faults:?}\nfound {findings:?}",
                self.source,
                steps.collect::<String>(),
            );
        };
        let expected = BTreeSet::from_iter(faults.iter().map(|it| it.kind));
        let found = BTreeSet::from_iter(findings.iter().map(|it| it.kind));
        demand(found.is_subset(&expected), "a false alarm");
        demand(found == expected, "a miss");
        let guilty = Vec::from_iter(
            faults
                .iter()
                .flat_map(|it| &it.steps)
                .map(|it| self.line(it)),
        );
        let is_placed = |it: &Finding| guilty.contains(&it.locations[0].line);
        demand(
            findings.iter().all(is_placed),
            "a finding at an innocent line",
        );
        if expected.contains(&Kind::DataRace) {
            let is_error = findings.iter().any(|it| it.severity == Severity::Error);
            demand(is_error, "a race is only a warning");
        } else if !expected.contains(&Kind::UninitializedRead) {
            let results = oracle::results(&self.design, script, &before);
            demand(arena == results.0, "global memory differs");
            demand(sums == results.1, "what was read differs");
        }
    }

    fn launch(&mut self, script: &Script, before: &[u8]) -> (Vec<Finding>, Vec<u8>, Vec<u32>) {
        let intervals = self.design.intervals();
        let mut table = vec![[u32::MAX; 4]; script.items() * intervals * TURNS];
        for step in &script.steps {
            table[(step.item * intervals + step.interval) * TURNS + step.turn] =
                [step.case as u32, step.index as u32, step.value, 0];
        }
        let table = Allocation::of_words(table.as_flattened());
        let fences = Allocation::of_words(&[&[script.fills.into()], &script.fences[..]].concat());
        let sums = Allocation::of_words(&vec![0; script.items()]);
        let mut arena = Allocation::of(before);
        if self.tracks_global {
            let mut written = vec![1; ARENA_BYTES];
            written[script.unwritten.clone()].fill(0);
            arena = arena.with_map(&written);
        }
        let values = [
            table.whole(),
            fences.whole(),
            sums.whole(),
            arena.part(script.extent(Target::First)),
            arena.part(script.extent(Target::Second)),
            Value::Local(ARRAY_BYTES),
        ];
        let findings = self.checked.run(&values, &script.grid);
        (findings, arena.read(), sums.read_words())
    }
}
