//! What the checker's state and the launch parameters hold for each region.

use std::fmt::Write;

use typed_index_collections::TiVec;

use super::memory_checks::{MemoryChecks, address};
use crate::Space;
use crate::analysis::Analysis;
use crate::ids::RegionId;
use crate::layout;
use crate::model::Storage;

/// Where each region's launch parameters would start, and then their total.
pub(super) fn first_words(analysis: &Analysis) -> TiVec<RegionId, usize> {
    let mut starts = vec![layout::REGION_WORDS as usize];
    for region in &analysis.regions {
        let words = match region.space {
            _ if region.storage == Storage::Image => 6,
            Space::Global | Space::Local => 3,
            _ => 3 * usize::from(region.argument.is_some()),
        };
        starts.push(starts[starts.len() - 1] + words);
    }
    starts.into()
}

impl MemoryChecks<'_> {
    /// Where a region's launch parameters start, if it has any. Past the last region, their total.
    pub fn word(&self, region: RegionId) -> Option<usize> {
        let (start, next) = (self.words[region], self.words[region..].raw.get(1));
        (next != Some(&start)).then_some(start)
    }

    /// Whether a region's type does not assure the alignment of its accesses.
    pub fn may_be_misaligned(&self, id: RegionId) -> bool {
        let ty = &self.analysis.variable(id).ty;
        self.analysis.regions[id].is_reinterpreted
            || ty.pointee().unwrap_or(ty).is_packed()
            || self.analysis.accesses_to(id).any(|it| it.is_overaligned)
    }

    /// The granularity of a region's shadow: the largest size that no access splits.
    pub fn granule(&self, region: RegionId) -> u64 {
        let accesses = self.analysis.accesses_to(region);
        let finest = accesses.map(|access| access.granule).min();
        // A cast pointer may be less aligned than its type says.
        let is_cast = self.analysis.regions[region].is_reinterpreted;
        finest.unwrap_or(1).min(if is_cast { 4 } else { 16 })
    }

    /// The text of a region's options.
    pub fn options(&self, region: RegionId) -> String {
        format!("_CK_R{region}")
    }

    pub fn has_images(&self) -> bool {
        let mut regions = self.regions.keys();
        regions.any(|&it| self.analysis.regions[it].storage == Storage::Image)
    }

    /// The fields of `_ck_state`.
    pub fn fields(&self) -> String {
        let mut text = String::new();
        for &id in self.regions.keys() {
            let region = &self.analysis.regions[id];
            let _ = writeln!(text, "_ck_{} r{id};", region.space.name());
            match region.storage {
                Storage::Image => text += &format!("_ck_image image{id};\n"),
                Storage::Heap => text += "_ck_heap heap;\n",
                _ => {}
            }
        }
        text.extend(
            self.struct_copies
                .fields()
                .map(|it| format!("ulong {it};\n")),
        );
        if self.analysis.has_persistent_variables() {
            text += "__global uchar *variables;\n";
        }
        if self.checks.numerics {
            text += "__private _ck_origins *origins;\nuint zero;\n";
        }
        text
    }

    /// Where a region starts as the kernel does, and its size. An ordinary variable gets its own
    /// later.
    pub fn first_span(&self, id: RegionId) -> (String, String) {
        let (region, word) = (
            &self.analysis.regions[id],
            self.word(id).unwrap_or_default(),
        );
        if let Some(offset) = self.analysis.persistent.offsets.get(&region.variable) {
            let start = address(Space::Global, &format!("_ck_variables + {offset}"));
            return (start, self.analysis.variable(id).ty.bytes.to_string());
        }
        if region.argument.is_none() || region.storage == Storage::Image {
            return ("0".into(), "0".into());
        }
        let mut start = address(region.space, &self.analysis.variable(id).name);
        if region.space != Space::Local {
            let _ = write!(
                start,
                " - (_CK_R{id} & _CK_INTERIOR ? _ck_launch.word[{}] : 0)",
                word + 2
            );
        }
        (start, format!("_ck_launch.word[{word}]"))
    }

    /// The statements that set up the other fields.
    pub fn entry(&self) -> Vec<String> {
        let statement = |&id: &RegionId| {
            let word = |index| format!("_ck_launch.word[{}]", self.word(id).unwrap_or(0) + index);
            match self.analysis.regions[id].storage {
                Storage::Image => Some(format!(
                    "_ck_describe_image(&_ck->image{id}, {})",
                    [3, 4, 5].map(word).join(", ")
                )),
                Storage::Heap => Some(format!(
                    "_ck->heap.allocations = _CK_ALLOCATIONS; _ck->heap.count = {}; \
                     _ck->heap.shadow = _CK_SHADOW_BUFFER",
                    word(0)
                )),
                _ => None,
            }
        };
        let variables = (self.analysis.has_persistent_variables())
            .then(|| "_ck->variables = _ck_variables".to_owned());
        let regions = self.regions.keys().filter_map(statement);
        let numerics = self.checks.numerics.then(|| "_CK_ENTER_NUMERICS".into());
        let unset = self
            .struct_copies
            .fields()
            .map(|it| format!("_ck->{it} = 0"));
        regions
            .chain(variables)
            .chain(unset)
            .chain(numerics)
            .collect()
    }
}
