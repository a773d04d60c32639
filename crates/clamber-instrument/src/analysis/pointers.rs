//! Which buffers and variables each pointer may point into.

use std::collections::{BTreeSet, HashMap, HashSet};

use typed_index_collections::TiVec;

use super::{Calls, NodeInstance, Persistent};
use crate::ids::{AccessId, InstanceId, RegionId, VariableId};
use crate::model::Storage;
use crate::syntax::{Form, Kind, Node, Qualified, Scope, Tree, Variable};
use crate::{Error, Space};

/// A buffer, an image, the heap, or a variable that is more than a plain number.
#[derive(Debug)]
pub(crate) struct Region {
    /// The variable itself, or the kernel's parameter that points to it.
    pub variable: VariableId,
    /// That parameter's index.
    pub argument: Option<usize>,
    pub space: Space,
    pub storage: Storage,
    /// Whether a pointer to it is cast to another type.
    pub is_reinterpreted: bool,
    /// Whether code that cannot be checked is given a pointer to it.
    pub is_opaque: bool,
    pub accesses: Vec<AccessId>,
}

pub(super) type Targets = BTreeSet<RegionId>;

/// Something that holds values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Variable(InstanceId, VariableId),
    Region(RegionId),
    Result(InstanceId),
}

#[derive(Default)]
pub(super) struct Pointers {
    pub regions: TiVec<RegionId, Region>,
    /// The region that a variable is, where it is one.
    pub region_of: HashMap<VariableId, RegionId>,
    /// Of each pointer that is dereferenced or given to a builtin.
    pub targets: HashMap<NodeInstance, Targets>,
    /// Whether a pointer is read from memory, where it may have been stored as another type.
    pub loads_pointers: bool,
    /// The region that pointers of unknown origin lead to, if there can be any.
    pub heap: Option<RegionId>,
}

impl Pointers {
    /// Where the value of a variable is kept.
    pub fn cell(&self, tree: &Tree, instance: InstanceId, variable: VariableId) -> Cell {
        match self.region_of.get(&variable) {
            Some(&region)
                if tree.variables[variable].is_pointed_to
                    || self.regions[region].space != Space::Private =>
            {
                Cell::Region(region)
            }
            _ if tree.variables[variable].scope == Scope::Program => {
                Cell::Variable(InstanceId::KERNEL, variable)
            }
            _ => Cell::Variable(instance, variable),
        }
    }

    fn add(&mut self, variable: VariableId, argument: Option<usize>, space: Space) -> RegionId {
        self.regions.push_and_get_key(Region {
            variable,
            argument,
            space,
            storage: Storage::Ordinary,
            is_reinterpreted: false,
            is_opaque: false,
            accesses: Vec::new(),
        })
    }

    fn add_global(
        &mut self,
        variable: VariableId,
        argument: Option<usize>,
        storage: Storage,
    ) -> RegionId {
        let region = self.add(variable, argument, Space::Global);
        self.regions[region].storage = storage;
        region
    }

    fn add_variable(&mut self, index: VariableId, variable: &Variable, is_persistent: bool) {
        let space = variable.ty.space.unwrap_or(Space::Private);
        let is_simple =
            variable.ty.is_scalar() || matches!(variable.ty.form, Form::Event | Form::Opaque);
        let region = if is_persistent {
            self.add_global(index, None, Storage::Persistent)
        } else if space == Space::Local || variable.is_pointed_to || !is_simple {
            self.add(index, None, space)
        } else {
            return;
        };
        self.region_of.insert(index, region);
    }
}

pub(super) fn solve(
    tree: &Tree,
    calls: &Calls,
    persistent: &Persistent,
) -> Result<Pointers, Error> {
    let mut solver = Solver {
        tree,
        calls,
        pointers: Pointers::default(),
        cells: HashMap::new(),
        instance: InstanceId::KERNEL,
        has_grown: true,
        has_settled: false,
        of_unknown_origin: HashSet::new(),
    };
    solver.find_regions(persistent)?;
    // An integer without targets counts as an address of unknown origin only after a first fixed point.
    for has_settled in [false, true] {
        (solver.has_settled, solver.has_grown) = (has_settled, true);
        while std::mem::take(&mut solver.has_grown) {
            for instance in calls.instances.keys() {
                solver.instance = instance;
                solver.value(calls.body(tree, instance));
            }
        }
    }
    let mut pointers = solver.pointers;
    let mut targets = pointers.targets.values();
    if pointers.loads_pointers || targets.any(|it| it.contains(&RegionId::UNKNOWN)) {
        let heap = pointers.add_global(VariableId::HEAP, None, Storage::Heap);
        pointers.regions[heap].is_reinterpreted = true;
        pointers.heap = Some(heap);
    }
    Ok(pointers)
}

struct Solver<'a> {
    tree: &'a Tree,
    calls: &'a Calls,
    pointers: Pointers,
    cells: HashMap<Cell, Targets>,
    instance: InstanceId,
    has_grown: bool,
    has_settled: bool,
    /// The casts from integers that derive from no pointer.
    of_unknown_origin: HashSet<NodeInstance>,
}

impl Solver<'_> {
    fn find_regions(&mut self, persistent: &Persistent) -> Result<(), Error> {
        let Self { tree, calls, .. } = *self;
        let functions: BTreeSet<_> = calls.instances.iter().map(|it| it.function).collect();
        let mut variables = BTreeSet::new();
        for function in functions.into_iter().map(|index| &tree.functions[index]) {
            variables.extend(&function.parameters);
            function.body.iter().for_each(|body| {
                body.each(&mut |node| {
                    if let Kind::Variable(variable) | Kind::Declare(variable) = node.kind {
                        variables.insert(variable);
                    }
                });
            });
        }
        tree.add_first_targets(&mut variables);
        let later = variables
            .iter()
            .flat_map(|&it| persistent.later_targets(tree, it));
        variables.extend(Vec::from_iter(later));
        tree.add_first_targets(&mut variables);
        for &index in &variables {
            persistent.admit(tree, index)?;
            let is_persistent = persistent.offsets.contains_key(&index);
            (self.pointers).add_variable(index, &tree.variables[index], is_persistent);
        }
        for index in variables {
            let variable = &tree.variables[index];
            let cell = self.pointers.cell(tree, InstanceId::KERNEL, index);
            let region_of = |target| self.pointers.region_of[target];
            let later = persistent.later_targets(tree, index);
            let targets = variable.first_targets.iter().chain(&later);
            self.store(cell, &targets.map(region_of).collect());
            // Another kernel may change it, and a literal is in no region.
            let is_known = variable.first_targets.len() as u64 == variable.ty.pointers();
            let is_moved = persistent.offsets.contains_key(&index);
            let is_preset = (variable.scope == Scope::Program || is_moved) && !is_known;
            if variable.ty.has_pointer() && (is_preset || (is_moved && !variable.is_fixed())) {
                self.fill_from_outside(cell);
            }
        }
        let kernel = calls.function(tree, InstanceId::KERNEL);
        for (argument, &parameter) in kernel.parameters.iter().enumerate() {
            let ty = &tree.variables[parameter].ty;
            let cell = self.pointers.cell(tree, InstanceId::KERNEL, parameter);
            if let Some(pointee) = ty.pointee() {
                let space = pointee.space.unwrap_or(Space::Global);
                let region = self.pointers.add(parameter, Some(argument), space);
                self.store(cell, &Targets::from([region]));
                if space != Space::Local && pointee.has_pointer() {
                    self.fill_from_outside(Cell::Region(region));
                }
            } else if ty.has_pointer() {
                self.fill_from_outside(cell);
            } else if ty.image_shape().is_some() {
                (self.pointers).add_global(parameter, Some(argument), Storage::Image);
            }
        }
        Ok(())
    }

    fn fill_from_outside(&mut self, cell: Cell) {
        self.store(cell, &Targets::from([RegionId::UNKNOWN]));
    }

    fn store(&mut self, cell: Cell, targets: &Targets) {
        if !targets.is_empty() {
            let held = self.cells.entry(cell).or_default();
            self.has_grown |= !targets.is_subset(held);
            held.extend(targets);
        }
    }

    fn load(&self, cells: &[Cell]) -> Targets {
        let held = cells.iter().filter_map(|cell| self.cells.get(cell));
        let unknown = cells
            .contains(&Cell::Region(RegionId::UNKNOWN))
            .then_some(RegionId::UNKNOWN);
        held.flatten().copied().chain(unknown).collect()
    }

    /// The cells that an lvalue may be part of. For a temporary, its value instead.
    fn cells(&mut self, lvalue: &Node) -> (Vec<Cell>, Targets) {
        if let Some(whole) = lvalue.whole() {
            if lvalue.kind == Kind::Subscript {
                self.value(lvalue.index());
            }
            return self.cells(whole);
        }
        if let Kind::Variable(variable) = lvalue.kind {
            return (
                vec![self.pointers.cell(self.tree, self.instance, variable)],
                Targets::new(),
            );
        }
        let Some(pointer) = lvalue.pointer() else {
            return (Vec::new(), self.value(lvalue));
        };
        if lvalue.kind == Kind::Subscript {
            self.value(lvalue.index());
        }
        (
            self.follow(pointer).into_iter().map(Cell::Region).collect(),
            Targets::new(),
        )
    }

    /// Evaluates a pointer that is about to be used, and notes where it leads.
    fn follow(&mut self, pointer: &Node) -> Targets {
        let mut targets = self.value(pointer);
        if let Some(to) = pointer.ty.pointee() {
            self.keep_to_space(&mut targets, to);
        }
        self.pointers
            .targets
            .insert((self.instance, pointer.id), targets.clone());
        targets
    }

    /// Drops the targets that a pointer to this type cannot have.
    fn keep_to_space(&self, targets: &mut Targets, pointee: &Qualified) {
        let space = pointee.space.unwrap_or(Space::Private);
        targets.retain(|&target| {
            let region = self.pointers.regions.get(target);
            space == Space::Generic || region.is_none_or(|it| it.space == space)
        });
    }

    fn contents(&mut self, lvalue: &Node) -> Targets {
        let (cells, mut targets) = self.cells(lvalue);
        let is_plain = matches!(lvalue.without_parens().kind, Kind::Variable(_))
            && matches!(cells[..], [Cell::Variable(..)]);
        self.pointers.loads_pointers |= lvalue.ty.pointee().is_some() && !is_plain;
        if !is_float(&lvalue.ty) {
            targets.extend(self.load(&cells));
        }
        targets
    }

    fn value(&mut self, node: &Node) -> Targets {
        match node.kind {
            Kind::Load | Kind::Step(_) => self.contents(node.operand()),
            Kind::Variable(_) | Kind::Subscript | Kind::Deref => self.contents(node),
            Kind::Member { .. } | Kind::Components { .. } => self.contents(node),
            Kind::Address | Kind::Decay => {
                let region = |cell| {
                    if let Cell::Region(region) = cell {
                        region
                    } else {
                        RegionId::UNKNOWN
                    }
                };
                let (cells, _) = self.cells(node.operand());
                let root = node.operand().root();
                let is_temporary = root.pointer().is_none() && cells.is_empty();
                cells
                    .into_iter()
                    .map(region)
                    .chain(is_temporary.then_some(RegionId::UNKNOWN))
                    .collect()
            }
            Kind::Assign | Kind::Update(_) => {
                let mut targets = self.value(node.right());
                let (cells, _) = self.cells(node.left());
                if node.kind != Kind::Assign && node.ty.pointee().is_some() {
                    targets.clear();
                }
                cells.iter().for_each(|&cell| self.store(cell, &targets));
                if node.kind == Kind::Assign {
                    targets
                } else {
                    self.load(&cells)
                }
            }
            Kind::Declare(variable) => {
                let targets = self.union(node);
                self.store(
                    self.pointers.cell(self.tree, self.instance, variable),
                    &targets,
                );
                Targets::new()
            }
            Kind::Return => {
                let targets = self.union(node);
                self.store(Cell::Result(self.instance), &targets);
                Targets::new()
            }
            Kind::Cast => self.cast(node),
            Kind::Binary(_) | Kind::Conditional => {
                let mut targets = Targets::new();
                for operand in node.children() {
                    let found = self.value(operand);
                    // An offset adds no targets to a pointer, and a difference has none.
                    if operand.ty.pointee().is_some() == node.ty.pointee().is_some() {
                        targets.extend(found);
                    }
                }
                targets
            }
            Kind::Call(_) | Kind::Builtin(_) | Kind::Asm(_) => self.call(node),
            _ => self.union(node),
        }
    }

    /// The targets of all of a node's children.
    fn union(&mut self, node: &Node) -> Targets {
        node.children()
            .flat_map(|child| self.value(child))
            .collect()
    }

    fn cast(&mut self, cast: &Node) -> Targets {
        let operand = cast.operand();
        let mut targets = self.value(operand);
        match (operand.ty.pointee(), cast.ty.pointee()) {
            (Some(from), Some(to)) if from.element().name != to.element().name => {
                self.reinterpret(&targets, to);
            }
            // An integer may be an address from the host, or from an earlier launch.
            (None, Some(to)) if operand.ty.is_integer() && operand.constant() != Some(0) => {
                self.keep_to_space(&mut targets, to);
                self.reinterpret(&targets, to);
                if targets.is_empty() && self.has_settled {
                    self.of_unknown_origin.insert((self.instance, cast.id));
                }
                if self.of_unknown_origin.contains(&(self.instance, cast.id)) {
                    targets.insert(RegionId::UNKNOWN);
                }
            }
            _ => {}
        }
        targets
    }

    /// Notes that regions are used as another type than their own.
    fn reinterpret(&mut self, targets: &Targets, to: &Qualified) {
        for &target in targets.iter().filter(|&&it| it != RegionId::UNKNOWN) {
            let region = &mut self.pointers.regions[target];
            region.is_reinterpreted = true;
            if region.argument.is_some() && region.space != Space::Local && to.has_pointer() {
                self.fill_from_outside(Cell::Region(target));
            }
        }
    }

    fn call(&mut self, call: &Node) -> Targets {
        let arguments: Vec<_> = call.children().map(|it| self.follow(it)).collect();
        let Some(callee) = self.calls.callee(self.instance, call) else {
            let targets: Targets = arguments.into_iter().flatten().collect();
            return match call.ty.pointee() {
                Some(_) if targets.is_empty() => Targets::from([RegionId::UNKNOWN]),
                None if call.children().any(|it| it.ty.pointee().is_some()) => Targets::new(),
                _ => targets,
            };
        };
        let function = self.calls.function(self.tree, callee);
        for (&parameter, targets) in function.parameters.iter().zip(&arguments) {
            self.store(self.pointers.cell(self.tree, callee, parameter), targets);
        }
        self.load(&[Cell::Result(callee)])
    }
}

fn is_float(ty: &Qualified) -> bool {
    matches!(ty.form, Form::Number(crate::Number::Float))
}
