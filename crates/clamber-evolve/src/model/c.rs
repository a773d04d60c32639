//! A formula as a function of C or OpenCL C.

use super::Model;
use super::infix::{self, Binding, Dialect, EXACT, Term};
use crate::{Formula, Operator};

pub(super) fn write_c(model: &Model, formula: &Formula) -> String {
    format!("#include <math.h>\n\n{}", function(model, formula, ""))
}

pub(super) fn write_opencl(model: &Model, formula: &Formula) -> String {
    let function = function(model, formula, "#pragma OPENCL FP_CONTRACT OFF\n");
    let names = Vec::from_iter(formula.columns().iter().map(|&at| parameter(model, at)));
    let array = |name| format!("    __global const double *{name},\n");
    let arrays = String::from_iter(names.iter().map(array));
    let values = Vec::from_iter(names.iter().map(|name| format!("{name}[row]"))).join(", ");
    format!(
        "\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

{function}
__kernel void predict_rows(
{arrays}    __global double *predictions,
    ulong rows)
{{
    size_t row = get_global_id(0);
    if (row < rows)
        predictions[row] = predict({values});
}}
"
    )
}

fn function(model: &Model, formula: &Formula, pragma: &str) -> String {
    let mut legend = format!("// Predicts {}.\n", quoted(&model.target));
    let mut parameters = Vec::new();
    for column in formula.columns() {
        let parameter = parameter(model, column);
        if let Some(name) = model.columns.get(column) {
            legend += &format!("//   {parameter}: {}\n", quoted(name));
        }
        parameters.push(format!("double {parameter}"));
    }
    if parameters.is_empty() {
        parameters.push("void".to_owned());
    }
    let steps = Vec::new();
    let mut dialect = C { model, steps };
    let value = infix::write(formula, &mut dialect);
    let (parameters, steps) = (parameters.join(", "), dialect.steps.concat());
    format!("{legend}double predict({parameters})\n{{\n{pragma}{steps}    return {value};\n}}\n")
}

/// No keyword, built-in or macro starts with `x` and a number, and the number keeps names apart.
fn parameter(model: &Model, column: usize) -> String {
    let symbol = model.symbols.get(column).map_or("", String::as_str);
    let words = symbol.split(|c: char| !c.is_ascii_alphanumeric());
    (words.filter(|word| !word.is_empty()))
        .fold(format!("x{column}"), |name, word| name + "_" + word)
}

/// A name for a line comment, with nothing that could end, continue or open a comment.
fn quoted(name: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "#$%&'()+,-./:;<=>@[]^_{|}~°".contains(c);
    let safe = name.replace(|c| !is_safe(c), " ");
    format!("\"{safe}\"")
}

struct C<'a> {
    model: &'a Model,
    /// Statements that name what is squared, so that it is written and computed once.
    steps: Vec<String>,
}

impl Dialect for C<'_> {
    fn number(&self, value: f64) -> Term {
        Term::atom(match value {
            f64::INFINITY => "INFINITY".to_owned(),
            _ if value.is_nan() => "NAN".to_owned(),
            _ => infix::decimal(value, EXACT),
        })
    }

    fn variable(&self, column: usize) -> String {
        parameter(self.model, column)
    }

    fn power(&self, base: Term, exponent: Term) -> Term {
        Term::atom(format!("pow({}, {})", base.text, exponent.text))
    }

    fn function(&mut self, operator: Operator, operand: Term) -> Term {
        let mut text = operand.text;
        match operator {
            Operator::Square => {
                if operand.binding != Binding::Atom || text.ends_with(')') {
                    let name = format!("t{}", self.steps.len());
                    let step = format!("    const double {name} = {text};\n");
                    self.steps.push(step);
                    text = name;
                }
                Term::new(format!("{text}*{text}"), Binding::Product)
            }
            Operator::Abs => Term::atom(format!("fabs({text})")),
            _ => Term::atom(format!("{operator}({text})")),
        }
    }
}
