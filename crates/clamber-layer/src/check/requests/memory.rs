//! The making of memory objects.

use clamber_intercept::decode::{NewMemory, Source};
use clamber_intercept::driver::{Handle, InfoQuery, Key, Plain};
use clamber_intercept::objects::Live;
use clamber_report::{Check, Finding, Message};
use opencl_sys::*;

use crate::check::mismatch::HostType;
use crate::check::objects::{Memory, objects};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, launcher};
use crate::interpreter::python;

/// One property of each of a context's devices.
pub fn of_devices<T: Plain>(context: Handle, name: cl_device_info) -> impl Iterator<Item = T> {
    let devices = InfoQuery::Context(context).devices().into_iter();
    devices.filter_map(move |device| InfoQuery::Device(device).value(name))
}

pub fn create(call: &Call, new: &NewMemory<Checker>) -> Option<()> {
    if matches!(new.source, Source::Buffer { .. }) && new.has_host_pointer() {
        launcher::send(python::unobserved_upload().map(Message::gap));
    }
    if let Some(finding) = vet_host_memory(call, new) {
        call.refuse(CL_INVALID_HOST_PTR, finding);
        return None;
    }
    match &new.source {
        &Source::Buffer {
            context,
            size,
            has_properties: false,
        } => call.forward_or(|code| {
            (code != CL_INVALID_CONTEXT).then_some(())?;
            let limit = of_devices(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE).max()?;
            explain::buffer(new.flags, size, new.has_host_pointer(), limit)
        }),
        Source::SubBuffer { parent, region } => {
            let fault = || sub_buffer_fault(parent.as_ref()?, (*region)?, new.flags);
            call.forward_or(|_| fault())?;
            // NVIDIA takes an origin that is not aligned.
            report_taken(call, fault()?)
        }
        &Source::Image([pitch, _]) if new.has_host_pointer() => {
            report_taken(call, explain::row_pitch(&new.made()?.image?, pitch as u64)?)
        }
        _ => None,
    }
}

fn vet_host_memory(call: &Call, new: &NewMemory<Checker>) -> Option<Finding> {
    let (&Source::Buffer { context, size, .. }, Some(addresses)) =
        (&new.source, new.host_addresses())
    else {
        return None;
    };
    // The driver refuses a size that it cannot allocate by itself.
    let is_allowed = || of_devices(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE).any(|it: u64| size <= it);
    super::host::missing(call, addresses).filter(|_| is_allowed())
}

/// Reports a fault that the driver has let through.
fn report_taken(call: &Call, mut finding: Finding) -> Option<()> {
    let preface = "is not valid, though this driver took it";
    finding.message = format!("{} {preface}: {}", call.name, finding.message);
    launcher::wants(Check::Api).then(|| call.report(finding))
}

fn sub_buffer_fault(
    parent: &Live<Memory>,
    [origin, size]: [u64; 2],
    flags: cl_mem_flags,
) -> Option<Finding> {
    let context = InfoQuery::Memory(parent.handle).parent()?;
    let bits: u32 = of_devices(context, CL_DEVICE_MEM_BASE_ADDR_ALIGN).min()?;
    explain::sub_buffer(&explain::SubBuffer {
        origin,
        size,
        flags,
        parent_size: parent.size(),
        parent_flags: parent.flags,
        parent_is_part: parent.parent.is_some(),
        alignment: u64::from(bits / 8).max(1),
    })
}

/// Takes in the type of an array that an interpreter has copied to or from a buffer.
pub fn describe_buffer(buffer: Key, json: &str) -> Option<()> {
    launcher::wants(Check::Host).then_some(())?;
    let finding = (objects().memory.get(buffer)?).describe(HostType::parse(json)?)?;
    launcher::send([Message::Finding(finding)]);
    Some(())
}
