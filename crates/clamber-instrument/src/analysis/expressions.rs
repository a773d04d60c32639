//! The walk of `trace.rs` through expressions. Each yields the facts that its value depends on.

use super::graph::Role;
use super::pointers::Cell;
use super::trace::{Access, Walker};
use super::{Atomic, Place, Sampler};
use crate::Space;
use crate::ids::{FactId, InstanceId, RegionId, VariableId};
use crate::model::Mode;
use crate::syntax::{Kind, Node};

/// Begins the names of the functions in `clamber/base_.h` that stand in for an atomic load.
const ATOMIC_LOAD_PREFIX: &str = "clamber_look_";

/// A value that is known exactly.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exact {
    /// `get_global_id(0)`.
    GlobalId,
    /// The kernel's argument with this index.
    Argument(usize),
    /// An argument plus the global id, in elements of this size.
    OwnElement(u64),
    Sampler(Sampler),
    Integer(i128),
}

impl<'a> Walker<'a, '_> {
    pub fn name_arguments(&mut self) {
        let kernel = self.calls.function(self.tree, InstanceId::KERNEL);
        for (index, &parameter) in kernel.parameters.iter().enumerate() {
            if self.tree.variables[parameter].is_fixed() {
                self.exact
                    .insert((InstanceId::KERNEL, parameter), Exact::Argument(index));
            }
        }
    }

    pub fn declare(&mut self, variable: VariableId, initializer: Option<&'a Node>) {
        let data = initializer.map_or(Vec::new(), |value| self.value(value));
        self.bind(self.frame.instance, variable, initializer, data);
    }

    pub fn bind(
        &mut self,
        instance: InstanceId,
        variable: VariableId,
        value: Option<&Node>,
        data: Vec<FactId>,
    ) {
        let declared = &self.tree.variables[variable];
        let exactly = |value| match declared.ty.is_sampler() {
            true => self.sampler(value).map(Exact::Sampler),
            false => self.exactly(value),
        };
        if let Some(exact) = value.filter(|_| declared.is_fixed()).and_then(exactly) {
            self.exact.insert((instance, variable), exact);
        }
        self.store(self.pointers.cell(self.tree, instance, variable), data);
    }

    pub fn exactly(&self, node: &Node) -> Option<Exact> {
        let operand = || self.exactly(node.operand());
        let element_bytes = || node.ty.pointee().map(|to| to.bytes);
        match &node.kind {
            Kind::Paren | Kind::Load => operand(),
            Kind::Constant(value) => value.map(Exact::Integer),
            &Kind::Variable(variable) => self.exact.get(&(self.frame.instance, variable)).copied(),
            Kind::Builtin(name) if name == "get_global_id" => {
                (node.first_argument().constant() == Some(0)).then_some(Exact::GlobalId)
            }
            Kind::Cast => operand().filter(|&exact| match exact {
                Exact::GlobalId => node.ty.is_integer() && node.ty.bytes >= 4,
                Exact::Argument(_) => element_bytes().is_some(),
                Exact::OwnElement(bytes) => element_bytes() == Some(bytes),
                Exact::Sampler(_) | Exact::Integer(_) => true,
            }),
            Kind::Binary(operator) if operator == "+" => {
                let bytes = element_bytes()?;
                self.is_own(node.left(), node.right())
                    .then_some(Exact::OwnElement(bytes))
            }
            _ => None,
        }
    }

    pub fn is_own(&self, pointer: &Node, index: &Node) -> bool {
        self.exactly(index) == Some(Exact::GlobalId)
            && matches!(self.exactly(pointer), Some(Exact::Argument(_)))
    }

    pub fn value(&mut self, node: &'a Node) -> Vec<FactId> {
        match &node.kind {
            Kind::Load => self.use_place(node.operand(), Mode::Read, Vec::new()),
            Kind::Step(_) => self.use_place(node.operand(), Mode::Update, Vec::new()),
            Kind::Assign | Kind::Update(_) => {
                let data = self.value(node.right());
                let mode = if node.kind == Kind::Assign {
                    Mode::Write
                } else {
                    Mode::Update
                };
                self.use_place(node.left(), mode, data)
            }
            Kind::Address | Kind::Decay => self.address(node.operand()),
            &Kind::Variable(variable) => {
                vec![self.cell(self.pointers.cell(self.tree, self.frame.instance, variable))]
            }
            Kind::Conditional => self.choice(node),
            Kind::Binary(operator) if operator == "&&" || operator == "||" => self.choice(node),
            Kind::Call(_) | Kind::Builtin(_) | Kind::Asm(_) => self.call(node),
            Kind::Block => {
                let Some((last, others)) = node.statements().split_last() else {
                    return Vec::new();
                };
                others
                    .iter()
                    .for_each(|statement| self.statement(statement));
                if last.ty.bytes > 0 {
                    return self.value(last);
                }
                self.statement(last);
                Vec::new()
            }
            _ => {
                let data = node
                    .children()
                    .flat_map(|child| self.value(child))
                    .collect();
                self.gathered(data)
            }
        }
    }

    /// Keeps the lists short in a long expression.
    fn gathered(&mut self, data: Vec<FactId>) -> Vec<FactId> {
        if data.len() <= 8 {
            data
        } else {
            vec![self.trace.graph.add(Role::Plain, data, Vec::new())]
        }
    }

    fn choice(&mut self, node: &'a Node) -> Vec<FactId> {
        let mut data = self.value(node.condition());
        self.decide(node, data.clone(), |walker| {
            walker.branches(node.arms(), |it, branch| data.extend(it.value(branch)));
        });
        self.gathered(data)
    }

    /// Walks what is evaluated to find an lvalue.
    fn address(&mut self, lvalue: &'a Node) -> Vec<FactId> {
        let mut data = match (lvalue.whole(), lvalue.pointer()) {
            (Some(whole), _) => self.address(whole),
            (_, Some(pointer)) => self.value(pointer),
            _ if matches!(lvalue.kind, Kind::Variable(_)) => Vec::new(),
            _ => self.value(lvalue),
        };
        if lvalue.kind == Kind::Subscript {
            data.extend(self.value(lvalue.index()));
        }
        data
    }

    pub fn use_place(&mut self, lvalue: &'a Node, mode: Mode, stored: Vec<FactId>) -> Vec<FactId> {
        let mut data = self.address(lvalue);
        let place = Place::of(lvalue);
        let mut access = if let Kind::Variable(variable) = place.root.kind {
            let cell = self.pointers.cell(self.tree, self.frame.instance, variable);
            let Some(&region) = self.pointers.region_of.get(&variable) else {
                data = if mode.reads() {
                    vec![self.cell(cell)]
                } else {
                    data
                };
                data.extend(stored);
                if mode.writes() {
                    self.store(cell, data.clone());
                }
                return data;
            };
            let access = self.access(lvalue, mode, vec![region], &[cell], data, &stored);
            Access {
                is_direct: true,
                ..access
            }
        } else if let Some(pointer) = place.root.pointer() {
            let own_element = match (self.exactly(pointer), &place.root.kind) {
                (_, Kind::Subscript) => self
                    .is_own(pointer, place.root.index())
                    .then_some(place.root.ty.bytes),
                (Some(Exact::OwnElement(bytes)), _) => Some(bytes),
                _ => None,
            };
            let access = self.through(pointer, lvalue, mode, data, &stored);
            Access {
                node: lvalue,
                own_element: own_element.filter(|_| place.is_inside),
                ..access
            }
        } else {
            if !place.dimensions.is_empty() {
                let what = "subscripts of a literal";
                self.trace
                    .unchecked
                    .push((self.frame.instance, lvalue, what));
            }
            return data;
        };
        access.granule = place.granule();
        access.is_volatile |= lvalue.ty.is_volatile;
        let found = self.record(access);
        stored
            .into_iter()
            .chain(mode.reads().then_some(found))
            .collect()
    }

    /// An access to the element that `pointer` points to.
    pub fn through(
        &mut self,
        pointer: &'a Node,
        shown: &'a Node,
        mode: Mode,
        address: Vec<FactId>,
        stored: &[FactId],
    ) -> Access<'a> {
        let mut regions = self.targets(pointer);
        let pointee = pointer.ty.pointee();
        let space = pointee.and_then(|to| to.space);
        // A pointer that is never seen to get an address may have been stored as another type.
        let is_unknown = regions.contains(&RegionId::UNKNOWN)
            || (regions.is_empty() && self.pointers.loads_pointers);
        if is_unknown && matches!(space, Some(Space::Global | Space::Generic)) {
            regions.retain(|&region| region != RegionId::UNKNOWN);
            regions.splice(..0, self.pointers.heap);
        }
        let is_null = regions.is_empty();
        if regions.contains(&RegionId::UNKNOWN) {
            let what = "accesses through a pointer of unknown origin";
            self.trace
                .unchecked
                .push((self.frame.instance, shown, what));
            regions.retain(|&region| region != RegionId::UNKNOWN);
            self.trace.opaque_regions.append(&mut regions);
        }
        let cells: Vec<_> = regions.iter().map(|&region| Cell::Region(region)).collect();
        Access {
            shown,
            is_null,
            is_volatile: pointee.is_some_and(|to| to.is_volatile),
            granule: pointee.map_or(1, |to| to.bytes.clamp(1, 16)),
            ..self.access(pointer, mode, regions, &cells, address, stored)
        }
    }

    pub fn targets(&self, pointer: &Node) -> Vec<RegionId> {
        let targets = self
            .pointers
            .targets
            .get(&(self.frame.instance, pointer.id));
        targets.into_iter().flatten().copied().collect()
    }

    pub fn access(
        &mut self,
        node: &'a Node,
        mode: Mode,
        regions: Vec<RegionId>,
        cells: &[Cell],
        address: Vec<FactId>,
        stored: &[FactId],
    ) -> Access<'a> {
        let address = self.trace.graph.add(Role::Plain, address, Vec::new());
        let data = cells
            .iter()
            .map(|&cell| self.cell(cell))
            .chain([address])
            .collect();
        let role = if regions.is_empty() {
            Role::Opaque
        } else {
            Role::Plain
        };
        let fact = self.trace.graph.add(role, data, Vec::new());
        for &cell in cells.iter().filter(|_| mode.writes()) {
            self.store(
                cell,
                [stored, &[if mode.reads() { fact } else { address }]].concat(),
            );
        }
        Access {
            instance: self.frame.instance,
            node,
            shown: node,
            mode,
            regions,
            is_direct: false,
            is_null: false,
            is_volatile: false,
            narrow_scope: None,
            is_overaligned: false,
            granule: 1,
            own_element: None,
            is_in_read_only_interval: false,
            atomic: None,
            sampler: None,
            fact,
            address,
            control: self.control,
            stored: stored.to_vec(),
            expected: Vec::new(),
            interval: self.interval,
        }
    }

    /// Returns the fact for the value that the access reads.
    pub fn record(&mut self, mut access: Access<'a>) -> FactId {
        let function = self.calls.function(self.tree, access.instance);
        if access.is_volatile
            && access.mode == Mode::Read
            && function.name.starts_with(ATOMIC_LOAD_PREFIX)
        {
            (access.mode, access.atomic) = (Mode::AtomicRead, Some(Atomic::Load));
        }
        let fact = access.fact;
        self.trace.graph.facts[fact].access = Some(self.trace.accesses.push_and_get_key(access));
        fact
    }
}
