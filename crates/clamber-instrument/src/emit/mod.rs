//! Writes a kernel again with checks in it.
//!
//! Each instance of a function becomes a copy that takes the checker's state, `_ck`, as its first
//! argument. The copies follow the original text, in which the functions are cut to prototypes.

mod access;
mod builtin;
mod describe;
mod divergence;
mod escort;
mod function;
mod guard;
mod kernel;
mod loops;
mod padding;
mod statement;
mod watch;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use clamber_report::{Check, Location, Settings};

use crate::analysis::Analysis;
use crate::model::{Model, Role, Site};
use crate::source::{Span, Unit};
use crate::syntax::{Kind, Node};
use crate::{Device, Error, Space, layout};

/// How rewritten code names the state's fixed part.
const CORE: &str = "(&_ck->core)";

/// The checks that change a kernel's text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checks {
    pub memory: bool,
    pub races: bool,
    pub unset: bool,
    pub barriers: bool,
    pub hangs: bool,
    pub strict: bool,
    /// Whether no barrier may be left under a condition.
    pub flattens: bool,
}

impl Checks {
    pub fn of(settings: &Settings, device: &Device) -> Self {
        use Check::*;
        Self {
            memory: settings.checks_memory(),
            races: settings.has(Races),
            unset: settings.has(Uninitialized),
            barriers: settings.has(Barriers),
            hangs: settings.has(Hangs),
            strict: settings.strict,
            flattens: device.miscompiles_conditional_barriers,
        }
    }
}

/// What the copies of a kernel's functions share.
struct Writer<'a> {
    analysis: &'a Analysis<'a>,
    units: &'a [Unit],
    checks: Checks,
    sites: Vec<Site>,
    /// By node, by what is checked there, and in the device headers by the user's call.
    site_numbers: HashMap<(usize, &'static str, Option<usize>), usize>,
    /// How each access is checked against its regions, if it is.
    is_watched: Vec<bool>,
    /// The regions that the state holds, and whether each private one has a map of what is set.
    watched: BTreeMap<usize, bool>,
    /// The name of each instance's copy, and the number of each distinct text.
    names: HashMap<usize, String>,
    copies: HashMap<String, usize>,
    /// For each unit, its copies with callees first.
    texts: Vec<String>,
    sinks: HashMap<Space, u64>,
    sink_alignment: u64,
    /// How many checks of shared memory have been written.
    shared_checks: usize,
    /// The reads that only move an element within a private array.
    moves: BTreeSet<usize>,
    locks: HashMap<usize, u32>,
    votes: bool,
    has_copies: bool,
    indexes_local_arrays: bool,
    gaps: BTreeSet<String>,
}

/// The copy of one function, as it is being written.
struct Body<'a, 'w> {
    writer: &'w mut Writer<'a>,
    analysis: &'a Analysis<'a>,
    unit: &'a Unit,
    instance: usize,
    /// What must stand at its top.
    top: String,
    /// Text that the next visit to a node uses in place of its own.
    substitutes: HashMap<usize, String>,
    /// Set if only part of a group might come to a collective call.
    escort: Option<escort::Escort>,
}

pub(crate) fn rewrite(analysis: &Analysis, units: &[Unit], checks: Checks) -> Result<Model, Error> {
    let mut writer = Writer {
        analysis,
        units,
        checks,
        sites: vec![Site::default()],
        site_numbers: HashMap::new(),
        is_watched: Vec::new(),
        watched: BTreeMap::new(),
        names: HashMap::new(),
        copies: HashMap::new(),
        texts: vec![String::new(); units.len()],
        sinks: HashMap::new(),
        sink_alignment: 16,
        shared_checks: 0,
        moves: BTreeSet::new(),
        locks: HashMap::new(),
        votes: false,
        has_copies: false,
        indexes_local_arrays: false,
        gaps: BTreeSet::new(),
    };
    writer.choose_watched();
    // Shadow words name the sites of shared memory, so those get the lowest numbers.
    for (index, access) in analysis.accesses.iter().enumerate() {
        if writer.is_watched[index] && access.is_shared(&analysis.regions) {
            writer.access_site(index);
        }
    }
    let site_bits = layout::bits_for(writer.sites.len() as u64).max(10);
    writer.write_kernel();
    let most = 1 << layout::KEY_BITS;
    if writer.sites.len().max(analysis.regions.len()) > most {
        return Err(Error::Unsupported(format!(
            "it has more than {most} places to check"
        )));
    }
    Ok(writer.finish(site_bits))
}

impl<'a> Writer<'a> {
    fn unit_of(&self, instance: usize) -> &'a Unit {
        &self.units[self.analysis.function(instance).unit]
    }

    fn locate(&self, instance: usize, span: &Span) -> Location {
        self.unit_of(instance).text.locate(span)
    }

    /// The number of the site for `purpose` at `node`, which `make` describes the first time.
    fn site(
        &mut self,
        instance: usize,
        node: &Node,
        purpose: &'static str,
        make: impl FnOnce(&Self) -> Site,
    ) -> usize {
        let entry = self.analysis.calls.instances[instance].entry.as_ref();
        let key = (node.id, purpose, entry.map(|it| it.node));
        if let Some(&number) = self.site_numbers.get(&key) {
            return number;
        }
        self.sites.push(Site {
            entry: entry.map(|it| self.locate(it.caller, &it.span)),
            ..make(self)
        });
        self.site_numbers.insert(key, self.sites.len() - 1);
        self.sites.len() - 1
    }

    fn note_gap(&mut self, instance: usize, node: &Node, what: &str) {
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

    fn site(&mut self, node: &Node, purpose: &'static str, role: Role) -> usize {
        self.site_at(node, &node.span, purpose, role, "")
    }

    fn site_at(
        &mut self,
        node: &Node,
        span: &Span,
        purpose: &'static str,
        role: Role,
        subject: &str,
    ) -> usize {
        let instance = self.instance;
        self.writer.site(instance, node, purpose, |writer| Site {
            location: writer.locate(instance, span),
            role,
            subject: subject.into(),
            ..Site::default()
        })
    }

    fn expression(&mut self, node: &'a Node) -> String {
        let substitute = self.substitutes.remove(&node.id);
        if let Some(text) = substitute.or_else(|| self.cleared_literal(node)) {
            return text;
        }
        match &node.kind {
            Kind::Load | Kind::Step(_) | Kind::Update(_) => self.substitute_place(node, 0, "0"),
            Kind::Asm(outputs) => (0..*outputs).for_each(|it| self.substitute_place(node, it, "0")),
            Kind::Assign => return self.assignment(node),
            Kind::Call(_) => return self.call(node),
            Kind::Builtin(_) => return self.builtin(node),
            Kind::Block if self.escort.is_some() && self.has_collective(node) => {
                let has_value = node.children.last().is_some_and(|it| it.ty.bytes > 0);
                return self.escorted_block(node, has_value);
            }
            Kind::Block => return self.plain_statement(node),
            Kind::Conditional | Kind::Binary(_) => self.substitute_agreed(node),
            _ => {}
        }
        self.spliced(node)
    }

    /// A node's own text, around its children's new text.
    fn spliced(&mut self, node: &'a Node) -> String {
        let (mut text, mut done) = (String::new(), node.span.start);
        for child in &node.children {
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
