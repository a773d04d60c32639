//! Long chains of operators, such as a sum of thousands of terms, which clang is shown in groups.
//!
//! Each operator is a level of the syntax tree, and the dump indents every line by its level. With
//! brackets around each group of terms the tree is shallow. They are taken out of the dump again,
//! which gives the source's own tree so long as no operator of a chain has another type than the
//! rest. Where that is not so, the caller must dump the source as it is.

use std::collections::{BTreeMap, HashSet};

use clamber_clc::tokens;

use super::dump::{MAX_DEPTH, Raw};
use crate::source::{Span, code_lines, position};

/// The terms in a group.
const GROUP: usize = 32;

/// A chain with fewer operators is left as it is.
const LEAST_OPERATORS: usize = 4 * GROUP;

/// The operators that make chains, with those that bind tightest first.
const LEVELS: [&[&str]; 8] = [
    &["*", "/", "%"],
    &["+", "-"],
    &["<<", ">>", "<", "<=", ">", ">=", "==", "!="],
    &["&"],
    &["^"],
    &["|"],
    &["&&"],
    &["||"],
];

/// The level whose operators do not all bind alike.
const MIXED: usize = 2;

fn level(operator: &str) -> Option<usize> {
    LEVELS.iter().position(|it| it.contains(&operator))
}

/// An operator between two terms.
struct Link {
    /// The last token of the term before it.
    before: Span,
    end: usize,
}

pub(super) struct Groups {
    /// With the brackets.
    pub code: String,
    /// By its offset in that code, each bracket's number and the source's token that stands for it.
    brackets: BTreeMap<usize, (usize, Span)>,
}

impl Groups {
    /// `None` if the code has no long chain.
    pub fn of(code: &str) -> Option<Self> {
        let keywords = tokens(code).filter(|it| ["struct", "union", "enum"].contains(it));
        let keywords = Vec::from_iter(keywords.map(|it| position(code, it)));
        let mut places = Vec::new();
        for chain in chains(code) {
            // Clang names a type without a tag by its column, which must not move.
            let (start, end) = (chain[0].end, chain[chain.len() - 1].end);
            let keyword = keywords.get(keywords.partition_point(|&it| it < start));
            if keyword.is_some_and(|&it| it < end || !code[end..it].contains('\n')) {
                continue;
            }
            let cuts = Vec::from_iter(chain.iter().step_by(GROUP).skip(1));
            for pair in cuts.windows(2) {
                places.push((pair[0].end, '(', 0..0));
                places.push((pair[1].before.end, ')', pair[1].before.clone()));
            }
        }
        places.first()?;
        places.sort_by_key(|it| it.0);
        let (mut text, mut brackets, mut done) = (String::new(), BTreeMap::new(), 0);
        for (at, bracket, token) in places {
            text += &code[std::mem::replace(&mut done, at)..at];
            brackets.insert(text.len(), (brackets.len(), token));
            text.push(bracket);
        }
        Some(Self {
            code: text + &code[done..],
            brackets,
        })
    }

    /// Turns the dump of [`Self::code`] into that of the source, or gives `None`.
    pub fn dissolve(&self, mut dump: Raw) -> Option<Raw> {
        let mut dissolved = HashSet::new();
        self.regroup(&mut dump, &mut dissolved);
        // Clang may have evaluated a group that is not in the dump, such as one in an array's length.
        if 2 * dissolved.len() != self.brackets.len() || depth(&dump) > MAX_DEPTH {
            return None;
        }
        dump.move_tokens(
            &|token| match self.brackets.range(..=token.start).next_back() {
                None => token,
                Some((&at, (_, own))) if at == token.start => own.clone(),
                Some((_, (number, _))) => token.start - number - 1..token.end - number - 1,
            },
        );
        Some(dump)
    }

    fn regroup(&self, raw: &mut Raw, dissolved: &mut HashSet<usize>) {
        // It holds the value that clang has worked out with the brackets.
        if &*raw.kind == "ConstantExpr" {
            return;
        }
        (raw.inner.iter_mut()).for_each(|it| self.regroup(it, dissolved));
        let [left, right] = &raw.inner[..] else {
            return;
        };
        let start = right.span().start;
        if &*right.kind != "ParenExpr" || !self.brackets.contains_key(&start) {
            return;
        }
        let continues = |it: &Raw| {
            &*it.kind == "BinaryOperator"
                && level(&it.opcode) == level(&raw.opcode)
                && it.ty.meant() == raw.ty.meant()
        };
        let spine = std::iter::successors(right.inner.first(), |it| it.inner.first());
        let spine = spine.take(GROUP - 1).filter(|it| continues(it));
        if !(continues(raw) && continues(left) && spine.count() == GROUP - 1) {
            return;
        }
        dissolved.insert(start);
        // `a - (b + c)` stands for `(a - b) + c`.
        let mut group = raw.inner.swap_remove(1).inner.swap_remove(0);
        let mut first = &mut group;
        for _ in 1..GROUP {
            first.range.begin = raw.range.begin.clone();
            first = &mut first.inner[0];
        }
        raw.range.end = first.range.end.clone();
        raw.inner.push(std::mem::take(first));
        std::mem::swap(raw, first);
        *raw = group;
    }
}

fn depth(dump: &Raw) -> usize {
    let (mut level, mut depth) = (vec![dump], 0);
    while !level.is_empty() {
        level = level.iter().flat_map(|it| &it.inner).collect();
        depth += 1;
    }
    depth
}

/// The long runs of operators of one level, as far as tokens can tell.
fn chains(code: &str) -> Vec<Vec<Link>> {
    let mut found = Vec::new();
    let mut end = |open: &mut [Vec<Link>]| {
        let ended = open.iter_mut().map(std::mem::take);
        found.extend(ended.filter(|it| (LEAST_OPERATORS..MAX_DEPTH).contains(&it.len())));
    };
    let (mut open, mut outer) = (<[Vec<Link>; LEVELS.len()]>::default(), Vec::new());
    // The last token, if a term can end with it.
    let (mut term_end, mut done) = (None::<Span>, 0);
    for word in code_lines(code).flat_map(tokens) {
        let start = position(code, word);
        if start < done {
            continue;
        }
        let token = whole_token(&code[start..], word);
        done = start + token.len();
        let before = term_end.take();
        match (token, level(token), before) {
            ("(" | "[" | "{", ..) => outer.push(std::mem::take(&mut open)),
            (")" | "]" | "}", ..) => {
                end(&mut std::mem::replace(
                    &mut open,
                    outer.pop().unwrap_or_default(),
                ));
                term_end = Some(start..done);
            }
            (_, Some(MIXED), _) => end(&mut open[..MIXED]),
            (_, Some(level), Some(before)) => {
                end(&mut open[..level]);
                open[level].push(Link { before, end: done });
            }
            ("++" | "--", _, before) => term_end = before.map(|_| start..done),
            (_, Some(_), None) | ("!" | "~" | "." | "->", ..) => {}
            _ if ["?", ":", ",", ";"].contains(&token) || token.ends_with('=') => end(&mut open),
            _ => term_end = Some(start..done),
        }
    }
    found
}

/// The token that `rest` starts with, of which the lexer's `word` may be only the first part.
fn whole_token<'a>(rest: &'a str, word: &'a str) -> &'a str {
    const LONG: &str = "<<= >>= ++ -- -> << >> <= >= == != && || += -= *= /= %= &= ^= |=";
    let mut digits = rest.strip_prefix('.').unwrap_or(rest).chars();
    if digits.next().is_some_and(|it| it.is_ascii_digit()) {
        let mut last = ' ';
        let is_part = |c: char| {
            let follows_exponent = "eEpP".contains(std::mem::replace(&mut last, c));
            c.is_ascii_alphanumeric() || c == '.' || (follows_exponent && "+-".contains(c))
        };
        return &rest[..rest.len() - rest.trim_start_matches(is_part).len()];
    }
    let mut long = LONG.split(' ').take_while(|_| word.len() == 1);
    long.find(|it| rest.starts_with(it)).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{self, Clang};

    fn shape(raw: &Raw) -> String {
        let inner = String::from_iter(raw.inner.iter().map(shape));
        let (span, place) = (raw.span(), raw.loc.token());
        format!(
            "({} {} {span:?} {place:?} {} {inner})",
            raw.kind,
            raw.opcode,
            raw.ty.meant()
        )
    }

    /// Whether the groups in a statement dissolve. If so, it asserts that they give clang's own tree.
    fn dissolves(statement: &str) -> bool {
        let clang = Clang::find().unwrap();
        let source = crate::Source {
            text: format!("void f(int i, float x, global int *p) {{ {statement}; i++; }}"),
            ..Default::default()
        };
        let unit = source::preprocess(&clang, &source, None).unwrap();
        let (code, arguments) = (&unit.text.code, unit.dialect.parser_arguments(""));
        let dump = |code: &str| clang.parse(&arguments, code, Raw::read).unwrap().0;
        let groups = Groups::of(code).expect("it has a long chain");
        let Some(dissolved) = groups.dissolve(dump(&groups.code)) else {
            return false;
        };
        assert!(shape(&dissolved) == shape(&dump(code)), "{statement}");
        true
    }

    fn chain(rng: &mut fastrand::Rng, terms: &[&str], operators: &[&str]) -> String {
        let mut pick = |all: &[&str]| all[rng.usize(..all.len())].to_owned();
        String::from_iter((0..170).map(|_| pick(terms) + &pick(operators))) + terms[0]
    }

    #[test]
    fn groups_dissolve_into_the_tree_of_the_source() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let integers = [
            "i", "3 * i", "-i", "p[i + 1]", "*p", "(i, 2)", "'+'", "p[2]--",
        ];
        let floats = ["x", "1e-3f * x", "x / .5f", "sin(x)", "2.f"];
        let inner = chain(rng, &integers, &[" + ", "\n- "]);
        for statement in [
            format!("x = i < {inner} ? 1 : 2"),
            format!("i = {}", chain(rng, &floats, &["+", "-"])),
            format!("p[{inner}] |= {}", chain(rng, &integers, &[" ^ "])),
            format!("if ({}) return", chain(rng, &["i > 1", "x != 2"], &["&&"])),
        ] {
            assert!(dissolves(&statement), "{statement}");
        }
    }

    #[test]
    fn groups_that_would_change_a_type_or_a_value_do_not() {
        let rng = &mut fastrand::Rng::with_seed(2);
        let (sum, ones) = (
            chain(rng, &["i"], &["+"]),
            chain(rng, &["1"], &["+", "+", "-"]),
        );
        for statement in [
            format!("x = x + {sum}"),
            format!("p = p + {sum}"),
            format!("int a[999 + {ones}]"),
            format!("switch (i) {{ case {ones}: break; }}"),
        ] {
            assert!(!dissolves(&statement), "{statement}");
        }
    }
}
