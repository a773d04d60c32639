//! Accesses to pixels that are outside their image, or that do not suit it.

use clamber_report::{Finding, Kind, SAME_MEMORY};

use super::Explainer;
use crate::ids::RegionId;
use crate::model::{Region, Site};
use crate::record::Fault;
use crate::{Image, Number, layout};

impl Image {
    fn spell<T: ToString>(&self, parts: [T; 3], separator: &str) -> String {
        parts.map(|it| it.to_string())[..self.dimensions].join(separator)
    }

    /// The pixel that a byte belongs to.
    pub(super) fn pixel_at(&self, offset: u64) -> String {
        let (row, x) = (offset / self.row_bytes, offset % self.row_bytes);
        let at = [x / self.pixel_bytes, row % self.size[1], row / self.size[1]];
        format!("pixel ({})", self.spell(at, ", "))
    }
}

/// The letters that end the name of a function for such channels, and the type of its colour.
fn suffix(channels: Number) -> (&'static str, &'static str) {
    match channels {
        Number::Float => ("f", "float4"),
        Number::Signed => ("i", "int4"),
        Number::Unsigned => ("ui", "uint4"),
    }
}

impl Explainer<'_> {
    fn image(&self, fault: &Fault) -> Option<(&Region, &Image)> {
        let region = self.region(RegionId::from(fault.detail as usize))?;
        Some((region, self.plan.launch.image(region)?))
    }

    pub fn outside_image(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (region, image) = self.image(fault)?;
        let (name, noun) = (&region.name, site.noun());
        let at = [fault.first, fault.first >> 32, fault.second].map(|it| it as i32);
        let help = match site.mode().writes() {
            _ if site.is_of_sub_group => {
                "keep the whole block inside; its edges are guarded only where a pixel has 4 bytes"
            }
            true => "compare the coordinates with the image's size before the write",
            false => {
                "read with a sampler that has `CLK_ADDRESS_CLAMP_TO_EDGE` or `CLK_ADDRESS_CLAMP`, \
                 or keep the coordinates inside; without one, the value is undefined"
            }
        };
        let message = format!("{noun} outside the image `{name}`");
        let finding = Finding::error(Kind::OutOfBounds, message, help);
        let pixel = format!("pixel ({}) of `{name}`", image.spell(at, ", "));
        let size = format!("`{name}` has {} pixels", image.spell(image.size, " x "));
        Some(self.at_access(finding, fault, site, &pixel).note(size))
    }

    pub fn wrong_channels(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (region, image) = self.image(fault)?;
        let (name, noun, held) = (&region.name, site.noun(), image.channels?);
        let (used, formats) = match fault.first as u32 {
            layout::FLOAT_CHANNELS => (Number::Float, "CL_FLOAT or CL_UNORM_INT8"),
            layout::SIGNED_CHANNELS => (Number::Signed, "CL_SIGNED_INT32"),
            _ => (Number::Unsigned, "CL_UNSIGNED_INT8"),
        };
        let ((wrong, colour), (right, _)) = (suffix(used), suffix(held));
        let finding = Finding::error(
            Kind::HostMismatch,
            format!(
                "`{noun}_image{wrong}` is undefined for `{name}`, whose channels are {}",
                image.channel_type
            ),
            format!(
                "use `{noun}_image{right}`, or create the image with a channel type such as {formats}"
            ),
        );
        Some(self.at_access(finding, fault, site, &format!("a pixel as `{colour}`")))
    }

    pub fn pixels_too_wide(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (region, image) = self.image(fault)?;
        let (name, noun, bytes) = (&region.name, site.noun(), image.pixel_bytes);
        let finding = Finding::error(
            Kind::HostMismatch,
            format!("a block {noun} is undefined for `{name}`, whose pixels have {bytes} bytes"),
            "create the image with pixels of at most 4 bytes, such as CL_R with CL_FLOAT",
        );
        Some(self.at_access(finding, fault, site, "a block"))
    }

    pub fn bad_sampler(&self, fault: &Fault, site: &Site) -> Finding {
        let (what, help) = match fault.detail {
            layout::NORMALIZED_INTEGERS => (
                "a sampler with normalised coordinates is given integers",
                "use `CLK_NORMALIZED_COORDS_FALSE`, or pass floats from 0 to 1",
            ),
            layout::FILTERS_AT_INTEGERS => (
                "a linear filter is given integer coordinates",
                "use `CLK_FILTER_NEAREST`, or pass floats; a pixel's centre is at 0.5",
            ),
            layout::FILTERS_INTEGERS => (
                "a linear filter is applied to integer channels",
                "use `CLK_FILTER_NEAREST`, or an image of normalised channels and `read_imagef`",
            ),
            _ => (
                "a sampler repeats the image, but its coordinates are not normalised",
                "use `CLK_NORMALIZED_COORDS_TRUE`, or wrap the coordinates yourself",
            ),
        };
        let finding = Finding::error(Kind::AccessViolation, what, help).warning_if(true);
        self.at_access(finding, fault, site, "an undefined value")
    }

    /// The finding for a read of an image that is also a target, if the launch wrote it too.
    pub fn in_place(&self, read: &Fault, site: &Site) -> Option<Finding> {
        let write = self.faults.iter().find(|it| {
            let pair = (read.region(), it.region());
            it.kind == layout::RESTRICTED && self.plan.in_place.contains(&pair)
        })?;
        let [source, target] = [read, write].map(|it| self.region(it.region()));
        let (source, target) = (&source?.name, &target?.name);
        let finding = Finding::error(
            Kind::AccessViolation,
            format!("`{source}` and `{target}` are one image, which the kernel reads and writes"),
            "write to a second image and swap the two between launches, or in OpenCL C 2.0 take \
             one `read_write` argument; reads go through a cache that writes do not update",
        );
        let finding = finding.note(format!("`{source}` and `{target}` {SAME_MEMORY}"));
        let finding = self.at_access(finding, read, site, &format!("`{source}`"));
        Some(self.at_access(
            finding,
            write,
            self.site(write.site)?,
            &format!("`{target}`"),
        ))
    }
}
