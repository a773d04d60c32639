//! Loops, with a watchdog on those that might not end.

use std::fmt::Write;

use super::{Body, CORE};
use crate::analysis::{LoopKind, Wait};
use crate::ids::{LabelId, RegionId, VariableId};
use crate::layout;
use crate::model::Role;
use crate::syntax::{Kind, Node};

/// What is added to a loop.
pub(super) struct Watchdog {
    /// Statements to run on entering it.
    pub on_entry: String,
    /// A further condition for each iteration.
    pub may_continue: String,
}

impl<'a> Body<'a, '_> {
    /// `attributes` are the pragmas before it.
    pub fn repeat(&mut self, node: &'a Node, attributes: &str) -> String {
        let parts = node.as_loop().expect("it is a loop");
        let start = parts
            .start
            .map_or(";".into(), |start| self.statement(start));
        let mut condition = parts.condition.map_or("1".into(), |it| self.expression(it));
        let mut on_entry = String::new();
        if let Some(watchdog) = self.watchdog(node) {
            on_entry = watchdog.on_entry;
            condition = format!("({condition}) && {}", watchdog.may_continue);
            if self.analysis.calls.has_collective(self.instance, node) {
                // The group must leave together, though its work-items learn at different times
                // that the launch has been stopped.
                let own = format!("_ck_goes_on{}", node.id);
                condition = format!(
                    "({{ const bool {own} = {condition}; _CK_LOOPS_END ? {own} : {} == _CK_ANY_TRUE; }})",
                    self.vote(node, &own)
                );
            }
        }
        let step = parts
            .step
            .map(|step| self.expression(step))
            .unwrap_or_default();
        let body = self.within(None, true, |body| body.braced(parts.body));
        match node.kind {
            Kind::Do => format!("{{ {on_entry}\n{attributes}do {body} while ({condition}); }}"),
            _ => {
                format!("{{ {start} {on_entry}\n{attributes}for (; {condition}; {step}) {body} }}")
            }
        }
    }

    pub fn watchdog(&mut self, node: &'a Node) -> Option<Watchdog> {
        let loop_kind = self.analysis.loop_kinds.get(&(self.instance, node.id))?;
        let role = match loop_kind {
            _ if !self.writer.checks.hangs => return None,
            LoopKind::Counted => return None,
            LoopKind::SpinWait {
                wait: Wait::Lock, ..
            } => Role::Lock,
            LoopKind::SpinWait { .. } => Role::Wait,
            LoopKind::Unpredictable { reads_atomic: true } => Role::Retry,
            _ => Role::Control,
        };
        let site = self.site_at(node, &node.head(&self.unit.text.code), "loop", role, "");
        let id = node.id;
        // A `goto` reaches its label in every iteration, so its count is never reset.
        let mut on_entry = node
            .as_loop()
            .map_or(String::new(), |_| format!("_ck_iterations{id} = 0; "));
        let (mut proof, mut limit) = ("false, 0".to_owned(), format!("{CORE}->timeout"));
        match loop_kind {
            LoopKind::Deterministic { state, regions } => {
                let is_unchanged =
                    |region: &RegionId| format!(" && !(_CK_R{region} & _CK_MAY_BE_WRITTEN)");
                let mix = |hash, &variable: &VariableId| {
                    let name = &self.analysis.tree.variables[variable].name;
                    format!("_ck_mix({hash}, (const __private void *)&{name}, sizeof {name})")
                };
                let are_unchanged: String = regions.iter().map(is_unchanged).collect();
                proof = format!(
                    "true{are_unchanged}, {}",
                    state.iter().fold("0".into(), mix)
                );
            }
            LoopKind::SpinWait { wait, polls } => {
                let poll = &self.analysis.accesses[polls[0]];
                let region = &self.analysis.regions[poll.regions[0]];
                self.writer.sites.all[site].subject =
                    self.analysis.tree.variables[region.variable].name.clone();
                self.writer.sites.all[site].inner =
                    Some(self.writer.locate(poll.instance, &poll.shown.span));
                let is_reported = match wait {
                    Wait::Lock => {
                        let next = layout::LOCK_WORDS + self.writer.locks.len() as u32;
                        let word = self.writer.locks.entry(site).or_insert(next);
                        format!("_ck_is_contended({CORE}, {word}, {site})")
                    }
                    Wait::Signal => {
                        format!("(_ck_report({CORE}, _CK_SPIN, {site}, 0, 0, 0, 0), true)")
                    }
                    Wait::Other => "false".into(),
                };
                let _ = writeln!(self.top, "ulong _ck_limit{id} = {CORE}->wait_timeout;");
                let _ = write!(
                    on_entry,
                    "_ck_limit{id} = _ck_wait_limit({CORE}, {is_reported}); "
                );
                limit = format!("_ck_limit{id}");
            }
            _ => {}
        }
        let _ = writeln!(
            self.top,
            "uint _ck_iterations{id} = 0; _ck_watchdog _ck_watchdog{id};"
        );
        let may_continue = format!(
            "_ck_may_continue({CORE}, _ck_iterations{id}, _ck_watchdog{id}, {site}, {proof}, {limit})"
        );
        Some(Watchdog {
            on_entry,
            may_continue,
        })
    }

    /// What to run at a label, for the loops that `goto` makes with it.
    pub fn on_entry_at(&mut self, label: LabelId) -> String {
        let mut on_entry = String::new();
        for jump in self.labels[&label].1.clone() {
            if let Some(watchdog) = self.watchdog(jump) {
                on_entry += &watchdog.on_entry;
                self.substitutes.insert(jump.id, watchdog.may_continue);
            }
        }
        on_entry
    }

    /// A `goto`, with a watchdog if it jumps backwards.
    pub fn goto(&mut self, node: &'a Node) -> String {
        let text = format!("{};", self.original(node));
        let prepared = self.substitutes.remove(&node.id);
        match prepared.or_else(|| Some(self.watchdog(node)?.may_continue)) {
            Some(may_continue) => format!("{{ if ({may_continue}) {text} }}"),
            None => text,
        }
    }
}
