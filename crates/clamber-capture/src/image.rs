//! Images and samplers, described by the names of OpenCL's constants.

use serde::{Deserialize, Serialize};

use crate::{Element, Scalar};

/// One of OpenCL's constants: its name and its value.
pub type Constant = (&'static str, u32);

macro_rules! constants {
    ($($name:ident => $fact:expr),* $(,)?) => {
        &[$(((stringify!($name), opencl_sys::$name), $fact)),*]
    };
}

/// With the number of sides, of which an array's layers are the last.
const TYPES: &[(Constant, usize)] = constants! {
    CL_MEM_OBJECT_IMAGE1D => 1, CL_MEM_OBJECT_IMAGE1D_BUFFER => 1, CL_MEM_OBJECT_IMAGE1D_ARRAY => 2,
    CL_MEM_OBJECT_IMAGE2D => 2, CL_MEM_OBJECT_IMAGE2D_ARRAY => 3, CL_MEM_OBJECT_IMAGE3D => 3,
};

/// With the number of channels that are stored.
const ORDERS: &[(Constant, usize)] = constants! {
    CL_R => 1, CL_A => 1, CL_INTENSITY => 1, CL_LUMINANCE => 1, CL_DEPTH => 1, CL_RG => 2,
    CL_RA => 2, CL_RGB => 3, CL_RGBx => 4, CL_RGBA => 4, CL_BGRA => 4, CL_ARGB => 4, CL_ABGR => 4,
    CL_sRGB => 3, CL_sRGBx => 4, CL_sRGBA => 4, CL_sBGRA => 4,
};

/// With the type of a channel, and whether one such number holds all of a pixel.
const CHANNEL_TYPES: &[(Constant, (Scalar, bool))] = constants! {
    CL_SNORM_INT8 => (Scalar::Int8, false), CL_SNORM_INT16 => (Scalar::Int16, false),
    CL_UNORM_INT8 => (Scalar::Uint8, false), CL_UNORM_INT16 => (Scalar::Uint16, false),
    CL_SIGNED_INT8 => (Scalar::Int8, false), CL_UNSIGNED_INT8 => (Scalar::Uint8, false),
    CL_SIGNED_INT16 => (Scalar::Int16, false), CL_UNSIGNED_INT16 => (Scalar::Uint16, false),
    CL_SIGNED_INT32 => (Scalar::Int32, false), CL_UNSIGNED_INT32 => (Scalar::Uint32, false),
    CL_HALF_FLOAT => (Scalar::Float16, false), CL_FLOAT => (Scalar::Float32, false),
    CL_UNORM_SHORT_565 => (Scalar::Uint16, true), CL_UNORM_SHORT_555 => (Scalar::Uint16, true),
    CL_UNORM_INT_101010 => (Scalar::Uint32, true), CL_UNORM_INT_101010_2 => (Scalar::Uint32, true),
};

const ADDRESSING: &[(Constant, ())] = constants! {
    CL_ADDRESS_NONE => (), CL_ADDRESS_CLAMP_TO_EDGE => (), CL_ADDRESS_CLAMP => (),
    CL_ADDRESS_REPEAT => (), CL_ADDRESS_MIRRORED_REPEAT => (),
};

fn named<T: Copy>(table: &[(Constant, T)], name: &str) -> Result<(Constant, T), String> {
    let found = table.iter().find(|(constant, _)| constant.0 == name);
    found
        .copied()
        .ok_or(format!("`{name}` is not a name that can stand there"))
}

fn name_of<T>(table: &[(Constant, T)], value: u32) -> Option<String> {
    let found = table.iter().find(|(constant, _)| constant.1 == value);
    found.map(|(constant, _)| constant.0.to_owned())
}

/// The shape and the format of an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Such as `CL_MEM_OBJECT_IMAGE2D`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Such as `CL_RGBA`.
    pub channel_order: String,
    /// Such as `CL_UNORM_INT8`.
    pub channel_type: String,
    /// In pixels: the width first, and an array's layers last.
    pub size: Vec<usize>,
}

impl Image {
    /// `None` for a vendor's own format.
    pub fn new(kind: u32, [order, channel_type]: [u32; 2], size: Vec<usize>) -> Option<Self> {
        Some(Self {
            kind: name_of(TYPES, kind)?,
            channel_order: name_of(ORDERS, order)?,
            channel_type: name_of(CHANNEL_TYPES, channel_type)?,
            size,
        })
    }

    /// Its type, its channel order and its channel type.
    pub fn constants(&self) -> Result<[Constant; 3], String> {
        Ok([
            named(TYPES, &self.kind)?.0,
            named(ORDERS, &self.channel_order)?.0,
            named(CHANNEL_TYPES, &self.channel_type)?.0,
        ])
    }

    /// The type of a pixel.
    pub fn pixel(&self) -> Result<Element, String> {
        let (channel, is_packed) = named(CHANNEL_TYPES, &self.channel_type)?.1;
        Ok(match named(ORDERS, &self.channel_order)?.1 {
            channels if channels == 1 || is_packed => Element::Scalar(channel),
            channels => Element::array(Element::Scalar(channel), channels),
        })
    }

    /// The size of all of its pixels.
    pub fn bytes(&self) -> Result<usize, String> {
        let (sides, pixel) = (named(TYPES, &self.kind)?.1, self.pixel()?.bytes());
        let bytes = self
            .size
            .iter()
            .try_fold(pixel, |all, &it| all.checked_mul(it));
        let bytes = bytes.filter(|&it| it > 0 && self.size.len() == sides);
        bytes.ok_or(format!("{:?} is no size for a {}", self.size, self.kind))
    }

    /// Whether each stored integer is a rounded float.
    pub(crate) fn is_normalized(&self) -> bool {
        self.channel_type.ends_with("NORM_INT8") || self.channel_type.ends_with("NORM_INT16")
    }
}

/// A sampler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampler {
    /// Such as `CL_ADDRESS_CLAMP`.
    pub addressing: String,
    /// Whether coordinates run from 0 to 1.
    pub is_normalized: bool,
    /// Whether it interpolates.
    pub is_linear: bool,
}

impl Sampler {
    /// `None` for a vendor's own mode of addressing.
    pub fn new(addressing: u32, is_normalized: bool, is_linear: bool) -> Option<Self> {
        Some(Self {
            addressing: name_of(ADDRESSING, addressing)?,
            is_normalized,
            is_linear,
        })
    }

    /// Its mode of addressing.
    pub fn addressing(&self) -> Result<Constant, String> {
        Ok(named(ADDRESSING, &self.addressing)?.0)
    }
}
