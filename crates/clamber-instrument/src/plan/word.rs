//! How the bits of a shadow word are shared out. `device/race.cl` describes them.

use crate::ids::RegionId;
use crate::layout::bits_for;
use crate::{Kernel, Space};

pub(crate) const LONG_ATOMICS: [&str; 2] =
    ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"];

impl Kernel {
    /// The bits below the sites.
    pub(crate) fn flag_bits(&self) -> u32 {
        8 + 4 * u32::from(self.model.syncs_sub_groups) + u32::from(!self.has_long_atomics)
    }

    /// Where the tag starts.
    pub(crate) fn tag_at(&self) -> u32 {
        self.flag_bits() + 2 * self.model.site_bits
    }

    /// How many of its bits a launch can set in a word of global memory, where ids have so many.
    pub(crate) fn word_bits(&self, id_bits: u32) -> u32 {
        let barriers = self.model.global_barriers.filter(|_| self.has_long_atomics);
        barriers.map_or(u64::BITS, |it| self.tag_at() + id_bits + bits_for(it + 1))
    }

    /// Why a word cannot describe an access, where ids have so many bits.
    pub(crate) fn word_obstacle(&self, id_bits: u32) -> Option<&'static str> {
        let (model, has_halves) = (&self.model, !self.has_long_atomics);
        let sites_end = || {
            let is_shared =
                |&it: &RegionId| matches!(model.regions[it].space, Space::Global | Space::Local);
            let last = (model.sites.iter()).rposition(|it| it.regions.iter().any(is_shared));
            self.flag_bits() + model.site_bits + bits_for(last.unwrap_or(0) as u64 + 1)
        };
        if self.tag_at() + id_bits + u32::from(model.synchronises) + u32::from(has_halves) > 64 {
            Some("the launch has too many work-items to tell apart")
        } else if has_halves && sites_end() > 32 {
            Some("the kernel has too many accesses for a device without 64-bit atomics")
        } else {
            None
        }
    }
}
