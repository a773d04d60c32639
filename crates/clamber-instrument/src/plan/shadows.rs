//! Which allocations and local arrays get a shadow, and where each lies.

use clamber_report::Check;

use super::{Aliases, Planner};
use crate::layout::{self, bits_for};
use crate::model::Region;
use crate::{Buffer, Kernel, Space};

/// How many groups of each compute unit can keep their local shadow in global memory at once.
const POOL_SLOTS_PER_UNIT: u64 = 16;

/// What a driver may add to a kernel's local memory: for each variable, and once.
const LOCAL_PADDING: u64 = 128;

/// The options of a region that has a shadow, and how many words that takes for each granule.
fn shadow_options(has_two_words: bool, shift: u32) -> (u32, u64) {
    match has_two_words {
        true => (layout::SHADOWED | layout::TWO_WORDS | shift, 2),
        false => (layout::SHADOWED | shift, 1),
    }
}

impl Planner<'_> {
    /// Gives an allocation a shadow if it could be raced on.
    pub fn shadow(&mut self, aliases: &Aliases, id_bits: u32) {
        let device = &self.kernel.device;
        let any = |test: fn(&Region) -> bool| aliases.iter().any(|it| test(it.1));
        if any(|it| it.is_written || it.is_opaque) {
            aliases
                .iter()
                .for_each(|it| self.options[it.0] |= layout::MAY_BE_WRITTEN);
        }
        let can_race = any(|it| it.is_written) && any(|it| it.is_used_plainly);
        let is_proved = aliases
            .iter()
            .all(|it| self.proof.regions[it.0].is_race_free);
        if !(self.has(Check::Races) && can_race) || is_proved {
            return;
        }
        self.note_constant_aliases(aliases);
        let checked = aliases
            .iter()
            .filter(|it| it.1.is_checked && it.1.space == Space::Global);
        let Some(start) = checked.clone().map(|it| it.2.bytes.start).min() else {
            return;
        };
        let end = checked
            .clone()
            .map(|it| it.2.bytes.end)
            .max()
            .unwrap_or(start);
        let sizes = checked.clone().flat_map(|(_, region, buffer)| {
            let offset = buffer.shared.map_or(0, |it| it.offset);
            [
                self.launch.granule(region),
                buffer.bytes.start - start,
                offset,
            ]
        });
        let shift = sizes.fold(0, |all, size| all | size).trailing_zeros();
        let has_two_words = any(|it| it.is_read_atomically) && any(|it| it.is_written_plainly);
        let (options, stride) = shadow_options(has_two_words, shift);
        let words = (end - start).div_ceil(1 << shift) * stride;

        let obstacle = if let Some(obstacle) = self.kernel.word_obstacle(id_bits) {
            obstacle.into()
        } else if 8 * (self.global_words + words) > device.max_allocation {
            format!(
                "its shadow would take {} MiB, more than the device can allocate",
                words >> 17
            )
        } else if 8 * (self.global_words + words) > self.room {
            format!(
                "its shadow would take {} MiB, and that much memory is not free",
                words.div_ceil(1 << 17)
            )
        } else {
            for (index, region, buffer) in checked {
                self.options[*index] |= options;
                let word = region.word.expect("an argument has launch parameters");
                self.words[word + 1] =
                    self.global_words + ((buffer.bytes.start - start) >> shift) * stride;
            }
            self.global_words += words;
            return;
        };
        self.gaps.push(format!(
            "races on `{}` are not checked: {obstacle}",
            aliases[0].1.name
        ));
    }

    /// Reads of constant memory are not recorded in a shadow, so a race with one would go unseen.
    fn note_constant_aliases(&mut self, aliases: &Aliases) {
        let constants = aliases.iter().filter(|it| it.1.space == Space::Constant);
        for (_, constant, Buffer { bytes, .. }) in constants {
            let overlaps = |it: &Buffer| it.bytes.start < bytes.end && bytes.start < it.bytes.end;
            if let Some(written) = aliases.iter().find(|it| it.1.is_written && overlaps(it.2)) {
                self.gaps.push(format!(
                    "races with reads of `{}` are not checked: it is constant memory, and the same as `{}`",
                    constant.name, written.1.name
                ));
            }
        }
    }

    pub fn shadow_local_memory(&mut self) {
        let Kernel { model, device, .. } = self.kernel;
        let locals = self.regions().filter(|it| it.1.space == Space::Local);
        let mut used = model.scratch_bytes + LOCAL_PADDING;
        for (index, region, word) in locals {
            let bytes = self.launch.bytes(region);
            used += bytes.next_multiple_of(LOCAL_PADDING);
            let maps = self.has(Check::Uninitialized) && region.is_read && !region.is_opaque;
            let races = self.has(Check::Races) && region.is_written && region.is_used_plainly;
            let proved = &self.proof.regions[index];
            let maps = region.is_checked && maps && !proved.is_initialized;
            if !(region.is_checked && races) || proved.is_race_free {
                if maps {
                    self.options[index] = layout::MAPPED | bits_for(region.granule);
                    self.words[word + 1] = self.local_words;
                    self.local_words += bytes.div_ceil(8 * region.granule);
                }
                continue;
            }
            let obstacle = match (
                self.kernel.word_obstacle(layout::ITEM_BITS),
                self.group_size(),
            ) {
                (Some(obstacle), _) => obstacle,
                (_, Some(size)) if size > 1 << layout::ITEM_BITS => "the work-group is too large",
                _ => {
                    let mapped = if maps { layout::MAPPED } else { 0 };
                    let has_two_words = region.is_read_atomically && region.is_written_plainly;
                    let (options, stride) = shadow_options(has_two_words, bits_for(region.granule));
                    self.options[index] = options | mapped;
                    self.words[word + 1] = self.local_words;
                    self.local_words += bytes.div_ceil(region.granule) * stride;
                    continue;
                }
            };
            self.gaps.push(format!(
                "only the bounds of `{}` are checked: {obstacle}",
                region.name
            ));
        }
        self.words[layout::LOCAL_SHADOW_WORD as usize] = self.local_words;
        self.spills = self.local_words > 0 && used + 8 * self.local_words > device.local_memory;
        if self.spills {
            let affordable = device.max_allocation / 32 / (self.local_words + 1);
            let wanted = u64::from(device.compute_units) * POOL_SLOTS_PER_UNIT;
            let mut slots = self.launch.groups().min(wanted).min(affordable).max(1);
            if 8 * (self.global_words + slots * (self.local_words + 1)) > self.room {
                slots = 1;
            }
            self.words[layout::POOL_SLOTS_WORD as usize] = slots;
            self.words[layout::POOL_WORD as usize] = self.global_words;
            self.global_words += slots * (self.local_words + 1);
        }
    }
}
