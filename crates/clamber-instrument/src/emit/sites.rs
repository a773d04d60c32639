//! The table of instrumented places. Device code reports a site's number, and the host looks it up.

use std::collections::HashMap;

use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::Checks;
use super::call_paths::Path;
use crate::analysis::{Analysis, Builtin};
use crate::ids::{AccessId, InstanceId, NodeId, SiteId, UnitId};
use crate::model::{Mode, Role, Site};
use crate::source::{Text, Unit};
use crate::syntax::Node;

pub(super) struct Sites<'a> {
    analysis: &'a Analysis<'a>,
    units: &'a TiSlice<UnitId, Unit>,
    checks: Checks,
    pub all: TiVec<SiteId, Site>,
    /// The calls that lead to the function that is being written.
    pub path: Path,
    /// By node, by what is instrumented there, and by the calls that lead to it.
    ids: HashMap<(NodeId, &'static str, Path), SiteId>,
}

impl<'a> Sites<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        units: &'a TiSlice<UnitId, Unit>,
        checks: Checks,
    ) -> Self {
        Self {
            analysis,
            units,
            checks,
            all: ti_vec![Site::default()],
            path: None,
            ids: HashMap::new(),
        }
    }

    fn text(&self, instance: InstanceId) -> &'a Text {
        &self.units[self.analysis.function(instance).unit].text
    }

    /// The site for `purpose` at `node`, which `make` describes the first time.
    pub fn get_or_add(
        &mut self,
        node: &Node,
        purpose: &'static str,
        make: impl FnOnce() -> Site,
    ) -> SiteId {
        let key = (node.id, purpose, self.path);
        if let Some(&id) = self.ids.get(&key) {
            return id;
        }
        let id = self.all.push_and_get_key(Site {
            call: self.path,
            ..make()
        });
        self.ids.insert(key, id);
        id
    }

    /// The site of an access. All instances of its function with the current path share it. A
    /// store that is widened has the next site too.
    pub fn of_access(&mut self, id: AccessId) -> SiteId {
        let access = &self.analysis.accesses[id];
        let text = self.text(access.instance);
        // Through a generic pointer, a store may be widened in only some instances.
        let is_widened = self.checks.site_count(self.analysis, access) > 1;
        let purpose = if is_widened { "widened" } else { "access" };
        let site = self.get_or_add(access.node, purpose, || Site {
            location: text.locate(&access.shown.span),
            role: match Builtin::called_by(access.shown) {
                Some(Builtin::AsyncCopy) => Role::Copy(access.mode),
                _ => Role::Access(access.mode),
            },
            subject: text.code[access.shown.span.clone()].into(),
            time: access.fact,
            narrow_scope: access.narrow_scope,
            is_of_sub_group: matches!(Builtin::called_by(access.shown), Some(Builtin::Block(_))),
            ..Site::default()
        });
        let widening = is_widened.then(|| {
            let store = self.all[site].clone();
            self.get_or_add(access.node, "widening", || Site {
                role: Role::Access(Mode::Read),
                is_widening: true,
                ..store
            })
        });
        for site in [site].into_iter().chain(widening) {
            self.all[site].is_indirect |= self.analysis.is_indirect(access);
            self.all[site].regions.extend(&access.regions);
            self.all[site].idioms.include(&self.analysis.idioms[id]);
        }
        site
    }
}
