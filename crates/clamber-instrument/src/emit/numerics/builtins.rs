//! What each built-in function does with the numbers that it is given.

use super::formulas::Rule;
use super::homes::{Capture, Home, Target};
use super::{ORIGINS, Operand, constant, exceeds, has_floats, in_any_lane, is_non_finite, value};
use crate::analysis::{Builtin, CopyArguments};
use crate::arithmetic::Format;
use crate::emit::{Body, CORE};
use crate::model::{Mode, Role};
use crate::syntax::{Kind, Node};
use crate::{Number, Space};

/// Those whose result is non-finite just where their first argument is.
const KEEP_CLASS: [&str; 7] = [
    "fabs", "copysign", "floor", "ceil", "trunc", "round", "rint",
];
const RETURN_AN_OPERAND: [&str; 8] = [
    "fmin",
    "fmax",
    "min",
    "max",
    "clamp",
    "minmag",
    "maxmag",
    "bitselect",
];
const MIX_LANES: [&str; 5] = ["dot", "cross", "length", "distance", "normalize"];

/// The greatest finite `half`.
const HALF_MAX: f64 = 65_504.0;

/// Whether a call computes floats from its arguments alone.
pub(super) fn is_formula(call: &Node, name: &str) -> bool {
    has_floats(&call.ty)
        && !name.contains("group")
        && Builtin::called_by(call) == Some(Builtin::Plain)
}

impl<'a> Body<'a, '_> {
    pub(super) fn numeric_builtin(&mut self, call: &'a Node, name: &str) -> Option<String> {
        match (Builtin::called_by(call)?, name, call.arguments()) {
            (_, "nan" | "step" | "sign", _) => None,
            _ if name.starts_with("as_") => None,
            (_, "select", [no, yes, condition]) => self.selection(call, [no, yes, condition]),
            (.., [from]) if name.starts_with("convert_") => self.conversion(call, name, from),
            (.., [first, ..]) if KEEP_CLASS.contains(&name) => {
                let text = self.unfollowed_expression(call);
                self.set_home(call, self.home(first));
                Some(text)
            }
            (Builtin::Vector { mode, stride, .. }, _, [.., offset, pointer]) => {
                self.vector_access(call, name, mode, stride, [offset, pointer])
            }
            (Builtin::Image(true), _, [image, .., colour]) => self.pixel_store(call, image, colour),
            (Builtin::Atomic(_), _, [pointer, rest @ ..]) => self.atomic(call, name, pointer, rest),
            (Builtin::AsyncCopy, ..) => self.copied(call),
            (.., [given, ..]) if name.contains("_group_") => self.exchanged(call, given),
            (Builtin::Plain | Builtin::Indirect(_), ..) => self.function(call, name),
            _ => None,
        }
    }

    /// A mathematical, common or geometric function.
    fn function(&mut self, call: &'a Node, name: &str) -> Option<String> {
        let is_pointer = |it: &&Node| it.ty.pointee().is_some();
        let (pointers, numbers): (Vec<_>, Vec<_>) = call.arguments().iter().partition(is_pointer);
        let has_rule = ["mul24", "mad24", "clamp"].contains(&name);
        if !(has_rule || has_floats(&call.ty)) || !(1..=3).contains(&numbers.len()) {
            return None;
        }
        let (mut start, mut operands) = (String::new(), Vec::new());
        for number in numbers {
            // The driver chooses among the overloads, so a float is passed as it was written.
            let given = Some(number.unconverted())
                .filter(|it| has_floats(&it.ty) && has_floats(&number.ty));
            let operand = self.operand(given.unwrap_or(number), &mut start);
            self.substitutes.insert(number.id, operand.text.clone());
            operands.push(operand);
        }
        start += &self.checked_arguments(call, name, &operands);
        let how = match name.trim_start_matches("fast_") {
            "shuffle" | "shuffle2" => {
                if let [only, _] = &mut operands[..] {
                    only.home = only.home.as_ref().map(Home::kept);
                    operands.insert(0, operands[0].clone());
                }
                (None, Rule::Shuffles)
            }
            _ if RETURN_AN_OPERAND.contains(&name) => (None, Rule::ReturnsAnOperand),
            plain if MIX_LANES.contains(&plain) => (Some(name), Rule::MixesLanes),
            _ => (Some(name), Rule::ByLane),
        };
        // The second result of `sincos` and its like has the origin of the first.
        let second = pointers
            .first()
            .filter(|it| it.ty.pointee().is_some_and(|it| has_floats(it)));
        let second = second.map(|it| self.pointee(it));
        let text = self.unfollowed_expression(call);
        let mut test = self.tested(call, how, &operands, "");
        if let Some(target) = second {
            let from = self.home(call).as_ref().map(Home::kept);
            test += &self.stored_whole(call, target, from, &value(call), &call.ty);
        }
        Some(format!(
            "({{ {start}{}; }})",
            self.followed_by(call, &text, &test)
        ))
    }

    /// `select`, or `?:` with a vector as its condition. Both sides are computed, but what goes wrong
    /// in a lane that is not chosen does not count.
    pub(super) fn selection(&mut self, node: &'a Node, parts: [&'a Node; 3]) -> Option<String> {
        let [no, yes, condition] = parts;
        let mut may_matter = |it: &Node| match &it.kind {
            Kind::Binary(operator) if operator == "/" || operator == "%" => true,
            kind => matches!(kind, Kind::Builtin(_)) || has_floats(&it.ty),
        };
        if !(no.any(&mut may_matter) || yes.any(&mut may_matter)) {
            return None;
        }
        let mut start = String::new();
        let mask = self.operand(condition, &mut start);
        let signed = mask.format.with_number(Number::Signed);
        let (lanes, zero) = (
            format!("({})({})", mask.format, mask.text),
            constant(signed, 0),
        );
        let tests = if signed.lanes == 1 {
            ["==", "!="]
        } else {
            [">=", "<"]
        };
        let mut operands = Vec::new();
        for (side, test) in [no, yes].into_iter().zip(tests) {
            let is_selected = format!("__builtin_astype({lanes}, {signed}) {test} {zero}");
            self.numerics.selected.push((signed, is_selected));
            operands.push(self.operand(side, &mut start));
            self.numerics.selected.pop();
        }
        operands.push(mask);
        for (part, operand) in parts.iter().zip(&operands) {
            self.substitutes.insert(part.id, operand.text.clone());
        }
        let text = self.unfollowed_expression(node);
        let test = self.tested(node, (None, Rule::Selects), &operands, "");
        Some(format!(
            "({{ {start}{}; }})",
            self.followed_by(node, &text, &test)
        ))
    }

    /// Where a built-in function's pointer leads.
    fn pointee(&mut self, pointer: &'a Node) -> Target {
        let object = pointer.unconverted().ty.pointee();
        match object.map(|it| self.space_of(pointer, it)) {
            Some(space @ (Space::Private | Space::Local)) => {
                let key = self.capture(pointer, Capture::Pointee(space));
                Target::Followed(Home::lasting(key, space), None)
            }
            Some(Space::Global) => Target::Global,
            Some(Space::Generic) => Target::Unknown,
            _ => Target::Unfollowed,
        }
    }

    /// `vload4`, `vstore_half` and their like.
    fn vector_access(
        &mut self,
        call: &'a Node,
        name: &str,
        mode: Mode,
        stride: u64,
        [offset, pointer]: [&'a Node; 2],
    ) -> Option<String> {
        let number = if mode.writes() {
            call.first_argument()
        } else {
            call
        };
        let format = Format::of_float(&number.ty)?;
        let is_half = name.contains("_half");
        let bytes = if is_half { 2 } else { format.bytes };
        let mut target = self.pointee(pointer);
        if let Target::Followed(home, _) = &mut target {
            let offset = self.capture(offset, Capture::Integer);
            *home = home.plus(format!("{offset} * {}", stride * bytes));
        }
        // Without `cl_khr_fp16`, halves can be handled only as bits.
        let halves = Format { bytes, ..format };
        let bits = halves.with_number(Number::Unsigned);
        let narrowed = |name: &str, from: &str, index: usize| {
            let function = name.replace("vload", "vstore");
            format!("{function}({from}, 0, (__private half *){ORIGINS}->operands[{index}])")
        };
        if mode.reads() {
            let Target::Followed(home, _) = target else {
                return None;
            };
            let text = self.unfollowed_expression(call);
            if !is_half {
                self.set_home(call, Some(home));
                return Some(text);
            }
            let fill = format!(
                "{}; {} = {}",
                narrowed(name, &value(call), 0),
                self.slot(format, 3),
                value(call)
            );
            let operand = Operand {
                text: String::new(),
                format: halves,
                home: Some(home),
            };
            let steps = self.operated(call, (None, Rule::ByLane), &[operand], format, &fill);
            self.set_home(call, Some(Home::of_value(call)));
            let test = format!("if ({}) {{ {steps}}}", is_non_finite(&value(call), format));
            return Some(self.followed_by(call, &text, &test));
        }
        let mut start = String::new();
        let operand = self.operand(number, &mut start);
        self.substitutes.insert(number.id, operand.text.clone());
        let text = self.unfollowed_expression(call);
        if !is_half {
            let action = self.stored_whole(call, target, operand.home, &operand.text, &number.ty);
            return Some(format!("({{ {start}{text}; {action}(void)0; }})"));
        }
        let is_large = exceeds(&operand.text, format, format.greatest(|it| it <= HALF_MAX));
        let (own, fill) = (Home::of_value(call), narrowed(name, &operand.text, 3));
        let mut steps = self.operated(call, (Some(name), Rule::ByLane), &[operand], halves, &fill);
        let mut action = String::new();
        if let Target::Global = target {
            let slot = self.slot(bits, 3);
            steps += &self.published(call, &own, &slot, bits, "~0u");
        } else {
            action = self.stored_whole(call, target, Some(own), "", &bits.ty());
        }
        let is_large = in_any_lane(&is_large, format.lanes);
        Some(format!(
            "({{ {start}{text}; if ({is_large}) {{ {steps}}} {action}(void)0; }})"
        ))
    }

    fn pixel_store(&mut self, call: &'a Node, image: &Node, colour: &'a Node) -> Option<String> {
        let format = Format::of_float(&colour.ty)?;
        let mut text = self.expression(colour);
        if let Some(home) = self.home(colour) {
            let lanes = format!("_CK_STORED_LANES({})", self.original(image));
            let action = self.published(call, &home, &value(colour), format, &lanes);
            text = self.followed_by(colour, &text, &action);
        }
        self.substitutes.insert(colour.id, text);
        None
    }

    /// Floats are added atomically by exchanging their bits. Whether an exchange succeeds is left
    /// out of account, since a loop will try again.
    fn atomic(
        &mut self,
        call: &'a Node,
        name: &str,
        pointer: &'a Node,
        rest: &'a [Node],
    ) -> Option<String> {
        let compares = name.contains("cmpxchg") || name.contains("compare");
        let given = rest.get(usize::from(compares));
        let (mut start, mut operand) = (String::new(), None);
        if let Some(given) = given.filter(|it| Format::of(&it.ty).is_some()) {
            let text = self.expression(given);
            if let Some(home) = self.home(given) {
                start = format!("{} {} = ({text}); ", self.type_of(given), value(given));
                operand = Some((given, home));
            }
            let text = operand.as_ref().map_or(text, |_| value(given));
            self.substitutes.insert(given.id, text);
        }
        let (given, from) = operand?;
        let mut target = self.pointee(pointer);
        if let Target::Followed(home, _) = &mut target {
            self.set_home(call, Some(home.clone()));
            home.key = format!("{} | _CK_MAY_KEEP", home.key);
        }
        let text = self.unfollowed_expression(call);
        let action = self.stored_whole(call, target, Some(from), &value(given), &given.ty);
        Some(match call.ty.bytes {
            0 => format!("({{ {start}{text}; {action}(void)0; }})"),
            _ => format!("({{ {start}{}; }})", self.followed_by(call, &text, &action)),
        })
    }

    /// A reduction, scan, broadcast or shuffle among work-items. Its result may come from any of them.
    fn exchanged(&mut self, call: &'a Node, given: &'a Node) -> Option<String> {
        Format::of_float(&call.ty).filter(|&it| Format::of(&given.ty) == Some(it))?;
        let shared = Home::lasting(format!("_CK_GROUP_KEY({})", call.id), Space::Local);
        let mut gaining = shared.clone();
        gaining.key += " | _CK_MAY_KEEP";
        (self.numerics.destinations).insert(given.id, (gaining, false));
        self.set_home(call, Some(shared));
        None
    }

    /// An asynchronous copy. The group's first work-item follows it.
    fn copied(&mut self, call: &'a Node) -> Option<String> {
        let given = CopyArguments::of(call);
        let element = given.target.ty.pointee().filter(|it| has_floats(it))?;
        let count = self.capture(given.count, Capture::Integer);
        let bytes = format!("{count} * {}", element.bytes);
        let action = if element.space == Some(Space::Local) {
            let to = self.capture(given.target, Capture::Pointee(Space::Local));
            format!("_ck_move({ORIGINS}, {to}, 0, {bytes})")
        } else {
            let from = self.capture(given.source, Capture::Pointee(Space::Local));
            let site = self.site(call, "stores", Role::Control);
            format!("_ck_check_copied({ORIGINS}, {site}, {from}, {bytes})")
        };
        let (name, text) = (value(call), self.unfollowed_expression(call));
        Some(format!(
            "({{ event_t {name} = {text}; \
             if (_CK_GROUP_HAS_ORIGINS && {CORE}->local_id == 0) {action}; {name}; }})"
        ))
    }
}
