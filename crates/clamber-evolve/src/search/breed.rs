//! Breeding: tournament selection, crossover and mutation.

use fastrand::Rng;

use super::front::Front;
use super::patterns::Piece::{self, *};
use super::patterns::VariationSet;
use super::problem::Problem;
use crate::formula::Operator::*;
use crate::formula::{Node, operands, subtree_start, value_at};

/// Attempts at a child that is small enough.
const ATTEMPTS: usize = 8;

/// The size of a tournament, whose member of lowest rank becomes a parent.
const TOURNAMENT: usize = 2;

/// The chances that a child has no parent, that it is changed once more, and that a pattern which
/// keeps its subtree takes the whole tree as that.
const ORPHAN: f64 = 0.02;
const AGAIN: f64 = 0.3;
const AT_ROOT: f64 = 0.15;

pub(super) struct Breeder<'a> {
    pub problem: &'a Problem,
    pub parents: &'a Front,
    pub max_size: usize,
    pub random: Rng,
    pub spare: Vec<Node>,
}

impl<'a> Breeder<'a> {
    /// Leaves a new tree in `child`.
    pub fn breed(&mut self, child: &mut Vec<Node>) {
        for _ in 0..ATTEMPTS {
            child.clear();
            match self.tournament() {
                Some(parent) if !self.chance(ORPHAN) => self.change(parent, child),
                _ => {
                    let size = self.random.usize(1..=self.max_size.min(12));
                    self.grow(size, child)
                }
            }
            while self.chance(AGAIN) && child.len() <= 2 * self.max_size {
                let mut parent = std::mem::replace(child, std::mem::take(&mut self.spare));
                self.change(&parent, child);
                parent.clear();
                self.spare = parent;
            }
            if child.len() <= self.max_size {
                return;
            }
        }
        child.clear();
        child.push(self.variable());
    }

    fn tournament(&mut self) -> Option<&'a [Node]> {
        let entrants = (0..TOURNAMENT).filter_map(|_| self.random.choice(&self.parents.members));
        let winner = entrants.min_by_key(|ranked| ranked.rank)?;
        Some(&winner.member.tree.nodes)
    }

    fn change(&mut self, parent: &[Node], child: &mut Vec<Node>) {
        let pattern = self.pick(&self.problem.variations.patterns);
        let needs_operator = matches!(pattern[0], Operand | Value);
        let mut root = self.random.usize(..parent.len());
        if pattern.contains(&Old) && self.chance(AT_ROOT) {
            root = parent.len() - 1;
        }
        while needs_operator && parent[root].arity() == 0 && root + 1 < parent.len() {
            root += 1;
        }
        let start = subtree_start(parent, root);
        child.extend_from_slice(&parent[..start]);
        for &piece in pattern {
            self.write(piece, &parent[start..=root], child);
        }
        child.extend_from_slice(&parent[root + 1..]);
    }

    fn write(&mut self, piece: Piece, old: &[Node], out: &mut Vec<Node>) {
        match piece {
            Old => out.extend_from_slice(old),
            Operand => match operands(old) {
                ([], _) => out.push(self.variable()),
                (a, b) => out.extend_from_slice(if b.is_empty() || self.random.bool() {
                    a
                } else {
                    b
                }),
            },
            Sibling => {
                out.extend_from_slice(&old[..old.len() - 1]);
                match old[old.len() - 1].arity() {
                    0 => out.push(self.variable()),
                    arity => self.write([Function, Binary][arity - 1], old, out),
                }
            }
            Renamed => self.rename(old, out),
            Perturbed => self.perturb(old, out),
            Donated => self.donate(out),
            New if self.chance(0.3) => self.donate(out),
            New if self.chance(0.5) => out.push(self.variable()),
            New => {
                let size = self.random.usize(2..=6);
                self.grow(size, out)
            }
            Function => out.push(Node::Apply(self.pick(&self.problem.variations.functions))),
            Binary => out.push(Node::Apply(self.pick(&self.problem.variations.binaries))),
            Op(operator) => out.push(Node::Apply(operator)),
            constant => {
                let value = self.constant(constant, old, out);
                out.push(Node::Constant(if (value as f32).is_finite() {
                    value
                } else {
                    1.0
                }));
            }
        }
    }

    fn constant(&mut self, piece: Piece, old: &[Node], out: &[Node]) -> f64 {
        let row = &self.problem.probes[self.random.usize(..self.problem.probes.len())];
        let latest = || value_at(&out[subtree_start(out, out.len() - 1)..], row);
        let is_fitted = self.problem.settings.fits_constants;
        match piece {
            Zero if is_fitted => 0.0,
            One if is_fitted => 1.0,
            Zero => 0.1 * self.about_one(),
            One => 1.0 + 0.1 * self.about_one(),
            Value => value_at(old, row),
            Inverse => self.about_one() / latest(),
            Ratio => value_at(old, row) / latest(),
            Like => self.about_one() * latest(),
            _ => self.about_one(),
        }
    }

    /// Within a factor of 4 of 1 or -1.
    fn about_one(&mut self) -> f64 {
        let size = (4.0 * self.random.f64() - 2.0).exp2();
        if self.random.bool() { size } else { -size }
    }

    /// A random tree of about `size` nodes.
    fn grow(&mut self, size: usize, out: &mut Vec<Node>) {
        let VariationSet {
            functions,
            binaries,
            ..
        } = &self.problem.variations;
        if size >= 3 && !binaries.is_empty() && self.chance(0.65) {
            let first = self.random.usize(1..size - 1);
            self.grow(first, out);
            let operator = self.pick(binaries);
            if first == size - 2 && self.chance(if operator == Pow { 0.8 } else { 0.3 }) {
                let piece = match operator {
                    Add | Sub | Div if self.random.bool() => Like,
                    Mul => Inverse,
                    _ => Any,
                };
                self.write(piece, &[], out);
            } else {
                self.grow(size - 1 - first, out);
            }
            out.push(Node::Apply(operator));
        } else if size >= 2 && !functions.is_empty() {
            self.grow(size - 1, out);
            self.write(Function, &[], out);
        } else {
            out.push(self.variable());
        }
    }

    fn donate(&mut self, out: &mut Vec<Node>) {
        let Some(donor) = self.tournament() else {
            return out.push(self.variable());
        };
        let mut root = self.random.usize(..donor.len());
        while donor[root].arity() == 0 && root + 1 < donor.len() {
            root = self.random.usize(root + 1..donor.len());
        }
        let subtree = &donor[subtree_start(donor, root)..=root];
        match self.chance(0.1) {
            true => self.rename(subtree, out),
            false => out.extend_from_slice(subtree),
        }
    }

    /// Copies a tree with one variable in place of another, or with all moved along.
    fn rename(&mut self, old: &[Node], out: &mut Vec<Node>) {
        let variables = &self.problem.variables;
        let from = old[self.random.usize(..old.len())];
        let (to, shift) = (self.variable(), self.random.usize(..variables.len()));
        out.extend(old.iter().map(|&node| match (node, from) {
            (_, Node::Variable { .. }) => {
                if node == from {
                    to
                } else {
                    node
                }
            }
            (Node::Variable { column }, _) => {
                let place = variables.partition_point(|&other| other < column);
                let column = variables[(place + shift) % variables.len()];
                Node::Variable { column }
            }
            _ => node,
        }));
    }

    /// Copies a tree with some constants changed: a little, a lot, or to the nearest half.
    fn perturb(&mut self, old: &[Node], out: &mut Vec<Node>) {
        let (rounds, reach) = (self.chance(0.25), self.random.f64().powi(2));
        for &node in old {
            out.push(match node {
                Node::Constant(value) if rounds && value.abs() > 0.4 => {
                    Node::Constant((2.0 * value).round() / 2.0)
                }
                Node::Constant(value) if !rounds && self.random.bool() => {
                    Node::Constant(value * (1.0 + reach * self.about_one()))
                }
                _ => node,
            });
        }
    }

    fn variable(&mut self) -> Node {
        let column = self.pick(&self.problem.variables);
        Node::Variable { column }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }
}
