//! The OpenCL driver that the tests run on.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::shell::{self, root, target_directory};
use crate::{rusticl, setup};

const VENDORS: &str = "OCL_ICD_VENDORS";
const DEVICE: &str = "CLAMBER_DEVICE";

/// What points a program at one device.
#[derive(Default)]
pub struct Driver {
    variables: Vec<(&'static str, OsString)>,
    /// Takes a command as its arguments, and runs it where the driver can be loaded.
    runner: Option<PathBuf>,
}

impl Driver {
    /// The driver that `--driver` names, or else the system's. Prints the device that it gives.
    pub fn choose(name: Option<&OsStr>, clamber: &Path) -> Result<Self> {
        let mut driver = match name {
            None => Self::default(),
            Some(name) => Self::named(name, clamber)
                .with_context(|| format!("--driver {}", name.display()))?,
        };
        let device = driver.device(clamber)?;
        let [name, platform, version] = ["name", "platform", "driver_version"]
            .map(|key| device[key].as_str().unwrap_or_default());
        eprintln!("The tests run on {name} ({platform} {version}).");
        driver.variables.push((DEVICE, name.into()));
        Ok(driver)
    }

    /// Starts a command that runs `program` on the driver.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(self.runner.as_deref().unwrap_or(program));
        if self.runner.is_some() {
            command.arg(program);
        }
        self.with_variables(command)
    }

    /// Starts `cargo test` for the workspace, whose tests run on the driver.
    pub fn cargo_test(&self) -> Command {
        let mut cargo = shell::cargo();
        cargo.args(["test", "--workspace"]);
        if let Some(runner) = &self.runner {
            let runner = Value::from(runner.to_string_lossy());
            cargo.arg(format!("--config=target.'cfg(all())'.runner=[{runner}]"));
        }
        self.with_variables(cargo)
    }

    fn with_variables(&self, mut command: Command) -> Command {
        if self.variables.iter().any(|(name, _)| *name == VENDORS) {
            // It would add drivers. An empty value corrupts the heap of PyOpenCL's own loader.
            command.env_remove("OCL_ICD_FILENAMES");
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    fn of<const N: usize>(variables: [(&'static str, OsString); N]) -> Self {
        Self {
            variables: variables.into(),
            runner: None,
        }
    }

    fn named(name: &OsStr, clamber: &Path) -> Result<Self> {
        let driver = match name.to_str() {
            // It is chosen by name, so it also works with the CUDA toolkit's loader.
            Some("nvidia") => {
                let vendors = vendors_of(b"libnvidia-opencl.so.1")?;
                return Ok(Self::of([(VENDORS, vendors), (DEVICE, "NVIDIA".into())]));
            }
            Some("pocl-7") => Self::from_conda("pocl-7", "pocl-cpu=7.1")?,
            Some("intel") => Self::from_conda("intel", "intel-opencl-rt")?,
            Some("rusticl") => Self {
                runner: rusticl::install(&drivers_directory()?.join("rusticl"))?,
                variables: vec![
                    (VENDORS, vendors_of(rusticl::LIBRARY.as_bytes())?),
                    ("RUSTICL_ENABLE", "llvmpipe".into()),
                    // Some tests need doubles, which it offers only on request.
                    ("RUSTICL_FEATURES", "fp64".into()),
                ],
            },
            _ => Self::at(name.as_ref())?,
        };
        let mut probe = driver.command(clamber);
        probe.arg("devices");
        let empty = drivers_directory()?.join("none");
        fs::create_dir_all(&empty)?;
        ensure!(
            !shell::succeeds(probe.env(VENDORS, folder(&empty))),
            "the OpenCL loader ignores {VENDORS}, as the CUDA toolkit's does. \
             Put ocl-icd's libOpenCL.so.1 first in LD_LIBRARY_PATH"
        );
        Ok(driver)
    }

    /// A folder of `.icd` files, one such file, or a driver's library.
    fn at(path: &Path) -> Result<Self> {
        let path = path::absolute(path)?;
        let vendors = if path.is_dir() {
            folder(&path)
        } else if !path.exists() {
            bail!("no such file; the drivers known by name are pocl-7, intel, rusticl and nvidia");
        } else if path.extension().is_some_and(|extension| extension == "icd") {
            vendors_of(&fs::read(path)?)?
        } else {
            vendors_of(path.as_os_str().as_encoded_bytes())?
        };
        Ok(Self::of([(VENDORS, vendors)]))
    }

    fn from_conda(name: &str, package: &str) -> Result<Self> {
        let prefix = drivers_directory()?.join(name);
        setup::ensure_conda_package(&prefix, package)?;
        // A C++ program, such as PyOpenCL, would load the system's C++ library before the driver,
        // which then fails to load if it needs a newer one. The prefix's other libraries stay out.
        let libraries = prefix.join("c++");
        fs::create_dir_all(&libraries)?;
        let library = "libstdc++.so.6";
        if !libraries.join(library).exists() {
            fs::copy(prefix.join("lib").join(library), libraries.join(library))?;
        }
        let others = std::env::var_os("LD_LIBRARY_PATH").filter(|paths| !paths.is_empty());
        let others = others.iter().flat_map(std::env::split_paths);
        let search = std::env::join_paths([libraries].into_iter().chain(others))?;
        let vendors = folder(&prefix.join("etc/OpenCL/vendors"));
        Ok(Self::of([(VENDORS, vendors), ("LD_LIBRARY_PATH", search)]))
    }

    /// The device that Clamber picks, as `clamber devices` describes it, once it has built a kernel.
    fn device(&self, clamber: &Path) -> Result<Value> {
        let mut build = self.command(clamber);
        build.arg("build").arg(root().join(setup::SOUND_KERNEL));
        let built = build.output()?;
        let summary = String::from_utf8_lossy(&built.stderr);
        ensure!(
            built.status.success(),
            "the driver gives no device that builds a kernel\n{}",
            summary.trim_end()
        );
        let listed = self.command(clamber).args(["devices", "--json"]).output()?;
        let devices: Vec<Value> = serde_json::from_slice(&listed.stdout)?;
        let was_used = |name: &str| summary.contains(&format!(" for {name} in "));
        let mut devices = devices.into_iter();
        devices
            .find(|device| device["name"].as_str().is_some_and(was_used))
            .context("`clamber build` names no device that `clamber devices` lists")
    }
}

fn drivers_directory() -> Result<PathBuf> {
    Ok(target_directory()?.join("drivers"))
}

/// A folder that registers only `library`.
fn vendors_of(library: &[u8]) -> Result<OsString> {
    let vendors = drivers_directory()?.join("vendors");
    fs::create_dir_all(&vendors)?;
    fs::write(vendors.join("only.icd"), library)?;
    Ok(folder(&vendors))
}

/// Some loaders need the final slash.
fn folder(path: &Path) -> OsString {
    path.join("").into()
}
