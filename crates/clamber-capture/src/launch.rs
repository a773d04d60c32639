//! `launch.json`. It is a stored format: later releases must read whatever this one writes.

use std::ops;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Element, Image, Sampler, Scalar};

/// All that is known of a launch, apart from the contents of its files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The version of the format.
    pub version: u32,
    /// The kernel's name.
    pub kernel: String,
    /// Its place among the launches of its process, from 1.
    pub number: u64,
    /// The host's file and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launched_from: Option<String>,
    /// Where it ran.
    pub device: Device,
    /// Its work sizes.
    #[serde(flatten)]
    pub range: Range,
    /// Whether the kernel has a `reqd_work_group_size`.
    pub requires_local_size: bool,
    /// The kernel's code.
    pub program: Program,
    /// Whether the kernel has atomic operations, whose order may differ from run to run.
    pub uses_atomics: bool,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// What the arguments refer to. Those that overlap share one.
    pub memory: Vec<Memory>,
    /// Why the launch has no output, if it did not reach its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

/// A device, as its driver names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// `CL_DEVICE_NAME`.
    pub name: String,
    /// `CL_PLATFORM_NAME`.
    pub platform: String,
    /// `CL_DRIVER_VERSION`.
    pub driver_version: String,
    /// `CL_DEVICE_VERSION`.
    pub opencl_version: String,
    /// Whether it is the host's own cores.
    pub is_cpu: bool,
    /// Its bytes of memory.
    pub global_memory: u64,
    /// The most work-items in a group.
    pub max_group_size: usize,
    /// The most along each of a group's dimensions.
    pub max_group_shape: [usize; 3],
}

/// Work sizes. Each list has one number for each dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Range {
    /// The number of work-items.
    pub global_size: Vec<usize>,
    /// The shape of a work-group, unless the driver chooses it.
    pub local_size: Option<Vec<usize>>,
    /// The first global id.
    pub global_offset: Option<Vec<usize>>,
}

/// The code of a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Program {
    /// OpenCL C.
    Source {
        /// Several if they are compiled apart.
        units: Vec<Unit>,
        /// The linker's options, if the units are compiled and then linked.
        link_options: Option<String>,
        /// The names of the files in [`HEADER_DIRECTORY`](crate::HEADER_DIRECTORY).
        headers: Vec<String>,
    },
    /// A driver's binary, whose source is not known. It runs only where it was captured.
    Binary(File),
}

/// One translation unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The name of its file.
    pub source: String,
    /// Its build options, without any that name a path.
    pub options: String,
}

/// A file of the folder that is not text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// Its name.
    pub file: String,
    /// The hash of its bytes. Whoever edits the file removes this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blake3: Option<String>,
}

/// A parameter, and what it was set to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// The parameter's name.
    pub name: String,
    /// The value.
    #[serde(flatten)]
    pub value: Value,
}

/// What a parameter was set to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Value {
    /// One number.
    Number {
        /// Its type.
        element: Scalar,
        /// In decimal. It is text because readers of JSON round large numbers.
        #[serde(deserialize_with = "text_or_number")]
        value: String,
    },
    /// Any other value, such as a struct or a vector.
    Bytes {
        /// As they lie in memory.
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    /// Local memory.
    Local {
        /// How much.
        bytes: usize,
    },
    /// A null pointer.
    Null,
    /// A buffer or a sub-buffer.
    Buffer(View),
    /// An image that has its memory to itself.
    Image {
        /// The index of that memory, which describes the image.
        memory: usize,
    },
    /// An `image1d_buffer_t`.
    BufferImage {
        /// Its buffer.
        #[serde(flatten)]
        view: View,
        /// Its format and width.
        image: Image,
    },
    /// A sampler.
    Sampler(Sampler),
    /// A pointer into shared virtual memory.
    Pointer {
        /// The index of the allocation.
        memory: usize,
        /// How many bytes into it the pointer is.
        offset: usize,
    },
}

fn text_or_number<'a, D: Deserializer<'a>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    })
}

/// The part of a [`Memory`] that a buffer has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    /// The index of the memory.
    pub memory: usize,
    /// Where the buffer starts in it.
    pub offset: usize,
    /// The buffer's size.
    pub bytes: usize,
}

/// What a memory object's flags let kernels do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// `CL_MEM_READ_WRITE`.
    ReadWrite,
    /// `CL_MEM_READ_ONLY`.
    ReadOnly,
    /// `CL_MEM_WRITE_ONLY`.
    WriteOnly,
}

/// A buffer with those that overlap it, an image, or an allocation of shared virtual memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// That of the first parameter that refers to it.
    pub name: String,
    /// Its size. An image's pixels are packed.
    pub bytes: usize,
    /// What it is an array of. The last element may be cut short.
    pub element: Element,
    /// What its flags allow.
    pub access: Access,
    /// Whether the kernel is known to write it, and never to read it.
    pub is_only_written: bool,
    /// Whether atomic operations choose the order of its values, so that another can be right.
    #[serde(default)]
    pub is_ordered_by_atomics: bool,
    /// A number for the atomic operation that says where each element goes, if one does. Memories
    /// that have the same one and the same length are parts of one list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placed_by: Option<usize>,
    /// Its shape and format, if it is an image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// Its first address, if it is shared virtual memory. Pointers to it may be stored anywhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    /// What it held when the kernel began.
    pub before: File,
    /// What it held when the kernel had ended. That is the same file if nothing changed.
    pub after: Option<File>,
}

/// The bytes of each [`Memory`] of a launch at one moment.
pub type Contents = Vec<Vec<u8>>;

impl Launch {
    /// The version that this release writes.
    pub const VERSION: u32 = 1;

    /// The name of its file.
    pub const FILE: &str = "launch.json";

    /// Says what contradicts the rest, if anything does. Later code relies on there being nothing.
    pub(crate) fn validate(&self) -> Result<(), String> {
        self.range.validate()?;
        if matches!(&self.program, Program::Source { units, link_options, .. }
            if units.is_empty() || (units.len() > 1 && link_options.is_none()))
        {
            return Err("the program needs one unit, or several and `link_options`".into());
        }
        for memory in &self.memory {
            let named = |cause| format!("memory `{}`: {cause}", memory.name);
            memory.validate(self.unfinished.is_none()).map_err(named)?;
        }
        for argument in &self.arguments {
            let named = |cause| format!("argument `{}`: {cause}", argument.name);
            argument.value.validate(&self.memory).map_err(named)?;
        }
        Ok(())
    }

    /// The size of all of its memory.
    pub fn bytes(&self) -> u64 {
        self.memory.iter().map(|it| it.bytes as u64).sum()
    }

    /// The names of the arguments that refer to a memory, with the bytes of it that each has.
    pub fn users(&self, memory: usize) -> impl Iterator<Item = (&str, ops::Range<usize>)> {
        self.arguments.iter().filter_map(move |argument| {
            let start = argument.value.place().filter(|it| it.0 == memory)?.1;
            let end = match argument.value {
                Value::Buffer(view) | Value::BufferImage { view, .. } => start + view.bytes,
                _ => self.memory[memory].bytes,
            };
            Some((argument.name.as_str(), start..end))
        })
    }
}

impl Range {
    /// Says why no driver could launch it, if none could.
    pub fn validate(&self) -> Result<(), String> {
        let dimensions = self.global_size.len();
        if !(1..=3).contains(&dimensions) {
            return Err(format!("the global size has {dimensions} dimensions"));
        }
        for (name, sizes) in [
            ("local size", &self.local_size),
            ("offset", &self.global_offset),
        ] {
            if let Some(count) = sizes.as_ref().map(Vec::len).filter(|&it| it != dimensions) {
                return Err(format!(
                    "the {name} has {count} numbers, and the global size {dimensions}"
                ));
            }
        }
        let has_items = |sizes: &Vec<usize>| {
            let items = sizes
                .iter()
                .try_fold(1_usize, |all, &it| all.checked_mul(it));
            items.is_some_and(|it| it > 0)
        };
        match has_items(&self.global_size) && self.local_size.iter().all(has_items) {
            true => Ok(()),
            false => Err("a work size is 0, or too large".into()),
        }
    }
}

impl Memory {
    fn validate(&self, is_finished: bool) -> Result<(), String> {
        self.element.validate()?;
        if self.bytes == 0 || self.element.bytes() > self.bytes {
            return Err("it is smaller than one element".into());
        }
        if self.after.is_some() != is_finished {
            return Err("it must have an `after` unless the launch is `unfinished`".into());
        }
        match (&self.image, self.address) {
            (Some(_), Some(_)) => Err("an image cannot have an address".into()),
            (Some(image), None) if image.bytes()? != self.bytes => {
                Err("its size is not that of its pixels".into())
            }
            _ => Ok(()),
        }
    }
}

impl Value {
    /// A number if `bytes` are one of that type which text gives back exactly, and else the bytes.
    pub fn of(element: Option<Scalar>, bytes: &[u8]) -> Self {
        let number = element
            .filter(|it| it.bytes() == bytes.len())
            .and_then(|element| {
                let value = element.show(bytes);
                (element.parse(&value)? == bytes).then_some(Self::Number { element, value })
            });
        number.unwrap_or_else(|| Self::Bytes { hex: bytes.into() })
    }

    /// Its bytes, if it is a number or another plain value.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        match self {
            Self::Number { element, value } => element.parse(value),
            Self::Bytes { hex } => Some(hex.clone()),
            _ => None,
        }
    }

    /// The index of the memory that it refers to, and how far into that.
    pub fn place(&self) -> Option<(usize, usize)> {
        match *self {
            Self::Buffer(view) | Self::BufferImage { view, .. } => Some((view.memory, view.offset)),
            Self::Image { memory } => Some((memory, 0)),
            Self::Pointer { memory, offset } => Some((memory, offset)),
            _ => None,
        }
    }

    fn validate(&self, all: &[Memory]) -> Result<(), String> {
        let memory = |index: usize| all.get(index).ok_or(format!("there is no memory {index}"));
        let fits = |view: &View| {
            let memory = memory(view.memory)?;
            let end = view
                .offset
                .checked_add(view.bytes)
                .filter(|_| view.bytes > 0);
            Ok::<_, String>(memory.image.is_none() && end.is_some_and(|it| it <= memory.bytes))
        };
        let is_valid = match self {
            Self::Number { element, value } => {
                let cause = || format!("`{value}` is no number of type {}", element.name());
                return element.parse(value).map(drop).ok_or_else(cause);
            }
            Self::Sampler(sampler) => return sampler.addressing().map(drop),
            Self::Bytes { .. } | Self::Local { .. } | Self::Null => true,
            Self::Buffer(view) => fits(view)?,
            Self::BufferImage { view, image } => fits(view)? && image.bytes()? <= view.bytes,
            Self::Image { memory: index } => memory(*index)?.image.is_some(),
            &Self::Pointer {
                memory: index,
                offset,
            } => memory(index)?.address.is_some() && offset <= memory(index)?.bytes,
        };
        match is_valid {
            true => Ok(()),
            false => Err("it does not fit the memory that it refers to".into()),
        }
    }
}
