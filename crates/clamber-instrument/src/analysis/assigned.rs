//! Definite assignment: the private vectors and arrays of which no part is ever read before it is
//! written. They need no map, and so mostly no check at all. Generated code has hundreds of such
//! accesses, which the driver would otherwise have to compile and then fold away.

use std::collections::HashSet;

use super::Place;
use crate::ids::VariableId;
use crate::syntax::{Form, Kind, Node, Qualified, Tree};

/// A variable with more numbers than this is not followed.
const MAX_NUMBERS: u64 = 64;

/// Those that the `body` of a function declares.
pub(super) fn variables(tree: &Tree, body: &Node) -> HashSet<VariableId> {
    let mut walker = Walker {
        tree,
        declared: HashSet::new(),
        set: HashSet::new(),
        trail: Vec::new(),
        switches: 0,
    };
    if !body.any(&mut |it| matches!(it.kind, Kind::Label(_))) {
        walker.walk(body);
    }
    walker.declared
}

/// One number of a variable, by its place among them all.
type Part = (VariableId, u64);

struct Walker<'a> {
    tree: &'a Tree,
    /// The variables that no read so far may have found unset.
    declared: HashSet<VariableId>,
    /// The parts that are written on every path to here, and the order in which they were.
    set: HashSet<Part>,
    trail: Vec<Part>,
    /// A `case` can be reached without what stands before it, so writes in a switch do not count.
    switches: usize,
}

/// How many numbers a type is made of, if it is made of nothing else.
fn numbers(ty: &Qualified) -> Option<u64> {
    match &ty.form {
        Form::Number(_) => Some(1),
        Form::Vector(_, count) => Some(*count),
        Form::Array(element, length) => numbers(element)?.checked_mul(*length),
        _ => None,
    }
}

/// The places of the numbers that an lvalue stands for, if its subscripts are constants in range.
fn parts(lvalue: &Node) -> Option<Vec<u64>> {
    let place = Place::of(lvalue);
    let (mut start, mut part) = (0, place.object);
    while let Some(whole) = part.whole() {
        if part.kind == Kind::Subscript {
            let index = u64::try_from(part.index().constant()?).ok()?;
            let offset = index.checked_mul(numbers(&part.ty)?)?;
            start += (offset < numbers(&whole.ty)?).then_some(offset)?;
        } else if part.kind != Kind::Paren {
            return None;
        }
        part = whole;
    }
    let count = numbers(&place.object.ty)?;
    let within = place.components.unwrap_or_else(|| (0..count).collect());
    let placed = within.iter().map(|&it| (it < count).then_some(start + it));
    placed.collect()
}

impl Walker<'_> {
    fn walk(&mut self, node: &Node) {
        if let Some(parts) = node.as_loop() {
            parts.start.inspect(|it| self.walk(it));
            // A `break` or a `continue` can pass over any of the body.
            for part in [parts.condition, Some(parts.body), parts.step] {
                part.inspect(|it| drop(self.perhaps(it)));
            }
            return;
        }
        match &node.kind {
            &Kind::Declare(id) => {
                let variable = &self.tree.variables[id];
                let is_small = numbers(&variable.ty).is_some_and(|it| it <= MAX_NUMBERS);
                if is_small && !(variable.has_initializer || variable.is_pointed_to) {
                    self.declared.insert(id);
                }
                node.value().inspect(|it| self.walk(it));
            }
            Kind::Assign => {
                self.walk(node.right());
                self.write(node.left());
            }
            Kind::If | Kind::Conditional => self.choose(node),
            Kind::Binary(operator) if operator == "&&" || operator == "||" => self.choose(node),
            Kind::Switch => {
                self.switches += 1;
                node.children().for_each(|it| self.walk(it));
                self.switches -= 1;
            }
            // Among them is `a ?: b`.
            Kind::Other => node.children().for_each(|it| drop(self.perhaps(it))),
            _ if matches!(node.root().kind, Kind::Variable(_)) => self.read(node),
            _ => node.children().for_each(|it| self.walk(it)),
        }
    }

    /// Walks what may not run, and returns the parts that it would have set.
    fn perhaps(&mut self, node: &Node) -> Vec<Part> {
        let mark = self.trail.len();
        self.walk(node);
        let written = self.trail.split_off(mark);
        written.iter().for_each(|it| _ = self.set.remove(it));
        written
    }

    fn choose(&mut self, node: &Node) {
        self.walk(node.condition());
        let arms = Vec::from_iter(node.arms().iter().map(|it| self.perhaps(it)));
        if let [one, other] = &arms[..] {
            let other = HashSet::<&Part>::from_iter(other);
            (one.iter().filter(|it| other.contains(it))).for_each(|&it| self.note_set(it));
        }
    }

    fn note_set(&mut self, part: Part) {
        if self.switches == 0 && self.set.insert(part) {
            self.trail.push(part);
        }
    }

    /// Walks what is evaluated to find an lvalue, and returns its variable if that is followed.
    fn find(&mut self, lvalue: &Node) -> Option<VariableId> {
        match (lvalue.whole(), &lvalue.kind) {
            (Some(whole), kind) => {
                (*kind == Kind::Subscript).then(|| self.walk(lvalue.index()));
                self.find(whole)
            }
            (None, Kind::Variable(id)) => self.declared.get(id).copied(),
            _ => {
                self.walk(lvalue);
                None
            }
        }
    }

    fn write(&mut self, lvalue: &Node) {
        if let Some(id) = self.find(lvalue) {
            (parts(lvalue).into_iter().flatten()).for_each(|it| self.note_set((id, it)));
        }
    }

    fn read(&mut self, lvalue: &Node) {
        if let Some(id) = self.find(lvalue) {
            let all = || (0..numbers(&self.tree.variables[id].ty).unwrap_or(0)).collect();
            let read = parts(lvalue).unwrap_or_else(all);
            if !read.iter().all(|&it| self.set.contains(&(id, it))) {
                self.declared.remove(&id);
            }
        }
    }
}
