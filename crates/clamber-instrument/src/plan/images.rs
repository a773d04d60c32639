//! What a launch's images and samplers are.

use clamber_report::Check;

use super::{Aliases, Planner};
use crate::model::{Region, Storage};
use crate::{Addressing, Argument, Image, Launch, Number, Sampler, layout};

impl Launch {
    pub(crate) fn image(&self, region: &Region) -> Option<&Image> {
        match &self.arguments[region.argument?] {
            Argument::Image(image) => Some(image),
            _ => None,
        }
    }

    /// A power of two that divides the offset and the size of each access to a region.
    pub(super) fn granule(&self, region: &Region) -> u64 {
        let of_image = |it: &Image| 1 << (it.pixel_bytes | it.row_bytes).trailing_zeros();
        self.image(region).map_or(region.granule, of_image)
    }
}

impl Sampler {
    /// Its value in OpenCL C.
    pub(super) fn text(self) -> String {
        let addressing = match self.addressing {
            Addressing::None => "NONE",
            Addressing::Clamp => "CLAMP",
            Addressing::ClampToEdge => "CLAMP_TO_EDGE",
            Addressing::Repeat => "REPEAT",
            Addressing::MirroredRepeat => "MIRRORED_REPEAT",
        };
        let normalized = if self.is_normalized { "TRUE" } else { "FALSE" };
        let filter = if self.is_linear { "LINEAR" } else { "NEAREST" };
        format!(
            "(CLK_ADDRESS_{addressing} | CLK_NORMALIZED_COORDS_{normalized} | CLK_FILTER_{filter})"
        )
    }
}

impl Planner<'_> {
    /// Fills in the words that `_ck_describe_image` reads.
    pub fn describe_images(&mut self) {
        for (_, region, word) in self.regions() {
            let Some(image) = self.launch.image(region) else {
                continue;
            };
            let channels = match image.channels.filter(|_| self.has(Check::Host)) {
                Some(Number::Float) => layout::FLOAT_CHANNELS,
                Some(Number::Signed) => layout::SIGNED_CHANNELS,
                Some(Number::Unsigned) => layout::UNSIGNED_CHANNELS,
                None => 0,
            };
            let [width, height, depth] = image.size;
            self.words[word + 3..word + 6].copy_from_slice(&[
                width | height << 32,
                depth | image.row_bytes << 32,
                image.pixel_bytes | u64::from(channels) << 32,
            ]);
        }
    }

    /// Has the kernel report its uses of an image that is both a source and a target, and returns
    /// whether there is one. It is at fault only if it does use both.
    pub fn watch_in_place(&mut self, aliases: &Aliases) -> bool {
        let images = aliases.iter().filter(|it| it.1.storage == Storage::Image);
        let before = self.in_place.len();
        for (source, _, read) in images.clone().filter(|it| !it.1.is_written) {
            for (target, _, written) in images.clone().filter(|it| !it.1.is_read) {
                let (read, written) = (&read.bytes, &written.bytes);
                if self.has(Check::Access) && read.start < written.end && written.start < read.end {
                    self.options[*source] |= layout::NO_READING;
                    self.options[*target] |= layout::NO_WRITING;
                    self.in_place.push((*source, *target));
                }
            }
        }
        self.in_place.len() > before
    }
}
