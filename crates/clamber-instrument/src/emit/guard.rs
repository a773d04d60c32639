//! The check around a pointer that is about to be used: `({ check; ok ? pointer : sink; })`.

use std::fmt::Write;

use super::{Body, CORE};
use crate::analysis::Access;
use crate::syntax::{Kind, Node, Qualified};
use crate::{Space, layout};

/// A pointer that is about to be used.
pub(super) struct Use<'a> {
    pub access: usize,
    /// Its type, and the expression that yields it.
    pub ty: String,
    pub pointer: String,
    /// What the sink must stand in for.
    pub object: &'a Qualified,
    pub objects: u64,
    /// The offset and the size of each stretch that is accessed.
    pub pieces: Vec<(u64, String)>,
    pub mode: u32,
    pub digest: &'a str,
}

impl<'a> Body<'a, '_> {
    /// The text of an access's base pointer. Where that can lead to several regions, it is kept.
    pub fn remembering_base(&mut self, base: &'a Node, index: usize) -> String {
        let access = &self.analysis.accesses[index];
        let text = self.expression(base);
        if access.regions.len() == 1 || !self.writer.is_watched[index] {
            return text;
        }
        let (id, original) = (access.node.id, self.original(base));
        let address = match access.is_null {
            true => format!("(size_t)_ck_from{id}"),
            false => address(
                access.space(&self.analysis.regions),
                &format!("_ck_from{id}"),
            ),
        };
        format!(
            "({{ __typeof__(({original}) + 0) _ck_from{id} = ({text}); \
             _ck_base{id} = {address}; _ck_from{id}; }})"
        )
    }

    /// The pointer if the access is in bounds, and else a sink.
    pub fn checked(&mut self, usage: Use) -> String {
        let Use {
            access: index,
            ty,
            pointer,
            object,
            objects,
            pieces,
            mode,
            digest,
        } = usage;
        let access = &self.analysis.accesses[index];
        let id = access.node.id;
        let space = match access.regions.is_empty() {
            true => declared_space(access),
            false => access.space(&self.analysis.regions),
        };
        let sink = self.writer.sinks.entry(space).or_default();
        *sink = (*sink).max(object.bytes * objects);
        self.writer.sink_alignment = self.writer.sink_alignment.max(object.alignment);

        let mut text = format!(
            "({{ bool _ck_ok{id} = true; size_t _ck_base{id} = 0; {ty} _ck_to{id} = {pointer}; "
        );
        if self.writer.is_watched[index] && access.is_null {
            let (site, may_be_disguised) =
                (self.writer.access_site(index), self.analysis.loads_pointers);
            // On a GPU, the addresses of local and private memory start near 0.
            let lowest = if space == Space::Global { 1 << 16 } else { 1 };
            let _ = write!(
                text,
                "_ck_ok{id} = _ck_use_null({CORE}, _ck_base{id}, {may_be_disguised}, {lowest}, {site}); "
            );
        } else if self.writer.is_watched[index] {
            let site = self.writer.access_site(index);
            self.writer.shared_checks += usize::from(access.is_shared(&self.analysis.regions));
            for (offset, bytes) in pieces {
                let at = format!("{} + {offset}", address(space, &format!("_ck_to{id}")));
                let check = |region: usize| {
                    let (space, options) = (space.name(), self.writer.options(region));
                    format!(
                        "_ck_use_{space}({CORE}, &_ck->r{region}, {region}, {options}, {at}, \
                         {bytes}, {site}, {mode}, {digest})"
                    )
                };
                let suits = |it| format!("_ck_suits(_ck->r{it}.span, _ck_base{id}, {at}, {bytes})");
                let _ = write!(text, "if (_ck_ok{id}) {{ ");
                if let [first, others @ ..] = &access.regions[..] {
                    let mut choice = check(*first);
                    if !others.is_empty() {
                        let _ = write!(
                            text,
                            "uint _ck_best = {}, _ck_one = {first}; ",
                            suits(first)
                        );
                    }
                    for other in others {
                        let score = suits(other);
                        let _ = write!(
                            text,
                            "if ({score} > _ck_best) _ck_best = {score}, _ck_one = {other}; "
                        );
                        choice = format!("_ck_one == {other} ? {} : {choice}", check(*other));
                    }
                    let _ = write!(text, "_ck_ok{id} = {choice}; ");
                }
                text += "} ";
            }
        }
        let sink = format!("_ck_sink_{}({CORE}, {mode})", space.name());
        format!("{text}_ck_ok{id} ? _ck_to{id} : (__typeof__(_ck_to{id})){sink}; }})")
    }

    pub fn mode(&self, index: usize) -> u32 {
        let access = &self.analysis.accesses[index];
        let is_guess = self.analysis.idioms[index].is_guess && !self.writer.checks.strict;
        let bits = [
            (
                access.mode.reads() && !self.writer.moves.contains(&index),
                layout::READS,
            ),
            (access.mode.writes(), layout::WRITES),
            (access.mode.is_atomic(), layout::ATOMIC),
            (access.is_narrow, layout::NARROW),
            (access.is_quiet && !access.is_null, layout::QUIET),
            (is_guess, layout::GUESS),
        ];
        bits.into_iter().filter(|bit| bit.0).map(|bit| bit.1).sum()
    }
}

/// The address space that an access's own type gives, with private standing in for generic.
fn declared_space(access: &Access) -> Space {
    let mut node = access.node;
    // A builtin may take a generic pointer, to which its argument is cast unseen.
    while node.kind == Kind::Cast && node.children[0].span == node.span {
        node = &node.children[0];
    }
    let is_lvalue = access.node.id == access.shown.id;
    let ty = node.ty.pointee().filter(|_| !is_lvalue).unwrap_or(&node.ty);
    (ty.space.filter(|&it| it != Space::Generic)).unwrap_or(Space::Private)
}

/// A pointer as a number.
pub(super) fn address(space: Space, pointer: &str) -> String {
    format!(
        "(size_t)(const volatile __{} void *)({pointer})",
        space.name()
    )
}
