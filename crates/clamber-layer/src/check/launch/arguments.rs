//! What a launch's arguments are, and which bytes it reaches through them.

use std::ops::Range;
use std::sync::Arc;

use clamber_instrument::{
    self as instrument, AccessRestriction, BUFFER_ALIGNMENT, Extent, Parameter, Shape,
    SharedAddress, Space, Touched,
};
use clamber_intercept::driver::{Key, Owned};
use clamber_intercept::objects::Image;
use clamber_intercept::objects::Setup;
use clamber_intercept::region::Region;
use clamber_report::{Check, Finding};

use super::{Rewritten, images};
use crate::check::objects::{Argument, Memory, Queue, objects};
use crate::check::ordering::{Access, Actor, Origin};
use crate::check::{Checker, explain, launcher, mismatch};

/// Whether a parameter is a buffer or an image.
pub fn takes_memory(parameter: &Parameter) -> bool {
    match parameter.space {
        Some(space) => space != Space::Local,
        None => parameter.layout.shape == Shape::Opaque && parameter.layout.name.contains("image"),
    }
}

/// A launch's arguments, matched with its parameters.
#[derive(Default)]
pub struct Binding {
    pub arguments: Vec<instrument::Argument>,
    /// The shared virtual memory that stored pointers could lead to.
    pub shared: Vec<instrument::Buffer>,
    /// For each, the map of written bytes that its root has.
    pub written_maps: Vec<Option<Arc<Owned>>>,
    pub reach: Reach,
    /// What cannot be checked.
    pub gaps: Vec<String>,
}

/// The accesses that a launch could make.
#[derive(Default)]
pub struct Reach {
    /// Each with its parameter.
    possible: Vec<(usize, Placing, Access)>,
}

impl Reach {
    pub fn possible(&self) -> Vec<Access> {
        self.possible
            .iter()
            .map(|(.., access)| access.clone())
            .collect()
    }

    /// The accesses that it made, and those that it may have made.
    pub fn actual(&self, touched: &[Touched]) -> Vec<Access> {
        let mut actual = Vec::new();
        for (index, placing, access) in &self.possible {
            let Some(touched) = touched.get(*index) else {
                continue;
            };
            let Extent { at_least, at_most } = match access.writes {
                true => &touched.written,
                false => &touched.read,
            };
            let narrowed = |region, measured| Access {
                region,
                atomic: touched.only_atomically,
                measured,
                ..access.clone()
            };
            if !at_least.is_empty() {
                actual.push(narrowed(placing.region(at_least), true));
            }
            if !at_most.is_empty() && at_most != at_least {
                actual.push(narrowed(access.region, false));
            }
        }
        actual
    }
}

/// How the bytes that a kernel counts lie in their allocation.
struct Placing {
    /// The byte that it counts from.
    zero: u64,
    /// An image whose pixels are numbered in a way of their own.
    image: Option<Image>,
}

impl Placing {
    fn region(&self, bytes: &Range<u64>) -> Region {
        match self.image {
            Some(image) => (image.number(bytes.start)..image.number(bytes.end - 1) + 1).into(),
            None => (self.zero + bytes.start..self.zero + bytes.end).into(),
        }
    }
}

impl Binding {
    /// Fails with the reason why such arguments cannot be checked.
    pub fn new(
        rewritten: &Rewritten,
        setup: &Setup<Checker>,
        queue: &Queue,
        tracks_writes: bool,
    ) -> Result<Self, String> {
        let (parameters, arguments) = (&rewritten.kernel.parameters, &setup.arguments);
        if parameters.len() != arguments.len() {
            return Err("clang and the driver disagree on its parameters".into());
        }
        let memories = parameters.iter().zip(arguments);
        let memories = Vec::from_iter(
            memories.map(|(parameter, it)| it.memory().filter(|_| takes_memory(parameter))),
        );
        let mut binding = Self::default();
        if rewritten.kernel.follows_pointers() {
            let ranges = objects().shared.of_context(queue.context.key());
            binding
                .shared
                .extend(ranges.iter().map(|it| shared(it, setup)));
        }
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let (name, mut map) = (&parameter.name, None);
            let bound = match (parameter.space, argument, memories[index]) {
                (_, Argument::Pointer(pointer, _), None) if pointer.address != 0 => {
                    return Err(format!(
                        "`{name}` points to memory that OpenCL did not allocate"
                    ));
                }
                (Some(Space::Local), Argument::Size(size), _) => {
                    instrument::Argument::Local(*size as u64)
                }
                (None, Argument::Bytes { bytes, .. }, _)
                    if parameter.layout.name == "sampler_t" =>
                {
                    let key = bytes[..].try_into().map(usize::from_ne_bytes).ok();
                    let sampler = key.and_then(|it| objects().samplers.get(Key(it)));
                    let sampler = sampler.ok_or_else(|| format!("`{name}` is no live sampler"))?;
                    instrument::Argument::Sampler(images::sampler(&sampler))
                }
                (None, Argument::Bytes { bytes, .. }, _) if !takes_memory(parameter) => {
                    instrument::Argument::Value(bytes.to_vec())
                }
                (None, ..) if !takes_memory(parameter) => instrument::Argument::Value(Vec::new()),
                (None, _, memory) => {
                    let (memory, image) = (memory.and_then(|it| Some((it, it.image?))))
                        .ok_or_else(|| format!("`{name}` is no image that the checker knows"))?;
                    let zero = first_byte(memory, &memories);
                    binding.reach(rewritten, index, memory, zero, queue);
                    let mut pixels = buffer(memory, zero);
                    if parameter.written.is_some() {
                        memory.assume_written();
                    } else if tracks_writes && memory.is_blank_image() {
                        pixels.no_reading = Some(AccessRestriction::Unwritten);
                    }
                    instrument::Argument::Image(images::image(&image, pixels))
                }
                (_, _, Some(memory)) if memory.is_buffer => {
                    let zero = first_byte(memory, &memories);
                    binding.reach(rewritten, index, memory, zero, queue);
                    match tracks_writes.then(|| memory.written_map(queue)) {
                        Some(Err(code)) => binding.gaps.push(format!(
                            "reads of `{name}` were not checked for uninitialised bytes: \
                             the map of those failed with {code}"
                        )),
                        found => map = found.and_then(Result::ok).flatten(),
                    }
                    let mut buffer = buffer(memory, zero);
                    buffer.has_written_map = map.is_some();
                    if let Argument::Pointer(pointer, _) = argument {
                        buffer.shared = Some(SharedAddress {
                            start: memory.span.start,
                            offset: pointer.offset().unwrap_or(0),
                        });
                    }
                    instrument::Argument::Buffer(buffer)
                }
                (_, Argument::Bytes { bytes, .. }, _) if bytes.iter().any(|&byte| byte != 0) => {
                    return Err(format!(
                        "`{name}` is no live buffer, or one that an extension made"
                    ));
                }
                _ => instrument::Argument::Null,
            };
            binding.arguments.push(bound);
            binding.written_maps.push(map);
        }
        Ok(binding)
    }

    fn reach(
        &mut self,
        rewritten: &Rewritten,
        index: usize,
        memory: &Memory,
        zero: u64,
        queue: &Queue,
    ) {
        let parameter = &rewritten.kernel.parameters[index];
        for (writes, site) in [(true, &parameter.written), (false, &parameter.read)] {
            if site.is_some() && launcher::wants(Check::Commands) {
                let access = Access {
                    allocation: memory.allocation_id(),
                    region: memory.span.clone().into(),
                    writes,
                    atomic: false,
                    measured: false,
                    origin: Origin {
                        queue: queue.number,
                        base: memory.is_buffer.then_some(memory.span.start),
                        actor: Actor::Kernel(
                            rewritten.name.clone(),
                            rewritten.kernel.clone(),
                            index,
                        ),
                    },
                };
                let image = memory.image.filter(|_| !memory.root().is_buffer);
                self.reach
                    .possible
                    .push((index, Placing { zero, image }, access));
            }
        }
    }
}

/// Where a launch's part of an allocation starts: at its root, or at the lowest of several roots
/// on the same host memory.
fn first_byte(memory: &Memory, memories: &[Option<&Arc<Memory>>]) -> u64 {
    if let Some(range) = &memory.backing {
        return range.span.start;
    }
    let sharing =
        (memories.iter().flatten()).filter(|it| it.allocation_id() == memory.allocation_id());
    sharing.map(|it| it.root().span.start).min().unwrap_or(0)
}

/// `zero` is the byte of the allocation that the kernel counts from.
fn buffer(memory: &Memory, zero: u64) -> instrument::Buffer {
    let restrictions = launcher::wants(Check::Access).then(|| memory.restrictions());
    let (no_reading, no_writing) = restrictions.unwrap_or_default();
    instrument::Buffer {
        root: memory.allocation_id(),
        bytes: memory.span.start - zero..memory.span.end - zero,
        no_reading,
        no_writing,
        skew: memory.span.start % BUFFER_ALIGNMENT,
        ..Default::default()
    }
}

/// A range of shared virtual memory, as a stored pointer reaches it.
fn shared(range: &Memory, setup: &Setup<Checker>) -> instrument::Buffer {
    let start = range.span.start;
    let mut buffer = buffer(range, start);
    buffer.shared = Some(SharedAddress { start, offset: 0 });
    if range.is_freed() {
        buffer.no_reading = Some(AccessRestriction::Released);
    } else if launcher::settings().strict && !is_declared(range, setup) {
        buffer
            .no_reading
            .get_or_insert(AccessRestriction::Undeclared);
        buffer
            .no_writing
            .get_or_insert(AccessRestriction::Undeclared);
    }
    buffer
}

/// Whether the driver has been told that a kernel may use a range.
fn is_declared(range: &Memory, setup: &Setup<Checker>) -> bool {
    let listed = setup.listed_pointers().filter_map(|it| it.memory.as_ref());
    let mut given = listed.chain(setup.arguments.iter().filter_map(Argument::memory));
    setup.reaches_everything() || given.any(|it| it.allocation_id() == range.allocation_id())
}

/// The arguments whose type on the host is not the kernel's.
pub fn mismatches(rewritten: &Rewritten, arguments: &[Argument]) -> Vec<Finding> {
    let (kernel, parameters) = (&*rewritten.name, &rewritten.kernel.parameters);
    let compare = |(parameter, argument): (&Parameter, &Argument)| {
        let Argument::Bytes {
            bytes,
            memory,
            data: host_type,
        } = argument
        else {
            return None;
        };
        if let Some(image) = memory.as_ref().and_then(|it| it.image) {
            return explain::image_type(kernel, parameter, &image);
        }
        if parameter.space.is_some() {
            return memory.as_ref()?.compare(kernel, parameter);
        }
        explain::value_size(kernel, parameter, bytes.len())
            .or_else(|| mismatch::compare(kernel, parameter, host_type.as_ref()?))
    };
    parameters
        .iter()
        .zip(arguments)
        .filter_map(compare)
        .collect()
}
