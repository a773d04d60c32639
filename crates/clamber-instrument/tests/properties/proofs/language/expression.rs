//! Compiles expressions, each of which leaves one value on the stack.

use super::code::{Shape, Step};
use super::statement::{Compiler, require};
use super::types::{INT, LONG, UINT, ULONG};
use super::{Form, Node, Space, Type, Word};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// What a pointer on the stack points to.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    is_const: bool,
    ty: Type,
}

impl Place {
    fn behind(pointer: Type) -> Option<Self> {
        match pointer {
            Type::Pointer {
                space,
                is_const,
                to,
            } => Some(Self {
                space,
                is_const,
                ty: *to,
            }),
            _ => None,
        }
    }

    fn pointer_to(self, ty: Type) -> Type {
        Type::Pointer {
            space: self.space,
            is_const: self.is_const,
            to: ty.kept(),
        }
    }

    fn writable(self) -> Option<Self> {
        let is_fixed = self.is_const || self.space == Space::Constant;
        (!is_fixed && !matches!(self.ty, Type::Array(..))).then_some(self)
    }
}

/// Whether one part may change a variable that another mentions, with nothing to order the two.
fn is_unsequenced(node: &Node) -> bool {
    if matches!(node.form, Form::Binary("&&" | "||" | ",") | Form::Choice) {
        return false;
    }
    let changed = |node: &Node| match node.form {
        Form::Assign(_) | Form::Postfix(_) | Form::Prefix("++" | "--" | "&") => {
            Some(node.parts[0].form).filter(|it| matches!(it, Form::Name(_)))
        }
        _ => None,
    };
    let parts = Vec::from_iter(node.parts.iter().map(Node::all));
    let mentions = |name| {
        parts
            .iter()
            .filter(|all| all.iter().any(|it| it.form == name))
            .count()
    };
    let mut names = parts.iter().flatten().filter_map(|it| changed(it));
    names.any(|name| mentions(name) > 1)
}

impl Compiler<'_> {
    pub(super) fn value_as(&mut self, node: &Node, ty: Type) -> Option<()> {
        let from = self.value(node)?;
        self.convert(from, ty)
    }

    /// As an assignment does.
    fn convert(&mut self, from: Type, to: Type) -> Option<()> {
        match (Place::behind(from), Place::behind(to)) {
            (Some(from), Some(to)) => {
                require(from.space == to.space && from.ty == to.ty && from.is_const <= to.is_const)
            }
            _ if from == to => require(to != Type::Void),
            _ => {
                self.emit([Step::Convert(from, to)]);
                require(from.is_number() && to.is_number())
            }
        }
    }

    fn lvalue(&mut self, node: &Node) -> Option<Place> {
        let parts = &node.parts[..];
        require(!is_unsequenced(node))?;
        match node.form {
            Form::Name(name) => {
                let number = *self.scopes.iter().rev().find_map(|it| it.get(name))?;
                self.emit([Step::Address(number)]);
                let variable = &self.code.variables[number];
                Some(Place {
                    space: variable.space,
                    is_const: false,
                    ty: variable.ty,
                })
            }
            Form::Prefix("*") => Place::behind(self.value(&parts[0])?),
            Form::Index => {
                let (element, length) = self.elements(&parts[0])?;
                require(self.value(&parts[1])?.is_integer())?;
                let bytes = element.ty.bytes() as i128;
                self.emit([Step::Offset { bytes, length }]);
                Some(element)
            }
            Form::Member(name) => {
                let whole = self.lvalue(&parts[0])?;
                let (offset, ty) = whole.ty.member(name)?;
                self.emit([
                    Step::Push(offset as i128),
                    Step::Offset {
                        bytes: 1,
                        length: None,
                    },
                ]);
                Some(Place { ty, ..whole })
            }
            _ => None,
        }
    }

    /// The first element of an array or behind a pointer, and the length that a subscript must keep to.
    fn elements(&mut self, base: &Node) -> Option<(Place, Option<usize>)> {
        if !matches!(base.form, Form::Name(_) | Form::Index | Form::Member(_)) {
            return Some((Place::behind(self.value(base)?)?, None));
        }
        let whole = self.lvalue(base)?;
        let Type::Array(&ty, length) = whole.ty else {
            self.emit([Step::Load(Shape::of(whole.ty))]);
            return Some((Place::behind(whole.ty)?, None));
        };
        // The checker allows the old idiom `rows[0][i]`. The oracle folds no constants, so a row that
        // is constant must be a literal.
        let row = base.parts.get(1);
        let varies = |it: &Node| {
            it.all()
                .iter()
                .any(|it| matches!(it.form, Form::Name(_) | Form::Call(_)))
        };
        require(row.is_none_or(|it| it.parts.is_empty() || varies(it)))?;
        let is_first_row = row.is_some_and(|it| matches!(it.form, Form::Number(0, _)));
        Some((Place { ty, ..whole }, (!is_first_row).then_some(length)))
    }

    pub(super) fn value(&mut self, node: &Node) -> Option<Type> {
        let parts = &node.parts[..];
        require(!is_unsequenced(node))?;
        Some(match node.form {
            Form::Number(value, ty) => {
                self.emit([Step::Push(value)]);
                (value >= 0 && ty.wrap(value) == value).then_some(ty)?
            }
            Form::Name("CLK_LOCAL_MEM_FENCE") => self.value(&Node::int(1))?,
            Form::Name("CLK_GLOBAL_MEM_FENCE") => self.value(&Node::int(2))?,
            Form::Member(name) if matches!(parts[0].form, Form::Call(_)) => {
                let (offset, ty) = self.value(&parts[0])?.member(name)?;
                self.emit([Step::Extract(offset, ty)]);
                ty
            }
            Form::Name(_) | Form::Prefix("*") | Form::Index | Form::Member(_) => {
                let place = self.lvalue(node)?;
                if let Type::Array(element, _) = place.ty {
                    self.emit([Step::Release]);
                    return Some(place.pointer_to(*element));
                }
                self.emit([Step::Load(Shape::of(place.ty))]);
                place.ty
            }
            Form::Prefix("&") => {
                let place = self.lvalue(&parts[0])?;
                self.emit([Step::Release]);
                place.pointer_to(place.ty)
            }
            Form::Prefix(twice @ ("++" | "--")) => {
                self.assign(&twice[1..], &parts[0], &Node::int(1))?
            }
            Form::Postfix(twice) => {
                let ty = self.assign(&twice[1..], &parts[0], &Node::int(1))?;
                require(!matches!(ty, Type::Bool | Type::Float))?;
                let undone =
                    self.binary(if twice == "++" { "-" } else { "+" }, ty, &Node::int(1))?;
                self.convert(undone, ty)?;
                ty
            }
            Form::Prefix(operator) => {
                let (left, operator) = match operator {
                    "!" => (0, "=="),
                    "~" => (-1, "^"),
                    "-" => (0, "-"),
                    _ => return None,
                };
                self.emit([Step::Push(left)]);
                self.binary(operator, INT, &parts[0])?
            }
            Form::Binary(",") => {
                self.value(&parts[0])?;
                self.emit([Step::Pop]);
                self.value(&parts[1])?
            }
            Form::Binary(operator @ ("&&" | "||")) => {
                let right = Form::Binary("!=").of([parts[1].clone(), Node::int(0)]);
                match operator {
                    "&&" => self.choice(&parts[0], &right, &Node::int(0))?,
                    _ => self.choice(&parts[0], &Node::int(1), &right)?,
                }
            }
            Form::Binary(operator) => {
                let left = self.value(&parts[0])?;
                self.binary(operator, left, &parts[1])?
            }
            Form::Assign(operator) => self.assign(operator, &parts[0], &parts[1])?,
            Form::Choice => self.choice(&parts[0], &parts[1], &parts[2])?,
            Form::Cast(ty) => {
                match ty {
                    Type::Pointer { space, .. } => {
                        require(Place::behind(self.value(&parts[0])?)?.space == space)?;
                    }
                    Type::Vector(lane, lanes) => {
                        parts.iter().try_for_each(|it| self.value_as(it, *lane))?;
                        self.emit(vec![Step::Duplicate; lanes.checked_sub(parts.len())?]);
                        self.emit([Step::Pack(*lane, lanes)]);
                        require([1, lanes].contains(&parts.len()))?;
                    }
                    _ => self.value_as(&parts[0], ty)?,
                }
                ty
            }
            Form::Call(name) => self.call(name, parts)?,
            _ => return None,
        })
    }

    fn assign(&mut self, operator: Word, target: &Node, value: &Node) -> Option<Type> {
        let ty = self.lvalue(target)?.writable()?.ty;
        let given = if operator.is_empty() {
            self.value(value)?
        } else {
            self.emit([Step::Duplicate, Step::LoadToUpdate(Shape::of(ty))]);
            self.binary(operator, ty, value)?
        };
        self.convert(given, ty)?;
        self.emit([Step::Store(Shape::of(ty))]);
        Some(ty)
    }

    /// The left operand is on the stack.
    fn binary(&mut self, operator: Word, left: Type, right: &Node) -> Option<Type> {
        let right = self.value(right)?;
        let compares = COMPARISONS.contains(&operator);
        if let Some(element) = Place::behind(left) {
            let bytes = element.ty.bytes() as i128;
            match operator {
                "+" if right.is_integer() => self.emit([Step::Offset {
                    bytes,
                    length: None,
                }]),
                "-" if right.is_integer() => self.emit([Step::Offset {
                    bytes: -bytes,
                    length: None,
                }]),
                "-" if left == right => {
                    self.emit([Step::Distance(bytes)]);
                    return Some(LONG);
                }
                _ => {
                    self.emit([
                        Step::Distance(1),
                        Step::Push(0),
                        Step::Binary(operator, [LONG; 3]),
                    ]);
                    return (compares && left == right).then_some(INT);
                }
            }
            return Some(left);
        }
        if let Type::Vector(lane, lanes) = left {
            if right == *lane {
                self.emit(vec![Step::Duplicate; lanes - 1]);
                self.emit([Step::Pack(*lane, lanes)]);
            }
            self.emit([Step::ByLane(operator, *lane, lanes)]);
            require(right == left || right == *lane)?;
            if !compares {
                return Some(left);
            }
            // A comparison that holds gives -1.
            let (bytes, is_signed) = (lane.bytes(), true);
            let lane = Type::Integer { bytes, is_signed };
            self.emit([Step::Push(-1), Step::ByLane("*", lane, lanes)]);
            return Some(Type::Vector(lane.kept(), lanes));
        }
        let takes_floats = compares || ["+", "-", "*", "/"].contains(&operator);
        let suits = |ty: Type| ty.is_integer() || (takes_floats && ty == Type::Float);
        require(suits(left) && suits(right))?;
        let common = match operator {
            "<<" | ">>" => left.promoted(),
            _ => left.common(right),
        };
        self.emit([Step::Binary(operator, [left, right, common])]);
        Some(if compares { INT } else { common })
    }

    fn choice(&mut self, condition: &Node, first: &Node, second: &Node) -> Option<Type> {
        let [otherwise, converts, end] = [(); 3].map(|()| self.label());
        self.test(condition, otherwise)?;
        let first = self.value(first)?;
        self.emit([Step::Jump(converts)]);
        self.place(otherwise);
        let second = self.value(second)?;
        let common = if first.is_number() {
            first.common(second)
        } else {
            first
        };
        self.convert(second, common)?;
        self.emit([Step::Jump(end)]);
        self.place(converts);
        self.convert(first, common)?;
        self.place(end);
        Some(common)
    }

    fn call(&mut self, name: Word, arguments: &[Node]) -> Option<Type> {
        if let Some(&(start, helper)) = self.helpers.get(name) {
            for (argument, (ty, _)) in arguments.iter().zip(&helper.parameters) {
                self.value_as(argument, *ty)?;
            }
            self.emit([Step::Call(start)]);
            return Some(helper.result);
        }
        match (name, arguments) {
            ("barrier", [flags]) => {
                self.value_as(flags, UINT)?;
                self.emit([Step::Barrier]);
                Some(Type::Void)
            }
            ("all" | "any", [mask]) => {
                let Type::Vector(&lane, lanes) = self.value(mask)? else {
                    return None;
                };
                let least = if name == "all" { lanes as i128 } else { 1 };
                let compare = Step::Binary(">=", [INT; 3]);
                self.emit([Step::CountNegative(lane, lanes), Step::Push(least), compare]);
                lane.is_signed().then_some(INT)
            }
            (_, [dimension]) if name.starts_with("get_") => {
                self.value_as(dimension, UINT)?;
                self.emit([Step::WorkItem(name)]);
                Some(ULONG)
            }
            (_, [pointer, operand @ ..]) if name.starts_with("atomic_") => {
                let place = Place::behind(self.value(pointer)?)?.writable()?;
                require([INT, UINT].contains(&place.ty) && place.space != Space::Private)?;
                // The checker takes an update by a constant 0 for a read, which the oracle does not.
                let is_fit = |it: &Node| {
                    matches!(it.form, Form::Name(_) | Form::Index | Form::Number(1.., _))
                };
                require(operand.iter().all(is_fit))?;
                self.value_as(operand.first().unwrap_or(&Node::int(1)), place.ty)?;
                let operator = match &name["atomic_".len()..] {
                    "add" | "inc" => "+",
                    "sub" | "dec" => "-",
                    other => other,
                };
                self.emit([Step::Atomic(operator, Shape::of(place.ty))]);
                Some(place.ty)
            }
            (_, [index, pointer]) if name.starts_with("vload") => {
                let (_, shape) = self.lanes(name, index, pointer)?;
                self.emit([Step::Load(shape)]);
                Some(shape.ty)
            }
            (_, [value, index, pointer]) if name.starts_with("vstore") => {
                let (place, shape) = self.lanes(name, index, pointer)?;
                place.writable()?;
                require(self.value(value)? == shape.ty)?;
                self.emit([Step::Store(shape)]);
                Some(Type::Void)
            }
            _ => self.integer_function(name, arguments),
        }
    }

    /// Leaves the address that `vloadn` or `vstoren` uses.
    fn lanes(&mut self, name: Word, index: &Node, pointer: &Node) -> Option<(Place, Shape)> {
        let lanes: usize = name.trim_start_matches(char::is_alphabetic).parse().ok()?;
        let place = Place::behind(self.value(pointer)?)?;
        self.value_as(index, ULONG)?;
        let (ty, alignment) = (Type::Vector(place.ty.kept(), lanes), place.ty.bytes());
        let bytes = lanes * alignment;
        self.emit([Step::Offset {
            bytes: bytes as i128,
            length: None,
        }]);
        (place.ty.is_number() && ty.bytes() <= 16).then_some((
            place,
            Shape {
                ty,
                bytes,
                alignment,
            },
        ))
    }

    /// These are overloaded, so all their arguments must be of one type.
    fn integer_function(&mut self, name: Word, arguments: &[Node]) -> Option<Type> {
        let ty = self.value(&arguments[0])?;
        let (lane, lanes) = match ty {
            Type::Vector(&lane, lanes) if name != "abs" => (lane, lanes),
            _ => (ty, 1),
        };
        let Type::Integer { bytes, .. } = lane else {
            return None;
        };
        if name == "abs" {
            let unsigned = Type::Integer {
                bytes,
                is_signed: false,
            };
            self.emit([
                Step::Push(0),
                Step::Binary("abs_diff", [ty; 3]),
                Step::Convert(ty, unsigned),
            ]);
            return Some(unsigned);
        }
        let operators = match name {
            "min" | "max" | "add_sat" | "sub_sat" | "hadd" => &[name][..],
            "clamp" => &["max", "min"],
            "mul24" if bytes == 4 => &[name],
            "mad24" if bytes == 4 => &["mul24", "+"],
            _ => return None,
        };
        for (&operator, argument) in operators.iter().zip(&arguments[1..]) {
            require(self.value(argument)? == ty)?;
            self.emit([match lanes {
                1 => Step::Binary(operator, [ty; 3]),
                _ => Step::ByLane(operator, lane, lanes),
            }]);
        }
        Some(ty)
    }
}
