//! Spares PoCL the machine code that it makes for a binary and never runs.
//!
//! Asked for a binary, PoCL compiles each kernel for work-groups of any shape, at 35 to 110 ms a
//! kernel. Yet a launch compiles the kernel again for its own shape, from the bitcode in the
//! binary. So a worker first puts a stand-in library where PoCL looks for that code, and then
//! renames it inside the binary. A driver that does want the code finds none, and compiles it.

use std::ops::RangeInclusive;
use std::path::Path;
use std::{fs, io};

use clamber_driver::{DeviceInfo, DeviceKind, Vendor, release_of};
use memchr::memmem;

/// The releases whose cache is known. PoCL aborts on a library that is not what it expects.
const RELEASES: RangeInclusive<u32> = 3..=7;

const ANY_SHAPE: &str = "0-0-0";
const NO_SHAPE: &str = "spare";

/// PoCL may shorten a longer name in its paths.
const MAX_NAME: usize = 60;

const MACHINE: Option<u16> = if cfg!(target_arch = "x86_64") {
    Some(62)
} else {
    None
};

pub fn suits(info: &DeviceInfo) -> bool {
    Vendor::of(&info.platform) == Vendor::Pocl
        && info.kind == DeviceKind::Cpu
        && release_of(info).is_some_and(|it| RELEASES.contains(&it))
}

/// Gets a binary through `get`, with stand-ins for `kernels` in the program's cache `directory`.
pub fn binary_without_spare_code(
    directory: &Path,
    kernels: &[String],
    get: impl FnOnce() -> io::Result<Vec<u8>>,
) -> io::Result<Vec<u8>> {
    let Some(machine) = MACHINE else { return get() };
    let kernels = kernels.iter().filter(|name| name.len() <= MAX_NAME);
    for name in kernels.clone() {
        let directory = directory.join(name).join(ANY_SHAPE);
        fs::create_dir_all(&directory)?;
        let library = library(machine, &format!("_pocl_kernel_{name}_workgroup"));
        fs::write(directory.join(format!("{name}.so")), library)?;
    }
    let mut binary = get()?;
    let places: Vec<_> = memmem::find_iter(&binary, &format!("/{ANY_SHAPE}/")).collect();
    for name in kernels {
        let path = format!("/{ANY_SHAPE}/{name}.so");
        let is_its = |at: &&usize| binary[**at..].starts_with(path.as_bytes());
        let [&at] = Vec::from_iter(places.iter().filter(is_its))[..] else {
            return Err(io::Error::other("PoCL's binary has an unknown form"));
        };
        binary[at + 1..][..NO_SHAPE.len()].copy_from_slice(NO_SHAPE.as_bytes());
    }
    Ok(binary)
}

/// The least 64-bit ELF library in which `dlsym` finds `symbol`. It has no code.
fn library(machine: u16, symbol: &str) -> Vec<u8> {
    const DYNAMIC: u64 = 64 + 3 * 56;
    const HASH: u64 = DYNAMIC + 6 * 16;
    const SYMBOLS: u64 = HASH + 24;
    const NAMES: u64 = SYMBOLS + 2 * 24;
    let size = NAMES + symbol.len() as u64 + 2;
    let pair = |low: u64, high: u64| low | high << 32;
    // Each is readable and writable, at the address that equals its offset.
    let segment = |kind, at, bytes, align| [pair(kind, 6), at, at, at, bytes, bytes, align];
    let words: [&[u64]; 8] = [
        // A shared object of version 1, without an entry point, and with three segments.
        &[pair(3 | u64::from(machine) << 16, 1), 0, 64, 0],
        &[pair(0, 64 | 56 << 16), 3],
        // PT_LOAD, PT_DYNAMIC, and PT_GNU_STACK, without which the stack would become executable.
        &segment(1, 0, size, 4096),
        &segment(2, DYNAMIC, HASH - DYNAMIC, 8),
        &segment(0x6474_e551, 0, 0, 16),
        // DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT and DT_NULL.
        &[
            4,
            HASH,
            5,
            NAMES,
            6,
            SYMBOLS,
            10,
            size - NAMES,
            11,
            24,
            0,
            0,
        ],
        // One bucket and two symbols; the bucket holds the second.
        &[pair(1, 2), pair(1, 0), 0],
        // The null symbol, and a global object in section 1 whose name is at offset 1.
        &[0, 0, 0, pair(1, 0x11 | 1 << 16), NAMES, 0],
    ];
    let mut bytes = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    bytes.extend(words.concat().into_iter().flat_map(u64::to_le_bytes));
    bytes.extend([b"\0", symbol.as_bytes(), b"\0"].concat());
    bytes
}
