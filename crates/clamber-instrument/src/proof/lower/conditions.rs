//! Conditions, which become branches.

use super::vectors::shape;
use super::{Lowering, is_followed};
use crate::ids::{MarkId, VariableId};
use crate::proof::skeleton::{Instruction, Integer, Operand, Operation, Test};
use crate::syntax::{Kind, Node};

/// A condition on values that have all been evaluated, as those of vectors are.
enum Formula {
    /// It holds if the test has this result.
    Test(Test, bool),
    /// Any part that has this truth decides it.
    Junction(bool, Vec<Formula>),
}

/// A comparison as a [`Test`]: whether that is of order, whether its sides are exchanged, and the
/// result that it has if the comparison holds.
fn comparison(symbol: &str) -> Option<(bool, bool, bool)> {
    Some(match symbol {
        "<" => (true, false, true),
        ">" => (true, true, true),
        "<=" => (true, true, false),
        ">=" => (true, false, false),
        "==" => (false, false, true),
        "!=" => (false, false, false),
        _ => return None,
    })
}

/// Whether a node is a short vector of comparisons, whose components are 0 or -1.
fn is_mask(node: &Node) -> bool {
    let node = node.without_parens();
    shape(&node.ty).is_some()
        && match &node.kind {
            Kind::Binary(it) if ["&", "&&", "|", "||"].contains(&it.as_str()) => {
                node.children().all(is_mask)
            }
            Kind::Binary(it) => comparison(it).is_some(),
            _ => false,
        }
}

/// Whether a node is a scalar condition, whose value is 0 or 1.
pub(super) fn is_condition(node: &Node) -> bool {
    node.ty.is_scalar()
        && match &node.kind {
            Kind::Unary(symbol) => symbol == "!",
            Kind::Binary(it) => it == "&&" || it == "||" || comparison(it).is_some(),
            Kind::Cast => node.ty.name == "bool",
            Kind::Builtin(it) if it == "all" || it == "any" => {
                matches!(node.arguments(), [mask] if is_mask(mask))
            }
            _ => false,
        }
}

impl<'a> Lowering<'a> {
    /// The value of a condition.
    pub fn truth(&mut self, node: &'a Node) -> Option<Operand> {
        let slot = self.new_slot();
        self.scoped(|it| {
            let end = it.new_mark();
            it.emit(Instruction::Store(slot, Operand::Constant(0)));
            it.branch(node, false, end)?;
            it.emit(Instruction::Store(slot, Operand::Constant(1)));
            it.emit(Instruction::Label(end));
            Some(())
        })?;
        Some(self.compute(Operation::Load(slot)))
    }

    /// Remembers the condition that a variable holds, if nothing in it can change. A test of the
    /// variable then says as much about the ids as the condition would.
    pub fn note_guard(&mut self, id: VariableId, initializer: &'a Node) {
        let is_fixed = |id: &VariableId| {
            self.frame
                .homes
                .get(id)
                .is_some_and(|it| it.slot.is_none() && it.value != Operand::Unknown)
        };
        let may_change = &mut |it: &Node| match &it.kind {
            Kind::Variable(variable) => !is_fixed(variable),
            Kind::Builtin(name) => super::builtins::query(name).is_none(),
            Kind::Constant(_) | Kind::Load | Kind::Cast | Kind::Paren => false,
            kind => !matches!(kind, Kind::Unary(_) | Kind::Binary(_)),
        };
        let is_own = &mut |it: &Node| it.kind == Kind::Variable(id);
        if is_fixed(&id)
            && is_condition(initializer.bare())
            && !initializer.any(may_change)
            && !initializer.any(is_own)
        {
            self.frame.guards.insert(id, initializer.bare());
        }
    }

    /// Jumps if a condition's truth is `when`.
    pub fn branch(&mut self, node: &'a Node, when: bool, to: MarkId) -> Option<()> {
        let guard = node.variable().and_then(|it| self.frame.guards.get(&it));
        let node = guard.copied().unwrap_or(node.without_parens());
        let (is_less, holds, sides) = match &node.kind {
            Kind::Cast if is_condition(node) || is_condition(node.operand().without_parens()) => {
                return self.branch(node.operand(), when, to);
            }
            Kind::Unary(_) if is_condition(node) => return self.branch(node.operand(), !when, to),
            Kind::Builtin(name) if is_condition(node) => {
                let formula = Formula::Junction(name == "any", self.mask(node.first_argument())?);
                self.branch_on(&formula, when, to);
                return Some(());
            }
            Kind::Binary(symbol) if is_condition(node) => match comparison(symbol) {
                Some((is_less, is_exchanged, holds)) => {
                    let mut sides = [self.value(node.left())?, self.value(node.right())?];
                    sides.rotate_left(is_exchanged.into());
                    (is_less, holds, (&node.left().ty, sides))
                }
                None => {
                    let (decisive, end) = (symbol == "||", self.new_mark());
                    let first = if when == decisive { to } else { end };
                    self.branch(node.left(), decisive, first)?;
                    self.branch(node.right(), when, to)?;
                    self.emit(Instruction::Label(end));
                    return Some(());
                }
            },
            _ => {
                let sides = [self.value(node)?, Operand::Constant(0)];
                (false, false, (&node.ty, sides))
            }
        };
        let (ty, sides) = sides;
        let [left, right] = sides.map(|it| {
            if is_followed(ty) {
                it
            } else {
                Operand::Unknown
            }
        });
        let test = Test {
            is_less,
            ty: Integer::of(ty).unwrap_or(Integer::LONG),
            left,
            right,
        };
        self.emit(Instruction::Branch(test, holds == when, to));
        Some(())
    }

    /// Evaluates a node that [is a mask](is_mask), and gives the condition in each component.
    fn mask(&mut self, node: &'a Node) -> Option<Vec<Formula>> {
        let node = node.without_parens();
        let Kind::Binary(symbol) = &node.kind else {
            return None;
        };
        let Some((is_less, is_exchanged, holds)) = comparison(symbol) else {
            let pairs = self
                .mask(node.left())?
                .into_iter()
                .zip(self.mask(node.right())?);
            let join = |(a, b)| Formula::Junction(symbol.starts_with('|'), vec![a, b]);
            return Some(pairs.map(join).collect());
        };
        let ty = shape(&node.left().ty).map_or(Integer::LONG, |it| it.0);
        let mut sides = [node.left(), node.right()].map(|side| {
            let value = self.value(side)?;
            Some(self.operand_components(side, value, ty).unwrap_or_default())
        });
        sides.rotate_left(is_exchanged.into());
        let [left, right] = sides;
        let sides = [left?, right?];
        let test = |index| {
            let [left, right] =
                (sides.each_ref()).map(|it| it.get(index).copied().unwrap_or(Operand::Unknown));
            Formula::Test(
                Test {
                    is_less,
                    ty,
                    left,
                    right,
                },
                holds,
            )
        };
        Some((0..shape(&node.ty)?.1).map(test).collect())
    }

    fn branch_on(&mut self, formula: &Formula, when: bool, to: MarkId) {
        match *formula {
            Formula::Test(test, holds) => self.emit(Instruction::Branch(test, holds == when, to)),
            Formula::Junction(decisive, ref parts) => {
                let end = self.new_mark();
                let [decided, undecided] = if when == decisive {
                    [to, end]
                } else {
                    [end, to]
                };
                parts
                    .iter()
                    .for_each(|it| self.branch_on(it, decisive, decided));
                self.emit(Instruction::Jump(undecided));
                self.emit(Instruction::Label(end));
            }
        }
    }
}
