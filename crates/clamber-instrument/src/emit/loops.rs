//! Loops, with a watch on those that might not end.

use std::fmt::Write;

use super::{Body, CORE};
use crate::analysis::{Course, Wait};
use crate::ids::{LabelId, RegionId, VariableId};
use crate::layout;
use crate::model::Role;
use crate::syntax::{Kind, Node};

/// What is added to a loop.
pub(super) struct Watch {
    /// Statements to run on coming to it.
    pub arrival: String,
    /// A further condition for each turn.
    pub goes_on: String,
}

impl<'a> Body<'a, '_> {
    /// `attributes` are the pragmas before it.
    pub fn repeat(&mut self, node: &'a Node, attributes: &str) -> String {
        let parts = node.as_loop().expect("it is a loop");
        let start = parts
            .start
            .map_or(";".into(), |start| self.statement(start));
        let mut condition = parts.condition.map_or("1".into(), |it| self.expression(it));
        let mut arrival = String::new();
        if let Some(watch) = self.watch(node) {
            arrival = watch.arrival;
            condition = format!("({condition}) && {}", watch.goes_on);
            if self.analysis.calls.has_collective(self.instance, node) {
                // The group must leave together, though its work-items find the launch stopped one by one.
                self.writer.votes = true;
                condition = format!("_ck_vote({CORE}, {condition}) == _CK_SOME_DO");
            }
        }
        let step = parts
            .step
            .map(|step| self.expression(step))
            .unwrap_or_default();
        let body = self.within(None, true, |body| body.braced(parts.body));
        match node.kind {
            Kind::Do => format!("{{ {arrival}\n{attributes}do {body} while ({condition}); }}"),
            _ => format!("{{ {start} {arrival}\n{attributes}for (; {condition}; {step}) {body} }}"),
        }
    }

    pub fn watch(&mut self, node: &'a Node) -> Option<Watch> {
        let course = self.analysis.courses.get(&(self.instance, node.id))?;
        let role = match course {
            _ if !self.writer.checks.hangs => return None,
            Course::Counted => return None,
            Course::Waiting {
                wait: Wait::Lock, ..
            } => Role::Lock,
            Course::Waiting { .. } => Role::Wait,
            Course::Open(true) => Role::Retry,
            _ => Role::Control,
        };
        let site = self.site_at(node, &node.head(&self.unit.text.code), "loop", role, "");
        let id = node.id;
        // A `goto` comes to its label on every turn, so its count is never reset.
        let mut arrival = node
            .as_loop()
            .map_or(String::new(), |_| format!("_ck_turns{id} = 0; "));
        let (mut proof, mut limit) = ("false, 0".to_owned(), format!("{CORE}->timeout"));
        match course {
            Course::Determined { state, regions } => {
                let is_still = |region: &RegionId| format!(" && !(_CK_R{region} & _CK_CHANGES)");
                let mix = |hash, &variable: &VariableId| {
                    let name = &self.analysis.tree.variables[variable].name;
                    format!("_ck_mix({hash}, (const __private void *)&{name}, sizeof {name})")
                };
                let are_still: String = regions.iter().map(is_still).collect();
                proof = format!("true{are_still}, {}", state.iter().fold("0".into(), mix));
            }
            Course::Waiting { wait, polls } => {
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
                        format!("_ck_is_crowded({CORE}, {word}, {site})")
                    }
                    Wait::Signal => {
                        format!("(_ck_report({CORE}, _CK_SPIN, {site}, 0, 0, 0, 0), true)")
                    }
                    Wait::Other => "false".into(),
                };
                let _ = writeln!(self.top, "ulong _ck_limit{id} = {CORE}->wait_timeout;");
                let _ = write!(
                    arrival,
                    "_ck_limit{id} = _ck_wait_limit({CORE}, {is_reported}); "
                );
                limit = format!("_ck_limit{id}");
            }
            _ => {}
        }
        let _ = writeln!(self.top, "uint _ck_turns{id} = 0; _ck_watch _ck_watch{id};");
        let goes_on =
            format!("_ck_goes_on({CORE}, _ck_turns{id}, _ck_watch{id}, {site}, {proof}, {limit})");
        Some(Watch { arrival, goes_on })
    }

    /// What to run at a label, for the loops that `goto` makes with it.
    pub fn arrival_at(&mut self, label: LabelId) -> String {
        let mut jumps = Vec::new();
        let body = self.analysis.body(self.instance);
        body.each(&mut |node| jumps.extend((node.kind == Kind::Goto(label)).then_some(node)));
        let mut arrival = String::new();
        for jump in jumps {
            if let Some(watch) = self.watch(jump) {
                arrival += &watch.arrival;
                self.substitutes.insert(jump.id, watch.goes_on);
            }
        }
        arrival
    }

    /// A `goto`, which is watched if it leads back.
    pub fn goto(&mut self, node: &'a Node) -> String {
        let text = format!("{};", self.original(node));
        let prepared = self.substitutes.remove(&node.id);
        match prepared.or_else(|| Some(self.watch(node)?.goes_on)) {
            Some(goes_on) => format!("{{ if ({goes_on}) {text} }}"),
            None => text,
        }
    }
}
