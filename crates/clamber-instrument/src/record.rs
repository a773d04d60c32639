//! The buffer in which a checked kernel records its faults. `device/core.cl` fills it.

use std::ops::Range;

use crate::ids::{RegionId, SiteId};
use crate::layout;

/// One cause of faults, with the details of its first occurrence.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// One of the kinds in [`layout`].
    pub kind: u32,
    pub site: SiteId,
    /// A second site or a region, depending on the kind.
    other: usize,
    pub count: u64,
    /// The id of the work-item that reported it; and the local size, packed with the width of a
    /// local id.
    pub id: u64,
    pub shape: u64,
    /// What these mean depends on the kind.
    pub detail: u32,
    pub first: u64,
    pub second: u64,
}

impl Fault {
    pub fn other_site(&self) -> SiteId {
        self.other.into()
    }

    pub fn region(&self) -> RegionId {
        self.other.into()
    }
}

pub(crate) struct Record<'a>(pub &'a [u8]);

impl Record<'_> {
    fn long(&self, at: usize) -> u64 {
        let bytes = self.0.get(at..).and_then(<[u8]>::first_chunk);
        bytes.copied().map_or(0, u64::from_le_bytes)
    }

    fn word(&self, at: usize) -> u32 {
        self.long(at) as u32
    }

    /// Whether a word of the header is set.
    pub fn says(&self, word: u32) -> bool {
        self.word(4 * word as usize) != 0
    }

    /// A site at which a pointer of unknown origin was used, if any was.
    pub fn unknown_pointer(&self) -> Option<SiteId> {
        let site = SiteId::from(self.word(4 * layout::UNKNOWN_POINTER as usize) as usize);
        (site != SiteId::NONE).then_some(site)
    }

    /// The bytes of an argument's buffer that were read, and those that were written.
    pub fn extents(&self, argument: usize) -> [Range<u64>; 2] {
        [0, 16].map(|side| {
            let at = layout::EXTENTS_AT as usize + 32 * argument + side;
            match self.long(at + 8) {
                0 => 0..0,
                end => !self.long(at)..end,
            }
        })
    }

    /// In the order of their sites.
    pub fn faults(&self) -> Vec<Fault> {
        let slots =
            (0..layout::SLOTS).map(|it| (layout::SLOTS_AT + it * layout::SLOT_BYTES) as usize);
        let fault = |at: usize| {
            let key = self.word(at);
            let (kind, other) = match (key & 15, key >> (4 + layout::KEY_BITS)) {
                (0, kind) => (kind, 0),
                both => both,
            };
            Fault {
                kind,
                site: SiteId::from((key >> 4) as usize % (1 << layout::KEY_BITS)),
                other: other as usize,
                count: self.long(at + 4),
                detail: self.word(at + 12),
                id: self.long(at + 16),
                shape: self.long(at + 24),
                first: self.long(at + 32),
                second: self.long(at + 40),
            }
        };
        let mut faults: Vec<_> = slots.filter(|&at| self.word(at) != 0).map(fault).collect();
        faults.sort_by_key(|it| (it.site, it.other, it.kind));
        faults
    }
}
