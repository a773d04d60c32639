//! Images and samplers, as the instrumenter wants them described.

use clamber_instrument::{Addressing, Buffer, Image, Number, Sampler};
use clamber_intercept::objects as core;
use opencl_sys::*;

/// A channel type's name, and what it is read and written as.
fn channels(channel_type: cl_channel_type) -> Option<(&'static str, Number)> {
    macro_rules! types {
        ($($number:ident: $($name:ident)*;)*) => {
            match channel_type {
                $($($name => Some((stringify!($name), Number::$number)),)*)*
                _ => None,
            }
        };
    }
    types! {
        Float: CL_FLOAT CL_HALF_FLOAT CL_SNORM_INT8 CL_SNORM_INT16 CL_UNORM_INT8 CL_UNORM_INT16
            CL_UNORM_SHORT_565 CL_UNORM_SHORT_555 CL_UNORM_INT_101010 CL_UNORM_INT_101010_2;
        Signed: CL_SIGNED_INT8 CL_SIGNED_INT16 CL_SIGNED_INT32;
        Unsigned: CL_UNSIGNED_INT8 CL_UNSIGNED_INT16 CL_UNSIGNED_INT32;
    }
}

/// `buffer` starts where the image's first pixel is.
pub fn image(image: &core::Image, mut buffer: Buffer) -> Image {
    let [_, height, depth] = image.extent;
    buffer.bytes.end = buffer.bytes.start + image.row_bytes * height * depth;
    let channels = channels(image.channel_type);
    Image {
        buffer,
        dimensions: image.dimensions,
        size: image.extent,
        pixel_bytes: image.pixel_bytes,
        row_bytes: image.row_bytes,
        channels: channels.map(|it| it.1),
        channel_type: channels.map_or("", |it| it.0),
    }
}

pub fn sampler(sampler: &core::Sampler) -> Sampler {
    Sampler {
        addressing: match sampler.addressing {
            CL_ADDRESS_NONE => Addressing::None,
            CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
            CL_ADDRESS_REPEAT => Addressing::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
            _ => Addressing::Clamp,
        },
        is_normalized: sampler.is_normalized,
        is_linear: sampler.is_linear,
    }
}
