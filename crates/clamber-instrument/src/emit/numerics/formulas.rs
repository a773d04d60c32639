//! Operators and conversions.
//!
//! A formula of floats is computed as it was written, in one expression, so that the compiler
//! contracts the same products. Only its result is tested. If that is non-finite, the formula is
//! computed again step by step, to find the origin.

use std::fmt::Write;

use super::homes::{Home, Target, is_fixed_place};
use super::{ORIGINS, Operand, is_constant, is_non_finite, value};
use crate::analysis::Place;
use crate::arithmetic::{Format, Hazard, Operation};
use crate::emit::Body;
use crate::ids::SiteId;
use crate::syntax::{Form, Kind, Node};

/// How the lanes of a result depend on the operands'. `device/numerics.cl` has the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    ByLane,
    MixesLanes,
    ReturnsAnOperand,
    Selects,
    Shuffles,
}

/// The text around a formula.
#[derive(Default)]
struct Formula {
    /// Declares its operands.
    start: String,
    /// Computes it again.
    steps: String,
}

fn is_arithmetic(operator: &str) -> bool {
    ["+", "-", "*", "/"].contains(&operator)
}

impl<'a> Body<'a, '_> {
    /// Statements that work out the origins of `node`'s value. `fill` puts that in the last slot.
    /// Only an operation with a `name` can be an origin itself.
    pub(super) fn operated(
        &mut self,
        node: &Node,
        (name, rule): (Option<&str>, Rule),
        operands: &[Operand],
        result: Format,
        fill: &str,
    ) -> String {
        self.writer.numerics.steps += 1;
        let site = name.map_or(SiteId::NONE, |name| {
            let operation = Operation {
                name: name.into(),
                hazard: match rule {
                    Rule::MixesLanes => Hazard::NonFiniteAcrossLanes,
                    _ => Hazard::NonFinite,
                },
                operands: operands.iter().map(|it| it.format).collect(),
                result,
            };
            self.operation_site(node, "makes", operation)
        });
        let rule = match rule {
            Rule::ByLane => "_CK_BY_LANE",
            Rule::MixesLanes => "_CK_MIXES_LANES",
            Rule::ReturnsAnOperand => "_CK_RETURNS_AN_OPERAND",
            Rule::Selects => "_CK_SELECTS",
            Rule::Shuffles => "_CK_SHUFFLES",
        };
        let (text, formats) = self.laid_out(operands, result);
        let keys =
            [0, 1, 2].map(|it| Home::source(operands.get(it).and_then(|it| it.home.as_ref())));
        format!(
            "{text}{fill}; _ck_operate({ORIGINS}, {site}, {rule}, {}, {formats:#x}u, {}, {}); ",
            self.writer.infinities.nodes.contains(&node.id),
            Home::of_value(node).key,
            keys.join(", ")
        )
    }

    /// A statement that tests the [`value`] of `node`, and gives it a home. If it is non-finite,
    /// the `steps` that lead to the operands are run first.
    pub(super) fn tested(
        &mut self,
        node: &Node,
        how: (Option<&str>, Rule),
        operands: &[Operand],
        steps: &str,
    ) -> String {
        let can_be_blamed = how.0.is_some() || operands.iter().any(|it| it.home.is_some());
        let Some(result) = Format::of_float(&node.ty).filter(|_| can_be_blamed) else {
            return String::new();
        };
        let fill = format!("{} = {}", self.slot(result, 3), value(node));
        let last = self.operated(node, how, operands, result, &fill);
        self.set_home(node, Some(Home::of_value(node)));
        let test = is_non_finite(&value(node), result);
        format!("if ({test}) {{ {steps}{last}}} ")
    }

    /// A part of a formula: its text, and its value among the steps.
    fn term(&mut self, node: &'a Node, formula: &mut Formula) -> (String, Operand) {
        let node = node.unconverted();
        let Some(format) = Format::of_float(&node.ty).filter(|_| !is_constant(node)) else {
            return self.leaf(node, formula);
        };
        match &node.kind {
            Kind::Paren => self.term(node.operand(), formula),
            Kind::Cast if Format::of(&node.operand().unconverted().ty) == Some(format) => {
                let (text, operand) = self.term(node.operand(), formula);
                // A driver may take a literal in it to be wider than clang did.
                (format!("(({format}){text})"), operand)
            }
            Kind::Unary(sign) if is_arithmetic(sign) => {
                let (text, mut operand) = self.term(node.operand(), formula);
                operand.text = format!("({sign}{})", operand.text);
                (format!("({sign}{text})"), operand)
            }
            Kind::Binary(operator) if is_arithmetic(operator) => {
                let (text, operands) = self.terms(node, operator, formula);
                let [left, right] = [0, 1].map(|it| self.slot(operands[it].format, it));
                let (name, slot) = (value(node), self.slot(format, 3));
                let fill = format!("const {format} {name} = {slot} = {left} {operator} {right}");
                let how = (Some(operator.as_str()), Rule::ByLane);
                formula.steps += &self.operated(node, how, &operands, format, &fill);
                let operand = Operand {
                    text: name,
                    format,
                    home: Some(Home::of_value(node)),
                };
                (text, operand)
            }
            _ => self.leaf(node, formula),
        }
    }

    fn leaf(&mut self, node: &'a Node, formula: &mut Formula) -> (String, Operand) {
        let operand = self.operand(node, &mut formula.start);
        (operand.text.clone(), operand)
    }

    fn terms(
        &mut self,
        node: &'a Node,
        operator: &str,
        formula: &mut Formula,
    ) -> (String, [Operand; 2]) {
        let [left, right] = [node.left(), node.right()].map(|it| self.term(it, formula));
        let text = format!("({} {operator} {})", left.0, right.0);
        (text, [left.1, right.1])
    }

    pub(super) fn binary(&mut self, node: &'a Node, operator: &str) -> Option<String> {
        if !Format::of(&node.ty)?.is_float() {
            let format = self.risky_divisor(node, operator)?;
            let mut start = String::new();
            let [left, right] = [node.left(), node.right()].map(|it| self.operand(it, &mut start));
            let quotient = self.divided(node, operator, format, [left, right], &mut start);
            return Some(format!("({{ {start}{quotient}; }})"));
        }
        if !is_arithmetic(operator) {
            return None;
        }
        let mut formula = Formula::default();
        let (text, operands) = self.terms(node, operator, &mut formula);
        let how = (Some(operator), Rule::ByLane);
        let test = self.tested(node, how, &operands, &formula.steps);
        let text = self.followed_by(node, &text, &test);
        Some(format!("({{ {}{text}; }})", formula.start))
    }

    /// `+=` and its like.
    pub(super) fn update(&mut self, node: &'a Node, operator: &str) -> Option<String> {
        let (lvalue, format) = (node.left(), Format::of(&node.ty)?);
        let computed = Format::of(&node.right().ty)?;
        let (mut formula, name) = (Formula::default(), value(node));
        let (right, operand) = match computed.is_float() {
            true => self.term(node.right(), &mut formula),
            false => {
                self.risky_divisor(node, operator)?;
                self.leaf(node.right(), &mut formula)
            }
        };
        let target = match format.is_float() {
            true => self.target(lvalue),
            false => Target::Unfollowed,
        };
        let mut text = formula.start;
        let place = self.repeatable(lvalue, &mut text);
        let mut old = Operand {
            text: format!("_ck_old{}", node.id),
            format,
            home: None,
        };
        let _ = write!(text, "const {format} {} = {place}; ", old.text);
        let mut new = format!("{} {operator} {right}", old.text);
        if !computed.is_float() {
            new = self.divided(node, operator, computed, [old, operand], &mut text);
        } else if !format.is_float() {
            let exact = Operand {
                text: format!("_ck_exact{}", node.id),
                format: computed,
                home: None,
            };
            let _ = write!(text, "const __typeof__({new}) {} = {new}; ", exact.text);
            text += &self.checked_conversion(node, "", &exact, format);
            new = exact.text;
        } else {
            if let Target::Followed(home, lanes) = &target {
                old.home = Some(self.gathered(lvalue, home, lanes.as_ref(), &mut formula.steps));
            }
            let how = (Some(operator), Rule::ByLane);
            let test = self.tested(node, how, &[old, operand], &formula.steps);
            let from = self.numerics.homes.remove(&node.id);
            let action = self.stored(node, lvalue, target, from);
            return Some(format!(
                "({{ {text}const {format} {name} = {new}; {place} = {name}; {test}{action}{name}; }})"
            ));
        }
        Some(format!("({{ {text}{place} = {new}; }})"))
    }

    /// An lvalue that can be both read and written once the statements added to `start` have run.
    fn repeatable(&mut self, lvalue: &'a Node, start: &mut String) -> String {
        self.substitute_place(lvalue, true, None);
        let place = Place::of(lvalue);
        let (object, id) = (place.object, lvalue.id);
        let lanes = place.components.iter().flatten();
        let swizzle = lanes.fold(".s".to_owned(), |text, lane| format!("{text}{lane:x}"));
        let swizzle = place.components.as_ref().map_or("", |_| &swizzle);
        let (whole, part) = match (self.substitutes.remove(&id), object.whole()) {
            // The other checks leave a swizzle after their last bracket.
            (Some(mut text), _) => {
                let part = text.split_off(text.rfind(')').map_or(0, |at| at + 1));
                (text, part)
            }
            _ if is_fixed_place(lvalue) => return self.expression(lvalue),
            (_, Some(vector)) if matches!(vector.ty.form, Form::Vector(..)) => {
                let (inner, index) = (
                    self.repeatable(vector, start),
                    self.named(object.index(), start),
                );
                return format!("{inner}[{index}]");
            }
            _ if matches!(object.kind, Kind::Components { .. }) => (
                format!("*({})", self.expression(object.operand())),
                swizzle.into(),
            ),
            _ => (self.expression(object), swizzle.into()),
        };
        let _ = write!(start, "__typeof__(&({whole})) _ck_place{id} = &({whole}); ");
        format!("(*_ck_place{id}){part}")
    }

    pub(super) fn cast(&mut self, node: &'a Node) -> Option<String> {
        self.conversion(node, "", node.operand())
    }

    /// A cast, or a call of `convert_float` or its like, which is called `name`.
    pub(super) fn conversion(
        &mut self,
        node: &'a Node,
        name: &str,
        from: &'a Node,
    ) -> Option<String> {
        let (old, new) = (Format::of(&from.ty)?, Format::of(&node.ty)?);
        // Of the integers, only those over 65,504 can overflow a float, and only a `half`.
        let can_overflow = new.is_float()
            && match old.is_float() {
                true => new.bytes < old.bytes,
                false => new.bytes == 2 && old.range().1 > 65_504,
            };
        let is_harmless = match new.is_float() {
            true => !can_overflow && (!old.is_float() || (old == new && name.is_empty())),
            false => !old.is_float() || name.contains("_sat"),
        };
        if is_harmless {
            return None;
        }
        let mut start = String::new();
        let operand = self.operand(from, &mut start);
        self.substitutes.insert(from.id, operand.text.clone());
        // An implicit conversion has no text of its own.
        let text = match node.span == from.span {
            true => format!("({new})({})", self.unfollowed_expression(node)),
            false => self.unfollowed_expression(node),
        };
        if !new.is_float() {
            let check = self.checked_conversion(node, name, &operand, new);
            return Some(format!("({{ {start}{check}{text}; }})"));
        }
        let how = (can_overflow.then_some(name), Rule::ByLane);
        let test = self.tested(node, how, &[operand], "");
        Some(format!(
            "({{ {start}{}; }})",
            self.followed_by(node, &text, &test)
        ))
    }
}
