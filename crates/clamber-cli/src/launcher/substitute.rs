//! A copy of ocl-icd that stands in for a loader that ignores layers.
//!
//! A program that takes the first platform must still get the same device. Such loaders list the
//! drivers in `OCL_ICD_FILENAMES` and then the registered ones, while ocl-icd puts GPUs first and,
//! before 2.3.3, ignores that list. Its variables can correct both, but would also reach the ocl-icd
//! inside a PyOpenCL wheel. So the copy is given variables of its own.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use memchr::memmem;
use nix::unistd::{AccessFlags, access};

use super::loader::NAME;

/// Each of ocl-icd's variables, and one of the same length.
const ORDER: [&str; 2] = ["OCL_ICD_PLATFORM_SORT", "CLAMBER_PLATFORM_SORT"];
const VENDORS: [&str; 2] = ["OCL_ICD_VENDORS", "CLAMBER_VENDORS"];

const REGISTERED: &str = "/etc/OpenCL/vendors";

/// Puts the copy in a new `directory`. `listed` is the value of `OCL_ICD_FILENAMES`.
pub fn install(
    loader: &Path,
    directory: &Path,
    listed: &str,
    command: &mut Command,
) -> io::Result<()> {
    fs::create_dir(directory)?;
    let mut bytes = fs::read(loader)?;
    rename(&mut bytes, ORDER);
    command.env(ORDER[1], "none");
    if !listed.is_empty() && memmem::find(&bytes, b"OCL_ICD_FILENAMES").is_none() {
        let vendors = directory.join("vendors");
        let registered = std::env::var_os(VENDORS[0]).unwrap_or(REGISTERED.into());
        register(&vendors, &drivers(listed, registered.as_ref()))?;
        rename(&mut bytes, VENDORS);
        command.env(VENDORS[1], vendors);
    }
    let path = directory.join(NAME);
    fs::write(&path, bytes)?;
    fs::set_permissions(&path, Permissions::from_mode(0o700))?;
    // On a `noexec` mount only a link will load.
    if access(&path, AccessFlags::X_OK).is_err() {
        fs::remove_file(&path)?;
        symlink(loader, &path)?;
    }
    symlink(NAME, directory.join("libOpenCL.so"))
}

fn rename(bytes: &mut [u8], [old, new]: [&str; 2]) {
    for at in Vec::from_iter(memmem::find_iter(bytes, old)) {
        bytes[at..][..old.len()].copy_from_slice(new.as_bytes());
    }
}

/// The drivers' libraries in the replaced loader's order, each name once.
fn drivers(listed: &str, registered: &Path) -> Vec<String> {
    let files = fs::read_dir(registered).into_iter().flatten().flatten();
    let files = files.map(|file| file.path());
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "icd"));
    let texts = files.filter_map(|path| fs::read_to_string(path).ok());
    let mut drivers = Vec::<String>::new();
    for text in listed.split(':').map(String::from).chain(texts) {
        let library = text.trim();
        let stem = |path: &str| Some(path.rsplit('/').next()?.split(".so").next()?.to_owned());
        if !library.is_empty() && !drivers.iter().any(|it| stem(it) == stem(library)) {
            drivers.push(library.into());
        }
    }
    drivers
}

/// ocl-icd takes files as the directory lists them, so they are filled in only once that is known.
fn register(directory: &Path, drivers: &[String]) -> io::Result<()> {
    fs::create_dir(directory)?;
    for number in 0..drivers.len() {
        fs::write(directory.join(format!("driver{number}.icd")), "")?;
    }
    for (file, driver) in fs::read_dir(directory)?.zip(drivers) {
        fs::write(file?.path(), format!("{driver}\n"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_finds_the_listed_drivers_first_and_in_order() -> io::Result<()> {
        let root = tempfile::tempdir()?;
        let (loader, directory) = (root.path().join("loader"), root.path().join("copy"));
        fs::write(&loader, [ORDER[0], VENDORS[0]].join("\0"))?;
        let listed = "libc.so.2:liba.so::/lib/libc.so.2.1:libb.so";
        install(&loader, &directory, listed, &mut Command::new("app"))?;

        let copy = fs::read_to_string(directory.join("libOpenCL.so"))?;
        assert_eq!(copy, [ORDER[1], VENDORS[1]].join("\0"));
        let files = fs::read_dir(directory.join("vendors"))?;
        let found = files.map(|file| fs::read_to_string(file?.path()));
        let found = found.collect::<io::Result<String>>()?;
        assert!(
            found.starts_with("libc.so.2\nliba.so\nlibb.so\n"),
            "{found}"
        );
        Ok(())
    }
}
