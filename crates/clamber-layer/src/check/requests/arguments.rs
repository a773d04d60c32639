//! Kernel arguments that are objects or pointers: as they are set, and again at each launch, since
//! setting one does not keep it alive.

use std::sync::atomic::Ordering;

use clamber_intercept::driver::{Code, Handle, InfoQuery, Key};
use clamber_intercept::objects::{Live, Pointer};
use clamber_report::{Finding, Kind};
use opencl_sys::*;

use super::{host, shared};
use crate::check::command::Command;
use crate::check::launch::described;
use crate::check::lifetimes::{self, Fault, with_article};
use crate::check::objects::{Argument, Kernel, Takes};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, sources};

/// A finding about one parameter. `describe` is given the parameter's name.
fn about(kernel: &Live<Kernel>, index: usize, describe: impl FnOnce(&str) -> Finding) -> Finding {
    let finding = match sources::parameter(kernel, index) {
        Some(it) => describe(&format!("`{}`", it.name)).at(it.declared.labelled("declared here")),
        None => describe(&format!("argument {index}")),
    };
    finding.in_kernel(&*kernel.name)
}

fn refuse(call: &Call, kernel: &Kernel, code: cl_int, finding: Finding) {
    kernel.has_refused_argument.store(true, Ordering::Relaxed);
    call.refuse(code, finding);
}

/// Refuses a value that is not the object which its parameter takes.
pub fn vet_object(call: &Call, kernel: &Live<Kernel>, index: usize, value: Handle) -> Option<()> {
    let key = Some(value.key()).filter(|it| it.0 != 0)?;
    let takes = Kernel::takes(kernel, index)?;
    let (object, beside) = (
        lifetimes::object(key),
        lifetimes::object(kernel.handle.key()),
    );
    let fault = lifetimes::fault_of(key, object.as_ref(), takes.class(), beside.as_deref());
    let fault = fault.or_else(|| {
        let object = object.filter(|it| it.is_alive())?;
        object.note_use();
        let is_mistaken = match (takes, object.noun) {
            (Takes::Image, "buffer") => true,
            // Only the source can tell a buffer from an image whose type has another name.
            (Takes::Buffer, "image") => sources::parameter(kernel, index)?.space.is_some(),
            _ => false,
        };
        is_mistaken.then_some(Fault::Mistaken(object))
    })?;
    let code = match takes {
        Takes::Buffer | Takes::Image => CL_INVALID_MEM_OBJECT,
        Takes::Sampler => CL_INVALID_SAMPLER,
        Takes::Queue => CL_INVALID_DEVICE_QUEUE,
    };
    let finding = about(kernel, index, |name| fault.describe(name, takes.noun()));
    refuse(call, kernel, code, finding);
    Some(())
}

/// Refuses a pointer that no device of the kernel's could use.
pub fn vet_pointer(
    call: &Call,
    kernel: &Live<Kernel>,
    index: usize,
    pointer: &Pointer<Checker>,
) -> Option<()> {
    if call.name == "clSetKernelArgDevicePointerEXT" {
        lifetimes::expect_unseen_memory();
        return None;
    }
    let finding = match &pointer.memory {
        Some(range) if range.context == kernel.program.context.key() => return None,
        // Another context's range is also ordinary memory of the host's.
        Some(_)
            if kernel
                .program
                .sources
                .latest_device()
                .is_some_and(takes_any_pointer) =>
        {
            return None;
        }
        Some(range) => {
            let fault = Fault::Foreign(range.object.get()?.clone(), "kernel");
            about(kernel, index, |name| fault.describe(name, "pointer"))
        }
        None => {
            let object = lifetimes::object(Key(pointer.address)).filter(|it| it.is_alive())?;
            about(kernel, index, |name| {
                let what = with_article(object.noun);
                let message = format!("{name} is given {what}, where a pointer belongs");
                object.with_origin(explain::fault(message, "set it with clSetKernelArg"))
            })
        }
    };
    refuse(call, kernel, CL_INVALID_ARG_VALUE, finding);
    Some(())
}

/// Whether a device's kernels can use memory that OpenCL did not allocate.
fn takes_any_pointer(device: Handle) -> bool {
    let ask = |name| {
        InfoQuery::Device(device)
            .value::<cl_bitfield>(name)
            .unwrap_or(0)
    };
    ask(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
        || ask(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL) != 0
}

/// Reports the arguments of a launch that have gone, and refuses it unless it can do no harm.
pub fn vet_launch(command: &Command, kernel: &Live<Kernel>) {
    let is_suspect = |(index, argument): &(usize, &Argument)| match argument {
        Argument::Unset => kernel.has_refused_argument.load(Ordering::Relaxed),
        Argument::Size(_) => false,
        Argument::Bytes { memory: None, .. } => {
            matches!(
                kernel.known_to_take(*index),
                Some(Takes::Sampler | Takes::Queue)
            )
        }
        Argument::Pointer(pointer, _) if pointer.memory.is_none() => pointer.address != 0,
        _ => argument
            .memory()
            .is_some_and(|it| it.is_released() || it.is_freed() || host::has_lost_storage(it)),
    };
    let setup = kernel.setup.lock();
    let suspects = setup.arguments.iter().enumerate().filter(is_suspect);
    let suspects = Vec::from_iter(suspects.map(|(index, it)| (index, it.clone())));
    drop(setup);
    for (index, argument) in suspects {
        if !command.call.is_answered() {
            vet_at_launch(command, kernel, index, &argument);
        }
    }
}

fn vet_at_launch(
    command: &Command,
    kernel: &Live<Kernel>,
    index: usize,
    argument: &Argument,
) -> Option<()> {
    let call = command.call;
    let refuse = |finding| call.refuse(CL_INVALID_KERNEL_ARGS, described(command, finding));
    let (released, address) = match argument {
        Argument::Bytes { bytes, memory, .. } => {
            // A number can happen to equal a handle.
            let class = Kernel::takes(kernel, index)?.class();
            let key = Key(usize::from_ne_bytes(bytes[..].try_into().ok()?));
            let fault = match memory {
                Some(it) => (it.object.get().cloned())
                    .filter(|it| !it.is_alive())
                    .map(Fault::Released),
                None => lifetimes::fault_of(key, lifetimes::object(key).as_ref(), class, None),
            };
            (fault, None)
        }
        Argument::Pointer(pointer, _) => (None, Some(pointer.address)),
        Argument::Unset | Argument::Size(_) => {
            call.excuse();
            call.answer(Err(Code(CL_INVALID_KERNEL_ARGS)));
            return None;
        }
    };
    if let Some(Fault::Released(object)) = released {
        refuse(about(kernel, index, |name| {
            let what = with_article(object.noun);
            let message = format!("{name} is launched with {what} that has been released");
            let help = "keep it until the launch has been enqueued: setting an argument does not";
            let finding = Finding::error(Kind::UseAfterRelease, message, help);
            object.with_history(finding, "released here")
        }));
        return None;
    }
    // Memory that the kernel does not use may be anything.
    let is_followed = || {
        sources::parameter(kernel, index).is_none_or(|it| it.read.is_some() || it.written.is_some())
    };
    let memory = argument.memory();
    if let Some(memory) = memory.filter(|it| host::has_lost_storage(it) && is_followed()) {
        refuse(about(kernel, index, |name| {
            host::lost_storage(&format!("{name} is launched with"), memory)
        }));
        return None;
    }
    if memory.is_none() && (lifetimes::has_unseen_memory() || address.is_none()) {
        return None;
    }
    let freed = match memory {
        Some(memory) => Some(memory.range()?.object.get()?.clone()),
        None if takes_any_pointer(command.queue.device.handle) => shared::unmapped_range(address?),
        None => lifetimes::freed_range(address?),
    };
    if freed.is_none() && takes_any_pointer(command.queue.device.handle) {
        return None;
    }
    is_followed().then_some(())?;
    let finding = about(kernel, index, |name| match &freed {
        Some(range) => shared::use_after_free(&format!("{name} is launched with"), range),
        None => explain::fault(
            format!("{name} points to memory that is not shared with the device"),
            "allocate it with clSVMAlloc: this device cannot use the host's ordinary memory",
        ),
    });
    match memory.and_then(|it| it.shared_range()) {
        Some(range) if !range.is_gone() => call.report(described(command, finding)),
        _ => refuse(finding),
    }
    Some(())
}
