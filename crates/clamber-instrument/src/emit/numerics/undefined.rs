//! Operands for which OpenCL leaves a result undefined.

use std::fmt::Write;

use super::{ORIGINS, Operand, bits, constant, exceeds, in_any_lane, is_constant};
use crate::Number;
use crate::arithmetic::{Format, Hazard, Operation};
use crate::emit::Body;
use crate::syntax::Node;

impl<'a> Body<'a, '_> {
    /// A statement that reports `operands` if `comparison`, of values of the format `compared`, holds
    /// in a lane that is used.
    fn undefined_if(
        &mut self,
        node: &Node,
        (name, hazard): (&str, Hazard),
        operands: &[Operand],
        (comparison, compared): (&str, Format),
    ) -> String {
        let operation = Operation {
            name: name.into(),
            hazard,
            operands: operands.iter().map(|it| it.format).collect(),
            result: Format::of(&node.ty).unwrap_or(compared),
        };
        let site = self.operation_site(node, "undefined", operation);
        let (mask, mut lanes) = (compared.of_comparison(), format!("({comparison})"));
        for (format, is_selected) in &self.numerics.selected {
            if format.lanes == mask.lanes {
                let _ = write!(lanes, " & convert_{mask}({is_selected})");
            }
        }
        let (text, formats) = self.laid_out(operands, mask);
        format!(
            "{{ const {mask} _ck_lanes = {lanes}; if ({}) {{ {text}{} = _ck_lanes; \
             _ck_report_undefined({ORIGINS}, {site}, {formats:#x}u); }} }} ",
            in_any_lane("_ck_lanes", mask.lanes),
            self.slot(mask, 3),
        )
    }

    /// The format in which `node` divides integers, unless its divisor is surely safe.
    pub(super) fn risky_divisor(&self, node: &Node, operator: &str) -> Option<Format> {
        let divisor = node.right();
        let is_safe = is_constant(divisor) && !matches!(divisor.bare().constant(), Some(0 | -1));
        Format::of(&divisor.ty).filter(|_| ["/", "%"].contains(&operator) && !is_safe)
    }

    /// A quotient or a remainder, whose check is added to `start`. In place of a bad divisor it takes
    /// 1, since some processors trap.
    pub(super) fn divided(
        &mut self,
        node: &Node,
        operator: &str,
        format: Format,
        operands: [Operand; 2],
        start: &mut String,
    ) -> String {
        let operands = operands.map(|it| Operand {
            text: format!("({format})({})", it.text),
            format,
            home: None,
        });
        let [left, right] = [&operands[0].text, &operands[1].text];
        let mut is_bad = format!("({right} == {})", constant(format, 0));
        if format.number == Number::Signed {
            let least = constant(format, format!("-{}L - 1", format.range().1));
            let minus_one = constant(format, -1);
            let _ = write!(
                is_bad,
                " | (({left} == {least}) & ({right} == {minus_one}))"
            );
        }
        *start += &self.undefined_if(
            node,
            (operator, Hazard::Division),
            &operands,
            (&is_bad, format),
        );
        format!(
            "{left} {operator} (({is_bad}) ? {} : {right})",
            constant(format, 1)
        )
    }

    /// A statement that checks a float before a cast, or the function `name`, makes an integer of it.
    pub(super) fn checked_conversion(
        &mut self,
        node: &Node,
        name: &str,
        operand: &Operand,
        integer: Format,
    ) -> String {
        let round = match name.rsplit('_').next() {
            Some("rte") => f64::round_ties_even,
            Some("rtp") => f64::ceil,
            Some("rtn") => f64::floor,
            _ => f64::trunc,
        };
        let (format, (least, most)) = (operand.format, integer.range());
        let [too_great, too_small] = [1.0, -1.0].map(|sign| {
            let limit = format.greatest(|it| (least..=most).contains(&(round(sign * it) as i128)));
            exceeds(&operand.text, format, limit)
        });
        let signed = format.with_number(Number::Signed);
        let is_bad = format!(
            "__builtin_astype({}, {signed}) < {} ? {too_small} : {too_great}",
            bits(&operand.text, format),
            constant(signed, 0)
        );
        let operands = std::slice::from_ref(operand);
        self.undefined_if(
            node,
            (name, Hazard::Conversion),
            operands,
            (&is_bad, format),
        )
    }

    /// A statement that checks the arguments of a built-in function, if it has any rule for them.
    pub(super) fn checked_arguments(
        &mut self,
        call: &'a Node,
        name: &str,
        given: &[Operand],
    ) -> String {
        let (operands, hazard) = match (name, given) {
            ("mul24" | "mad24", [_, _, ..]) => (&given[..2], Hazard::WideFactor),
            ("clamp", [_, _, _]) => (&given[1..], Hazard::Bounds),
            ("smoothstep", [_, _, _]) => (&given[..2], Hazard::Bounds),
            _ => return String::new(),
        };
        let Some(format) = Format::of(&call.ty) else {
            return String::new();
        };
        let [one, other] = [0, 1].map(|it| widened(&operands[it], format));
        let is_bad = match (name, format.number) {
            ("clamp", _) => format!("{one} > {other}"),
            ("smoothstep", _) => format!("{one} >= {other}"),
            (_, Number::Unsigned) => format!("({one} | {other}) > 0xffffffu"),
            _ => format!(
                "({one} < -0x800000) | ({one} > 0x7fffff) | ({other} < -0x800000) | ({other} > 0x7fffff)"
            ),
        };
        self.undefined_if(call, (name, hazard), operands, (&is_bad, format))
    }
}

/// An argument as the function takes it.
fn widened(operand: &Operand, format: Format) -> String {
    match operand.format.lanes {
        1 => constant(format, &operand.text),
        _ => operand.text.clone(),
    }
}
