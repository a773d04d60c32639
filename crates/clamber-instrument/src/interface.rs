//! The types that pass between this crate and the code that calls the driver.

use std::ops::Range;

use clamber_report::{Finding, Location};
use serde::{Deserialize, Serialize};

/// Why a program or a launch cannot be checked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// There is no usable clang. Says what to install.
    #[error("{0}")]
    NoClang(String),
    /// Clang found errors in the source.
    #[error("clang cannot parse it: {0}")]
    Rejected(String),
    /// Anything else, such as a limit.
    #[error("{0}")]
    Unsupported(String),
    /// This crate panicked.
    #[error("the checker failed on it, which is a bug in Clamber")]
    Bug,
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Unsupported(format!("clang could not be run on it: {cause}"))
    }
}

/// One translation unit, as it was given to `clBuildProgram` or `clCompileProgram`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    /// What findings call it.
    pub name: String,
    /// The OpenCL C.
    pub text: String,
    /// The build options.
    pub options: String,
    /// The name and text of each header that was passed as a program.
    pub headers: Vec<(String, String)>,
    /// Its preprocessed form from when it was built, if that was in another process. No file is
    /// then read.
    pub preprocessed: Option<Preprocessed>,
}

/// A [`Source`] with its macros expanded and its headers as they were.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preprocessed(pub(crate) crate::source::Unit);

impl Preprocessed {
    /// Changes whenever the serialised form or its meaning may.
    pub const FORMAT: &str = env!("SOURCE_DIGEST");

    /// A hash of its code.
    pub fn digest(&self) -> String {
        clamber_cache::cache_key([self.0.text.code.as_str()])
    }

    /// Whether its code has this name in it.
    pub fn mentions(&self, name: &str) -> bool {
        clamber_clc::tokens(&self.0.text.code).any(|token| token == name)
    }
}

/// The device that a program is checked on.
#[derive(Clone, Debug, Default)]
pub struct Device {
    /// Platform, device and driver version: whatever could change the compiler's macros.
    pub identity: String,
    /// `CL_DEVICE_EXTENSIONS`.
    pub extensions: String,
    /// `CL_DEVICE_ADDRESS_BITS`.
    pub address_bits: u32,
    /// `CL_DEVICE_LOCAL_MEM_SIZE`.
    pub local_memory: u64,
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`.
    pub max_allocation: u64,
    /// `CL_DEVICE_MAX_COMPUTE_UNITS`.
    pub compute_units: u32,
    /// Whether its compiler can go wrong on a barrier under a condition, as PoCL's does.
    pub miscompiles_conditional_barriers: bool,
    /// Whether its compiler stores the whole of a vector for a store to some of its components.
    pub widens_component_stores: bool,
    /// The variables that its compiler reads.
    pub environment: CompilerEnvironment,
}

/// Reads the environment variables that affect a driver's builds. A program may change them at any
/// time, so they are read anew for each source.
#[derive(Clone, Copy, Debug)]
pub struct CompilerEnvironment {
    /// The options that the driver may add to every build.
    pub added_options: fn() -> String,
    /// The variables' values, for a cache key. `None` if the driver's are not known.
    pub settings: fn() -> Option<&'static [String]>,
}

impl Default for CompilerEnvironment {
    fn default() -> Self {
        Self {
            added_options: String::new,
            settings: || Some(&[]),
        }
    }
}

/// Builds a source with some options, runs its kernel `probe(global char *)` as one work-item on
/// [`PROBE_BYTES`] zeros, and returns the buffer. It is called only when the cache lacks the answer.
pub type Probe<'a> = &'a (dyn Fn(&str, &str) -> Result<Vec<u8>, String> + Sync);

/// The size of a [`Probe`]'s buffer.
pub const PROBE_BYTES: usize = 1 << 16;

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Space {
    /// `global`.
    Global,
    /// `constant`.
    Constant,
    /// `local`.
    Local,
    /// `private`.
    Private,
    /// Any but `constant`, in OpenCL C 2.0.
    Generic,
}

/// The kinds of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Number {
    /// Enumerations that have a negative value too.
    Signed,
    /// `bool` and other enumerations too.
    Unsigned,
    /// `half`, `float` or `double`.
    Float,
}

/// A type as it lies in the device's memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Its name in OpenCL C, without qualifiers.
    pub name: String,
    /// `sizeof`, so 16 for `float3`.
    pub bytes: u64,
    /// What it is made of.
    pub shape: Shape,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// One number.
    Scalar(Number),
    /// So many components of a scalar.
    Vector(Box<Layout>, u64),
    /// So many elements.
    Array(Box<Layout>, u64),
    /// Each field's name, offset and type.
    Struct(Vec<(String, u64, Layout)>),
    /// `void`, a union, a pointer, an image or the like.
    Opaque,
}

/// One of a kernel's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Where it points, if it is a pointer.
    pub space: Option<Space>,
    /// What it points to if it is a pointer, or else its own type.
    pub layout: Layout,
    /// Its declaration.
    pub declared: Location,
    /// The first place that may read its buffer or image.
    pub read: Option<Location>,
    /// The first place that may write its buffer or image.
    pub written: Option<Location>,
    /// Whether the kernel casts the pointer to another type, so that `layout` says little.
    pub reinterpreted: bool,
}

/// What a parameter was set to.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A buffer or sub-buffer.
    Buffer(Buffer),
    /// An image.
    Image(Image),
    /// A sampler.
    Sampler(Sampler),
    /// A null buffer.
    Null,
    /// So many bytes of local memory.
    Local(u64),
    /// Any other value, as its bytes.
    Value(Vec<u8>),
}

/// An image argument.
#[derive(Clone, Debug)]
pub struct Image {
    /// Its pixels as bytes: those of the buffer that it is made from, or else packed.
    pub buffer: Buffer,
    /// How many coordinates it takes, with one for the layer of an array.
    pub dimensions: usize,
    /// In pixels, with the layers after its other dimensions.
    pub size: [u64; 3],
    /// The size of a pixel.
    pub pixel_bytes: u64,
    /// From the start of one row to that of the next.
    pub row_bytes: u64,
    /// What its channels are read and written as, if that is known.
    pub channels: Option<Number>,
    /// The name of their type, such as `CL_UNORM_INT8`.
    pub channel_type: &'static str,
}

/// A sampler argument.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// What it does with coordinates outside the image.
    pub addressing: Addressing,
    /// Whether coordinates run from 0 to 1.
    pub is_normalized: bool,
    /// Whether it interpolates.
    pub is_linear: bool,
}

/// OpenCL's addressing modes.
#[derive(Clone, Copy, Debug)]
pub enum Addressing {
    /// A read outside is undefined.
    None,
    /// It gives the border's colour.
    Clamp,
    /// It gives the nearest pixel.
    ClampToEdge,
    /// The image is tiled.
    Repeat,
    /// Every other tile is mirrored.
    MirroredRepeat,
}

/// Where an allocation of shared virtual memory is.
#[derive(Clone, Copy, Debug)]
pub struct SharedAddress {
    /// The address of its first byte.
    pub start: u64,
    /// How far past that the argument points.
    pub offset: u64,
}

/// A buffer argument, or an allocation of shared virtual memory.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    /// The same for all buffers that are parts of one allocation, and for no others.
    pub root: u64,
    /// Its bytes in that allocation.
    pub bytes: Range<u64>,
    /// Why the kernel must not read it, if so.
    pub no_reading: Option<AccessRestriction>,
    /// Why the kernel must not write it, if so.
    pub no_writing: Option<AccessRestriction>,
    /// Whether the root has a map of the bytes that were written, for [`Hidden::Written`].
    pub has_written_map: bool,
    /// How far it may start past a multiple of [`BUFFER_ALIGNMENT`], as memory of the host's can.
    pub skew: u64,
    /// Set for shared virtual memory.
    pub shared: Option<SharedAddress>,
}

/// That of OpenCL C's widest type. No buffer is promised more.
pub const BUFFER_ALIGNMENT: u64 = 128;

/// Why a buffer must not be used in some way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessRestriction {
    /// It is `CL_MEM_READ_ONLY` or `CL_MEM_WRITE_ONLY`.
    Flags,
    /// The host has it mapped.
    Mapped,
    /// It has been freed.
    Released,
    /// It is an image that nothing has written.
    Unwritten,
    /// It is shared memory that is neither an argument nor given to `clSetKernelExecInfo`.
    Undeclared,
}

/// One launch of a kernel.
#[derive(Clone, Debug)]
pub struct Launch {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The shared virtual memory of the context, if the kernel
    /// [follows stored pointers](crate::Kernel::follows_pointers).
    pub shared: Vec<Buffer>,
    /// 1, 2 or 3.
    pub dimensions: usize,
    /// Zeros where there is none.
    pub offset: [u64; 3],
    /// Ones past `dimensions`.
    pub global: [u64; 3],
    /// Ones past `dimensions`, or `None` if the driver chooses.
    pub local: Option<[u64; 3]>,
    /// Whether the checked kernel requires that local size, so that the compiler keeps its
    /// registers within what such a group has.
    pub requires_local: bool,
    /// How well to measure [`Outcome::touched`].
    pub measurement: Measurement,
}

/// An argument of the checked kernel. These follow the user's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// These bytes, by value.
    Value(Vec<u8>),
    /// A buffer of [`RECORD_BYTES`] zeros, which is read back and decoded. A launch that finds
    /// nothing and measures no extents leaves it as it was.
    Record,
    /// A buffer that no other running launch has. It starts as zeros, unless the plan has been given
    /// an [`Epoch`](crate::Epoch).
    Shadow(crate::ShadowUse),
    /// This many bytes of local memory.
    Local(u64),
    /// The map of the root buffer of the argument with this index: one byte for each of the
    /// root's, and nonzero where that has been written. The kernel keeps it up to date.
    Written(usize),
    /// A buffer that holds these bytes.
    Table(Vec<u8>),
    /// The buffer of the program's [`Variables`].
    Variables,
}

/// How to set up the buffer in which a program's checked kernels keep the program-scope and
/// `static` variables that can change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variables {
    /// Its size.
    pub bytes: u64,
    /// The text and the build options of each unit of the program that has [`Variables::KERNEL`].
    pub sources: Vec<(String, String)>,
}

impl Variables {
    /// Run as one work-item on a buffer of zeros, this leaves the variables' first values in it.
    /// They may hold addresses within that buffer, so a copy of it will not do.
    pub const KERNEL: &str = "_ck_initialize";
}

/// The size of a [`Hidden::Record`].
pub const RECORD_BYTES: usize = 16 << 10;

/// What one launch did to one argument's buffer, in bytes of the root. Empty ranges mean nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    /// What was read.
    pub read: Extent,
    /// What was written.
    pub written: Extent,
    /// Whether every access was atomic.
    pub only_atomically: bool,
}

/// Which work-items say what bytes they have used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measurement {
    /// None, which leaves the record of a clean launch all zeros.
    Nothing,
    /// A few. This takes the same variant of the kernel as `Nothing`.
    Sample,
    /// All, which can cost a short kernel ten times its run.
    Full,
}

/// Where a launch's reads or writes of one buffer lie.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// From one byte that was used to another.
    pub at_least: Range<u64>,
    /// No byte outside this was used.
    pub at_most: Range<u64>,
}

/// What a checked launch showed.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The faults.
    pub findings: Vec<Finding>,
    /// What could not be checked, and why.
    pub gaps: Vec<String>,
    /// One for each parameter. Unless extents were measured, these are whole buffers, wherever
    /// the source has an access.
    pub touched: Vec<Touched>,
}
