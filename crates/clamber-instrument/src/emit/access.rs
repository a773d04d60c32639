//! Accesses to memory. An lvalue becomes `(*({ check; ok ? &lvalue : sink; }))`.

use super::guard::Use;
use super::{Body, CORE};
use crate::analysis::{Access, Place};
use crate::model::{Mode, Role};
use crate::syntax::{Form, Kind, Node, Qualified, Variable};
use crate::{Space, layout};

impl<'a> Body<'a, '_> {
    /// The access that `node` makes, if it is checked against a region.
    pub fn watched(&self, node: &Node) -> Option<usize> {
        let access = self.analysis.access(self.instance, node);
        access.filter(|&access| self.writer.is_watched[access])
    }

    /// Whether the access that `node` makes is checked for races.
    pub fn can_race(&self, node: &Node) -> bool {
        let is_shared = |it: usize| self.analysis.accesses[it].is_shared(&self.analysis.regions);
        self.writer.checks.races && self.watched(node).is_some_and(is_shared)
    }

    pub fn assignment(&mut self, node: &'a Node) -> String {
        let (target, value) = (&node.children[0], &node.children[1]);
        self.note_move(target, value);
        if !self.can_race(target) {
            self.substitute_place(node, 0, "0");
            return self.spliced(node);
        }
        // Stores of one value are told from stores of several.
        let (name, original) = (format!("_ck_value{}", node.id), self.original(target));
        let bytes = used_bytes(&node.ty, &name).unwrap_or(format!("sizeof {name}"));
        let value = self.expression(value);
        self.substitute_place(node, 0, &format!("_ck_digest(&{name}, {bytes})"));
        let target = self.expression(target);
        format!("({{ __typeof__((0, {original})) {name} = ({value}); {target} = {name}; }})")
    }

    /// `best[k] = best[k - 1]` may rightly shift elements that are not set yet.
    fn note_move(&mut self, target: &Node, value: &Node) {
        let accesses = &self.analysis.accesses;
        if value.kind == Kind::Load
            && let (Some(to), Some(from)) = (self.watched(target), self.watched(&value.children[0]))
            && accesses[to].regions == accesses[from].regions
            && accesses[to].space(&self.analysis.regions) == Space::Private
        {
            self.writer.moves.insert(from);
        }
    }

    /// Arranges for a child of `parent` that is read or written to be checked.
    pub fn substitute_place(&mut self, parent: &'a Node, child: usize, digest: &str) {
        let lvalue = &parent.children[child];
        let text = match self.analysis.access(self.instance, lvalue) {
            Some(access) if self.writer.checks.memory => self.place(lvalue, access, digest),
            _ => self.variable(lvalue, !matches!(parent.kind, Kind::Assign | Kind::Asm(_))),
        };
        self.substitutes.extend(text.map(|text| (lvalue.id, text)));
    }

    /// Whether a variable has a flag that says if it is set.
    pub fn is_flagged(&self, variable: usize) -> bool {
        let variable = &self.analysis.tree.variables[variable];
        self.writer.checks.unset && is_bare(variable)
    }

    fn variable(&mut self, lvalue: &'a Node, is_read: bool) -> Option<String> {
        let Kind::Variable(variable) = lvalue.without_parens().kind else {
            return None;
        };
        if !self.is_flagged(variable) {
            return None;
        }
        let name = &self.analysis.tree.variables[variable].name;
        let mut check = String::new();
        if is_read {
            let site = self.site_at(
                lvalue,
                &lvalue.span,
                "unset",
                Role::Access(Mode::Read),
                name,
            );
            let declared = &self.analysis.tree.variables[variable].name_span;
            self.writer.sites[site].inner = Some(self.unit.text.locate(declared));
            check = format!("_ck_is_set({CORE}, _ck_set{variable}, {site}), ");
        }
        // After one report it counts as set, so that one cause makes one finding.
        Some(format!("(*({check}_ck_set{variable} = true, &{name}))"))
    }

    fn place(&mut self, lvalue: &'a Node, index: usize, digest: &str) -> Option<String> {
        let access = &self.analysis.accesses[index];
        let place = Place::of(lvalue);
        let object = place.object;
        let indexed_vector = object
            .whole()
            .filter(|it| matches!(it.ty.form, Form::Vector(..)));
        let is_odd = indexed_vector
            .is_some_and(|it| matches!(it.without_parens().kind, Kind::Lanes { .. }))
            || place
                .vector()
                .zip(place.lanes.as_ref())
                .is_some_and(|((_, count), lanes)| {
                    lanes.is_empty() || lanes.iter().any(|&lane| lane >= count)
                });
        if is_odd && access.is_shared(&self.analysis.regions) {
            self.writer
                .note_gap(self.instance, lvalue, "such accesses to a vector's lanes");
        }
        if is_odd || (place.dimensions.is_empty() && !self.writer.is_watched[index]) {
            return None;
        }
        let id = access.node.id;
        for &(subscript, length) in &place.dimensions {
            self.substitute_index(subscript, length, access);
        }
        if let Some(base) = place.root.pointer() {
            let text = self.remembering_base(base, index);
            self.substitutes.insert(base.id, text);
        }

        let space = lvalue
            .ty
            .space
            .unwrap_or(access.space(&self.analysis.regions));
        let volatile = if access.is_volatile { "volatile " } else { "" };
        let to_lane = |lane: &Qualified| format!("{volatile}__{} {} *", space.name(), lane.name);
        let (mut ty, mut pointer) = match (indexed_vector, &object.kind) {
            (Some(vector), _) => {
                let (vector, lane) = (
                    self.expression(vector),
                    self.expression(object.subscripted().1),
                );
                (
                    to_lane(&object.ty),
                    format!("({})&({vector}) + ({lane})", to_lane(&object.ty)),
                )
            }
            (_, Kind::Lanes { .. }) => {
                let pointer = &object.children[0];
                (
                    format!("__typeof__(({}) + 0)", self.original(pointer)),
                    self.expression(pointer),
                )
            }
            _ => {
                let ty = format!("__typeof__(&({}))", self.original(object));
                (ty, format!("&({})", self.expression(object)))
            }
        };
        let mut mode = self.mode(index);
        if access.is_direct && place.is_inside {
            mode |= layout::INSIDE;
        }
        let (mut sunk, mut suffix): (&Qualified, _) = (&object.ty, String::new());
        let whole = format!("sizeof *_ck_to{id}");
        let pieces = match place.vector().zip(place.lanes.as_deref()) {
            // Through a scalar, since a compiler may widen the store of a lane to the whole vector.
            Some(((lane, _), &[only])) => {
                (ty, sunk) = (to_lane(lane), lane);
                pointer = format!("({ty})({pointer}) + {only}");
                vec![(0, whole)]
            }
            Some(((lane, _), lanes)) => {
                sunk = place.object_type();
                suffix = lanes
                    .iter()
                    .fold(".s".into(), |text, lane| format!("{text}{lane:x}"));
                let runs = lanes.chunk_by(|a, b| a + 1 == *b);
                runs.map(|run| {
                    (
                        run[0] * lane.bytes,
                        (run.len() as u64 * lane.bytes).to_string(),
                    )
                })
                .collect()
            }
            None => {
                let is_padded = matches!(object.ty.form, Form::Record(_) | Form::Vector(_, 3));
                mode |= if is_padded { layout::PADDED } else { 0 };
                vec![(0, whole)]
            }
        };
        if place.is_packed {
            let loose = "__attribute__((aligned(1)))";
            ty = format!(
                "__typeof__(({{ typedef __typeof__(*({ty})0) {loose} _ck_loose; (_ck_loose *)0; }}))"
            );
        }
        let usage = Use {
            access: index,
            ty,
            pointer,
            object: sunk,
            objects: 1,
            pieces,
            mode,
            digest,
        };
        Some(format!("(*{}){suffix}", self.checked(usage)))
    }

    fn substitute_index(&mut self, subscript: &'a Node, length: u64, access: &Access) {
        let (array, index) = subscript.subscripted();
        let role = Role::Access(access.mode);
        let site = self.site_at(
            subscript,
            &subscript.span,
            "index",
            role,
            self.original(array),
        );
        self.writer.indexes_local_arrays |= access.space(&self.analysis.regions) == Space::Local;
        let (id, value) = (access.node.id, self.expression(index));
        let text = format!("_ck_index({CORE}, &_ck_ok{id}, ({value}), {length}, {site})");
        self.substitutes.insert(index.id, text);
    }
}

/// Whether a variable is a plain number or pointer, in a register, that starts with no value.
pub(super) fn is_bare(variable: &Variable) -> bool {
    variable.ty.is_scalar()
        && variable
            .ty
            .space
            .is_none_or(|space| space == Space::Private)
        && !(variable.has_initializer || variable.is_pointed_to)
}

/// The size of a vector of three, which leaves out the fourth lane.
fn used_bytes(ty: &Qualified, name: &str) -> Option<String> {
    matches!(ty.form, Form::Vector(_, 3)).then(|| format!("sizeof {name} / 4 * 3"))
}
