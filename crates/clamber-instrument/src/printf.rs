//! Calls of `printf` whose format does not fit their arguments.
//!
//! Clang's `-Wformat` follows C: it accepts `%v4d`, `%zu` and `%s` with a buffer, which OpenCL
//! leaves undefined, and it refuses `%lf`, which means the same as `%f`.

use clamber_clc::tokens;
use clamber_report::{Finding, Kind as Fault};

use crate::Number;
use crate::ids::UnitId;
use crate::source::Text;
use crate::syntax::{Form, Kind, Node, Qualified, Tree};

const INTEGERS: &str = "diouxX";
const FLOATS: &str = "aAeEfFgG";

/// The findings in one unit, whose text is `text`. Each call has at most one.
pub(crate) fn findings(tree: &Tree, unit: UnitId, text: &Text) -> Vec<Finding> {
    let mut findings = Vec::new();
    let functions = tree.functions.iter().filter(|it| it.unit == unit);
    for body in functions.filter_map(|it| it.body.as_ref()) {
        body.each(&mut |node| {
            if matches!(&node.kind, Kind::Builtin(name) if name == "printf") {
                findings.extend(check(node, text));
            }
        });
    }
    findings
}

fn check(call: &Node, text: &Text) -> Option<Finding> {
    let warn = |at: &Node, message: String, help: &str| {
        let finding = Finding::error(Fault::CompilerWarning, message, help);
        Some(finding.warning_if(true).at(text.locate(&at.span)))
    };
    let (given, arguments) = call.arguments().split_first()?;
    let format = literal(given, &text.code)?;
    let (mut rest, mut arguments) = (format.as_str(), arguments.iter());
    while let Some(at) = rest.find('%') {
        let conversion = Conversion::read(&rest[at..]);
        let spelt = conversion.text;
        rest = &rest[at + spelt.len()..];
        if spelt == "%%" {
            continue;
        }
        let argument = arguments.next();
        let ty = argument.map(|it| &*it.unconverted().ty);
        let advice = ty.and_then(|ty| conversion.fitted_to(ty));
        let advice = advice.map(|it| format!("use `{it}`"));
        if let Some(flaw) = conversion.flaw() {
            let otherwise =
                "use one of `d i o u x X a A e E f F g G c s p`, or `%%` for a per cent sign";
            let message = format!("`{spelt}` in a `printf` format {flaw}");
            return warn(given, message, advice.as_deref().unwrap_or(otherwise));
        }
        let (Some(argument), Some(ty)) = (argument, ty) else {
            let message = format!("`printf` has no argument for `{spelt}`");
            return warn(given, message, "pass one argument for each conversion");
        };
        if conversion.letter == 's' && ty.pointee().is_some() {
            if !is_literal(argument, &text.code) {
                let message = format!("`{spelt}` in `printf` takes only a string literal");
                return warn(argument, message, "print each character with `%c`");
            }
        } else if !conversion.takes(ty) {
            let name = match ty.pointee() {
                Some(_) => "a pointer".into(),
                None => format!("of type `{}`", ty.name),
            };
            let message =
                format!("`{spelt}` in `printf` does not fit its argument, which is {name}");
            let help = advice.as_deref().unwrap_or("print each member by itself");
            return warn(argument, message, help);
        }
    }
    let message = "`printf` has more arguments than its format has conversions";
    let help = "add a conversion for this argument, or remove it";
    warn(arguments.next()?, message.into(), help)
}

/// What stands between the quotes of a string literal and of any that follow it.
fn literal(node: &Node, code: &str) -> Option<String> {
    let node = node.bare();
    let string = (node.kind == Kind::Decay).then(|| node.operand().without_parens())?;
    let parts = tokens(&code[string.span.clone()]);
    let inside = parts.map(|it| it.strip_prefix('"')?.strip_suffix('"'));
    inside.collect()
}

/// Whether a pointer is to a string literal, to `__func__`, or to one of several such.
fn is_literal(node: &Node, code: &str) -> bool {
    let node = node.bare();
    match node.kind {
        Kind::Conditional => node.arms().iter().all(|it| is_literal(it, code)),
        _ => {
            literal(node, code).is_some()
                || ["__func__", "__FUNCTION__"].contains(&&code[node.span.clone()])
        }
    }
}

/// `%`, flags, width, precision, vector specifier, length modifier and letter.
struct Conversion<'a> {
    text: &'a str,
    /// The flags, the width and the precision.
    style: &'a str,
    /// The digits of the vector specifier.
    lanes: Option<&'a str>,
    length: &'a str,
    /// NUL if the format ends first.
    letter: char,
}

impl<'a> Conversion<'a> {
    /// The one with which `text` starts.
    fn read(text: &'a str) -> Self {
        let split = |text: &'a str, set: &str| {
            text.split_at(text.find(|c| !set.contains(c)).unwrap_or(text.len()))
        };
        let (style, rest) = split(&text[1..], "-+ #0123456789.*");
        let vector = rest.strip_prefix('v').map(|it| split(it, "0123456789"));
        let (length, rest) = split(vector.map_or(rest, |it| it.1), "hljztL");
        let letter = rest.chars().next().filter(|&it| it != '\\');
        Self {
            text: &text[..text.len() - rest.len() + letter.map_or(0, char::len_utf8)],
            style,
            lanes: vector.map(|it| it.0),
            length,
            letter: letter.unwrap_or_default(),
        }
    }

    fn is_numeric(&self) -> bool {
        INTEGERS.contains(self.letter) || FLOATS.contains(self.letter)
    }

    /// What is wrong with it, whatever its argument.
    fn flaw(&self) -> Option<&'static str> {
        let is_vector = self.lanes.is_some();
        let is_width = |lanes| ["2", "3", "4", "8", "16"].contains(&lanes);
        Some(match self.length {
            _ if !self.is_numeric() && !"csp".contains(self.letter) => {
                "is not a conversion that OpenCL has"
            }
            _ if self.style.contains('*') => "has a `*`, which OpenCL does not have",
            _ if !self.lanes.is_none_or(is_width) => "is not for 2, 3, 4, 8 or 16 components",
            _ if is_vector && !self.is_numeric() => "cannot print a vector",
            "" if is_vector => "lacks the length modifier that a vector needs",
            "" => return None,
            "hl" if !is_vector => "has `hl`, which is only for vectors",
            "hh" if INTEGERS.contains(self.letter) => return None,
            "h" | "hl" | "l" if self.is_numeric() => return None,
            _ => "has a length modifier that OpenCL does not allow there",
        })
    }

    /// Signs may differ, and a scalar may be narrower than `int`.
    fn takes(&self, ty: &Qualified) -> bool {
        let is_float = FLOATS.contains(self.letter);
        let is_same_kind = |it: &Qualified| it.is_integer() != is_float;
        match (&ty.form, self.lanes) {
            (Form::Pointer(_), _) => self.letter == 'p',
            _ if "sp".contains(self.letter) => false,
            (Form::Vector(component, count), Some(lanes)) => {
                is_same_kind(component)
                    && lanes == count.to_string()
                    && self.length == vector_modifier(component)
            }
            (Form::Number(_), None) => {
                is_same_kind(ty) && (is_float || (self.length == "l") == (ty.bytes == 8))
            }
            _ => false,
        }
    }

    /// The nearest conversion that prints a value of a type.
    fn fitted_to(&self, ty: &Qualified) -> Option<String> {
        let (component, size) = match &ty.form {
            Form::Pointer(_) if self.letter == 's' => return Some("%s".into()),
            Form::Pointer(_) => return Some("%p".into()),
            Form::Vector(component, count) => (
                &**component,
                format!("v{count}{}", vector_modifier(component)),
            ),
            _ if ty.is_integer() && ty.bytes == 8 => (ty, "l".into()),
            _ => (ty, String::new()),
        };
        let (letters, usual) = match component.form {
            Form::Number(Number::Float) => (FLOATS, 'f'),
            Form::Number(Number::Signed) => (INTEGERS, 'd'),
            Form::Number(Number::Unsigned) => ("ouxX", 'u'),
            _ => return None,
        };
        Some(match letters.contains(self.letter) {
            true => format!("%{}{size}{}", self.style.replace('*', "8"), self.letter),
            false => format!("%{size}{usual}"),
        })
    }
}

fn vector_modifier(component: &Qualified) -> &'static str {
    match component.bytes {
        1 => "hh",
        2 => "h",
        4 => "hl",
        _ => "l",
    }
}
