//! From a kernel's syntax tree to its [`Skeleton`]. This file has the functions and the statements.

mod builtins;
mod conditions;
mod expressions;
mod places;
mod prune;
mod vectors;

use std::collections::{BTreeSet, HashMap, HashSet};

use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::skeleton::{self, Instruction, Integer, Loop, Operand, Operation, Skeleton, Test};
use crate::Space;
use crate::analysis::{Analysis, LoopKind};
use crate::emit::Checks;
use crate::ids::{AccessId, InstanceId, LabelId, MarkId, NodeId, RegionId, SlotId};
use crate::ids::{UnitId, VariableId};
use crate::model::{Region, Storage};
use crate::source::Unit;
use crate::syntax::{Kind, Node, Qualified, Record};
use vectors::Components;

/// A kernel has no skeleton if it is larger than this with its calls expanded, or if its loops are
/// nested more deeply.
const MAX_NODES: usize = 400_000;
const MAX_LOOP_DEPTH: usize = 16;

/// Where a scalar variable is.
#[derive(Clone, Copy)]
struct Home {
    /// What it always holds, unless it has a slot.
    value: Operand,
    slot: Option<SlotId>,
    /// Set if it is declared without a value.
    flag: Option<usize>,
}

/// A function that is being inlined.
#[derive(Default)]
struct Frame<'a> {
    instance: InstanceId,
    homes: HashMap<VariableId, Home>,
    vectors: HashMap<VariableId, Vec<SlotId>>,
    /// The variables that hold a condition which can be tested again in their place.
    guards: HashMap<VariableId, &'a Node>,
    result: SlotId,
    result_components: Vec<SlotId>,
    end: MarkId,
    /// The labels that are still ahead.
    labels: HashMap<LabelId, MarkId>,
    breaks: Vec<MarkId>,
    continues: Vec<MarkId>,
}

struct Lowering<'a> {
    analysis: &'a Analysis<'a>,
    units: &'a TiSlice<UnitId, Unit>,
    regions: &'a TiSlice<RegionId, Region>,
    checks: Checks,
    /// The region that a variable is, where it is one.
    region_of: HashMap<VariableId, RegionId>,
    skeleton: Skeleton,
    frame: Frame<'a>,
    /// The earliest label that the current statement has jumped to.
    earliest_target: MarkId,
    /// The value of each subscript's index.
    indices: HashMap<NodeId, Operand>,
    /// The components of the vectors that have been evaluated and not yet used.
    components: HashMap<NodeId, Vec<Operand>>,
    /// The structs whose layout has been looked at.
    records: HashSet<*const Record>,
    is_lowered: TiVec<AccessId, bool>,
    nodes: usize,
    loop_depth: usize,
}

/// `None` if the kernel is too large, or has a jump that a skeleton cannot express.
pub(crate) fn lower(
    analysis: &Analysis,
    units: &TiSlice<UnitId, Unit>,
    regions: &TiSlice<RegionId, Region>,
    checks: Checks,
) -> Option<Skeleton> {
    let variables = analysis.regions.iter_enumerated();
    let variables = variables.filter(|it| it.1.argument.is_none() && it.1.storage != Storage::Heap);
    let mut lowering = Lowering {
        analysis,
        units,
        regions,
        checks,
        region_of: variables.map(|(id, it)| (it.variable, id)).collect(),
        skeleton: Skeleton::default(),
        frame: Frame::default(),
        earliest_target: MarkId::default(),
        indices: HashMap::new(),
        records: HashSet::new(),
        components: HashMap::new(),
        is_lowered: ti_vec![false; analysis.accesses.len()],
        nodes: 0,
        loop_depth: 0,
    };
    let arguments = lowering.kernel_arguments();
    lowering.inline(InstanceId::KERNEL, arguments, 0)?;

    let Lowering {
        mut skeleton,
        is_lowered,
        ..
    } = lowering;
    let mut rivals = BTreeSet::new();
    for (access, is_lowered) in analysis.accesses.iter().zip(is_lowered) {
        let is_shared = access.regions.len() > 1;
        rivals.extend(is_shared.then(|| access.regions.clone()));
        // The device tells private variables apart by their lives, which a skeleton lacks.
        let is_private = |it: &RegionId| regions[*it].space == Space::Private;
        if !is_lowered || (is_shared && access.regions.iter().any(is_private)) {
            skeleton.hidden.extend(&access.regions);
        }
        skeleton.needs_device |= !is_lowered || access.regions.is_empty();
    }
    skeleton.rivals = Vec::from_iter(rivals);
    prune::prune(&mut skeleton);
    Some(skeleton)
}

/// Whether the skeleton follows values of a type.
fn is_followed(ty: &Qualified) -> bool {
    Integer::of(ty).is_some() || ty.pointee().is_some()
}

fn next_id<T: From<usize>>(count: &mut usize) -> T {
    *count += 1;
    (*count - 1).into()
}

impl<'a> Lowering<'a> {
    fn emit(&mut self, instruction: Instruction) {
        use Instruction::{Branch, Jump, Poll};
        if let Jump(to) | Branch(_, _, to) | Poll(to) = instruction {
            self.earliest_target = self.earliest_target.min(to);
        }
        self.skeleton.code.push(instruction);
    }

    fn compute(&mut self, operation: Operation) -> Operand {
        let value = next_id(&mut self.skeleton.values);
        self.emit(Instruction::Let(value, operation));
        Operand::Value(value)
    }

    fn new_mark(&mut self) -> MarkId {
        next_id(&mut self.skeleton.marks)
    }

    fn new_slot(&mut self) -> SlotId {
        next_id(&mut self.skeleton.slots)
    }

    /// Lowers code that has branches. If no jump leaves it, they are forgotten at its end.
    fn scoped(&mut self, inside: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let scope = self.new_mark();
        let outer = std::mem::replace(&mut self.earliest_target, scope);
        self.emit(Instruction::Save(scope));
        inside(self)?;
        if self.earliest_target == scope {
            self.emit(Instruction::Restore(scope));
        }
        self.earliest_target = self.earliest_target.min(outer);
        Some(())
    }

    fn kernel_arguments(&mut self) -> Vec<(Operand, Components)> {
        let analysis = self.analysis;
        let parameters = analysis.function(InstanceId::KERNEL).parameters.iter();
        let argument = |(index, &parameter): (usize, &VariableId)| {
            let ty = &analysis.tree.variables[parameter].ty;
            let region = analysis.regions.position(|it| it.argument == Some(index));
            let part = |ty: Integer, number: usize| {
                let start = number as i128 * i128::from(ty.bits / 8);
                Operation::Argument(index, Operand::Constant(start), ty)
            };
            let value = match (Integer::of(ty), ty.pointee().and(region)) {
                (Some(ty), _) => self.compute(part(ty, 0)),
                (_, Some(region)) => self.compute(Operation::Address(region)),
                _ => Operand::Unknown,
            };
            (value, self.compute_components(ty, part))
        };
        parameters.enumerate().map(argument).collect()
    }

    /// Lowers a function in place, and gives its result, which has so many `components`.
    fn inline(
        &mut self,
        instance: InstanceId,
        arguments: Vec<(Operand, Components)>,
        components: usize,
    ) -> Option<(Operand, Components)> {
        let (function, body) = (
            self.analysis.function(instance),
            self.analysis.body(instance),
        );
        let result = self.new_slot();
        self.emit(Instruction::Store(result, Operand::Unknown));
        let components = Vec::from_iter((0..components).map(|_| self.new_slot()));
        self.store_components(&components, None);
        self.scoped(|it| {
            let mut frame = Frame {
                instance,
                result,
                result_components: components.clone(),
                end: it.new_mark(),
                ..Frame::default()
            };
            for statement in body.statements() {
                if let Kind::Label(label) = statement.kind {
                    frame.labels.insert(label, it.new_mark());
                }
            }
            let caller = std::mem::replace(&mut it.frame, frame);
            for (&parameter, (value, vector)) in function.parameters.iter().zip(arguments) {
                it.bind(parameter, Some(value));
                it.bind_vector(parameter, vector);
            }
            for mut statement in body.statements() {
                if let Kind::Label(label) = statement.kind {
                    let mark = it.frame.labels.remove(&label)?;
                    it.emit(Instruction::Label(mark));
                    statement = statement.statement();
                }
                it.statement(statement)?;
            }
            let end = std::mem::replace(&mut it.frame, caller).end;
            it.emit(Instruction::Label(end));
            Some(())
        })?;
        let mut load = |slot| self.compute(Operation::Load(slot));
        let value = load(result);
        Some((
            value,
            (!components.is_empty()).then(|| components.into_iter().map(load).collect()),
        ))
    }

    /// Brings a variable into scope.
    fn bind(&mut self, id: VariableId, value: Option<Operand>) {
        let variable = &self.analysis.tree.variables[id];
        if let Some(&region) = self.region_of.get(&id) {
            if self.regions[region].has_map && value.is_none() {
                self.emit(Instruction::Declare(region));
            }
            return;
        }
        let home = Home {
            value: value.unwrap_or(Operand::Unknown),
            slot: (is_followed(&variable.ty) && !variable.is_fixed()).then(|| self.new_slot()),
            flag: value.is_none().then(|| next_id(&mut self.skeleton.flags)),
        };
        if let Some(slot) = home.slot {
            self.emit(Instruction::Store(slot, home.value));
        }
        if let Some(flag) = home.flag {
            self.emit(Instruction::SetFlag(flag, false));
        }
        self.frame.homes.insert(id, home);
    }

    fn statement(&mut self, node: &'a Node) -> Option<()> {
        let target = match node.kind {
            Kind::Block | Kind::Declarations | Kind::Attributed => {
                return node.children().try_for_each(|it| self.statement(it));
            }
            Kind::Declare(variable) => return self.declare(variable, node.value()),
            Kind::If => {
                let arm = |it: &mut Self, arm| it.statement(arm);
                return self.choose(node.condition(), node.arms(), arm);
            }
            Kind::For | Kind::While | Kind::Do => return self.scoped(|it| it.repeat(node)),
            Kind::Switch => return self.scoped(|it| it.switch(node)),
            // These are inside another statement, which a jump would enter halfway.
            Kind::Case | Kind::Label(_) => return None,
            Kind::Goto(label) => *self.frame.labels.get(&label)?,
            Kind::Break => *self.frame.breaks.last()?,
            Kind::Continue => *self.frame.continues.last()?,
            Kind::Return => {
                if let Some(result) = node.value() {
                    let (value, vector) = (self.value(result)?, self.take_components(result));
                    self.emit(Instruction::Store(self.frame.result, value));
                    self.store_components(&self.frame.result_components.clone(), vector);
                }
                self.frame.end
            }
            _ => return self.value(node).map(drop),
        };
        self.emit(Instruction::Jump(target));
        Some(())
    }

    fn declare(&mut self, id: VariableId, initializer: Option<&'a Node>) -> Option<()> {
        (!self.analysis.tree.variables[id].can_be_skipped).then_some(())?;
        let Some(initializer) = initializer else {
            self.bind(id, None);
            self.bind_vector(id, None);
            return Some(());
        };
        if initializer.any(&mut |it| it.kind == Kind::Variable(id)) {
            self.skeleton.needs_device = true;
            self.skeleton.hidden.extend(self.region_of.get(&id));
        }
        let value = self.value(initializer)?;
        self.bind(id, Some(value));
        self.note_guard(id, initializer);
        let vector = self.take_components(initializer);
        self.bind_vector(id, vector);
        Some(())
    }

    /// Lowers the first of `arms` for where a condition holds, and any second for where it does not.
    fn choose(
        &mut self,
        condition: &'a Node,
        arms: &'a [Node],
        mut lower: impl FnMut(&mut Self, &'a Node) -> Option<()>,
    ) -> Option<()> {
        self.scoped(|it| {
            let (otherwise, end) = (it.new_mark(), it.new_mark());
            it.branch(condition, false, otherwise)?;
            lower(it, &arms[0])?;
            it.emit(Instruction::Jump(end));
            it.emit(Instruction::Label(otherwise));
            arms[1..].iter().try_for_each(|arm| lower(it, arm))?;
            it.emit(Instruction::Label(end));
            Some(())
        })
    }

    fn switch(&mut self, node: &'a Node) -> Option<()> {
        let (ty, left) = (
            Integer::of(&node.condition().ty)?,
            self.value(node.condition())?,
        );
        let body = Some(node.statement()).filter(|it| it.kind == Kind::Block)?;
        let end = self.new_mark();
        let (mut default, mut parts) = (end, Vec::new());
        for mut statement in body.statements() {
            let mark = self.new_mark();
            while statement.kind == Kind::Case {
                match statement.children().as_slice() {
                    [_] => default = mark,
                    [value, _] => {
                        let test = Test {
                            is_less: false,
                            ty,
                            left,
                            right: self.value(value)?,
                        };
                        self.emit(Instruction::Branch(test, true, mark));
                    }
                    _ => return None,
                }
                statement = statement.statement();
            }
            parts.push((mark, statement));
        }
        self.emit(Instruction::Jump(default));
        self.frame.breaks.push(end);
        for (mark, statement) in parts {
            self.emit(Instruction::Label(mark));
            self.statement(statement)?;
        }
        self.frame.breaks.pop();
        self.emit(Instruction::Label(end));
        Some(())
    }

    fn repeat(&mut self, node: &'a Node) -> Option<()> {
        let parts = node.as_loop()?;
        parts.start.map_or(Some(()), |it| self.statement(it))?;
        self.loop_depth += 1;
        (self.loop_depth <= MAX_LOOP_DEPTH).then_some(())?;
        let kind = self
            .analysis
            .loop_kinds
            .get(&(self.frame.instance, node.id));
        let has_watchdog = !matches!(kind, Some(LoopKind::Counted));
        self.skeleton.needs_device |= matches!(kind, Some(LoopKind::SpinWait { .. }));
        let (exit, first_own_slot) = (self.new_mark(), SlotId::from(self.skeleton.slots));
        let outer = std::mem::take(&mut self.skeleton.code);
        let test = |it: &mut Self| {
            (parts.condition).map_or(Some(()), |condition| it.branch(condition, false, exit))?;
            if has_watchdog {
                it.emit(Instruction::Poll(exit));
            }
            Some(())
        };
        if node.kind != Kind::Do {
            test(self)?;
        }
        self.frame.breaks.push(exit);
        self.scoped(|it| {
            let next = it.new_mark();
            it.frame.continues.push(next);
            it.statement(parts.body)?;
            it.frame.continues.pop();
            it.emit(Instruction::Label(next));
            Some(())
        })?;
        self.frame.breaks.pop();
        parts.step.map_or(Some(()), |it| self.statement(it))?;
        if node.kind == Kind::Do {
            test(self)?;
        }
        self.loop_depth -= 1;

        let body = std::mem::replace(&mut self.skeleton.code, outer);
        let (mut carried, mut has_barrier) = (BTreeSet::new(), false);
        skeleton::each(&body, &mut |it| match *it {
            Instruction::Store(slot, _) if slot < first_own_slot => _ = carried.insert(slot),
            Instruction::Barrier { .. } => has_barrier = true,
            _ => {}
        });
        self.emit(Instruction::Loop(Box::new(Loop {
            exit,
            body,
            carried: Vec::from_iter(carried),
            has_barrier,
            has_watchdog,
        })));
        self.emit(Instruction::Label(exit));
        Some(())
    }
}
