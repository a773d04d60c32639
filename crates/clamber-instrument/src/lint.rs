//! The findings that need no run.

use clamber_report::{Finding, Kind as Fault, Location, Settings};

use crate::analysis::{Access, Analysis, Builtin, LoopKind, Wait};
use crate::explain::control::{REACH_THE_BARRIER, spin_lock};
use crate::explain::headers;
use crate::ids::{InstanceId, RegionId, UnitId};
use crate::model::Mode;
use crate::program::isolated;
use crate::source::{self, Clang, Text};
use crate::syntax::{self, Kind, Node, Tree};
use crate::{Error, Source, Space, printf, sections, warnings};

/// What [`lint`] made of a source.
pub struct Linted {
    /// What is wrong with it.
    pub findings: Vec<Finding>,
    /// The name of each kernel that could not be analysed, and why.
    pub gaps: Vec<(String, String)>,
}

/// Reads a source as a typical device would, and returns what is wrong with it.
pub fn lint(clang: &Clang, source: &Source, settings: &Settings) -> Result<Linted, Error> {
    isolated(|| {
        let unit = source::preprocess(clang, source, None)?;
        let mut tree = Tree::default();
        let log = syntax::parse(clang, &unit, UnitId::FIRST, &mut tree)?;
        let mut findings = warnings::findings(&log, &unit.text, true);
        // Clang does not know that another work-item may have set a local variable.
        for local in tree
            .variables
            .iter()
            .filter(|it| it.ty.space == Some(Space::Local))
        {
            let name = format!("`{}`", local.name);
            findings
                .retain(|it| it.kind != Fault::UninitializedRead || !it.message.contains(&name));
        }
        findings.extend(sections::findings(&tree, UnitId::FIRST, &unit.text));
        findings.extend(printf::findings(&tree, UnitId::FIRST, &unit.text));
        let mut gaps = Vec::new();
        for (index, kernel) in tree.kernels() {
            let analysis = match Analysis::of(&tree, index) {
                Ok(analysis) => analysis,
                Err(reason) => {
                    gaps.push((kernel.name.to_string(), reason.to_string()));
                    continue;
                }
            };
            let mut linter = Linter {
                analysis: &analysis,
                text: &unit.text,
                findings: Vec::new(),
            };
            linter.visit(InstanceId::KERNEL, analysis.body(InstanceId::KERNEL), false);
            linter.uniform_writes(settings.strict);
            findings.extend(
                linter
                    .findings
                    .into_iter()
                    .map(|it| it.in_kernel(&kernel.name)),
            );
        }
        Ok(Linted { findings, gaps })
    })
}

struct Linter<'a> {
    analysis: &'a Analysis<'a>,
    text: &'a Text,
    findings: Vec<Finding>,
}

impl Linter<'_> {
    fn place(&self, node: &Node, label: &str) -> Location {
        self.text
            .locate(&node.head(&self.text.code))
            .labelled(label)
    }

    fn name(&self, region: RegionId) -> &str {
        &self.analysis.variable(region).name
    }

    /// Whether a statement singles out one work-item, as `if (id == 0)` does.
    fn elects(&self, instance: InstanceId, node: &Node) -> bool {
        let mut is_equality = |it: &Node| match &it.kind {
            Kind::Binary(operator) | Kind::Unary(operator) => {
                ["==", "!=", "!"].contains(&&**operator)
            }
            _ => false,
        };
        node.kind == Kind::If
            && self.analysis.diverges_by_id(instance, node)
            && (node.condition().any(&mut is_equality) || node.condition().variable().is_some())
    }

    /// `has_leader` says that one work-item may have been singled out to run `node`.
    fn visit(&mut self, instance: InstanceId, node: &Node, mut has_leader: bool) {
        let analysis = self.analysis;
        if let Some(LoopKind::SpinWait { wait, polls }) =
            analysis.loop_kinds.get(&(instance, node.id))
            && (*wait == Wait::Signal || (*wait == Wait::Lock && !has_leader))
        {
            let name = self.name(analysis.accesses[polls[0]].regions[0]);
            let finding = spin_lock(
                *wait == Wait::Lock,
                name,
                self.place(node, "work-items wait here"),
            );
            self.findings.push(finding);
        }
        if analysis.calls.is_collective(instance, node) && analysis.diverges_by_id(instance, node) {
            let message = "only part of a work-group may reach a barrier";
            let finding = Finding::error(Fault::BarrierDivergence, message, REACH_THE_BARRIER);
            let place = self.place(node, "whether a work-item comes here depends on its id");
            self.findings.push(finding.warning_if(true).at(place));
        }
        let callee = analysis.calls.callee(instance, node);
        if let Some(callee) = callee.filter(|&it| !analysis.calls.instances[it].is_shared) {
            self.visit(callee, analysis.body(callee), has_leader);
        }
        has_leader |= self.elects(instance, node);
        for child in node.children() {
            self.visit(instance, child, has_leader);
            has_leader |=
                self.elects(instance, child) && child.any(&mut |it| it.kind == Kind::Return);
        }
    }

    /// Plain writes that a whole group makes to one address. A plain store is often of one value,
    /// so only `strict` shows those.
    fn uniform_writes(&mut self, strict: bool) {
        let analysis = self.analysis;
        let mut asks_id = |it: &Node| Builtin::called_by(it) == Some(Builtin::WorkItemId);
        let mut instances = analysis.calls.instances.keys();
        // A kernel that never asks for a work-item's id may be meant for a single work-item.
        if !instances.any(|it| analysis.body(it).any(&mut asks_id)) {
            return;
        }
        let code = |access: &Access| &self.text.code[access.shown.span.clone()];
        for (access, idioms) in analysis.accesses.iter().zip(&analysis.idioms) {
            if !(access.is_shared(&analysis.regions) && analysis.is_uniform(access))
                || idioms.is_guarded()
                || Builtin::called_by(access.shown) == Some(Builtin::AsyncCopy)
            {
                continue;
            }
            let is_matching_read = |it: &Access| {
                it.mode == Mode::Read && it.may_alias(access) && code(it) == code(access)
            };
            let mut earlier = analysis.accesses.iter().filter(|it| it.fact < access.fact);
            let stores = access.mode == Mode::Write;
            let updates = access.mode == Mode::Update || (stores && earlier.any(is_matching_read));
            if updates || (strict && stores) {
                let variable = analysis.variable(access.regions[0]);
                let element = variable.ty.pointee().unwrap_or(&variable.ty).layout();
                let help = match updates {
                    true => headers::for_update(&element, access.space(&analysis.regions)),
                    false => "let only one work-item do it".into(),
                };
                let message = format!("data race on `{}`", variable.name);
                let finding = Finding::error(Fault::DataRace, message, help);
                let place = self.place(
                    access.shown,
                    "every work-item of a group writes this one element",
                );
                self.findings.push(finding.warning_if(!updates).at(place));
            }
        }
    }
}
