//! What can be wrong with buffers and transfers.

use std::ops::Range;

use clamber_report::{Finding, Kind};
use opencl_sys::*;

use super::fault;
use crate::check::command::Use;
use crate::check::objects::Mapping;

macro_rules! named {
    ($($flag:ident),*) => { &[$(($flag, stringify!($flag))),*] };
}

type Flags = &'static [(cl_mem_flags, &'static str)];

const KERNEL_ACCESS: Flags = named![CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY];
const HOST_ACCESS: Flags = named![
    CL_MEM_HOST_READ_ONLY,
    CL_MEM_HOST_WRITE_ONLY,
    CL_MEM_HOST_NO_ACCESS
];
const FROM_HOST: Flags = named![CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR];
const ON_HOST: Flags = named![CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR];

fn names(flags: cl_mem_flags, group: Flags) -> Vec<&'static str> {
    let set = group.iter().filter(|(flag, _)| flags & flag != 0);
    set.map(|(_, name)| *name).collect()
}

fn contradiction(flags: cl_mem_flags) -> Option<Finding> {
    let groups = [KERNEL_ACCESS, HOST_ACCESS, FROM_HOST, ON_HOST].into_iter();
    let set = groups
        .map(|group| names(flags, group))
        .find(|set| set.len() > 1)?;
    Some(fault(
        format!("{} exclude each other", set.join(" and ")),
        "keep one of them",
    ))
}

/// `limit` is the largest allocation that a device of the context allows.
pub fn buffer(flags: cl_mem_flags, size: u64, has_host: bool, limit: u64) -> Option<Finding> {
    if size == 0 {
        return Some(fault(
            "the size is 0",
            "allocate at least 1 byte, or pass a null buffer",
        ));
    }
    if size > limit {
        return Some(fault(
            format!("the size is {size} bytes, but the device allows {limit} in one buffer"),
            "split the data over several buffers, and check that the size did not go negative",
        ));
    }
    contradiction(flags).or_else(|| match (names(flags, FROM_HOST).first(), has_host) {
        (Some(flag), false) => Some(fault(
            format!("{flag} is set, but the host pointer is null"),
            "pass the data, or drop the flag",
        )),
        (None, true) => Some(fault(
            "a host pointer is given, but no flag says what to do with it",
            "add CL_MEM_COPY_HOST_PTR to copy the data, or CL_MEM_USE_HOST_PTR to use it in place",
        )),
        _ => None,
    })
}

/// A sub-buffer that was asked for. All sizes are in bytes.
pub struct SubBuffer {
    pub origin: u64,
    pub size: u64,
    pub flags: cl_mem_flags,
    pub parent_size: u64,
    pub parent_flags: cl_mem_flags,
    pub parent_is_part: bool,
    pub alignment: u64,
}

pub fn sub_buffer(it: &SubBuffer) -> Option<Finding> {
    let SubBuffer {
        origin, alignment, ..
    } = *it;
    if it.parent_is_part {
        let help = "make it from the whole buffer, with the two origins added";
        return Some(fault("its parent is itself a sub-buffer", help));
    }
    if it.size == 0 {
        return Some(fault("the size is 0", "give it at least 1 byte"));
    }
    let misaligned = (!origin.is_multiple_of(alignment)).then(|| {
        format!(
            "the origin {origin} is not a multiple of the device's alignment, {alignment} bytes"
        )
    });
    let end = origin.saturating_add(it.size);
    if end > it.parent_size {
        let mut finding = fault(
            format!(
                "bytes {origin}..{end} are not within the parent's {}",
                it.parent_size
            ),
            format!(
                "keep the origin plus the size within the parent, and the origin a multiple of {alignment}"
            ),
        );
        if let Some(misaligned) = misaligned {
            finding.message += &format!(", and {misaligned}");
        }
        return Some(finding);
    }
    if let Some(misaligned) = misaligned {
        let below = origin - origin % alignment;
        let help = format!(
            "start it at {below} or {}, or pass the whole buffer and an offset to the kernel",
            below + alignment
        );
        return Some(fault(misaligned, help));
    }
    contradiction(it.flags).or_else(|| {
        let own = *names(it.flags, KERNEL_ACCESS).first()?;
        let inherited = *names(it.parent_flags & !CL_MEM_READ_WRITE, KERNEL_ACCESS).first()?;
        let what = format!("it is {own}, but its parent is {inherited}");
        (own != inherited).then(|| fault(what, "pass 0 as its flags, to inherit the parent's"))
    })
}

/// The fault, if a buffer of this size does not have these bytes.
pub fn transfer(bytes: Range<u64>, size: u64, writes: bool) -> Option<Finding> {
    if bytes.is_empty() {
        return Some(fault(
            "the size is 0",
            "skip the command when there is no data",
        ));
    }
    let verb = if writes { "writes" } else { "reads" };
    (bytes.end > size).then(|| {
        fault(
            format!("it {verb} bytes {}..{} of a buffer of {size} bytes", bytes.start, bytes.end),
            "give the offset and the size in bytes, and make the buffer as large as the host's array",
        )
    })
}

pub fn null_host() -> Finding {
    fault(
        "the host pointer is null",
        "pass the address of the host's array",
    )
}

pub fn copy_overlap(from: usize, to: usize, size: usize) -> Finding {
    let what = format!("the {size} bytes at offset {from} overlap those at offset {to}");
    fault(what, "copy through a second buffer")
}

pub fn fill(pattern: usize, offset: usize, size: usize) -> Option<Finding> {
    if !pattern.is_power_of_two() || pattern > 128 {
        let help = "use a pattern of 1, 2, 4, 8, 16, 32, 64 or 128 bytes";
        return Some(fault(format!("the pattern has {pattern} bytes"), help));
    }
    (!offset.is_multiple_of(pattern) || !size.is_multiple_of(pattern)).then(|| {
        fault(
            format!("the offset {offset} and size {size} are not both multiples of the pattern's {pattern} bytes"),
            "give the offset and the size in bytes, as whole patterns",
        )
    })
}

pub fn not_mapped() -> Finding {
    fault(
        "the pointer is not one that is mapped from this buffer",
        "unmap each map once, with the very pointer that it returned",
    )
}

/// The fault, if these flags forbid the host to read, or write.
pub fn host_flags(function: &str, flags: cl_mem_flags, writes: bool) -> Option<Finding> {
    let (verb, forbidding) = match writes {
        true => ("writes", CL_MEM_HOST_READ_ONLY),
        false => ("reads", CL_MEM_HOST_WRITE_ONLY),
    };
    let flag = *names(flags & (forbidding | CL_MEM_HOST_NO_ACCESS), HOST_ACCESS).first()?;
    Some(Finding::error(
        Kind::AccessViolation,
        format!("{function} {verb} a buffer that is {flag}"),
        format!("create the buffer without {flag}, or copy through another buffer"),
    ))
}

pub fn while_mapped(function: &str, used: &Use, mapping: &Mapping) -> Finding {
    let verb = if used.writes { "writes" } else { "reads" };
    let purpose = if mapping.writes() {
        "writing"
    } else {
        "reading"
    };
    let finding = Finding::error(
        Kind::AccessViolation,
        format!("{function} {verb} memory that is mapped for {purpose}"),
        "unmap it first, or use the mapped pointer instead",
    );
    if !used.memory.is_buffer {
        return finding;
    }
    let (ours, theirs) = (used.region.hull(), mapping.region.hull());
    finding.note(format!(
        "it {verb} bytes {ours:?}, and the map has bytes {theirs:?}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_are_explained_by_size_flags_and_pointer() {
        let why = |flags, size, has_host| buffer(flags, size, has_host, 100).map(|it| it.message);
        assert!(
            why(0, 101, false)
                .unwrap()
                .contains("101 bytes, but the device allows 100")
        );
        assert!(why(0, 4, true).unwrap().contains("no flag"));
        assert!(
            why(CL_MEM_COPY_HOST_PTR, 4, false)
                .unwrap()
                .contains("is null")
        );
        assert_eq!(
            why(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, false).unwrap(),
            "CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY exclude each other"
        );
        assert_eq!(
            why(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, true),
            None
        );
    }

    #[test]
    fn a_misaligned_sub_buffer_is_offered_the_nearest_origins() {
        let asked = SubBuffer {
            origin: 132,
            size: 64,
            flags: 0,
            parent_size: 512,
            parent_flags: 0,
            parent_is_part: false,
            alignment: 128,
        };
        assert!(sub_buffer(&asked).unwrap().help.contains("at 128 or 256"));
        assert_eq!(
            sub_buffer(&SubBuffer {
                origin: 128,
                ..asked
            }),
            None
        );
    }

    #[test]
    fn host_flags_forbid_only_their_direction() {
        assert_eq!(host_flags("f", CL_MEM_HOST_READ_ONLY, false), None);
        assert!(host_flags("f", CL_MEM_HOST_READ_ONLY, true).is_some());
        assert!(host_flags("f", CL_MEM_HOST_NO_ACCESS, false).is_some());
    }
}
