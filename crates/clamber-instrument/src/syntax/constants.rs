//! The values of integer constants, where they are the same for clang and for any driver.

use std::collections::HashMap;

use super::dump::Raw;
use super::layouts::may_be_smaller;
use super::spelling::Types;
use super::types::{Form, Qualified};
use super::{Kind, Node};
use crate::ids::VariableId;
use crate::source::Text;

/// The source's enumerators that have such a value, by clang's ids.
#[derive(Default)]
pub(super) struct Enumerators(HashMap<Box<str>, i128>);

impl Enumerators {
    pub fn get(&self, id: &str) -> Option<i128> {
        self.0.get(id).copied()
    }

    /// Takes note of those in a declaration of a type.
    pub fn declare(&mut self, raw: &Raw, types: &mut Types, text: &Text) {
        match &*raw.kind {
            "RecordDecl" => (raw.inner.iter()).for_each(|it| self.declare(it, types, text)),
            // The driver's header need not agree with clang's.
            "EnumDecl" if raw.loc.token().is_some() => {
                let mut next = Some(0);
                for constant in (raw.inner.iter()).filter(|it| &*it.kind == "EnumConstantDecl") {
                    if let Some(given) = constant.inner.iter().find(|it| !it.kind.ends_with("Attr"))
                    {
                        next = folded(given).filter(|_| self.is_portable(given, types, text));
                    }
                    self.0.extend(next.map(|it| (constant.id.clone(), it)));
                    next = next.map(|it| it + 1);
                }
            }
            _ => {}
        }
    }

    /// Whether every driver finds the value that clang does.
    fn is_portable(&self, raw: &Raw, types: &mut Types, text: &Text) -> bool {
        match (&*raw.kind, &raw.referenced_decl) {
            ("UnaryExprOrTypeTraitExpr", _) => measure(raw, types, text).is_some(),
            ("OffsetOfExpr" | "FloatingLiteral", _) => false,
            (_, Some(named)) => self.0.contains_key(&named.id),
            _ => raw.inner.iter().all(|it| self.is_portable(it, types, text)),
        }
    }
}

/// The value that clang has worked out for an enumerator's initialiser.
fn folded(raw: &Raw) -> Option<i128> {
    match &*raw.kind {
        "ImplicitCastExpr" => folded(raw.inner.first()?),
        "ConstantExpr" => raw.integer(),
        _ => None,
    }
}

/// The value of a `sizeof` or a `vec_step`.
pub(super) fn measure(raw: &Raw, types: &mut Types, text: &Text) -> Option<i128> {
    // A type that is defined in the operand has not been read.
    if text.code[raw.span()].contains('{') {
        return None;
    }
    let ty = match &raw.arg_type {
        Some(spelling) => types.of_spelling(spelling),
        // Whether `1.0` is a `double` is the driver's choice.
        None => types.of(raw.inner.first().filter(|it| !has_float_literal(it))?),
    };
    let is_unspecified = |part: &Qualified| part.name == "bool" || part.bytes == 0;
    match (&*raw.name, &ty.form) {
        ("sizeof", _) if may_be_smaller(&ty) || ty.contains(&is_unspecified) => None,
        ("sizeof", _) => Some(ty.bytes.into()),
        ("vec_step", Form::Number(_) | Form::Vector(..)) => {
            Some(ty.components().1.next_power_of_two().into())
        }
        _ => None,
    }
}

fn has_float_literal(raw: &Raw) -> bool {
    &*raw.kind == "FloatingLiteral" || raw.inner.iter().any(has_float_literal)
}

impl Node {
    /// The value of a simple integer constant expression.
    pub fn constant(&self) -> Option<i128> {
        self.constant_given(&|_| None)
    }

    /// The same, where the variables have the values that `known` gives.
    pub fn constant_given(&self, known: &impl Fn(VariableId) -> Option<i128>) -> Option<i128> {
        let operand = || self.operand().constant_given(known);
        match &self.kind {
            Kind::Constant(value) => return *value,
            Kind::Paren => return operand(),
            Kind::Load => operand(),
            &Kind::Variable(variable) => known(variable),
            Kind::Cast if self.ty.name == "bool" => operand().map(|value| (value != 0).into()),
            Kind::Cast => operand(),
            Kind::Unary(operator) if operator == "-" => operand()?.checked_neg(),
            Kind::Binary(operator) => {
                let right = self.right().constant_given(known)?;
                let left = self.left().constant_given(known)?;
                match operator.as_str() {
                    "+" => left.checked_add(right),
                    "-" => left.checked_sub(right),
                    "*" => left.checked_mul(right),
                    "/" => left.checked_div(right),
                    "%" => left.checked_rem(right),
                    "|" => Some(left | right),
                    "&" => Some(left & right),
                    "<<" if (0..31).contains(&right) => left.checked_mul(1 << right),
                    ">>" if (0..31).contains(&right) => Some(left >> right),
                    _ => None,
                }
            }
            _ => None,
        }
        .filter(|&value| self.ty.holds(value))
    }
}

#[cfg(test)]
mod tests {
    use crate::source::{self, Clang};
    use crate::syntax::{self, Tree};
    use crate::{Source, ids::UnitId};

    /// The value of each variable whose name starts with `v`.
    fn values(text: &str) -> Vec<Option<i128>> {
        let (clang, mut tree) = (Clang::find().unwrap(), Tree::default());
        let source = Source {
            text: text.into(),
            options: "-cl-std=CL2.0".into(),
            ..Source::default()
        };
        let unit = source::preprocess(&clang, &source, None).unwrap();
        syntax::parse(&clang, &unit, UnitId::default(), &mut tree).unwrap();
        let named = tree.variables.iter().filter(|it| it.name.starts_with('v'));
        named.map(|it| it.value).collect()
    }

    #[test]
    fn sizes_enumerators_and_fixed_variables_are_known() {
        let text = "typedef struct { int a; char b; enum { IN = 9 } c; } S;
            enum { A, B = 5, C, D = sizeof(S) + C };
            constant float table[7] = { 0 };
            constant int v1 = sizeof(S), v2 = sizeof table / sizeof *table, v3 = vec_step(int3);
            constant uint v4 = A, v5 = C, v6 = D, v7 = IN, v8 = (v1 * 3 >> 1) % 7;
            global int v9 = (bool)8;
            kernel void run(void) { enum { C = -2 }; constant long v10 = C; }";
        assert_eq!(values(text), [12, 7, 4, 0, 6, 18, 9, 4, 1, -2].map(Some));
    }

    #[test]
    fn what_a_driver_or_a_kernel_can_change_is_not() {
        let text = "enum { A = sizeof(local int *), B, C = memory_order_seq_cst };
            constant int v1 = sizeof(private int *), v2 = sizeof(1.0), v3 = sizeof(bool);
            constant int v4 = A, v5 = B, v6 = C;
            constant char v7 = 300;
            constant long v8 = -1u;
            global int v9 = 1, v10 = 2;
            volatile global int v11 = 3;
            kernel void run(int v12) { v9++; global int *p = &v10; }";
        assert_eq!(values(text), [None; 12]);
    }
}
