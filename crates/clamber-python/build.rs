//! Builds the `clamber` command into `OUT_DIR/bin`, from where maturin puts it in the wheel.
//!
//! Maturin builds one target, and stable cargo cannot depend on a binary, so this runs a second cargo.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Names a command of this version that is already built.
const PREBUILT: &str = "CLAMBER_PREBUILT_COMMAND";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    if !cfg!(feature = "command") {
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let name = match env::var_os("CARGO_CFG_WINDOWS") {
        Some(_) => "clamber.exe",
        None => "clamber",
    };
    let command = match env::var_os(PREBUILT) {
        Some(path) => path.into(),
        None => build_command(&out)?.join(name),
    };
    watch(&command);
    fs::create_dir_all(out.join("bin"))?;
    fs::copy(&command, out.join("bin").join(name))
        .map_err(|error| format!("{}: {error}", command.display()))?;
    Ok(())
}

/// Returns the directory that holds it.
fn build_command(out: &Path) -> Result<PathBuf> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = package.ancestors().nth(2).ok_or("no workspace")?;
    for input in ["crates", "Cargo.toml", "Cargo.lock"] {
        watch(&workspace.join(input));
    }
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    // The outer cargo holds the lock on its own directory.
    let builds = out.ancestors().find(|path| path.ends_with("build"));
    let directory = builds.and_then(Path::parent).unwrap_or(out).join("command");

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(workspace)
        .args(["build", "--package", "clamber-cli", "--target", &target])
        .args((profile == "release").then_some("--release"))
        .env("CARGO_TARGET_DIR", &directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory);
    if !cargo.status()?.success() {
        return Err("clamber-cli does not build".into());
    }
    Ok(directory.join(target).join(profile))
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
