//! Puts ocl-icd in the place of a loader that ignores layers.
//!
//! A program that takes the first platform must still get the same device. Such loaders list the
//! drivers in `OCL_ICD_FILENAMES` and then the registered ones, while ocl-icd puts GPUs first and,
//! before 2.3.3, ignores that list. ocl-icd's own variables correct both.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use memchr::memmem;

use super::loader::NAME;

const SORT: &str = "OCL_ICD_PLATFORM_SORT";
const VENDORS: &str = "OCL_ICD_VENDORS";
const FILENAMES: &str = "OCL_ICD_FILENAMES";

/// Names the one loader for which [`SORT`] is meant. It also reaches any other ocl-icd, such as a
/// PyOpenCL wheel's, under which the layer restores the usual order.
const UNSORTED: &str = "CLAMBER_UNSORTED_LOADER";

const REGISTERED: &str = "/etc/OpenCL/vendors";

/// Links to `loader` from a new `directory`, and sets its variables for `command`.
pub fn install(loader: &Path, directory: &Path, command: &mut Command) -> io::Result<()> {
    fs::create_dir(directory)?;
    if env::var_os(SORT).is_none_or(|order| order != "none") {
        command
            .env(SORT, "none")
            .env(UNSORTED, loader.canonicalize()?);
    }
    let listed = env::var(FILENAMES).unwrap_or_default();
    if !listed.is_empty() && memmem::find(&fs::read(loader)?, FILENAMES.as_bytes()).is_none() {
        let vendors = directory.join("vendors");
        let registered = env::var_os(VENDORS).unwrap_or(REGISTERED.into());
        register(&vendors, &drivers(&listed, registered.as_ref()))?;
        // A newer ocl-icd in the same command would otherwise list these drivers twice.
        command.env(VENDORS, vendors).env_remove(FILENAMES);
    }
    symlink(loader, directory.join(NAME))?;
    symlink(NAME, directory.join("libOpenCL.so"))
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
