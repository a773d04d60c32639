//! Installing what a task needs and the machine lacks.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell::{root, run, succeeds, target_directory};

/// A kernel that every driver builds and in which the checker finds nothing.
pub const SOUND_KERNEL: &str = "examples/03_data_race_fixed.cl";

struct Requirement<'a> {
    what: &'a str,
    /// Of names that `|` separates, the first that apt knows is taken.
    debian_packages: &'a [&'a str],
    /// What to do on a system without apt.
    elsewhere: &'static str,
}

const OPENCL: Requirement = Requirement {
    what: "an OpenCL driver",
    debian_packages: &["ocl-icd-libopencl1", "pocl-opencl-icd"],
    elsewhere: "Install your GPU vendor's OpenCL driver, or the ICD loader and PoCL for the CPU \
                (`ocl-icd` and `pocl` on Fedora, Arch and conda-forge)",
};

const POCL: Requirement = Requirement {
    what: "the CPU driver PoCL",
    elsewhere: "Install it and the ICD loader (`pocl` and `ocl-icd` on Fedora, Arch and conda-forge)",
    ..OPENCL
};

const RUSTICL: Requirement = Requirement {
    what: "Mesa's Rusticl",
    debian_packages: &[crate::rusticl::PACKAGE],
    elsewhere: "Install it (`mesa-libOpenCL` on Fedora, `opencl-mesa` on Arch)",
};

const PYTHON: Requirement = Requirement {
    what: "Python 3 with venv",
    debian_packages: &["python3", "python3-venv"],
    elsewhere: "Install Python 3 as `python3`, with its venv and ensurepip modules",
};

const CLANG: Requirement = Requirement {
    what: "clang 14 or later",
    // Plain `clang` is too old on some releases.
    debian_packages: &["clang-19|clang-18|clang-17|clang-16|clang-15|clang-14|clang"],
    elsewhere: "Install one, and name it in CLAMBER_CLANG if it is not on the PATH",
};

const HOST_COMPILERS: Requirement = Requirement {
    what: "C and C++ compilers that can build an OpenCL program",
    debian_packages: &["gcc", "g++", "opencl-headers", "ocl-icd-opencl-dev"],
    elsewhere: "Install `cc`, `c++`, the OpenCL C and C++ headers, and the ICD loader's \
                development files",
};

const SHELLS: Requirement = Requirement {
    what: "the shells whose completions are tested",
    debian_packages: &["bsdutils", "fish", "zsh"],
    elsewhere: "Install fish, zsh and util-linux's `script`",
};

const CLBLAST_TESTS: Requirement = Requirement {
    what: "CLBlast's test programs",
    debian_packages: &["clblast-tests"],
    elsewhere: "Build CLBlast with -DTESTS=ON and put its `clblast_test_*` programs on the PATH",
};

const FFMPEG: Requirement = Requirement {
    what: "ffmpeg with its OpenCL filters",
    debian_packages: &["ffmpeg"],
    elsewhere: "Install one that was configured with --enable-opencl",
};

const HASHCAT: Requirement = Requirement {
    what: "hashcat",
    debian_packages: &["hashcat"],
    elsewhere: "Install it",
};

/// Makes sure that `clamber` finds a device.
pub fn ensure_opencl(clamber: &Path) -> Result<()> {
    let mut probe = Command::new(clamber);
    probe.arg("devices");
    OPENCL.ensure(&mut probe)
}

/// Makes sure that the system has PoCL, which a few tests need whatever driver the others run on.
pub fn ensure_pocl(clamber: &Path) -> Result<()> {
    let mut probe = Command::new(clamber);
    probe.args(["build", "--device", "Portable Computing Language"]);
    probe.env_remove("OCL_ICD_VENDORS");
    POCL.ensure(probe.arg(root().join(SOUND_KERNEL)))
}

pub fn ensure_rusticl() -> Result<()> {
    RUSTICL.ensure(Command::new("test").args(["-e", "/etc/OpenCL/vendors/rusticl.icd"]))
}

/// Makes sure that `prefix` is an environment with `package` from conda-forge.
pub fn ensure_conda_package(prefix: &Path, package: &str) -> Result<()> {
    let stamp = prefix.join("installed.txt");
    // Files in an environment name its absolute path, so a moved one is of no use.
    let wanted = format!("{}\n{package}\n", prefix.display());
    if fs::read_to_string(&stamp).is_ok_and(|found| found == wanted) {
        return Ok(());
    }
    if !succeeds(Command::new("micromamba").arg("--version")) {
        bail!(
            "installing {package} from conda-forge needs `micromamba` on the PATH. \
             Install that, or install the driver yourself and give its path"
        );
    }
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    run(Command::new("micromamba")
        .args(["create", "--quiet", "--yes", "--channel", "conda-forge"])
        .args([package, "--prefix"])
        .arg(prefix))?;
    Ok(fs::write(stamp, wanted)?)
}

/// Makes sure that `clamber` finds a clang that it can use.
pub fn ensure_clang(clamber: &Path) -> Result<()> {
    let mut probe = Command::new(clamber);
    probe.arg("lint");
    CLANG.ensure(probe.arg(root().join(SOUND_KERNEL)))
}

/// Makes sure of a command such as `clang-14`.
pub fn ensure_clang_named(name: &str) -> Result<()> {
    let requirement = Requirement {
        what: name,
        debian_packages: &[name],
        elsewhere: "Put one that works on the PATH",
    };
    requirement.ensure(Command::new(name).arg("--version"))
}

pub fn ensure_host_compilers() -> Result<()> {
    let directory = target_directory()?.join("tmp");
    fs::create_dir_all(&directory)?;
    let source = "#include <CL/cl.h>\nint main(void) { return clFinish(0); }\n";
    fs::write(directory.join("probe.c"), source)?;
    let script = "cc probe.c -o probe -lOpenCL && c++ -include CL/opencl.hpp -E probe.c -o probe";
    let mut probe = Command::new("sh");
    HOST_COMPILERS.ensure(probe.current_dir(directory).args(["-c", script]))
}

pub fn ensure_shells() -> Result<()> {
    let script = "command -v fish && command -v zsh && command -v script";
    SHELLS.ensure(Command::new("sh").args(["-c", script]))
}

pub fn ensure_clblast_tests() -> Result<()> {
    CLBLAST_TESTS.ensure(Command::new("sh").args(["-c", "command -v clblast_test_xaxpy"]))
}

pub fn ensure_ffmpeg() -> Result<()> {
    FFMPEG.ensure(Command::new("sh").args(["-c", "ffmpeg -filters | grep deshake_opencl"]))
}

pub fn ensure_hashcat() -> Result<()> {
    HASHCAT.ensure(Command::new("hashcat").arg("--version"))
}

pub fn ensure_python() -> Result<()> {
    PYTHON.ensure(Command::new("python3").args(["-c", "import venv, ensurepip"]))
}

impl Requirement<'_> {
    fn ensure(&self, probe: &mut Command) -> Result<()> {
        let Self {
            what,
            debian_packages,
            elsewhere,
        } = self;
        if succeeds(probe) {
            return Ok(());
        }
        if !succeeds(Command::new("apt-get").arg("--version")) {
            bail!("this task needs {what}. {elsewhere}, then run it again.");
        }
        eprintln!("This task needs {what} and found none. Installing with apt-get.");
        // One unreachable source fails the update, though the packages may come from another.
        if let Err(error) = run(apt_get().arg("update")) {
            eprintln!("warning: {error:#}");
        }
        let chosen: Vec<_> = debian_packages.iter().copied().map(first_known).collect();
        let packages = chosen.join(" ");
        run(apt_get()
            .args(["install", "--yes", "--no-install-recommends"])
            .args(chosen))
        .with_context(|| format!("as root, run `apt-get install {packages}` and try again"))?;
        run(probe).with_context(|| format!("{packages} are installed, but do not work"))
    }
}

fn first_known(alternatives: &str) -> &str {
    let is_known = |name: &&str| {
        // The status is 0 also for a name that other packages merely mention.
        let shown = Command::new("apt-cache").args(["show", name]).output();
        shown.is_ok_and(|shown| shown.stdout.starts_with(b"Package:"))
    };
    let known = alternatives.split('|').find(is_known);
    known.or(alternatives.split('|').next()).unwrap_or_default()
}

fn apt_get() -> Command {
    let user = Command::new("id").arg("-u").output();
    let is_root = user.is_ok_and(|output| output.stdout.trim_ascii() == b"0");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]);
    command
}
