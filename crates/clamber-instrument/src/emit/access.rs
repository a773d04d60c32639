//! Loads and stores. An lvalue becomes `(*POINTER)`, where the [hook](super::hook) writes `POINTER`.

use super::hook::{PointerUse, StoredValue, Subscript};
use super::padding::zero;
use super::{Body, CORE};
use crate::Space;
use crate::analysis::Place;
use crate::ids::{AccessId, VariableId};
use crate::model::{Mode, Role};
use crate::syntax::{Form, Kind, Node, Qualified, Variable};

impl<'a> Body<'a, '_> {
    /// The access that `node` makes, if the hook instruments it.
    pub fn instrumented(&self, node: &Node) -> Option<AccessId> {
        let access = self.analysis.access(self.instance, node);
        access.filter(|&access| self.hook.instruments(access))
    }

    /// Whether the hook wants to know what the access of `node` stores.
    pub fn tracks_stores(&self, node: &Node) -> bool {
        self.instrumented(node)
            .is_some_and(|it| self.hook.tracks_stores(it))
    }

    pub fn assignment(&mut self, node: &'a Node) -> String {
        let (target, value) = (node.left(), node.right());
        if !self.tracks_stores(target) {
            self.substitute_place(target, false, None);
            return self.spliced(node);
        }
        // The value is computed first and given a name, for the hook to read.
        let (name, original) = (format!("_ck_value{}", node.id), self.original(target));
        let bytes = used_bytes(&node.ty, &name).unwrap_or(format!("sizeof {name}"));
        let value = self.expression(value);
        self.substitute_place(
            target,
            false,
            Some(StoredValue {
                name: &name,
                bytes: &bytes,
            }),
        );
        let target = self.expression(target);
        format!("({{ __typeof__((0, {original})) {name} = ({value}); {target} = {name}; }})")
    }

    /// Prepares the instrumented text of an lvalue that is read or written.
    pub fn substitute_place(
        &mut self,
        lvalue: &'a Node,
        is_read: bool,
        stored: Option<StoredValue>,
    ) {
        let text = match self.analysis.access(self.instance, lvalue) {
            Some(access) => self.place(lvalue, access, stored),
            None => self.variable(lvalue, is_read),
        };
        self.substitutes.extend(text.map(|text| (lvalue.id, text)));
    }

    /// Whether a variable has a flag that says whether it is initialised.
    pub fn is_flagged(&self, variable: VariableId) -> bool {
        let variable = &self.analysis.tree.variables[variable];
        self.writer.checks.uninitialized && is_uninitialized_scalar(variable)
    }

    fn variable(&mut self, lvalue: &'a Node, is_read: bool) -> Option<String> {
        let Kind::Variable(variable) = lvalue.without_parens().kind else {
            return None;
        };
        if !self.is_flagged(variable) {
            return None;
        }
        let name = &self.analysis.tree.variables[variable].name;
        let check = match is_read {
            true => {
                self.check_variable(lvalue, variable, &format!("_ck_initialized{variable}")) + ", "
            }
            false => String::new(),
        };
        // After one report it counts as initialised, so that one cause makes one finding.
        Some(format!(
            "(*({check}_ck_initialized{variable} = true, &{name}))"
        ))
    }

    /// An expression that reports the read of a variable, unless `is_set`.
    fn check_variable(&mut self, lvalue: &Node, variable: VariableId, is_set: &str) -> String {
        let Variable {
            name, name_span, ..
        } = &self.analysis.tree.variables[variable];
        let role = Role::Access(Mode::Read);
        let site = self.site_at(lvalue, &lvalue.span, "unset", role, name);
        self.writer.sites.all[site].inner = Some(self.unit.text.locate(name_span));
        format!("_ck_check_variable({CORE}, {is_set}, {site})")
    }

    /// Prepares the text of the reads of a variable in its own first value, as in `int x = x + 1`.
    /// They give zeros. A list may rightly read the elements that it has set.
    pub fn substitute_own_reads(&mut self, variable: VariableId, value: &'a Node) {
        let is_own = |lvalue: &Node| lvalue.root().kind == Kind::Variable(variable);
        let may_set =
            value.points_to(variable) || value.any(&mut |it| it.targets().iter().any(is_own));
        let is_aggregate = matches!(value.ty.form, Form::Array(..) | Form::Record(_));
        if !self.writer.checks.uninitialized || (is_aggregate && value.is_list) || may_set {
            return;
        }
        value.each(&mut |load| {
            if load.kind == Kind::Load && is_own(load.operand()) {
                let check = self.check_variable(load.operand(), variable, "false");
                let (original, clear) = (self.original(load), zero("_ck_zero"));
                let text = format!(
                    "({{ {check}; __typeof__((0, {original})) _ck_zero; {clear}; _ck_zero; }})"
                );
                self.substitutes.insert(load.id, text);
            }
        });
    }

    fn place(
        &mut self,
        lvalue: &'a Node,
        id: AccessId,
        stored: Option<StoredValue>,
    ) -> Option<String> {
        let is_instrumented = self.hook.instruments(id);
        if !(is_instrumented || self.hook.instruments_subscripts()) {
            return None;
        }
        let access = &self.analysis.accesses[id];
        let place = Place::of(lvalue);
        let object = place.object;
        let indexed_vector = place.indexed_vector();
        let is_odd = indexed_vector
            .is_some_and(|it| matches!(it.without_parens().kind, Kind::Components { .. }))
            || place.vector().zip(place.components.as_ref()).is_some_and(
                |((_, count), components)| {
                    components.is_empty() || components.iter().any(|&component| component >= count)
                },
            );
        if is_odd && access.is_shared(&self.analysis.regions) {
            self.writer
                .note_gap(self.instance, lvalue, "such accesses to a vector's lanes");
        }
        if is_odd || (place.dimensions.is_empty() && !is_instrumented) {
            return None;
        }
        if self.hook.instruments_subscripts() {
            for &(subscript, length) in &place.dimensions {
                self.substitute_index(subscript, length, id);
            }
        }
        if let Some(base) = place.root.pointer().map(Node::without_offset) {
            let text = self.base(base, id);
            self.substitutes.insert(base.id, text);
        }

        let space = lvalue
            .ty
            .space
            .unwrap_or(access.space(&self.analysis.regions));
        let volatile = if access.is_volatile { "volatile " } else { "" };
        let to_component =
            |component: &Qualified| format!("{volatile}__{} {} *", space.name(), component.name);
        // A store that is widened names its subscript, by which the rest of its vector is found.
        let widened = self.writer.checks.widened_ranges(self.analysis, access);
        let lane = (indexed_vector.is_some() && !widened.is_empty())
            .then(|| format!("_ck_lane{}", lvalue.id));
        let (mut ty, mut pointer) = match (indexed_vector, &object.kind) {
            (Some(vector), _) => {
                let (vector, mut component) =
                    (self.expression(vector), self.expression(object.index()));
                if let Some(lane) = &lane {
                    component = format!("{lane} = ({component})");
                }
                (
                    to_component(&object.ty),
                    format!("({})&({vector}) + ({component})", to_component(&object.ty)),
                )
            }
            (_, Kind::Components { .. }) => {
                let pointer = object.operand();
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
        let (mut has_padding, mut lead) = (false, 0);
        let (mut accessed, mut suffix): (&Qualified, _) = (&object.ty, String::new());

        let ranges = match place.vector().zip(place.components.as_deref()) {
            // Through a scalar, since a compiler may widen the store of a component to the whole
            // vector.
            Some(((component, _), &[only])) => {
                (ty, accessed) = (to_component(component), component);
                pointer = format!("({ty})({pointer}) + {only}");
                lead = only * component.bytes;
                vec![(0, None)]
            }
            Some((_, components)) => {
                accessed = place.object_type();
                suffix = components.iter().fold(".s".into(), |text, component| {
                    format!("{text}{component:x}")
                });
                let ranges = place.component_ranges().into_iter().flatten();
                ranges
                    .map(|(offset, bytes)| (offset, Some(bytes)))
                    .collect()
            }
            None => {
                has_padding = matches!(object.ty.form, Form::Record(_) | Form::Vector(_, 3));

                vec![(0, None)]
            }
        };
        if place.is_packed {
            let loose = "__attribute__((aligned(1)))";
            ty = format!(
                "__typeof__(({{ typedef __typeof__(*({ty})0) {loose} _ck_unaligned; (_ck_unaligned *)0; }}))"
            );
        }
        let usage = PointerUse {
            ranges,
            alignment: place.alignment,
            lead: match &lane {
                Some(lane) => format!("{lane} * {}", object.ty.bytes),
                None => lead.to_string(),
            },
            is_in_bounds: access.is_direct && place.is_inside,
            has_padding,
            stored,
            ..PointerUse::new(id, ty, pointer, accessed)
        };
        let pointer = self.pointer(usage);
        Some(match lane {
            Some(lane) => format!("(*({{ size_t {lane}; {pointer}; }}))"),
            None => format!("(*{pointer}){suffix}"),
        })
    }

    fn substitute_index(&mut self, subscript: &'a Node, length: u64, access: AccessId) {
        let (array, index) = (subscript.base(), subscript.index());
        let role = Role::Access(self.analysis.accesses[access].mode);
        let site = self.site_at(
            subscript,
            &subscript.span,
            "index",
            role,
            self.original(array),
        );
        let value = self.expression(index);
        let text = self.hook.at_subscript(Subscript {
            access,
            site,
            value,
            length,
        });
        self.substitutes.insert(index.id, text);
    }

    /// The new text of the pointer from which an access starts.
    pub fn base(&mut self, base: &'a Node, access: AccessId) -> String {
        let text = self.expression(base);
        self.hook.at_base(access, self.original(base), text)
    }

    /// The pointer through which an access is made.
    pub fn pointer(&mut self, usage: PointerUse) -> String {
        self.hook.at_access(usage, &mut self.writer.sites)
    }
}

/// Whether a variable is a plain number or pointer, in a register, that starts with no value.
pub(super) fn is_uninitialized_scalar(variable: &Variable) -> bool {
    variable.ty.is_scalar()
        && variable
            .ty
            .space
            .is_none_or(|space| space == Space::Private)
        && !(variable.has_initializer || variable.is_pointed_to)
}

/// The size of a vector of three, which leaves out the fourth component.
fn used_bytes(ty: &Qualified, name: &str) -> Option<String> {
    matches!(ty.form, Form::Vector(_, 3)).then(|| format!("sizeof {name} / 4 * 3"))
}
