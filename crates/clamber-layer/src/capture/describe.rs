//! Says what a launch is made of, and which of the program's memory must be read for it.

use std::ops::Range;
use std::sync::Arc;

use clamber_cache::cache_key;
use clamber_capture::{self as format, Access, Element, File, Launch, Memory, Value, View};
use clamber_instrument::Bundle;
use clamber_intercept::Tool;
use clamber_intercept::driver::{InfoQuery, Key, programs};
use clamber_intercept::objects::{Argument, Pointer, Setup};
use opencl_sys::*;
use twox_hash::XxHash3_128;

use super::Subject;
use super::types::Parameter;
use crate::sources::Build;

/// A program's code.
pub enum Code {
    Source(Arc<Bundle>, Option<String>),
    Binary(Vec<u8>),
}

/// How one of the launch's memories is read.
pub struct Part<T: Tool> {
    pub object: Arc<T::Memory>,
    /// Where sub-buffers overlap, the bytes of their parent to read in their place. If they are read
    /// themselves, NVIDIA's driver crashes when the program ends.
    pub of_root: Option<Range<u64>>,
}

pub struct Description<T: Tool> {
    /// Its program and its files are yet to be filled in.
    pub launch: Launch,
    pub code: Code,
    pub identity: String,
    /// One for each memory.
    pub parts: Vec<Part<T>>,
    /// How many of its memories the kernel was given. It reaches the rest only if those point there.
    pub given: usize,
}

/// A hash of the texts and the options of a build, or of its binary.
pub fn hash(build: &Build) -> u128 {
    let mut hasher = XxHash3_128::new();
    for unit in build.units.iter().flatten() {
        for text in [&unit.text, "\0", &unit.options, "\0"] {
            hasher.write(text.as_bytes());
        }
    }
    hasher.write(build.unknown.as_ref().map_or(&[], |it| &it.bytes));
    hasher.finish_128()
}

fn image_of<T: Tool>(object: &T::Memory) -> Result<Option<format::Image>, String> {
    let Some(image) = object.image else {
        return (object.is_buffer.then_some(None)).ok_or("it is a pipe".into());
    };
    let size = Vec::from_iter(
        image.extent[..image.dimensions]
            .iter()
            .map(|&it| it as usize),
    );
    let described = format::Image::new(image.kind, [image.channel_order, image.channel_type], size);
    let bytes = Ok(image.bytes_in(image.extent) as usize);
    let described = described.filter(|it| it.bytes() == bytes);
    described
        .map(Some)
        .ok_or("its image has a format of the vendor's own".into())
}

/// The bytes of its allocation that an object has, unless it is an image with a layout of its own.
fn span<T: Tool>(object: &T::Memory) -> Option<Range<u64>> {
    match (object.image, &object.backing) {
        (Some(image), _) if image.kind != CL_MEM_OBJECT_IMAGE1D_BUFFER => None,
        (Some(image), _) => {
            Some(object.span.start..object.span.start + image.bytes_in(image.extent))
        }
        (None, Some(shared)) => Some(shared.span.clone()),
        (None, None) => Some(object.span.clone()),
    }
}

/// A memory, an object in it, and its bytes in that object's allocation.
type Placed<T> = (Memory, Arc<<T as Tool>::Memory>, Option<Range<u64>>);

/// The launch's memories, while its arguments are gone through.
struct Memories<'a, T: Tool> {
    /// Every object that the kernel is given.
    objects: &'a [Arc<T::Memory>],
    all: Vec<Placed<T>>,
    parts: Vec<Part<T>>,
}

impl<T: Tool> Memories<'_, T> {
    /// The bytes of an object and of all that overlap it, at any remove.
    fn extent(&self, object: &T::Memory) -> Option<Range<u64>> {
        let others = self
            .objects
            .iter()
            .filter(|it| Arc::ptr_eq(&it.allocation, &object.allocation));
        let mut extent = span::<T>(object)?;
        let widens = |it: &Range<u64>, extent: &Range<u64>| {
            it.start < extent.end
                && extent.start < it.end
                && (it.start < extent.start || extent.end < it.end)
        };
        while let Some(it) = others
            .clone()
            .filter_map(|it| span::<T>(it))
            .find(|it| widens(it, &extent))
        {
            extent = it.start.min(extent.start)..it.end.max(extent.end);
        }
        Some(extent)
    }

    /// Finds or adds the memory that holds an object.
    fn place(&mut self, object: &Arc<T::Memory>, parameter: &Parameter) -> Result<View, String> {
        let (image, extent) = (image_of::<T>(object)?, self.extent(object));
        let bytes = image
            .as_ref()
            .map_or(Ok(object.size as usize), format::Image::bytes)?;
        let offset = extent
            .as_ref()
            .map_or(0, |it| (object.span.start - it.start) as usize);
        let element = image
            .as_ref()
            .map_or(Ok(parameter.element.clone()), format::Image::pixel)?;
        let access = match object.flags {
            flags if flags & CL_MEM_READ_ONLY != 0 => Access::ReadOnly,
            flags if flags & CL_MEM_WRITE_ONLY != 0 => Access::WriteOnly,
            _ => Access::ReadWrite,
        };
        let holds = |(_, known, its): &Placed<T>| match &extent {
            Some(_) => *its == extent && Arc::ptr_eq(&known.allocation, &object.allocation),
            None => Arc::ptr_eq(known, object),
        };
        let index = self.all.iter().position(holds).unwrap_or(self.all.len());
        if let Some((memory, first, _)) = self.all.get_mut(index) {
            if !Arc::ptr_eq(first, object) && self.parts[index].object.shared.is_none() {
                self.parts[index].of_root = extent;
            }
            memory.is_only_written &= parameter.is_only_written;
            memory.is_ordered_by_atomics |= parameter.is_ordered_by_atomics;
            // Lists that share a memory need not line up with any other.
            memory.placed_by = None;
            memory.access = if memory.access == access {
                access
            } else {
                Access::ReadWrite
            };
        } else {
            let bytes = extent
                .as_ref()
                .map_or(bytes, |it| (it.end - it.start) as usize);
            let fits = element.bytes() <= bytes && offset.is_multiple_of(element.bytes());
            let memory = Memory {
                name: parameter.name.clone(),
                bytes,
                element: if fits { element } else { Element::BYTE },
                access,
                is_only_written: parameter.is_only_written,
                is_ordered_by_atomics: parameter.is_ordered_by_atomics,
                placed_by: parameter.placed_by,
                image: image.filter(|_| extent.is_none()),
                address: object
                    .shared_range()
                    .and(extent.as_ref())
                    .map(|it| it.start),
                before: File::default(),
                after: None,
            };
            let shared = object
                .backing
                .as_ref()
                .filter(|it| Some(&it.span) == extent.as_ref());
            self.all.push((memory, object.clone(), extent));
            self.parts.push(Part {
                object: shared.unwrap_or(object).clone(),
                of_root: None,
            });
        }
        Ok(View {
            memory: index,
            offset,
            bytes,
        })
    }

    fn value(&mut self, argument: &Argument<T>, parameter: &Parameter) -> Result<Value, String> {
        let handle = |bytes: &[u8]| Some(Key(usize::from_ne_bytes(bytes.try_into().ok()?)));
        Ok(match argument {
            Argument::Unset => return Err("it is not set".into()),
            Argument::Size(bytes) => Value::Local { bytes: *bytes },
            Argument::Pointer(Pointer { address: 0, .. }, _) => Value::Null,
            Argument::Pointer(pointer, _) => {
                let range =
                    (pointer.memory.as_ref()).ok_or("it points to memory of unknown extent")?;
                Value::Pointer {
                    memory: self.place(range, parameter)?.memory,
                    offset: pointer.offset().unwrap_or(0) as usize,
                }
            }
            Argument::Bytes {
                memory: Some(object),
                ..
            } if parameter.may_take_object => {
                let view = self.place(object, parameter)?;
                match image_of::<T>(object)? {
                    None => Value::Buffer(view),
                    Some(image) if span::<T>(object).is_some() => {
                        Value::BufferImage { view, image }
                    }
                    Some(_) => Value::Image {
                        memory: view.memory,
                    },
                }
            }
            Argument::Bytes { bytes, .. } if parameter.is_pointer => match handle(bytes) {
                Some(Key(0)) => Value::Null,
                _ => return Err("its buffer was released, or made by an extension".into()),
            },
            Argument::Bytes { bytes, .. } => {
                let key = handle(bytes).filter(|_| parameter.may_take_object);
                if key.is_some_and(|it| T::objects().queues.get(it).is_some()) {
                    return Err("it is a queue on the device".into());
                }
                match (
                    key.and_then(|it| T::objects().samplers.get(it)),
                    &parameter.element,
                ) {
                    (Some(it), _) => Value::Sampler(
                        format::Sampler::new(it.addressing, it.is_normalized, it.is_linear)
                            .ok_or("its sampler has a mode of the vendor's own")?,
                    ),
                    (None, Element::Scalar(scalar)) => Value::of(Some(*scalar), bytes),
                    (None, _) => Value::of(None, bytes),
                }
            }
        })
    }

    /// Adds a range of shared memory that is in no argument.
    fn add_shared(&mut self, range: &Arc<T::Memory>) -> Result<(), String> {
        if !range.is_freed() && !self.parts.iter().any(|it| Arc::ptr_eq(&it.object, range)) {
            self.place(
                range,
                &Parameter::unknown(format!("shared{}", self.all.len())),
            )?;
        }
        Ok(())
    }
}

fn code(subject: &Subject<impl Tool>, build: &Build) -> Result<Code, String> {
    let site = subject.site;
    match (&build.units, &build.unknown) {
        (Ok(_), _) => Ok(Code::Source(
            build.bundle(site)?,
            build.link_options.clone(),
        )),
        (Err(_), Some(binary)) => Ok(Code::Binary(binary.bytes.clone())),
        (Err(reason), None) => (programs::binary(site.program, site.device.handle)
            .map(Code::Binary))
        .ok_or(reason.clone()),
    }
}

/// Fails with the reason why the launch cannot be captured.
pub fn describe<T: Tool>(subject: &Subject<T>, setup: &Setup<T>) -> Result<Description<T>, String> {
    let (kernel, site, build) = (subject.kernel, subject.site, subject.build.clone()?);
    let sizes = |sizes: Option<&[usize]>| sizes.map(<[usize]>::to_vec);
    let range = format::Range {
        global_size: sizes(subject.range.global).unwrap_or_default(),
        local_size: sizes(subject.range.local),
        global_offset: sizes(subject.range.offset).filter(|it| it.iter().any(|&it| it > 0)),
    };
    range.validate()?;
    let signature = build.signature(site, &kernel.name);
    let signature = signature.filter(|it| it.parameters.len() == setup.arguments.len());
    let parameters = Vec::from_iter((0..setup.arguments.len()).map(|index| match &signature {
        Some(it) => Parameter::declared(&it.parameters[index]),
        None => Parameter::reported(kernel.handle, index),
    }));
    let pairs = || setup.arguments.iter().zip(&parameters);
    let objects =
        pairs().filter_map(|(it, parameter)| it.memory().filter(|_| parameter.may_take_object));
    let mut memories = Memories::<T> {
        objects: &Vec::from_iter(objects.cloned()),
        all: Vec::new(),
        parts: Vec::new(),
    };
    let arguments = pairs().map(|(argument, parameter)| {
        let name = parameter.name.clone();
        match memories.value(argument, parameter) {
            Ok(value) => Ok(format::Argument { name, value }),
            Err(cause) => Err(format!("argument `{name}`: {cause}")),
        }
    });
    let arguments = arguments.collect::<Result<_, _>>()?;
    for range in setup.listed_pointers().filter_map(|it| it.memory.as_ref()) {
        memories.add_shared(range)?;
    }
    let given = memories.all.len();
    // Drivers let a kernel follow pointers to ranges that the program has not listed.
    if setup.reaches_indirectly() || parameters.iter().any(|it| it.may_hold_pointers) {
        let ranges = T::objects().shared.of_context(site.context.key());
        ranges.iter().try_for_each(|it| memories.add_shared(it))?;
    }
    let group = InfoQuery::Group(kernel.handle, site.device.handle);
    let required: Vec<usize> = group.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let device = InfoQuery::Device(site.device.handle);
    let platform = device
        .parent()
        .map(|it| InfoQuery::Platform(it).text(CL_PLATFORM_NAME));
    let launch = Launch {
        version: Launch::VERSION,
        kernel: kernel.name.to_string(),
        number: subject.number,
        launched_from: None,
        device: format::Device {
            name: device.text(CL_DEVICE_NAME).trim().to_owned(),
            platform: platform.unwrap_or_default().trim().to_owned(),
            driver_version: device.text(CL_DRIVER_VERSION).trim().to_owned(),
            opencl_version: device.text(CL_DEVICE_VERSION).trim().to_owned(),
            is_cpu: device.value::<cl_device_type>(CL_DEVICE_TYPE).unwrap_or(0)
                & CL_DEVICE_TYPE_CPU
                != 0,
            global_memory: device.value(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap_or(0),
            max_group_size: site.device.max_group as usize,
            max_group_shape: [0, 1, 2]
                .map(|it| site.device.max_group_sides.get(it).copied().unwrap_or(1)),
        },
        range,
        requires_local_size: required.iter().any(|&it| it > 0),
        program: format::Program::Binary(File::default()),
        uses_atomics: signature.is_none_or(|it| it.uses_atomics),
        arguments,
        memory: memories.all.into_iter().map(|it| it.0).collect(),
        unfinished: None,
    };
    Ok(Description {
        identity: cache_key([&launch.kernel, &hash(&build).to_string()]),
        code: code(subject, &build)?,
        parts: memories.parts,
        launch,
        given,
    })
}
