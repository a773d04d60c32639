//! Mesa's Rusticl, on its CPU device llvmpipe.
//!
//! Debian 12's is too old, and Debian 13's needs a newer C library. So on Debian 12, the newer
//! release's packages are unpacked in a folder, which each test sees laid over `/usr`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{setup, shell};

pub const LIBRARY: &str = "libRusticlOpenCL.so.1";
pub const PACKAGE: &str = "mesa-opencl-icd";

/// Runs its arguments. The mount is private to them, and ends with them.
const RUNNER: &str = r#"#!/usr/bin/env -S unshare --mount sh -e
(cd "$(dirname "$0")" && mount -t overlay overlay -o lowerdir=usr:/usr /usr)
exec "$@"
"#;

/// Installs it, and returns the program that the tests must be run through, if they need one.
pub fn install(tree: &Path) -> Result<Option<PathBuf>> {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    if !release.contains("VERSION_CODENAME=bookworm") {
        return setup::ensure_rusticl().map(|()| None);
    }
    let runner = tree.join("run");
    if !runner.exists() {
        unpack_debian_13(tree)?;
        fs::write(&runner, RUNNER)?;
        shell::run(Command::new("chmod").arg("+x").arg(&runner))?;
    }
    shell::run(Command::new(&runner).arg("true"))
        .context("on Debian 12 this driver needs root, to mount an overlay")?;
    Ok(Some(runner))
}

/// Unpacks the package and all that it depends on. apt works on lists of its own for this.
fn unpack_debian_13(tree: &Path) -> Result<()> {
    let state = tree.join("apt");
    let archives = state.join("archives");
    fs::create_dir_all(state.join("lists/partial"))?;
    fs::create_dir_all(archives.join("partial"))?;
    fs::write(state.join("status"), "")?;
    let key = "signed-by=/usr/share/keyrings/debian-archive-keyring.gpg";
    let source = format!("deb [{key}] {} trixie main\n", mirror()?);
    fs::write(state.join("sources.list"), source)?;
    let apt_get = || {
        let mut command = Command::new("apt-get");
        for (option, path) in [
            ("Etc::SourceList", "sources.list"),
            ("Etc::SourceParts", "lists/partial"),
            ("State", ""),
            ("State::status", "status"),
            ("Cache", ""),
        ] {
            command.arg(format!("-oDir::{option}={}", state.join(path).display()));
        }
        command.arg("-qq");
        command
    };
    shell::run(apt_get().args(["update", "--error-on=any"]))?;
    let download = ["install", "--download-only", "--no-install-recommends"];
    shell::run(apt_get().args(download).arg(PACKAGE))?;
    for entry in fs::read_dir(archives)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "deb") {
            shell::run(Command::new("dpkg-deb").arg("-x").arg(path).arg(tree))?;
        }
    }
    Ok(fs::remove_dir_all(state)?)
}

/// Where the system gets Debian's packages.
fn mirror() -> Result<String> {
    let listed = Command::new("apt-get")
        .args(["indextargets", "--format", "$(REPO_URI)", "Label: Debian"])
        .output()?;
    let mirrors = String::from_utf8(listed.stdout)?;
    let first = mirrors.lines().next().map(str::to_owned);
    first.context("apt lists no mirror of Debian. Run `apt-get update` and try again")
}
