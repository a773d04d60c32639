//! Compares drivers' binaries by their code, without what differs between two builds of one source.

use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

/// Whether two binaries of programs with the same kernels hold the same code.
pub fn have_same_code(one: &[u8], other: &[u8]) -> bool {
    if one.starts_with(b"poclbin") {
        return have_same_libraries(one, other);
    }
    match intels_object(one) {
        Some(ours) => Some(ours) == intels_object(other),
        None => without_padding(one) == without_padding(other),
    }
}

/// PoCL's bitcode names a temporary file, and its binaries hold machine code for whichever
/// work-group shapes have been launched. The code for one shape is always the same.
fn have_same_libraries(one: &[u8], other: &[u8]) -> bool {
    let (ours, theirs) = (pocl_libraries(one), pocl_libraries(other));
    let kernel = |path: &str| path.split('/').nth(1).map(str::to_owned);
    let mut shared = ours.keys().filter(|path| theirs.contains_key(*path));
    let compared = BTreeSet::from_iter(shared.clone().map(|path| kernel(path)));
    let mut paths = ours.keys().chain(theirs.keys());
    !compared.is_empty()
        && paths.all(|path| compared.contains(&kernel(path)))
        && shared.all(|path| ours[path] == theirs[path])
}

/// The sections, relocations and symbols of the object file in a binary of Intel's CPU runtime.
/// That names each source by the number of the program in its process, which is left out.
fn intels_object(binary: &[u8]) -> Option<Vec<Vec<u8>>> {
    memmem::find(binary, b"\0.ocl.obj\0")?;
    let inner = binary.strip_prefix(b"\x7fELF")?;
    let file = ElfFile64::<Endianness>::parse(&inner[memmem::find(inner, b"\x7fELF")?..]).ok()?;
    let mut parts = Vec::new();
    for section in file
        .sections()
        .filter(|it| it.kind() != SectionKind::Metadata)
    {
        let relocations = Vec::from_iter(section.relocations());
        parts.push(format!("{} {relocations:?}", section.size()).into());
        parts.push(section.data().ok()?.into());
    }
    for symbol in file.symbols().filter(|it| it.kind() != SymbolKind::File) {
        let place = (symbol.section(), symbol.address());
        parts.push(format!("{} {place:?}", symbol.name().ok()?).into());
    }
    Some(parts)
}

/// A binary without the zeros at its end. NVIDIA's is text, which programs store with or without
/// one.
pub fn without_padding(binary: &[u8]) -> &[u8] {
    let last = binary.iter().rposition(|&byte| byte != 0);
    &binary[..last.map_or(0, |at| at + 1)]
}

/// The files `/KERNEL/SHAPE/KERNEL.so` in a binary of PoCL's. Each name and each file follows its
/// length.
fn pocl_libraries(binary: &[u8]) -> BTreeMap<&str, &[u8]> {
    let counted = |at: usize| {
        let (length, rest) = binary.get(at..)?.split_first_chunk()?;
        rest.get(..u32::from_le_bytes(*length) as usize)
    };
    let library = |at: usize| {
        let path = counted(at).filter(|it| it.starts_with(b"/") && it.ends_with(b".so"))?;
        let file = counted(at + 4 + path.len()).filter(|it| it.starts_with(b"\x7fELF"))?;
        Some((str::from_utf8(path).ok()?, file))
    };
    (0..binary.len()).filter_map(library).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pocls_binaries_are_compared_by_the_machine_code_of_every_kernel() {
        let binary = |noise: &str, files: &[(&str, &str)]| {
            let mut bytes = format!("poclbin\0{noise}").into_bytes();
            for (path, code) in files {
                for part in [format!("/{path}.so"), format!("\x7fELF{code}")] {
                    bytes.extend((part.len() as u32).to_le_bytes());
                    bytes.extend(part.bytes());
                }
            }
            bytes
        };
        let (a, b) = (("a/0-0-0/a", "add"), ("b/0-0-0/b", "mul"));
        let given = binary("one", &[a, ("a/8-1-1/a", "add8"), b]);
        assert!(have_same_code(&given, &binary("two", &[b, a])));
        for files in [
            &[a, (b.0, "div")][..],
            &[a, ("b/8-1-1/b", "mul")],
            &[a],
            &[],
        ] {
            assert!(!have_same_code(&given, &binary("one", files)));
        }
        assert!(!have_same_code(&binary("", &[]), &binary("", &[])));
        assert!(have_same_code(b"ret;\0", b"ret;") && !have_same_code(b"ret;", b"exit;"));
    }
}
