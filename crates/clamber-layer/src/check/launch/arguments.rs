//! What a launch's arguments are, and which bytes it reaches through them.

use std::ops::Range;
use std::sync::Arc;

use clamber_instrument::{self as instrument, Parameter, Shape, Space, Touched};
use clamber_intercept::driver::Owned;
use clamber_report::{Check, Finding};

use super::Rewritten;
use crate::check::objects::{Argument, Memory, Queue};
use crate::check::ordering::{Access, Actor, Origin};
use crate::check::{explain, launcher, mismatch};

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
    /// For each, the map of written bytes that its root has.
    pub written_maps: Vec<Option<Arc<Owned>>>,
    pub reach: Reach,
    /// What cannot be checked.
    pub gaps: Vec<String>,
}

/// The accesses that a launch could make.
#[derive(Default)]
pub struct Reach {
    /// Each with its parameter and, for a buffer, the byte of the allocation that the kernel
    /// counts from.
    possible: Vec<(usize, Option<u64>, Access)>,
}

impl Reach {
    pub fn possible(&self) -> Vec<Access> {
        self.possible
            .iter()
            .map(|(.., access)| access.clone())
            .collect()
    }

    /// The accesses that it made. `measured` says whether `touched` is more than the source shows.
    pub fn actual(&self, touched: &[Touched], measured: bool) -> Vec<Access> {
        let narrowed = self.possible.iter().filter_map(|(index, zero, access)| {
            let Some(zero) = zero else {
                return Some(access.clone());
            };
            let touched = touched.get(*index)?;
            let bytes = if access.writes {
                &touched.written
            } else {
                &touched.read
            };
            (!bytes.is_empty()).then(|| Access {
                region: (zero + bytes.start..zero + bytes.end).into(),
                atomic: touched.only_atomically,
                measured,
                ..access.clone()
            })
        });
        narrowed.collect()
    }
}

impl Binding {
    /// Fails with the reason why such arguments cannot be checked.
    pub fn new(
        rewritten: &Rewritten,
        arguments: &[Argument],
        queue: &Queue,
        tracks_writes: bool,
    ) -> Result<Self, String> {
        let parameters = &rewritten.kernel.parameters;
        if parameters.len() != arguments.len() {
            return Err("clang and the driver disagree on its parameters".into());
        }
        let objects = parameters.iter().zip(arguments);
        let objects =
            Vec::from_iter(objects.map(|(parameter, argument)| {
                argument.memory().filter(|_| takes_memory(parameter))
            }));
        let mut binding = Self::default();
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let (name, mut map) = (&parameter.name, None);
            let bound = match (parameter.space, argument, objects[index]) {
                (_, Argument::Pointer(..) | Argument::Unset, _) => {
                    return Err(format!("`{name}` is a pointer into shared virtual memory"));
                }
                (Some(Space::Local), Argument::Size(size), _) => {
                    instrument::Argument::Local(*size as u64)
                }
                (None, _, image) => {
                    image.inspect(|image| binding.reach(rewritten, index, image, None, queue));
                    instrument::Argument::Value
                }
                (_, _, Some(memory)) if memory.is_buffer => {
                    let zero = first_byte(memory, &objects);
                    binding.reach(rewritten, index, memory, Some(zero), queue);
                    match tracks_writes.then(|| memory.written_map(queue)) {
                        Some(Err(code)) => binding.gaps.push(format!(
                            "reads of `{name}` were not checked for uninitialised bytes: \
                             the map of those failed with {code}"
                        )),
                        found => map = found.and_then(Result::ok).flatten(),
                    }
                    let bytes = memory.span.start - zero..memory.span.end - zero;
                    instrument::Argument::Buffer(buffer(memory, bytes, map.is_some()))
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
        if launcher::settings().checks_memory() && parameters.iter().any(is_accessed_image) {
            let gap = "its accesses to image pixels are not checked";
            binding.gaps.push(gap.into());
        }
        Ok(binding)
    }

    fn reach(
        &mut self,
        rewritten: &Rewritten,
        index: usize,
        memory: &Memory,
        zero: Option<u64>,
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
                        base: zero.map(|_| memory.span.start),
                        actor: Actor::Kernel(
                            rewritten.name.clone(),
                            rewritten.kernel.clone(),
                            index,
                        ),
                    },
                };
                self.reach.possible.push((index, zero, access));
            }
        }
    }
}

/// Whether a parameter is an image whose pixels the kernel may read or write.
fn is_accessed_image(parameter: &Parameter) -> bool {
    let is_accessed = parameter.read.is_some() || parameter.written.is_some();
    parameter.space.is_none() && is_accessed
}

/// Where a launch's part of an allocation starts: at its root, or at the lowest of several roots
/// on the same host memory.
fn first_byte(memory: &Memory, objects: &[Option<&Arc<Memory>>]) -> u64 {
    let sharing =
        (objects.iter().flatten()).filter(|it| it.allocation_id() == memory.allocation_id());
    sharing.map(|it| it.root().span.start).min().unwrap_or(0)
}

fn buffer(memory: &Memory, bytes: Range<u64>, has_written_map: bool) -> instrument::Buffer {
    let restrictions = launcher::wants(Check::Access).then(|| memory.restrictions());
    let (no_reading, no_writing) = restrictions.unwrap_or_default();
    instrument::Buffer {
        root: memory.allocation_id(),
        bytes,
        no_reading,
        no_writing,
        has_written_map,
    }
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
