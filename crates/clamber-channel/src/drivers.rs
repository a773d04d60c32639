//! Recognises an OpenCL driver in a process's memory map.

use std::path::Path;
use std::{env, fs};

/// These are known even where only a process's own environment says how to find them.
const WELL_KNOWN: [&str; 7] = [
    "libpocl.so",
    "libnvidia-opencl.so",
    "libintelocl.so",
    "libigdrcl.so",
    "libamdocl",
    "libRusticlOpenCL.so",
    "libMesaOpenCL.so",
];

/// How the names of the drivers' files start.
pub struct Drivers(Vec<String>);

impl Drivers {
    pub fn find() -> Self {
        let directories = env::var_os("OCL_ICD_VENDORS").into_iter();
        let directories = directories.chain(["/etc/OpenCL/vendors".into()]);
        let files = directories.flat_map(fs::read_dir).flatten().flatten();
        let files = files.map(|file| file.path());
        let files = files.filter(|path| path.extension().is_some_and(|it| it == "icd"));
        let registered = files.flat_map(fs::read_to_string).filter_map(|library| {
            let name = Path::new(library.trim()).file_name()?.to_str()?;
            Some(format!("{}.so", name.split_once(".so")?.0))
        });
        Self(registered.chain(WELL_KNOWN.map(String::from)).collect())
    }

    /// Whether the text of a `/proc/PID/maps` has a driver's code in it.
    pub fn are_in(&self, map: &str) -> bool {
        let code = map.lines().filter(|line| line.contains(" r-xp "));
        let mut files = code.filter_map(|line| Some(line.rsplit_once('/')?.1));
        files.any(|file| self.0.iter().any(|driver| file.starts_with(driver)))
    }
}
