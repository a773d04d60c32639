//! `cargo xtask package`: packages the library, and runs a program against the packages alone.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{self, cargo, root, target_directory};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result<()> {
    let crates = publishable_crates()?;
    let selection = || crates.iter().flat_map(|name| ["--package", name]);
    // The program below does the verifying. Without lock files, no registry need know the crates.
    let flags = ["--no-verify", "--exclude-lockfile", "--allow-dirty"];
    let mut package = cargo();
    package.args(["package", "--quiet"]).args(flags);
    shell::run(package.args(selection()))?;

    let packages = target_directory()?.join("package");
    let outside = tempfile::tempdir()?;
    let mut manifest = format!(
        "[package]\nname = \"user\"\nedition = \"2024\"\n\
         [profile.dev]\ndebug = false\nincremental = false\n\
         [dependencies]\nclamber = \"{VERSION}\"\n\
         [workspace]\n[patch.crates-io]\n"
    );
    for name in &crates {
        let archive = packages.join(format!("{name}-{VERSION}.crate"));
        let mut tar = Command::new("tar");
        shell::run(tar.current_dir(&outside).arg("-xzf").arg(archive))?;
        writeln!(manifest, "{name}.path = \"{name}-{VERSION}\"")?;
    }
    let path = |name| outside.path().join(name);
    fs::write(path("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), path("Cargo.lock"))?;
    fs::create_dir(path("src"))?;
    fs::copy(root().join("xtask/package/main.rs"), path("src/main.rs"))?;

    // Other projects' crates are kept between runs. Clamber's are not, since archives have fixed
    // file times, from which cargo could not tell that they changed.
    let cargo_outside = |task| {
        let mut command = cargo();
        command.current_dir(&outside).args([task, "--quiet"]);
        command.env("CARGO_TARGET_DIR", packages.join("build"));
        command
    };
    shell::run(cargo_outside("clean").args(selection()))?;
    shell::run(&mut cargo_outside("run"))
}

/// The workspace's crates that do not say `publish = false`.
fn publishable_crates() -> Result<Vec<String>> {
    let arguments = ["metadata", "--no-deps", "--format-version", "1"];
    let output = cargo().args(arguments).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{complaint}");
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let packages = metadata["packages"].as_array().context("no packages")?;
    let publishable = packages.iter().filter(|it| it["publish"].is_null());
    let names = publishable.filter_map(|it| it["name"].as_str());
    Ok(names.map(String::from).collect())
}
