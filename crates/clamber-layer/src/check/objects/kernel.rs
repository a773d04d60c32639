//! Which of a kernel's parameters take objects.

use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use clamber_instrument::Space;
use clamber_intercept::driver::{Class, InfoQuery};
use clamber_intercept::objects::{self as core, Live};
use opencl_sys::*;

use crate::check::{Checker, sources};

/// The sort of object that a parameter takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Buffer,
    Image,
    Sampler,
    Queue,
}

impl Takes {
    pub fn class(self) -> Class {
        match self {
            Self::Buffer | Self::Image => Class::Memory,
            Self::Sampler => Class::Sampler,
            Self::Queue => Class::Queue,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Image => "image",
            Self::Sampler => "sampler",
            Self::Queue => "queue",
        }
    }

    fn of(type_name: &str, points_to_memory: bool) -> Option<Self> {
        let name = type_name.rsplit(' ').next()?;
        match name {
            "sampler_t" => Some(Self::Sampler),
            "queue_t" => Some(Self::Queue),
            _ if IMAGES.contains(&name) => Some(Self::Image),
            _ => points_to_memory.then_some(Self::Buffer),
        }
    }
}

const IMAGES: [&str; 6] = [
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image3d_t",
];

/// One of the program's kernels.
pub struct Kernel {
    core: core::Kernel<Checker>,
    takes: Vec<OnceLock<Option<Takes>>>,
    /// Whether an argument was refused, which then explains a launch that lacks one.
    pub has_refused_argument: AtomicBool,
}

impl Deref for Kernel {
    type Target = core::Kernel<Checker>;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Kernel {
    pub fn new(core: core::Kernel<Checker>) -> Self {
        let takes = vec![OnceLock::new(); core.setup.lock().arguments.len()];
        Self {
            core,
            takes,
            has_refused_argument: false.into(),
        }
    }

    /// What a parameter takes, if [`takes`](Self::takes) has been asked.
    pub fn known_to_take(&self, index: usize) -> Option<Takes> {
        *self.takes.get(index)?.get()?
    }

    /// What a parameter takes, by the driver's word or else by the source. `Buffer` also stands
    /// for a pipe, and for an image whose type has another name.
    pub fn takes(kernel: &Live<Self>, index: usize) -> Option<Takes> {
        if let Some(known) = kernel.takes.get(index)?.get() {
            return *known;
        }
        let info = InfoQuery::Parameter(kernel.handle, index as cl_uint);
        let found = match info.value(CL_KERNEL_ARG_ADDRESS_QUALIFIER) {
            Some(space) => Takes::of(
                &info.text(CL_KERNEL_ARG_TYPE_NAME),
                matches!(
                    space,
                    CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT
                ),
            ),
            None => sources::parameter(kernel, index).and_then(|it| {
                Takes::of(
                    &it.layout.name,
                    it.space.is_some_and(|it| it != Space::Local),
                )
            }),
        };
        *kernel.takes[index].get_or_init(|| found)
    }
}
