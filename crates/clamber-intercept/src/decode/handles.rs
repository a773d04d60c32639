//! The objects that a call is given, and those that it makes.

use std::ffi::c_void;

use opencl_sys::*;

use super::Call;
use crate::Tool;
use crate::driver::{self, Class, Handle};

/// What a function does with the objects in one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Used,
    /// A list, whose length is the parameter before it.
    Listed,
    /// A `cl_image_desc`, which may name the object that an image lies over.
    Described,
    Retained,
    Released,
    /// The place for a new object.
    Out,
    /// The place for new objects, between the room that it has and the place for their number.
    OutList,
}

/// A parameter that holds objects.
#[derive(Clone, Copy)]
pub(super) struct Role(pub Class, Usage);

pub(super) const PLATFORM: Role = Role(Class::Platform, Usage::Used);
pub(super) const DEVICE: Role = Role(Class::Device, Usage::Used);
pub(super) const CONTEXT: Role = Role(Class::Context, Usage::Used);
pub(super) const QUEUE: Role = Role(Class::Queue, Usage::Used);
pub(super) const MEMORY: Role = Role(Class::Memory, Usage::Used);
pub(super) const SAMPLER: Role = Role(Class::Sampler, Usage::Used);
pub(super) const PROGRAM: Role = Role(Class::Program, Usage::Used);
pub(super) const KERNEL: Role = Role(Class::Kernel, Usage::Used);
pub(super) const EVENT: Role = Role(Class::Event, Usage::Used);
pub(super) const DESCRIPTION: Role = Role(Class::Memory, Usage::Described);

impl Role {
    pub const fn list(self) -> Self {
        Self(self.0, Usage::Listed)
    }

    pub const fn retained(self) -> Self {
        Self(self.0, Usage::Retained)
    }

    pub const fn released(self) -> Self {
        Self(self.0, Usage::Released)
    }

    pub const fn out(self) -> Self {
        Self(self.0, Usage::Out)
    }

    pub const fn out_list(self) -> Self {
        Self(self.0, Usage::OutList)
    }
}

/// What the program has passed as an object. Nothing says yet that it is one.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub handle: Handle<'a>,
    /// What the function takes there.
    pub class: Class,
    pub usage: Usage,
    /// Its place in its list.
    pub index: usize,
}

/// The objects of one call.
pub struct Handles<'a, T: Tool> {
    pub(super) call: &'a Call<'a, T>,
    /// One for each argument.
    pub(super) roles: &'a [Option<Role>],
    pub(super) returned: Option<Role>,
}

impl<'a, T: Tool> Handles<'a, T> {
    fn parameters(&self) -> impl Iterator<Item = (usize, Role)> {
        (self.roles.iter().enumerate()).filter_map(|(at, role)| Some((at, (*role)?)))
    }

    /// Those that the program has passed, in order. Any may be null.
    pub fn given(&self) -> impl Iterator<Item = Given<'a>> {
        let words = self.call.arguments;
        let each = move |(at, Role(class, usage)): (usize, Role)| {
            // SAFETY: the table gives each parameter the role that the specification does.
            let addresses: &[usize] = unsafe {
                match usage {
                    Usage::Out | Usage::OutList => &[],
                    Usage::Listed => driver::array(words[at] as _, words[at - 1] as cl_uint),
                    Usage::Described => match (words[at] as *const cl_image_desc).as_ref() {
                        Some(it) if lies_over_memory(it) => {
                            driver::array((&raw const it.buffer).cast(), 1)
                        }
                        _ => &[],
                    },
                    _ => &words[at..=at],
                }
            };
            addresses
                .iter()
                .enumerate()
                .map(move |(index, &address)| Given {
                    // SAFETY: the program is itself giving it to the driver.
                    handle: unsafe { Handle::from_raw(address as *mut c_void) },
                    class,
                    usage,
                    index,
                })
        };
        self.parameters().flat_map(each)
    }

    /// Forwards the call, and shows each object that the program has got a new reference to.
    pub fn each_made(&self, mut show: impl FnMut(Class, Handle)) {
        let mut show = |class, address: usize| {
            // SAFETY: the program has not yet got its reference to release.
            (address != 0).then(|| show(class, unsafe { Handle::from_raw(address as _) }));
        };
        // A link that fails may return its program.
        if let Some(Role(class, _)) = self.returned
            && (self.call.forward().is_ok() || class == Class::Program)
        {
            show(class, self.call.pointer().expose_provenance());
        }
        let words = self.call.arguments;
        for (at, Role(class, usage)) in self.parameters() {
            // SAFETY: the driver has stored so many objects there, unless the pointer is null.
            let made: &[usize] = unsafe {
                let count = match usage {
                    _ if self.call.forward().is_err() => 0,
                    Usage::Out => 1,
                    Usage::OutList => (words[at - 1] as cl_uint).min(self.call.count(at + 1)),
                    _ => 0,
                };
                match count {
                    0 => &[],
                    _ => driver::array(words[at] as _, count),
                }
            };
            made.iter().for_each(|&it| show(class, it));
        }
    }

    /// Has the driver say how many objects it stores in a list, whether or not the program asks.
    pub(super) fn ask_for_count(&self) {
        if matches!(self.roles, [.., Some(Role(_, Usage::OutList)), None]) {
            // SAFETY: the last parameter is then the place for that number.
            unsafe { self.call.provide_count() };
        }
    }
}

/// Programs leave the field unset for other types, and drivers do not look at it.
fn lies_over_memory(description: &cl_image_desc) -> bool {
    [CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D].contains(&description.image_type)
}
