//! Writes a kernel again with checks in it.
//!
//! Each instance of a function becomes a copy that takes the checker's state, `_ck`, as its first
//! argument. The copies follow the original text, in which the functions are cut to prototypes.

mod access;
mod builtin;
mod call_paths;
mod collectives;
mod copies;
mod describe;
mod divergence;
mod function;
mod hook;
mod images;
mod kernel;
mod loops;
mod memory_checks;
mod numerics;
mod outlined;
mod padding;
mod predication;
mod regions;
mod sites;
mod statement;
mod struct_copies;
pub(crate) mod variables;

use std::collections::{BTreeSet, HashMap};

use clamber_report::{Check, Location, Settings};
use typed_index_collections::{TiSlice, TiVec, ti_vec};

use crate::analysis::{Access, Analysis, Place};
use crate::ids::{AccessId, InstanceId, LabelId, NodeId, SiteId, UnitId};
use crate::model::{Model, Role, Site};
use crate::source::{Span, Unit};
use crate::syntax::{Kind, Node};
use crate::{Device, Error, layout};
use call_paths::{CallPaths, Path};
use hook::AccessHook;
use memory_checks::MemoryChecks;
use sites::Sites;

/// An expression for the part of the state that all kernels have: `_ck_core` in `core.cl`.
const CORE: &str = "(&_ck->core)";

/// The checks that change a kernel's text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Checks {
    pub memory: bool,
    pub races: bool,
    pub uninitialized: bool,
    pub barriers: bool,
    pub hangs: bool,
    pub numerics: bool,
    pub strict: bool,
    /// Whether to predicate all control flow around barriers, so that none is conditional.
    pub predicates_all: bool,
    /// Whether a store to part of a vector races with a store to the rest.
    pub widens_stores: bool,
}

impl Checks {
    pub fn of(settings: &Settings, device: &Device) -> Self {
        use Check::*;
        Self {
            memory: settings.checks_memory(),
            races: settings.has(Races),
            uninitialized: settings.has(Uninitialized),
            barriers: settings.has(Barriers),
            hangs: settings.has(Hangs),
            numerics: settings.has(Numerics),
            strict: settings.strict,
            predicates_all: device.miscompiles_conditional_barriers,
            widens_stores: settings.has(Races)
                && (device.widens_component_stores || settings.strict),
        }
    }

    /// A store that is widened has a second site, for the rest of its vector.
    fn site_count(self, analysis: &Analysis, access: &Access) -> usize {
        1 + usize::from(!self.widened_ranges(analysis, access).is_empty())
    }

    /// The [other ranges](Place::other_ranges) of a store, where they count.
    pub fn widened_ranges(self, analysis: &Analysis, access: &Access) -> Vec<(u64, u64)> {
        match self.widens_stores && access.mode.writes() && access.is_shared(&analysis.regions) {
            true => Place::of(access.node).other_ranges(),
            false => Vec::new(),
        }
    }
}

/// What the copies of a kernel's functions share.
struct Writer<'a> {
    analysis: &'a Analysis<'a>,
    units: &'a TiSlice<UnitId, Unit>,
    checks: Checks,
    sites: Sites<'a>,
    paths: CallPaths,
    /// The name of each instance's copy for each path, and the number of each distinct text.
    names: HashMap<(InstanceId, Path), String>,
    copies: HashMap<String, usize>,
    /// For each unit, its copies with callees first.
    texts: TiVec<UnitId, String>,
    /// For each loop that takes a lock, its word among those that the work-group shares.
    locks: HashMap<SiteId, u32>,
    votes: bool,
    has_copies: bool,
    numerics: numerics::Needs,
    infinities: numerics::Infinities,
    gaps: BTreeSet<String>,
}

/// The copy of one function, as it is being written.
struct Body<'a, 'w> {
    writer: &'w mut Writer<'a>,
    hook: &'w mut dyn AccessHook,
    analysis: &'a Analysis<'a>,
    unit: &'a Unit,
    instance: InstanceId,
    returns_value: bool,
    /// Where each label stands, and the jumps to it.
    labels: HashMap<LabelId, (usize, Vec<&'a Node>)>,
    /// Declarations for the start of the function.
    top: String,
    /// Text that the next visit to a node uses in place of its own.
    substitutes: HashMap<NodeId, String>,
    /// Set if only part of a group might reach a collective call.
    predication: Option<predication::Predication>,
    numerics: numerics::Numerics,
}

pub(crate) fn rewrite(
    analysis: &Analysis,
    units: &TiSlice<UnitId, Unit>,
    checks: Checks,
) -> Result<Model, Error> {
    let most = 1 << layout::KEY_BITS;
    // Sites for each chain of calls must not take a kernel over the limit.
    [true, false]
        .into_iter()
        .map(|tells_calls_apart| write(analysis, units, checks, tells_calls_apart))
        .find(|model| model.sites.len().max(model.regions.len()) <= most)
        .ok_or_else(|| Error::Unsupported(format!("it has more than {most} places to check")))
}

fn write(
    analysis: &Analysis,
    units: &TiSlice<UnitId, Unit>,
    checks: Checks,
    tells_calls_apart: bool,
) -> Model {
    let mut writer = Writer::new(analysis, units, checks);
    if checks.numerics {
        writer.infinities = numerics::Infinities::of(&writer);
    }
    let mut memory = MemoryChecks::new(analysis, units, checks);
    let is_shadowed = |&id: &AccessId| {
        memory.instruments(id) && analysis.accesses[id].is_shared(&analysis.regions)
    };
    let shadowed = Vec::from_iter(analysis.accesses.keys().filter(is_shadowed));
    let accesses = shadowed.iter().map(|&it| &analysis.accesses[it]);
    let sites = accesses.map(|it| (it.node.id, checks.site_count(analysis, it)));
    let least_sites = 1 + HashMap::<NodeId, _>::from_iter(sites)
        .values()
        .sum::<usize>();
    let site_bits = layout::bits_for(least_sites as u64).max(10);
    if tells_calls_apart {
        let spare_sites = (1 << site_bits) - least_sites;
        writer.paths = CallPaths::choose(analysis, units, checks, &shadowed, spare_sites);
    }
    // Shadow words name the sites of shared memory, so those get the lowest numbers.
    let paths = writer.paths.of_instances(analysis);
    for &access in &shadowed {
        for &path in &paths[analysis.accesses[access].instance] {
            writer.sites.path = path;
            writer.sites.of_access(access);
        }
    }
    writer.sites.path = None;
    let body = writer.body(InstanceId::KERNEL, &mut memory);
    writer.write_kernel(&writer.entry_and_exit(&memory), &body);
    let needs = std::mem::take(&mut writer.numerics);
    let mut model = writer.finish(&memory, site_bits);
    if checks.numerics {
        needs.add_to(&mut model);
    }
    model
}

impl<'a> Writer<'a> {
    fn new(analysis: &'a Analysis<'a>, units: &'a TiSlice<UnitId, Unit>, checks: Checks) -> Self {
        Self {
            analysis,
            units,
            checks,
            sites: Sites::new(analysis, units, checks),
            paths: CallPaths::merged(),
            names: HashMap::new(),
            copies: HashMap::new(),
            texts: ti_vec![String::new(); units.len()],
            locks: HashMap::new(),
            votes: false,
            has_copies: false,
            numerics: numerics::Needs::default(),
            infinities: numerics::Infinities::default(),
            gaps: BTreeSet::new(),
        }
    }

    fn unit_of(&self, instance: InstanceId) -> &'a Unit {
        &self.units[self.analysis.function(instance).unit]
    }

    fn locate(&self, instance: InstanceId, span: &Span) -> Location {
        self.unit_of(instance).text.locate(span)
    }

    fn note_gap(&mut self, instance: InstanceId, node: &Node, what: &str) {
        let Location { file, line, .. } = self.locate(instance, &node.span);
        self.gaps
            .insert(format!("{what} are not checked ({file}:{line})"));
    }
}

impl<'a> Body<'a, '_> {
    fn code(&self, span: Span) -> &'a str {
        &self.unit.text.code[span]
    }

    /// A node as the user wrote it, for `__typeof__` and `sizeof`.
    fn original(&self, node: &Node) -> &'a str {
        self.code(node.span.clone())
    }

    fn site(&mut self, node: &Node, purpose: &'static str, role: Role) -> SiteId {
        self.site_at(node, &node.span, purpose, role, "")
    }

    fn site_at(
        &mut self,
        node: &Node,
        span: &Span,
        purpose: &'static str,
        role: Role,
        subject: &str,
    ) -> SiteId {
        let text = &self.unit.text;
        self.writer.sites.get_or_add(node, purpose, || Site {
            location: text.locate(span),
            role,
            subject: subject.into(),
            ..Site::default()
        })
    }

    fn expression(&mut self, node: &'a Node) -> String {
        let text = match self.substitutes.remove(&node.id) {
            Some(text) => return text,
            None if self.writer.checks.numerics => self.numeric_expression(node),
            None => self.unfollowed_expression(node),
        };
        let Some(action) = self.hook.after_value((self.instance, node.id)) else {
            return text;
        };
        let (name, original) = (format!("_ck_copied{}", node.id), self.original(node));
        format!("({{ __typeof__((0, {original})) {name} = ({text}); {action}; {name}; }})")
    }

    /// An expression with all checks but those of the numbers that it makes or moves itself.
    fn unfollowed_expression(&mut self, node: &'a Node) -> String {
        if let Some(text) = self.cleared_literal(node) {
            return text;
        }
        match &node.kind {
            Kind::Load | Kind::Step(_) => self.substitute_place(node.operand(), true, None),
            Kind::Update(_) => self.substitute_place(node.left(), true, None),
            Kind::Asm(_) => {
                for output in node.targets() {
                    self.substitute_place(output, false, None);
                }
            }
            &Kind::Variable(variable) => {
                return variables::text(self.analysis, self.writer.checks, variable);
            }
            Kind::Assign => return self.assignment(node),
            Kind::Call(_) => return self.call(node),
            Kind::Builtin(_) => return self.builtin(node),
            Kind::Block if self.predication.is_some() && self.has_collective(node) => {
                let has_value = node.statements().last().is_some_and(|it| it.ty.bytes > 0);
                return self.predicated_block(node, has_value);
            }
            Kind::Block => return self.plain_statement(node),
            Kind::Conditional | Kind::Binary(_) => self.substitute_uniform(node),
            _ => {}
        }
        self.spliced(node)
    }

    /// A node's own text, around its children's new text.
    fn spliced(&mut self, node: &'a Node) -> String {
        let (mut text, mut done) = (String::new(), node.span.start);
        for child in node.children() {
            if !child.span.is_empty() && child.span.start >= done && child.span.end <= node.span.end
            {
                text += self.code(done..child.span.start);
                text += &self.expression(child);
                done = child.span.end;
            }
        }
        text + self.code(done..node.span.end)
    }
}
