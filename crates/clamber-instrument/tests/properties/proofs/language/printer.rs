//! Writes functions as OpenCL C, with a statement on each line.

use super::types::{INTEGERS, LONG, OTHERS, UINT, ULONG};
use super::{Form, Function, Node, Space, Type};

/// The kernel is called `run`. Every function's name gets `suffix`, so that kernels can share a source.
pub fn print(functions: &[Function], suffix: &str) -> String {
    let printer = Printer { functions, suffix };
    functions.iter().map(|it| printer.function(it)).collect()
}

struct Printer<'a> {
    functions: &'a [Function],
    suffix: &'a str,
}

fn qualifier(space: Space) -> &'static str {
    match space {
        Space::Global => "global ",
        Space::Constant => "constant ",
        Space::Local => "local ",
        Space::Private => "",
    }
}

fn declare(ty: Type, name: &str) -> String {
    match ty {
        Type::Array(element, length) => declare(*element, &format!("{name}[{length}]")),
        Type::Pointer {
            space,
            is_const,
            to,
        } => {
            let constant = if is_const { "const " } else { "" };
            let rest = declare(*to, &format!("*{name}"));
            format!("{}{constant}{rest}", qualifier(space))
        }
        Type::Vector(lane, lanes) => format!("{}{lanes} {name}", type_name(*lane)),
        _ => {
            let mut names = INTEGERS.iter().chain(&OTHERS);
            format!("{} {name}", names.find(|it| it.1 == ty).unwrap().0)
        }
    }
}

fn type_name(ty: Type) -> String {
    declare(ty, "").trim_end().to_owned()
}

impl Printer<'_> {
    fn function(&self, function: &Function) -> String {
        let (kernel, name) = match function.is_kernel {
            true => ("kernel ", "run"),
            false => ("", function.name),
        };
        let head = declare(function.result, &format!("{name}{}", self.suffix));
        let parameters = Vec::from_iter(function.parameters.iter().map(|it| declare(it.0, it.1)));
        let body = self.text(&function.body);
        format!("{kernel}{head}({}) {body}\n", parameters.join(", "))
    }

    fn operand(&self, node: &Node) -> String {
        match node.form {
            Form::Number(..) | Form::Name(_) | Form::Call(_) | Form::Index | Form::Member(_) => {
                self.text(node)
            }
            _ => format!("({})", self.text(node)),
        }
    }

    fn text(&self, node: &Node) -> String {
        let part = |index: usize| self.text(&node.parts[index]);
        let operand = |index: usize| self.operand(&node.parts[index]);
        let all = |between: &str| Vec::from_iter((0..node.parts.len()).map(part)).join(between);
        match node.form {
            Form::Number(bits, Type::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            Form::Number(value, UINT) => format!("{value}u"),
            Form::Number(value, LONG) => format!("{value}L"),
            Form::Number(value, ULONG) => format!("{value}uL"),
            Form::Number(value, _) => value.to_string(),
            Form::Name(name) => name.into(),
            Form::Prefix(operator) => format!("{operator}{}", operand(0)),
            Form::Postfix(operator) => format!("{}{operator}", operand(0)),
            Form::Binary(",") => format!("({})", all(", ")),
            Form::Binary(operator) => format!("{} {operator} {}", operand(0), operand(1)),
            Form::Assign(operator) => format!("{} {operator}= {}", part(0), part(1)),
            Form::Choice => format!("{} ? {} : {}", operand(0), operand(1), operand(2)),
            Form::Cast(ty) => format!("({})({})", type_name(ty), all(", ")),
            Form::Index => format!("{}[{}]", operand(0), part(1)),
            Form::Member(name) => match node.parts[0].form {
                Form::Prefix("*") => format!("{}->{name}", self.operand(&node.parts[0].parts[0])),
                _ => format!("{}.{name}", operand(0)),
            },
            Form::Call(name) => {
                let is_helper = self.functions.iter().any(|it| it.name == name);
                let suffix = if is_helper { self.suffix } else { "" };
                format!("{name}{suffix}({})", all(", "))
            }
            Form::List => format!("{{{}}}", all(", ")),
            Form::Nothing => String::new(),
            Form::Block => format!("{{\n    {}\n}}", all("\n").replace('\n', "\n    ")),
            Form::Declare(space, ty, name) => {
                let value = if node.parts.is_empty() { "" } else { " = " };
                format!(
                    "{}{}{value}{};",
                    qualifier(space),
                    declare(ty, name),
                    all("")
                )
            }
            Form::Evaluate => format!("{};", part(0)),
            Form::If if node.parts.len() == 2 => format!("if ({}) {}", part(0), part(1)),
            Form::If => format!("if ({}) {} else {}", part(0), part(1), part(2)),
            Form::For => format!("for ({} {}; {}) {}", part(0), part(1), part(2), part(3)),
            Form::While => format!("while ({}) {}", part(0), part(1)),
            Form::Do => format!("do {} while ({});", part(0), part(1)),
            Form::Switch => format!("switch ({}) {}", part(0), part(1)),
            Form::Case(Some(value)) => format!("case {value}:;"),
            Form::Case(None) => "default:;".into(),
            Form::Label(name) => format!("{name}:;"),
            Form::Goto(name) => format!("goto {name};"),
            Form::Break => "break;".into(),
            Form::Continue => "continue;".into(),
            Form::Return => format!("return {};", part(0)),
        }
    }
}
