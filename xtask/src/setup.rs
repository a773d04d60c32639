//! Installing what a task needs and the machine lacks.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell::{run, succeeds};

struct Requirement {
    what: &'static str,
    debian_packages: &'static [&'static str],
    /// What to do on a system without apt.
    elsewhere: &'static str,
}

const OPENCL: Requirement = Requirement {
    what: "an OpenCL driver",
    debian_packages: &["ocl-icd-libopencl1", "pocl-opencl-icd"],
    elsewhere: "Install your GPU vendor's OpenCL driver, or the ICD loader and PoCL for the CPU \
                (`ocl-icd` and `pocl` on Fedora, Arch and conda-forge)",
};

const PYTHON: Requirement = Requirement {
    what: "Python 3 with venv",
    debian_packages: &["python3", "python3-venv"],
    elsewhere: "Install Python 3 as `python3`, with its venv and ensurepip modules",
};

/// Makes sure that `clamber` finds a device.
pub fn ensure_opencl(clamber: &Path) -> Result<()> {
    let mut probe = Command::new(clamber);
    probe.arg("devices");
    OPENCL.ensure(&mut probe)
}

pub fn ensure_python() -> Result<()> {
    PYTHON.ensure(Command::new("python3").args(["-c", "import venv, ensurepip"]))
}

impl Requirement {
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
        let packages = debian_packages.join(" ");
        eprintln!("This task needs {what} and found none. Installing {packages} with apt-get.");
        // One unreachable source fails the update, though the packages may come from another.
        if let Err(error) = run(apt_get().arg("update")) {
            eprintln!("warning: {error:#}");
        }
        run(apt_get()
            .args(["install", "--yes", "--no-install-recommends"])
            .args(*debian_packages))
        .with_context(|| format!("as root, run `apt-get install {packages}` and try again"))?;
        run(probe).with_context(|| format!("{packages} are installed, but do not work"))
    }
}

fn apt_get() -> Command {
    let user = Command::new("id").arg("-u").output();
    let is_root = user.is_ok_and(|output| output.stdout.trim_ascii() == b"0");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]);
    command
}
