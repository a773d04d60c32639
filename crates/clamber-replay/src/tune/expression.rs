//! C's integer expressions, by which users tie work sizes to the macros that are tuned.

use std::fmt;
use std::str::FromStr;

/// Longer text is refused, which also limits the depth of nesting.
const MAX_LENGTH: usize = 1000;

/// The binary operators, from those that bind least. One that begins another comes after it.
const LEVELS: [&[&str]; 7] = [
    &["||"],
    &["&&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Debug)]
enum Node {
    Number(i64),
    Name(String),
    Binary(&'static str, Box<[Node; 2]>),
}

/// An expression in numbers and names.
#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    root: Node,
}

struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn eat(&mut self, sign: &str) -> bool {
        let rest = self.0.trim_start().strip_prefix(sign);
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.0.trim() {
            "" => format!("expected {what} at its end"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }

    fn binary(&mut self, level: usize) -> Result<Node, String> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand();
        };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.eat(it)) {
            left = Node::Binary(operator, [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node, String> {
        for (sign, operator) in [("-", "-"), ("!", "==")] {
            if self.eat(sign) {
                return Ok(Node::Binary(
                    operator,
                    [Node::Number(0), self.operand()?].into(),
                ));
            }
        }
        if self.eat("(") {
            let inner = self.binary(0)?;
            return self
                .eat(")")
                .then_some(inner)
                .ok_or_else(|| self.expected("`)`"));
        }
        let word = clamber_clc::tokens(self.0).next().unwrap_or_default();
        let node = match word.parse() {
            Ok(number) => Node::Number(number),
            Err(_) if clamber_clc::is_name(word) => Node::Name(word.to_owned()),
            Err(_) => return Err(self.expected("a whole number or a name")),
        };
        self.eat(word);
        Ok(node)
    }
}

impl Node {
    fn value(&self, lookup: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
        let (operator, [left, right]) = match self {
            Self::Number(number) => return Some(*number),
            Self::Name(name) => return lookup(name),
            Self::Binary(operator, operands) => (*operator, &**operands),
        };
        let (a, b) = (left.value(lookup)?, || right.value(lookup));
        Some(match operator {
            "||" => (a != 0 || b()? != 0).into(),
            "&&" => (a != 0 && b()? != 0).into(),
            "==" => (a == b()?).into(),
            "!=" => (a != b()?).into(),
            "<=" => (a <= b()?).into(),
            ">=" => (a >= b()?).into(),
            "<" => (a < b()?).into(),
            ">" => (a > b()?).into(),
            "<<" => a.checked_mul(2_i64.checked_pow(b()?.try_into().ok()?)?)?,
            ">>" => a.checked_shr(b()?.try_into().ok()?)?,
            "+" => a.checked_add(b()?)?,
            "-" => a.checked_sub(b()?)?,
            "*" => a.checked_mul(b()?)?,
            "/" => a.checked_div(b()?)?,
            _ => a.checked_rem(b()?)?,
        })
    }

    fn names(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Binary(_, operands) => operands.iter().flat_map(Self::names).collect(),
        }
    }
}

impl Expression {
    /// `None` if it divides by zero, overflows, or has a name without a value.
    pub fn value(&self, lookup: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
        self.root.value(lookup)
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.root.names()
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!(
                "an expression may have at most {MAX_LENGTH} characters"
            ));
        }
        let mut parser = Parser(text);
        let root = parser.binary(0)?;
        match parser.0.trim() {
            "" => Ok(Self {
                text: text.trim().to_owned(),
                root,
            }),
            _ => Err(parser.expected("an operator")),
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_c() {
        let lookup = |name: &str| (name == "TS").then_some(16);
        for (text, value) in [
            ("1024 / TS * 2 - 3 - 1", Some(124)),
            ("1 << 2 + 1 < 9 == 1", Some(1)),
            ("!(TS % 4) && -TS <= -16 || 1 / 0", Some(1)),
            ("TS != 16 && 1 / 0", Some(0)),
            ("TS >> 1 >= 9", Some(0)),
            ("1 / (TS - 16)", None),
            ("1 << 63", None),
            ("other", None),
        ] {
            assert_eq!(
                text.parse::<Expression>().unwrap().value(&lookup),
                value,
                "{text}"
            );
        }
        for text in [
            "",
            "1 +",
            "(1",
            "1.5",
            "2 TS",
            "a = 1",
            "99999999999999999999",
        ] {
            assert!(text.parse::<Expression>().is_err(), "{text}");
        }
    }
}
