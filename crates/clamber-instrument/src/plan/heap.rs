//! The table of allocations that `device/heap.cl` searches.

use std::collections::BTreeMap;

use super::{Aliases, Planner};
use crate::ids::RegionId;
use crate::model::{Region, Storage};
use crate::{Buffer, layout};

/// The words of a `_ck_allocation`.
pub(super) type Entry = [u64; 4];

impl<'a> Planner<'a> {
    pub fn heap(&self) -> Option<(RegionId, &'a Region, usize)> {
        let mut regions = self.regions();
        regions.find(|it| it.1.storage == Storage::Heap && it.1.is_checked)
    }

    /// Makes the heap another name of each shared allocation.
    pub fn alias_heap(&self, roots: &mut BTreeMap<u64, Aliases<'a>>) {
        let Some((id, region, _)) = self.heap() else {
            return;
        };
        for buffer in &self.launch.shared {
            roots
                .entry(buffer.root)
                .or_default()
                .push((id, region, buffer));
        }
    }

    /// Moves what has just been planned for the heap, as a name of one allocation, to the table.
    pub fn enter_allocation(&mut self, aliases: &Aliases) {
        let Some((id, region, word)) = self.heap() else {
            return;
        };
        let options = std::mem::take(&mut self.options[id]) | layout::CHECKS_ALIGNMENT;
        for (_, _, buffer) in aliases.iter().filter(|it| it.0 == id) {
            let Buffer { bytes, shared, .. } = buffer;
            self.allocations.push([
                shared.map_or(0, |it| it.start),
                bytes.end - bytes.start,
                self.words[word + 1],
                (options | self.restrictions(region, buffer)).into(),
            ]);
        }
    }

    pub fn finish_heap(&mut self) {
        let Some((id, _, word)) = self.heap() else {
            return;
        };
        self.allocations.sort();
        self.words[word] = self.allocations.len() as u64;
        self.options[id] = (self.allocations.iter()).fold(0, |all, it| all | it[3] as u32);
        // The host, or code that is not checked, may write what a pointer of unknown origin reaches.
        self.options[id] |= layout::MAY_BE_WRITTEN;
    }
}
