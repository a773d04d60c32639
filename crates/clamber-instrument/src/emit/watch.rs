//! Which accesses are checked against their regions, and in what detail.

use super::Writer;
use crate::Space;
use crate::analysis::{Builtin, Place};
use crate::layout::{self, bits_for};
use crate::model::{Role, Site};
use crate::syntax::Form;

/// A larger private variable gets no map of what is set.
const MAX_MAPPED_BYTES: u64 = 64 << 10;

impl Writer<'_> {
    /// Decides which accesses need their regions' bounds, and so which regions the state holds.
    pub fn choose_watched(&mut self) {
        let analysis = self.analysis;
        let variable = |region| analysis.variable(region);
        let is_known = |region: usize| {
            analysis.regions[region].argument.is_some()
                || (variable(region).ty.bytes > 0 && !variable(region).can_be_skipped)
        };
        let has_map = |region: usize| {
            let mut accesses = analysis.accesses_to(region);
            self.checks.unset
                && analysis.regions[region].space == Space::Private
                && !(analysis.regions[region].is_opaque || variable(region).has_initializer)
                && variable(region).ty.bytes <= MAX_MAPPED_BYTES
                && !variable(region)
                    .ty
                    .contains(&|it| matches!(it.form, Form::Event))
                && accesses.clone().all(|access| access.regions.len() == 1)
                && accesses.any(|access| access.mode.reads())
        };
        let maps: Vec<_> = (0..analysis.regions.len()).map(has_map).collect();
        for access in &analysis.accesses {
            let space = access.space(&analysis.regions);
            let is_plain = access.is_direct && Place::of(access.node).is_inside;
            let is_shadowed = space == Space::Local && (self.checks.races || self.checks.unset);
            let mut is_watched = self.checks.memory
                && (access.is_null
                    || (access.regions.iter())
                        .any(|&region| !is_plain || is_shadowed || maps[region]));
            let is_clear = |&it: &usize| is_known(it) && analysis.regions[it].space == space;
            if is_watched && !access.regions.iter().all(is_clear) {
                is_watched = false;
                if !is_plain {
                    self.note_gap(
                        access.instance,
                        access.shown,
                        "accesses to memory of unknown extent",
                    );
                }
            }
            self.is_watched.push(is_watched);
            if is_watched {
                self.watched
                    .extend(access.regions.iter().map(|&region| (region, maps[region])));
            }
        }
    }

    pub fn access_site(&mut self, index: usize) -> usize {
        let access = &self.analysis.accesses[index];
        let is_copy = Builtin::called_by(access.shown) == Some(Builtin::AsyncCopy);
        let site = self.site(access.instance, access.node, "access", |writer| Site {
            location: writer.locate(access.instance, &access.shown.span),
            role: if is_copy {
                Role::Copy(access.mode)
            } else {
                Role::Access(access.mode)
            },
            subject: writer.unit_of(access.instance).text.code[access.shown.span.clone()].into(),
            time: access.fact,
            is_narrow: access.is_narrow,
            ..Site::default()
        });
        self.sites[site].regions.extend(&access.regions);
        self.sites[site]
            .idioms
            .include(&self.analysis.idioms[index]);
        site
    }

    /// The size of the pieces into which no access cuts a region.
    pub fn granule(&self, region: usize) -> u64 {
        let finest = self
            .analysis
            .accesses_to(region)
            .map(|access| access.granule)
            .min();
        // A cast pointer may be less aligned than its type says.
        let is_cast = self.analysis.regions[region].is_reinterpreted;
        finest.unwrap_or(1).min(if is_cast { 4 } else { 16 })
    }

    /// The text of a region's options.
    pub fn options(&self, region: usize) -> String {
        match self.word(region) {
            Some(_) => format!("_CK_R{region}"),
            None if self.watched[&region] => {
                (bits_for(self.granule(region)) | layout::MAPPED).to_string()
            }
            None => "0".into(),
        }
    }
}
