//! The checks of a kernel with very many accesses, which are made in functions of their own.
//!
//! Each check that is inlined adds branches, and a driver's optimiser takes time that grows with the
//! square of a function's branches, or faster. Here an access adds one call and no branch. Accesses
//! that are checked alike share a function, in which the region's options are still constants.

use std::collections::BTreeMap;

use crate::Space;
use crate::analysis::Analysis;
use crate::ids::AccessId;

/// The most accesses to global and local memory that a kernel can have with its checks inlined.
const MAX_INLINED_ACCESSES: usize = 128;

/// What the statements of a check call the things that differ between accesses.
pub(super) struct Operands {
    /// Ends the names `_ck_ok`, `_ck_base` and `_ck_to`.
    pub suffix: String,
    pub site: String,
    /// The size of what `_ck_to` points to.
    pub bytes: String,
    pub digest: String,
}

/// The number of each function, by its address space and its body.
#[derive(Default)]
pub(super) struct Outlined(BTreeMap<(&'static str, String), usize>);

impl Outlined {
    /// `None` if the kernel is small enough to do without.
    pub fn of(analysis: &Analysis, is_checked: impl Fn(AccessId) -> bool) -> Option<Self> {
        let accesses = analysis.accesses.iter_enumerated();
        let shared = accesses.filter(|(id, it)| is_checked(*id) && it.is_shared(&analysis.regions));
        (shared.count() > MAX_INLINED_ACCESSES).then(Self::default)
    }

    /// An expression that runs the statements of `check` and gives the pointer to use, which is
    /// `sink` if the check fails.
    pub fn call(
        &mut self,
        space: Space,
        given: &Operands,
        check: impl FnOnce(&Operands) -> String,
        sink: &str,
    ) -> String {
        let statements = check(&Operands {
            suffix: String::new(),
            site: "_ck_site".into(),
            bytes: "_ck_bytes".into(),
            digest: "_ck_hash".into(),
        });
        let (space, next) = (space.name(), self.0.len());
        let body = format!("{statements}return _ck_ok ? _ck_to : (__{space} void *){sink};");
        let number = *self.0.entry((space, body)).or_insert(next);
        let Operands {
            suffix,
            site,
            bytes,
            digest,
        } = given;
        format!(
            "(__typeof__(_ck_to{suffix}))_ck_access{number}(_ck, (__{space} void *)_ck_to{suffix}, \
             {site}, {digest}, _ck_ok{suffix}, {bytes}, _ck_base{suffix})"
        )
    }

    /// The functions, which must follow `_ck_state`.
    pub fn definitions(&self) -> String {
        let define = |((space, body), number): (&(&str, String), &usize)| {
            format!(
                "_CK_COLD __{space} void *_ck_access{number}(__private _ck_state *_ck, \
                 __{space} void *_ck_to, uint _ck_site, uint _ck_hash, bool _ck_ok, uint _ck_bytes, \
                 size_t _ck_base) {{\n{body}\n}}\n"
            )
        };
        self.0.iter().map(define).collect()
    }
}
