//! Which OpenCL loader a command would get, and whether that one loads layers.
//!
//! The CUDA toolkit's ignores `OPENCL_LAYERS`, and often comes first in the library search.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, iter};

use memchr::memmem;
use nix::unistd::{AccessFlags, access};

pub const NAME: &str = "libOpenCL.so.1";

/// The variable that lists layers, and the name that ocl-icd 2.2.14 has for it.
const LAYER_VARIABLES: [&str; 2] = ["OPENCL_LAYERS", "OCL_ICD_LAYERS"];

/// How many of a command's words are examined. Wrappers such as `timeout` or `mpirun` put the
/// program among the first few, and a long list of files must not slow the start.
const WORDS: usize = 16;

pub struct Loaders {
    /// The first in the library search that loads layers.
    capable: Option<PathBuf>,
    /// One that does not, which a program on the command line is linked to.
    linked_without_layers: Option<PathBuf>,
    /// One that does not, which the command's other processes may get.
    found_without_layers: Option<PathBuf>,
    /// Whether any of them knows only the older variable.
    has_old: bool,
}

impl Loaders {
    pub fn detect(command: &Command) -> Self {
        let searched = library_search();
        let words = iter::once(command.get_program()).chain(command.get_args());
        let programs = words.take(WORDS).filter_map(find_program);
        let linked: Vec<_> = programs.filter_map(|it| linked_loader(&it)).collect();
        // A program that a script starts may have the toolkit in its run path. There is no need
        // to guess if the command line has one that is linked to a loader.
        let toolkits = toolkit_loaders().filter(|_| linked.is_empty());
        let mut found = searched.first().cloned().into_iter().chain(toolkits);
        let is_old = |loader: &PathBuf| layer_variable(loader) == Some(LAYER_VARIABLES[1]);
        Self {
            has_old: searched.iter().chain(&linked).any(is_old),
            found_without_layers: found.find(|loader| !loads_layers(loader)),
            linked_without_layers: linked.iter().find(|it| !loads_layers(it)).cloned(),
            capable: searched.into_iter().find(|loader| loads_layers(loader)),
        }
    }

    /// Where to list the layer. The older variable is set only at need, since the newest loaders
    /// give it another meaning.
    pub fn layer_variables(&self) -> &'static [&'static str] {
        &LAYER_VARIABLES[..1 + usize::from(self.has_old)]
    }

    fn without_layers(&self) -> Option<&Path> {
        self.linked_without_layers
            .as_deref()
            .or(self.found_without_layers.as_deref())
    }

    /// The loader to put first, if one is needed and there is one.
    pub fn replacement(&self) -> Option<&Path> {
        self.without_layers().and(self.capable.as_deref())
    }

    pub fn linked_ignores_layers(&self) -> bool {
        self.linked_without_layers.is_some()
    }

    pub fn advice(&self) -> String {
        const INSTALL: &str = "Install ocl-icd 2.2.14 or later (`ocl-icd-libopencl1` on Debian and \
                               Ubuntu, `ocl-icd` on Fedora, Arch and conda-forge).";
        match (&self.capable, self.without_layers()) {
            (Some(capable), _) => format!(
                "Either the command made no OpenCL call, or it cleared its environment, or it has \
                 a loader of its own that ignores layers. In the last case, set LD_PRELOAD={}.",
                capable.display()
            ),
            (None, Some(loader)) => {
                format!("{} ignores layers. {INSTALL}", loader.display())
            }
            (None, None) => format!("No OpenCL loader was found. {INSTALL}"),
        }
    }
}

/// No API says whether a loader supports layers, but the file of one that does contains the
/// variable's name.
fn layer_variable(loader: &Path) -> Option<&'static str> {
    let bytes = fs::read(loader).ok()?;
    let mut names = LAYER_VARIABLES.into_iter();
    names.find(|name| memmem::find(&bytes, name.as_bytes()).is_some())
}

fn loads_layers(loader: &Path) -> bool {
    layer_variable(loader).is_some()
}

/// The loaders that the dynamic linker would try for a program with no run path, in its order.
fn library_search() -> Vec<PathBuf> {
    let directories = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let listed = env::split_paths(&directories).filter(|_| !directories.is_empty());
    let ldconfig = ["/sbin/ldconfig", "ldconfig"].into_iter();
    let cache = ldconfig.filter_map(|it| output(it, "-p".as_ref())).next();
    let cached = resolved_loaders(cache.as_deref().unwrap_or_default());
    let usual = ["/usr/lib64", "/usr/lib"].map(PathBuf::from);
    (listed.map(|directory| directory.join(NAME)))
        .chain(cached)
        .chain(usual.map(|directory| directory.join(NAME)))
        .filter(|loader| is_native(loader))
        .filter_map(|loader| path::absolute(loader).ok())
        .collect()
}

fn toolkit_loaders() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter();
    (named.filter_map(env::var_os))
        .chain(["/usr/local/cuda".into()])
        .map(|toolkit| Path::new(&toolkit).join("lib64").join(NAME))
        .filter(|loader| is_native(loader))
}

fn find_program(word: &OsStr) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| access(path, AccessFlags::X_OK).is_ok() && path.is_file();
    let program = if word.as_encoded_bytes().contains(&b'/') {
        Some(PathBuf::from(word)).filter(is_program)
    } else {
        let directories = env::var_os("PATH")?;
        let mut candidates = env::split_paths(&directories).map(|it| it.join(word));
        candidates.find(is_program)
    };
    // `$ORIGIN` in a run path is the directory of the file itself, not of a link to it.
    program.filter(|it| is_native(it))?.canonicalize().ok()
}

/// Asks the dynamic linker, which also follows the run paths of the program's libraries.
fn linked_loader(program: &Path) -> Option<PathBuf> {
    resolved_loaders(&output("ldd", program.as_ref())?).next()
}

fn output(program: &str, argument: &OsStr) -> Option<String> {
    let mut command = Command::new(program);
    let output = command.arg(argument).stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Reads the `name => path` lines of `ldd` and `ldconfig -p`.
fn resolved_loaders(listing: &str) -> impl Iterator<Item = PathBuf> {
    listing.lines().filter_map(|line| {
        let (name, path) = line.split_once(" => ")?;
        let path = path.rsplit_once(" (0x").map_or(path, |(path, _)| path);
        let is_loader = name.split_whitespace().next() == Some(NAME) && path != "not found";
        is_loader.then(|| PathBuf::from(path))
    })
}

/// Whether this is an ELF file for the same processor as this program. Systems that run 32-bit
/// programs have a second loader for them.
fn is_native(path: &Path) -> bool {
    let identity = |path: &Path| {
        let mut header = [0; 20];
        File::open(path).ok()?.read_exact(&mut header).ok()?;
        // The magic number, word size and byte order; then the machine.
        Some([&header[..6], &header[18..]].concat())
    };
    identity(path).is_some_and(|it| Some(it) == identity(Path::new("/proc/self/exe")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loaders_are_read_from_both_listings_in_order() {
        let listing = "\tlibOpenCL.so.1 (libc6,x86-64) => /opt/cuda/libOpenCL.so.1\n\
                       \tlibOpenCL.so (libc6,x86-64) => /lib/libOpenCL.so\n\
                       \tlibOpenCL.so.1 => not found\n\
                       \tlibOpenCL.so.1 => /my lib/libOpenCL.so.1 (0x00007f00)\n";
        let expected = ["/opt/cuda/libOpenCL.so.1", "/my lib/libOpenCL.so.1"];
        let found: Vec<_> = resolved_loaders(listing).collect();
        assert_eq!(found, expected.map(PathBuf::from));
    }
}
