//! What can be wrong with an image's pitch, a box of its pixels, or its use as an argument.

use clamber_instrument::Parameter;
use clamber_intercept::objects::Image;
use clamber_report::{Finding, Kind};
use opencl_sys::*;

use super::fault;

pub fn row_pitch(image: &Image, pitch: u64) -> Option<Finding> {
    let row = image.extent[0] * image.pixel_bytes;
    (pitch > 0 && pitch < row).then(|| {
        fault(
            format!("the row pitch is {pitch} bytes, but a row has {row}"),
            "give the pitch in bytes, not in pixels, or 0 for rows with no gap between them",
        )
    })
}

/// The fault, if a box is empty or not within the image.
pub fn pixels(image: &Image, origin: [u64; 3], size: [u64; 3]) -> Option<Finding> {
    if let Some(side) = size.iter().position(|&it| it == 0) {
        return Some(fault(
            format!("`region[{side}]` is 0"),
            "a region has 1, not 0, for each dimension that the image lacks",
        ));
    }
    let end = |side: usize| origin[side].saturating_add(size[side]);
    let side = (0..3).find(|&side| end(side) > image.extent[side])?;
    Some(fault(
        format!(
            "`origin[{side}] + region[{side}]` is {}, but the image has {} pixels that way",
            end(side),
            image.extent[side]
        ),
        "give the origin and the region in pixels, not in bytes, and keep them within the image",
    ))
}

/// The fault, if an image is of another type than its parameter.
pub fn image_type(kernel: &str, parameter: &Parameter, image: &Image) -> Option<Finding> {
    let given = match image.kind {
        CL_MEM_OBJECT_IMAGE1D => "image1d_t",
        CL_MEM_OBJECT_IMAGE1D_ARRAY => "image1d_array_t",
        CL_MEM_OBJECT_IMAGE1D_BUFFER => "image1d_buffer_t",
        CL_MEM_OBJECT_IMAGE2D => "image2d_t",
        CL_MEM_OBJECT_IMAGE2D_ARRAY => "image2d_array_t",
        CL_MEM_OBJECT_IMAGE3D => "image3d_t",
        _ => return None,
    };
    let Parameter { name, layout, .. } = parameter;
    let shape = layout.name.replace("_depth", "").replace("_msaa", "");
    // A kernel may be given any image in place of one that it does not use.
    let place = parameter.read.as_ref().or(parameter.written.as_ref())?;
    (shape.starts_with("image") && shape != given).then(|| {
        let message = format!(
            "`{name}` is an `{}`, but is given an `{given}`",
            layout.name
        );
        let help = "make the image's type and the parameter's agree";
        let finding = Finding::error(Kind::HostMismatch, message, help);
        finding.in_kernel(kernel).at(place.labelled("used here"))
    })
}
