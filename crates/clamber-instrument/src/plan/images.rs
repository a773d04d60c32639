//! What a launch's images and samplers are.

use clamber_report::Check;

use super::{Aliases, Planner};
use crate::model::{Region, Storage};
use crate::{Addressing, Argument, Buffer, Image, Launch, Number, Sampler, layout};

fn overlap(one: &Buffer, other: &Buffer) -> bool {
    one.bytes.start < other.bytes.end && other.bytes.start < one.bytes.end
}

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
        region
            .granule
            .min(self.image(region).map_or(u64::MAX, of_image))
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

    /// Marks the images that only the image fence orders. One that overlaps a buffer shares that
    /// buffer's shadow, and so its count of barriers.
    pub fn choose_fences(&mut self, aliases: &Aliases) {
        let is_image = |region: &Region| region.storage == Storage::Image;
        for (id, _, pixels) in aliases.iter().filter(|it| is_image(it.1)) {
            let mut buffers = aliases.iter().filter(|it| !is_image(it.1));
            if self.kernel.model.has_image_fence && !buffers.any(|it| overlap(it.2, pixels)) {
                self.options[*id] |= layout::NEEDS_IMAGE_FENCE;
            }
        }
    }

    /// Has the kernel report its uses of an image that is both a source and a target, and returns
    /// whether there is one. It is at fault only if it does use both.
    pub fn watch_in_place(&mut self, aliases: &Aliases) -> bool {
        let images = aliases.iter().filter(|it| it.1.storage == Storage::Image);
        let before = self.in_place.len();
        for (source, _, read) in images.clone().filter(|it| !it.1.is_written) {
            for (target, _, written) in images.clone().filter(|it| !it.1.is_read) {
                if self.has(Check::Access) && overlap(read, written) {
                    self.options[*source] |= layout::IN_PLACE << layout::NO_READING_AT;
                    self.options[*target] |= layout::IN_PLACE << layout::NO_WRITING_AT;
                    self.in_place.push((*source, *target));
                }
            }
        }
        self.in_place.len() > before
    }
}
