//! The checks of `--numerics`. `device/numerics.cl` describes how origins are kept.
//!
//! | Module | What it writes |
//! |---|---|
//! | `homes` | Loads, stores, initialisers and calls, which only move numbers |
//! | `formulas` | Operators and conversions, which can make a number non-finite |
//! | `builtins` | Built-in functions of both kinds |
//! | `infinities` | Nothing; it finds where the source's own infinities go |
//! | `undefined` | The tests of operands for which a result is undefined |

mod builtins;
mod formulas;
mod homes;
mod infinities;
mod moves;
mod undefined;

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::Body;
use crate::Number;
use crate::arithmetic::{Format, Operation};
use crate::ids::{NodeId, SiteId, VariableId};
use crate::model::{Model, Role};
use crate::syntax::{Kind, Node, Qualified};
use homes::{Capture, Home};
pub(super) use infinities::Infinities;

const ORIGINS: &str = "_ck->origins";

/// The size of the table that a work-group shares, if numbers pass through its local memory.
const GROUP_ORIGINS: u64 = 15;
const GROUP_SLOTS: u64 = 256;
const GROUP_TABLE_BYTES: u64 = 24 * GROUP_ORIGINS + 4 * GROUP_SLOTS + 8;

/// With more moves and operations than this, the checks are shaped for a short build.
const MAX_INLINED_STEPS: usize = 200;

/// What the device code must provide for a kernel.
#[derive(Default)]
pub(super) struct Needs {
    follows_local: bool,
    operand_bytes: u64,
    steps: usize,
}

impl Needs {
    pub fn add_to(&self, model: &mut Model) {
        let macros = [
            ("NUMERICS", 1),
            ("FOLLOWS_LOCAL", self.follows_local.into()),
            ("MANY_NUMBERS", (self.steps > MAX_INLINED_STEPS).into()),
            ("OPERAND_BYTES", self.operand_bytes.max(8)),
            ("GROUP_ORIGINS", GROUP_ORIGINS),
            ("GROUP_SLOTS", GROUP_SLOTS),
            ("GROUP_ORIGINS_AT", model.scratch_bytes),
        ];
        for unit in &mut model.units {
            for (name, value) in macros {
                let _ = writeln!(unit.macros, "#define _CK_{name} {value}");
            }
        }
        // Eight bytes more, to align it.
        model.scratch_bytes += u64::from(self.follows_local) * (GROUP_TABLE_BYTES + 8);
    }
}

/// What is known of the function that is being written.
#[derive(Default)]
pub(super) struct Numerics {
    /// Of each expression that has been written, if the launch could have made it non-finite.
    homes: HashMap<NodeId, Home>,
    /// For expressions that are still to be written: where their origins must go, and whether that
    /// may hold older ones; and what must be saved of them.
    destinations: HashMap<NodeId, (Home, bool)>,
    captures: HashMap<NodeId, Capture>,
    /// The integer variables that are given a float's bits.
    carriers: HashSet<VariableId>,
    /// For each `select` around the current expression, the lanes that it takes from there.
    selected: Vec<(Format, String)>,
}

/// A value that has been computed and can be used again.
#[derive(Clone)]
struct Operand {
    /// Empty if it gets to its slot in another way.
    text: String,
    format: Format,
    home: Option<Home>,
}

impl<'a> Body<'a, '_> {
    /// An expression with the checks of numbers in it, besides the others.
    pub fn numeric_expression(&mut self, node: &'a Node) -> String {
        let capture = self.numerics.captures.remove(&node.id);
        let special = match &node.kind {
            _ if is_constant(node) => None,
            Kind::Load => self.load(node),
            Kind::Assign => self.store(node),
            Kind::Update(operator) => self.update(node, operator),
            Kind::Binary(operator) => self.binary(node, operator),
            Kind::Cast => self.cast(node),
            Kind::Conditional => self.conditional(node),
            Kind::Call(_) => self.call_with_numbers(node),
            Kind::Builtin(name) => self.numeric_builtin(node, name),
            Kind::Other => self.composite(node),
            _ => None,
        };
        let text = special.unwrap_or_else(|| self.passed_on(node));
        let text = match self.numerics.destinations.remove(&node.id) {
            Some((to, may_be_stale)) if may_be_stale || self.home(node).is_some() => {
                let action = self.moved(&to, self.home(node).as_ref(), node.ty.bytes);
                self.followed_by(node, &text, &format!("{action};"))
            }
            _ => text,
        };
        match capture {
            Some(capture) => self.captured(node, capture, &text),
            None => text,
        }
    }

    /// The type of an expression's value.
    fn type_of(&self, node: &Node) -> String {
        match Format::of(&node.ty) {
            Some(format) if node.unconverted().id != node.id => format.to_string(),
            _ => format!("__typeof__((0, {}))", self.original(node)),
        }
    }

    /// `text`, the new text of `node`, with statements to run once its [`value`] is known.
    fn followed_by(&self, node: &Node, text: &str, statements: &str) -> String {
        let (ty, name) = (self.type_of(node), value(node));
        format!("({{ {ty} {name} = ({text}); {statements} {name}; }})")
    }

    /// Adds a declaration of `node`'s value to `start`, and returns the name. A constant needs none.
    fn named(&mut self, node: &'a Node, start: &mut String) -> String {
        let text = self.expression(node);
        if is_constant(node) && node.unconverted().id == node.id {
            return format!("({text})");
        }
        let name = format!("_ck_given{}", node.id);
        let _ = write!(start, "{} {name} = ({text}); ", self.type_of(node));
        name
    }

    /// The same for a number. A `bool` counts as an `int`.
    fn operand(&mut self, node: &'a Node, start: &mut String) -> Operand {
        let int = Format {
            number: Number::Signed,
            bytes: 4,
            lanes: 1,
        };
        Operand {
            text: self.named(node, start),
            format: Format::of(&node.ty).unwrap_or(int),
            home: self.home(node),
        }
    }

    /// An lvalue where the device code finds the operand with this index, or at 3 the result.
    fn slot(&mut self, format: Format, index: usize) -> String {
        let most = &mut self.writer.numerics.operand_bytes;
        *most = format.size().next_power_of_two().max(*most);
        format!("_CK_OPERAND({format}, {index})")
    }

    /// Statements that put operands in their slots, and the codes of their formats and the result's.
    fn laid_out(&mut self, operands: &[Operand], result: Format) -> (String, u64) {
        let (mut text, mut formats) = (String::new(), result.code() << 24);
        for (index, operand) in operands.iter().enumerate() {
            let slot = self.slot(operand.format, index);
            if !operand.text.is_empty() {
                let _ = write!(text, "{slot} = {}; ", operand.text);
            }
            formats |= operand.format.code() << (8 * index);
        }
        (text, formats)
    }

    fn operation_site(&mut self, node: &Node, purpose: &'static str, made: Operation) -> SiteId {
        let site = self.site(node, purpose, Role::Control);
        self.writer.sites.all[site].operation = Some(made);
        site
    }
}

/// The variable that [`Body::followed_by`] declares.
fn value(node: &Node) -> String {
    format!("_ck_number{}", node.id)
}

fn has_floats(ty: &Qualified) -> bool {
    ty.contains(&|it| Format::of_float(it).is_some())
}

/// Whether an expression is made of literals alone. What it gives is then deliberate.
fn is_constant(node: &Node) -> bool {
    use Kind::*;
    !node.any(&mut |it| match &it.kind {
        Constant(_) | Load | Cast | Paren | Unary(_) | Binary(_) | Conditional | Other => false,
        Builtin(name) => !builtins::is_formula(it, name),
        _ => true,
    })
}

/// A float's bits. They pass through a zero that the compiler does not know, so that it cannot tell
/// from its options that they are finite.
fn bits(text: &str, format: Format) -> String {
    let unsigned = format.with_number(Number::Unsigned);
    let zero = constant(unsigned, "_ck->zero");
    format!("({unsigned})(__builtin_astype(({format})({text}), {unsigned}) ^ {zero})")
}

/// A scalar in each lane of a format.
fn constant(format: Format, scalar: impl std::fmt::Display) -> String {
    format!("({format})(({})({scalar}))", format.with_lanes(1))
}

/// Whether the magnitude of each lane of a float has greater bits than these.
fn exceeds(text: &str, format: Format, limit: u64) -> String {
    let unsigned = format.with_number(Number::Unsigned);
    let [mask, limit] = [u64::MAX >> (65 - 8 * format.bytes), limit]
        .map(|it| constant(unsigned, format!("{it:#x}UL")));
    format!("(({} & {mask}) > {limit})", bits(text, format))
}

/// A condition: a comparison holds in any of its lanes.
fn in_any_lane(comparison: &str, lanes: u64) -> String {
    let any = if lanes == 1 { "" } else { "_ck_any" };
    format!("_CK_UNLIKELY({any}({comparison}))")
}

fn is_non_finite(text: &str, format: Format) -> String {
    in_any_lane(&exceeds(text, format, format.infinity() - 1), format.lanes)
}
