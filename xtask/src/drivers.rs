//! The OpenCL driver that the tests run on.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::setup;
use crate::shell::{self, root, target_directory};

const VENDORS: &str = "OCL_ICD_VENDORS";
const DEVICE: &str = "CLAMBER_DEVICE";

/// The variables that point a program at one device.
#[derive(Default)]
pub struct Driver(Vec<(&'static str, OsString)>);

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
        driver.0.push((DEVICE, name.into()));
        Ok(driver)
    }

    pub fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        if self.0.iter().any(|(name, _)| *name == VENDORS) {
            // It would add drivers. An empty value corrupts the heap of PyOpenCL's own loader.
            command.env_remove("OCL_ICD_FILENAMES");
        }
        command.envs(self.0.iter().map(|(name, value)| (name, value)))
    }

    fn named(name: &OsStr, clamber: &Path) -> Result<Self> {
        let driver = match name.to_str() {
            // It is chosen by name, so it also works with the CUDA toolkit's loader.
            Some("nvidia") => {
                let vendors = vendors_of(b"libnvidia-opencl.so.1")?;
                return Ok(Self(vec![(VENDORS, vendors), (DEVICE, "NVIDIA".into())]));
            }
            Some("pocl-7") => Self::from_conda("pocl-7", "pocl-cpu=7.1")?,
            Some("intel") => Self::from_conda("intel", "intel-opencl-rt")?,
            _ => Self::at(name.as_ref())?,
        };
        let mut probe = Command::new(clamber);
        driver.apply(probe.arg("devices"));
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
            bail!("no such file; the drivers known by name are pocl-7, intel and nvidia");
        } else if path.extension().is_some_and(|extension| extension == "icd") {
            vendors_of(&fs::read(path)?)?
        } else {
            vendors_of(path.as_os_str().as_encoded_bytes())?
        };
        Ok(Self(vec![(VENDORS, vendors)]))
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
        Ok(Self(vec![(VENDORS, vendors), ("LD_LIBRARY_PATH", search)]))
    }

    /// The device that Clamber picks, as `clamber devices` describes it, once it has built a kernel.
    fn device(&self, clamber: &Path) -> Result<Value> {
        let mut build = Command::new(clamber);
        build.arg("build").arg(root().join(setup::SOUND_KERNEL));
        let built = self.apply(&mut build).output()?;
        let summary = String::from_utf8_lossy(&built.stderr);
        ensure!(
            built.status.success(),
            "the driver gives no device that builds a kernel\n{}",
            summary.trim_end()
        );
        let mut list = Command::new(clamber);
        let listed = self.apply(list.args(["devices", "--json"])).output()?;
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
