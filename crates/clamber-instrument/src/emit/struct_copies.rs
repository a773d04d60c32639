//! Structs that are copied with a field unset. That is no fault until the copy's field is read.
//!
//! The load of such a struct leaves a bit for each unset field in `_ck->unset`, where a `return`
//! leaves it too. From there the bits go to `_ck->unsetN` of the private region N that takes the
//! value, and then into that region's map. Only the copies that may have an unset field pay for this.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use clamber_clc::tokens;
use typed_index_collections::TiSlice;

use crate::analysis::{Analysis, NodeInstance};
use crate::ids::{AccessId, InstanceId, RegionId, UnitId, VariableId};
use crate::source::Unit;
use crate::syntax::{Form, Kind, Node, Qualified};

/// So many fields of a struct are followed.
pub(super) const MAX_FIELDS: usize = 64;

/// What holds a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Region(RegionId),
    Result(InstanceId),
}

/// An assignment, a first value, an argument or a `return`.
struct StructCopy {
    value: NodeInstance,
    from: Option<Holder>,
    to: Holder,
    load: Option<AccessId>,
    store: Option<AccessId>,
}

#[derive(Default)]
pub(super) struct StructCopies {
    /// The regions that may be given unset fields.
    pub targets: BTreeSet<RegionId>,
    /// The accesses that take such structs, and that store them.
    pub loads: HashSet<AccessId>,
    pub stores: HashSet<AccessId>,
    /// What must follow the evaluation of each value.
    pub actions: HashMap<NodeInstance, String>,
}

impl StructCopies {
    /// `can_have_map` says which regions can note their unset bytes.
    pub fn of(
        analysis: &Analysis,
        units: &TiSlice<UnitId, Unit>,
        can_have_map: impl Fn(RegionId) -> bool,
    ) -> Self {
        let regions = analysis.regions.iter_enumerated();
        let regions = regions.filter(|it| can_have_map(it.0));
        let mut finder = Finder {
            analysis,
            units,
            regions: regions.map(|(id, it)| (it.variable, id)).collect(),
            copies: Vec::new(),
            partial: HashSet::new(),
        };
        for instance in analysis.calls.instances.keys() {
            (analysis.body(instance)).each(&mut |node| finder.visit(instance, node));
        }
        let Finder {
            copies,
            mut partial,
            ..
        } = finder;
        let mut known = 0;
        while std::mem::replace(&mut known, partial.len()) < partial.len() {
            for copy in &copies {
                if copy.from.is_some_and(|it| partial.contains(&it)) {
                    partial.insert(copy.to);
                }
            }
        }
        let mut found = Self::default();
        for copy in copies {
            let is_partial = copy.from.is_some_and(|it| partial.contains(&it));
            found.loads.extend(copy.load.filter(|_| is_partial));
            let action = match copy.to {
                Holder::Region(region) if is_partial => {
                    found.targets.insert(region);
                    found.stores.extend(copy.store);
                    format!("_ck->unset{region} = _ck->unset")
                }
                Holder::Result(_) if !is_partial && partial.contains(&copy.to) => {
                    "_ck->unset = 0".into()
                }
                _ => continue,
            };
            found.actions.insert(copy.value, action);
        }
        found
    }

    /// The fields of `_ck_state`, which start as zeros.
    pub fn fields(&self) -> impl Iterator<Item = String> {
        let own = self.targets.iter().map(|it| format!("unset{it}"));
        own.chain((!self.loads.is_empty()).then(|| "unset".into()))
    }
}

/// An expression for the bits of the unset fields of the struct at `address`. It gives 0 if all are
/// unset, since the load itself is then reported.
pub(super) fn unset_fields(
    ty: &Qualified,
    region: RegionId,
    options: &str,
    address: &str,
) -> String {
    let (mut bits, mut all) = ("0".to_owned(), 0u64);
    for (bit, (offset, bytes)) in ty.fields().iter().take(MAX_FIELDS).enumerate() {
        all |= 1 << bit;
        let _ = write!(
            bits,
            " | (ulong)_ck_is_unset(&_ck->r{region}, {options}, {address} + {offset}, {bytes}) \
             << {bit}"
        );
    }
    format!("({bits}) % {}UL", all.max(1))
}

/// An expression that moves a region's bits into its map, for the struct at `address`.
pub(super) fn mark_unset(ty: &Qualified, region: RegionId, options: &str, address: &str) -> String {
    let mut text = String::new();
    for (bit, (offset, bytes)) in ty.fields().iter().take(MAX_FIELDS).enumerate() {
        let _ = write!(
            text,
            "_ck_unset(&_ck->r{region}, {options}, {address} + {offset}, {bytes}, \
             _ck->unset{region} >> {bit} & 1), "
        );
    }
    format!("{text}_ck->unset{region} = 0")
}

struct Finder<'a> {
    analysis: &'a Analysis<'a>,
    units: &'a TiSlice<UnitId, Unit>,
    regions: BTreeMap<VariableId, RegionId>,
    copies: Vec<StructCopy>,
    /// What may have an unset field.
    partial: HashSet<Holder>,
}

impl Finder<'_> {
    fn variable(&self, variable: VariableId) -> Option<Holder> {
        self.regions.get(&variable).copied().map(Holder::Region)
    }

    fn accessed(&self, access: Option<AccessId>) -> Option<Holder> {
        match self.analysis.accesses[access?].regions[..] {
            [region] => self.variable(self.analysis.regions[region].variable),
            _ => None,
        }
    }

    fn visit(&mut self, instance: InstanceId, node: &Node) {
        // Another call could use the same bits before they have reached the map.
        let has_call = |node: &Node| node.any(&mut |it| matches!(it.kind, Kind::Call(_)));
        match (&node.kind, node.value()) {
            (Kind::Block, _) => self.note_declarations(instance, node.statements()),
            (&Kind::Declare(variable), Some(value)) if !value.points_to(variable) => {
                self.add(instance, value, self.variable(variable), None);
            }
            (Kind::Return, Some(value)) => {
                self.add(instance, value, Some(Holder::Result(instance)), None);
            }
            (Kind::Assign, _) if is_struct(node) && !has_call(node.left()) => {
                let store = self.analysis.access(instance, node.left());
                self.add(instance, node.right(), self.accessed(store), store);
            }
            _ => {}
        }
        if let Some(callee) = self.analysis.calls.callee(instance, node) {
            let (parameters, given) =
                (&self.analysis.function(callee).parameters, node.arguments());
            for (&parameter, value) in parameters.iter().zip(given).filter(|it| is_struct(it.1)) {
                if !given.iter().any(|it| it.id != value.id && has_call(it)) {
                    self.add(instance, value, self.variable(parameter), None);
                }
            }
        }
    }

    fn add(
        &mut self,
        instance: InstanceId,
        value: &Node,
        to: Option<Holder>,
        store: Option<AccessId>,
    ) {
        let Some(to) = to.filter(|_| is_struct(value)) else {
            return;
        };
        let source = value.without_parens();
        let load = (source.kind == Kind::Load).then(|| source.operand());
        let load = load.and_then(|it| self.analysis.access(instance, it));
        let result = self
            .analysis
            .calls
            .callee(instance, source)
            .map(Holder::Result);
        self.copies.push(StructCopy {
            value: (instance, value.id),
            from: self.accessed(load).or(result),
            to,
            load,
            store,
        });
    }

    /// Notes the variables that a block declares without a value and does not plainly fill.
    fn note_declarations(&mut self, instance: InstanceId, statements: &[Node]) {
        let code = &self.units[self.analysis.function(instance).unit].text.code;
        for (index, statement) in statements.iter().enumerate() {
            for declarator in statement.children() {
                if let (&Kind::Declare(id), None) = (&declarator.kind, declarator.value())
                    && !is_filled(id, &declarator.ty, &statements[index + 1..], code)
                {
                    self.partial.extend(self.variable(id));
                }
            }
        }
    }
}

fn is_struct(node: &Node) -> bool {
    matches!(&node.ty.form, Form::Record(it) if !it.is_union)
}

/// Whether the statements after a struct's declaration assign each of its members, before any other
/// statement names it.
fn is_filled(variable: VariableId, ty: &Qualified, statements: &[Node], code: &str) -> bool {
    let Form::Record(record) = &ty.form else {
        return false;
    };
    let is_own = |node: &Node| node.kind == Kind::Variable(variable);
    let assigned = |statement: &Node| {
        let member = (statement.kind == Kind::Assign).then(|| statement.left())?;
        let is_member = member.kind == Kind::Member { arrow: false } && is_own(member.operand());
        is_member.then(|| &code[member.span.clone()])
    };
    let uses = statements.iter().filter(|it| it.any(&mut |it| is_own(it)));
    let members = uses.map_while(assigned).filter_map(|it| tokens(it).last());
    HashSet::<_>::from_iter(members).len() == record.fields.len()
}
