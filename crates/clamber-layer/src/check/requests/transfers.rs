//! Reads, writes, copies, fills and maps of buffers and images.

use std::sync::Arc;

use clamber_intercept::decode::{self, Host};
use clamber_report::{Check, Finding};
use opencl_sys::*;

use crate::check::command::{self, Command, Use};
use crate::check::objects::{Mapping, Memory};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, launcher};

type Place = decode::Place<Checker>;

/// `None` for an object or region that the layer cannot follow. The command still has its place
/// in the order.
fn using(place: &Place, writes: bool) -> Option<Use> {
    Some(Use {
        memory: place.memory.clone()?,
        region: place.region?,
        writes,
    })
}

fn check_host_flags(call: &Call, place: &Place, writes: bool) {
    if launcher::wants(Check::Access)
        && let Some(memory) = &place.memory
        && let Some(finding) = explain::host_flags(call.name, memory.flags, writes)
    {
        call.report(finding);
    }
}

fn run<const N: usize>(
    command: &Command,
    uses: [Option<Use>; N],
    explain: impl FnOnce(cl_int) -> Option<Finding>,
) -> Option<()> {
    let (call, uses) = (command.call, Vec::from_iter(uses.into_iter().flatten()));
    command::mark_written(command, &uses);
    command::run(command, &uses, explain)?;
    for used in uses.iter().filter(|_| launcher::wants(Check::Access)) {
        let explain = |mapping: &Mapping| explain::while_mapped(call.name, used, mapping);
        if let Some(finding) = (used.memory).mapping_against(used.region, used.writes, explain) {
            call.report(finding);
        }
    }
    Some(())
}

pub fn with_host(command: &Command, place: &Place, writes: bool, host: &Host) -> Option<()> {
    check_host_flags(command.call, place, writes);
    super::shared::vet_host(command, host, if writes { "reads" } else { "writes" });
    super::host::vet_transfer(command.call, place, host);
    (!command.call.is_answered()).then_some(())?;
    let explain = |code| (code == CL_INVALID_VALUE && host.is_null).then(explain::null_host);
    run(command, [using(place, writes)], explain)
}

pub fn copy(command: &Command, from: &Place, to: &Place) -> Option<()> {
    run(command, [using(from, false), using(to, true)], |code| {
        let is_buffer = from.memory.as_ref()?.is_buffer;
        let [from, to, size] = [from.offset?, to.offset?, to.bytes].map(|it| it as usize);
        (code == CL_MEM_COPY_OVERLAP && is_buffer).then(|| explain::copy_overlap(from, to, size))
    })
}

pub fn fill(command: &Command, place: &Place, width: Option<usize>) -> Option<()> {
    run(command, [using(place, true)], |_| {
        explain::fill(width?, place.offset? as usize, place.bytes as usize)
    })
}

pub fn map(command: &Command, place: &Place, flags: cl_map_flags) -> Option<()> {
    let writes = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0;
    if flags & CL_MAP_READ != 0 {
        check_host_flags(command.call, place, false);
    }
    if writes {
        check_host_flags(command.call, place, true);
    }
    command::run(command, using(place, writes).as_slice(), |_| None)
}

pub fn unmap(command: &Command, memory: &Arc<Memory>, mapping: Option<&Mapping>) -> Option<()> {
    let written = mapping.filter(|it| it.writes()).map(|it| {
        memory.mark_written(command, it.region);
        Use {
            memory: memory.clone(),
            region: it.region,
            writes: true,
        }
    });
    command::run(command, written.as_slice(), |_| {
        mapping.is_none().then(explain::not_mapped)
    })
}
