//! A formula for LaTeX's math mode, to be read by people.

use super::infix::{self, Binding, Dialect, Term};
use crate::{Formula, Operator};

/// pdfLaTeX has Greek only as commands of math mode.
const GREEK: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa \
    λlambda μmu µmu νnu ξxi πpi ρrho ςvarsigma σsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega \
    ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega";

pub(super) fn write(formula: &Formula, names: &[String]) -> String {
    infix::write(formula, &mut Latex { names })
}

struct Latex<'a> {
    names: &'a [String],
}

impl Dialect for Latex<'_> {
    fn number(&self, value: f64) -> Term {
        if value == 0.0 || (1e-3..1e5).contains(&value) {
            return Term::atom(value.to_string());
        }
        let scientific = format!("{value:e}");
        match scientific.split_once('e') {
            Some(("1", power)) => Term::new(format!("10^{{{power}}}"), Binding::Power),
            Some((digits, power)) => {
                Term::new(format!(r"{digits} \cdot 10^{{{power}}}"), Binding::Product)
            }
            None => Term::atom(text(&scientific)),
        }
    }

    fn variable(&self, column: usize) -> String {
        match self.names.get(column).map(|name| name.trim()) {
            None | Some("") => text(&format!("column {column}")),
            Some(name) if matches!(name.as_bytes(), [c] if c.is_ascii_alphabetic()) => name.into(),
            Some(name) => text(name),
        }
    }

    fn power(&self, base: Term, exponent: Term) -> Term {
        let base = self.at_least(Binding::Atom, base);
        Term::new(format!("{base}^{{{}}}", exponent.text), Binding::Power)
    }

    fn function(&mut self, operator: Operator, operand: Term) -> Term {
        Term::atom(match operator {
            Operator::Square => return self.power(operand, Term::atom("2".to_owned())),
            Operator::Sqrt => format!(r"\sqrt{{{}}}", operand.text),
            Operator::Abs => format!(r"\left|{}\right|", operand.text),
            Operator::Log => format!(r"\ln{}", self.bracket(&operand.text)),
            _ => format!(r"\{operator}{}", self.bracket(&operand.text)),
        })
    }

    fn product(&self, operator: Operator, left: Term, right: Term) -> Term {
        let text = if operator == Operator::Div {
            format!(r"\frac{{{}}}{{{}}}", left.text, right.text)
        } else {
            let [left, right] = [left, right].map(|term| self.at_least(Binding::Product, term));
            format!(r"{left} \cdot {right}")
        };
        Term::new(text, Binding::Product)
    }

    fn bracket(&self, text: &str) -> String {
        format!(r"\left({text}\right)")
    }
}

fn text(name: &str) -> String {
    let greek = |letter: char| GREEK.split(' ').find_map(|pair| pair.strip_prefix(letter));
    let characters = Vec::from_iter(name.chars());
    let runs = characters.chunk_by(|&a, &b| greek(a).or(greek(b)).is_none());
    String::from_iter(runs.map(|run| match greek(run[0]) {
        Some(command) => format!(r"\{command}"),
        None => format!(r"\text{{{}}}", String::from_iter(run.iter().map(escape))),
    }))
}

fn escape(&character: &char) -> String {
    match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{character}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        _ if character.is_control() || character.is_whitespace() => " ".to_owned(),
        _ => character.to_string(),
    }
}
