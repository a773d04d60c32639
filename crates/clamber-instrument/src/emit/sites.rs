//! The table of instrumented places. Device code reports a site's number, and the host looks it up.

use std::collections::HashMap;

use typed_index_collections::{TiSlice, TiVec, ti_vec};

use crate::analysis::{Analysis, Builtin};
use crate::ids::{AccessId, InstanceId, NodeId, SiteId, UnitId};
use crate::model::{Role, Site};
use crate::source::{Text, Unit};
use crate::syntax::Node;

pub(super) struct Sites<'a> {
    analysis: &'a Analysis<'a>,
    units: &'a TiSlice<UnitId, Unit>,
    pub all: TiVec<SiteId, Site>,
    /// By node, by what is instrumented there, and in the device headers by the user's call.
    ids: HashMap<(NodeId, &'static str, Option<NodeId>), SiteId>,
}

impl<'a> Sites<'a> {
    pub fn new(analysis: &'a Analysis<'a>, units: &'a TiSlice<UnitId, Unit>) -> Self {
        Self {
            analysis,
            units,
            all: ti_vec![Site::default()],
            ids: HashMap::new(),
        }
    }

    fn text(&self, instance: InstanceId) -> &'a Text {
        &self.units[self.analysis.function(instance).unit].text
    }

    /// The site for `purpose` at `node`, which `make` describes the first time.
    pub fn get_or_add(
        &mut self,
        instance: InstanceId,
        node: &Node,
        purpose: &'static str,
        make: impl FnOnce() -> Site,
    ) -> SiteId {
        let entry = self.analysis.calls.instances[instance].entry.as_ref();
        let key = (node.id, purpose, entry.map(|it| it.node));
        if let Some(&id) = self.ids.get(&key) {
            return id;
        }
        let id = self.all.push_and_get_key(Site {
            entry: entry.map(|it| self.text(it.caller).locate(&it.span)),
            ..make()
        });
        self.ids.insert(key, id);
        id
    }

    /// The site of an access. All instances of its function share it.
    pub fn of_access(&mut self, id: AccessId) -> SiteId {
        let access = &self.analysis.accesses[id];
        let text = self.text(access.instance);
        let site = self.get_or_add(access.instance, access.node, "access", || Site {
            location: text.locate(&access.shown.span),
            role: match Builtin::called_by(access.shown) {
                Some(Builtin::AsyncCopy) => Role::Copy(access.mode),
                _ => Role::Access(access.mode),
            },
            subject: text.code[access.shown.span.clone()].into(),
            time: access.fact,
            is_group_scoped: access.is_group_scoped,
            ..Site::default()
        });
        self.all[site].regions.extend(&access.regions);
        self.all[site].idioms.include(&self.analysis.idioms[id]);
        site
    }
}
