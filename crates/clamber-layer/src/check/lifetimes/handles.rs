//! Handles that are released, foreign or made up. Drivers take a handle for a pointer and crash, so
//! such a call is answered with the specification's error.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use clamber_intercept::decode::{Given, Usage};
use clamber_intercept::driver::{Class, Key};
use clamber_intercept::host_memory::could_be_object;
use clamber_report::{Check, Finding, Kind, Role};
use opencl_sys::*;

use super::names::{noun, with_article};
use super::{HAS_UNSEEN_OBJECTS, Object, quarantine};
use crate::check::objects::objects;
use crate::check::verdict::{Call, Judge};
use crate::check::{explain, launcher};

/// What is wrong with a handle.
pub enum Fault {
    Null,
    MadeUp(Key),
    Released(Arc<Object>),
    /// It is a live object of another sort.
    Mistaken(Arc<Object>),
    /// It belongs to another context or platform than the object with this noun.
    Foreign(Arc<Object>, &'static str),
}

/// Whether an object that the layer has not seen being made could now have a dead one's handle.
fn may_be_reused(key: Key) -> bool {
    HAS_UNSEEN_OBJECTS.load(Ordering::Relaxed) && !quarantine::has(key) && could_be_object(key.0)
}

/// The fault of a handle, whose latest `object` is given, where one of a class belongs. `beside`
/// is an object that it must go with.
pub fn fault_of(
    key: Key,
    object: Option<&Arc<Object>>,
    class: Class,
    beside: Option<&Object>,
) -> Option<Fault> {
    match object {
        Some(object) if object.is_alive() && object.class == class => {
            let beside = beside?;
            let differ = |a: Option<Key>, b: Option<Key>| a.zip(b).is_some_and(|(a, b)| a != b);
            (differ(object.context, beside.context) || differ(object.platform, beside.platform))
                .then(|| Fault::Foreign(object.clone(), beside.noun))
        }
        Some(object) if object.is_alive() => Some(Fault::Mistaken(object.clone())),
        Some(object) if object.class == class => {
            (!may_be_reused(key)).then(|| Fault::Released(object.clone()))
        }
        _ => (!could_be_object(key.0)).then_some(Fault::MadeUp(key)),
    }
}

impl Object {
    /// Adds where it was made to a finding.
    pub fn with_origin(&self, finding: Finding) -> Finding {
        match &self.creation {
            Some(it) => finding.called_from(it.call().stack(Role::Example, "made here")),
            None => finding,
        }
    }

    /// Adds where it was released, under this label, and where it was made.
    pub fn with_history(&self, finding: Finding, label: &str) -> Finding {
        let released = self.released_at.lock().stack(Role::Cause, label);
        self.with_origin(finding.called_from(released))
    }
}

impl Fault {
    /// `taker` is what is given the handle, and `wanted` the noun for what it takes.
    pub fn describe(&self, taker: &str, wanted: &str) -> Finding {
        let a_wanted = with_article(wanted);
        match self {
            Self::Null => explain::fault(
                format!("{taker} is given a null {wanted}"),
                "check the status of the call that should have made it",
            ),
            Self::MadeUp(key) if objects().shared.holding(key.0).is_some() => explain::fault(
                format!("{taker} is given a pointer to shared memory, where {a_wanted} belongs"),
                "use the functions for such pointers, as clSetKernelArgSVMPointer and \
                 clEnqueueSVMMemcpy, or make a buffer on it with CL_MEM_USE_HOST_PTR",
            ),
            Self::MadeUp(key) => explain::fault(
                format!("{taker} is given a value that is no {wanted}"),
                format!(
                    "pass the handle that OpenCL returned for the {wanted}: not a pointer to the \
                     host's data, the handle's own address, or a variable that was never set"
                ),
            )
            .note(format!(
                "the value is {:#x}, which is no OpenCL object",
                key.0
            )),
            Self::Released(object) => {
                let what = with_article(object.noun);
                let message = format!("{taker} is given {what} that has been released");
                let help = "release it after its last use, or retain it for each of its owners";
                let finding = Finding::error(Kind::UseAfterRelease, message, help);
                object.with_history(finding, "released here")
            }
            Self::Mistaken(object) => object.with_origin(explain::fault(
                format!(
                    "{taker} is given {}, where {a_wanted} belongs",
                    with_article(object.noun)
                ),
                "check the order of the arguments, and which variable is passed",
            )),
            Self::Foreign(object, other) => object.with_origin(explain::fault(
                format!(
                    "{taker} is given {} of another {} than the {other}",
                    with_article(object.noun),
                    if object.context.is_some() {
                        "context"
                    } else {
                        "platform"
                    },
                ),
                "make the queue, programs and buffers from one context, which may have several \
                 devices of one platform",
            )),
        }
    }
}

/// The error that the specification has for a bad handle.
fn code(function: &str, given: &Given, fault: &Fault) -> cl_int {
    match (given.class, given.usage) {
        (Class::Device, _) => CL_INVALID_DEVICE,
        _ if matches!(fault, Fault::Foreign(..)) => CL_INVALID_CONTEXT,
        (Class::Event, Usage::Listed) if !function.ends_with("WaitForEvents") => {
            CL_INVALID_EVENT_WAIT_LIST
        }
        (_, Usage::Described) => CL_INVALID_IMAGE_DESCRIPTOR,
        (Class::Platform, _) => CL_INVALID_PLATFORM,
        (Class::Context, _) => CL_INVALID_CONTEXT,
        (Class::Queue, _) => CL_INVALID_COMMAND_QUEUE,
        (Class::Memory, _) => CL_INVALID_MEM_OBJECT,
        (Class::Sampler, _) => CL_INVALID_SAMPLER,
        (Class::Program, _) => CL_INVALID_PROGRAM,
        (Class::Kernel, _) => CL_INVALID_KERNEL,
        (Class::Event, _) => CL_INVALID_EVENT,
    }
}

/// Refuses a call at its first bad handle. Returns whether it has one.
pub fn refuse_faults(call: &Call, all: &[(Given, Option<Arc<Object>>)]) -> bool {
    let mut first = None;
    for (position, (given, object)) in all.iter().enumerate() {
        let (key, object) = (given.handle.key(), object.as_ref());
        let fault = match (key, given.class, given.usage) {
            // The loader tests the first, and some functions can do without a device.
            (Key(0), Class::Platform | Class::Device, _) | (Key(0), _, Usage::Described) => None,
            // A native kernel may be given null buffers.
            (Key(0), Class::Memory, Usage::Listed) => None,
            (Key(0), ..) => (position > 0).then_some(Fault::Null),
            _ => fault_of(key, object, given.class, first),
        };
        match fault {
            // That is found as the release is counted.
            Some(Fault::Released(_)) if given.usage == Usage::Released => {}
            Some(fault) => {
                let mut finding = fault.describe(call.name, noun(given.class));
                if given.usage == Usage::Listed {
                    finding = finding.note(format!("it is at index {} of its list", given.index));
                }
                call.refuse(code(call.name, given, &fault), finding);
                return true;
            }
            None => first = first.or(object.map(|it| &**it).filter(|it| it.is_alive())),
        }
    }
    false
}

/// Refuses the release of an object that the program has no reference to. Returns whether it did.
pub fn refuse_release(call: &Call, given: &Given, object: &Object) -> bool {
    if !launcher::wants(Check::Api) || !object.is_alive() && may_be_reused(given.handle.key()) {
        return false;
    }
    let what = with_article(object.noun);
    let message = format!("{} releases {what} that has been released", call.name);
    let help = "release each object once, and once more for each retain. A handle that a query \
                returns comes with no reference, and nor does a copy of a handle";
    let finding = Finding::error(Kind::UseAfterRelease, message, help);
    let finding = object.with_history(finding, "first released here");
    call.refuse(code(call.name, given, &Fault::Null), finding);
    true
}
