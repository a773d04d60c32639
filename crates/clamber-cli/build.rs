//! Builds the loader layer, a shared library that the `clamber` binary carries inside it.
//!
//! Stable cargo cannot depend on a shared library's file, so this runs a second cargo.

use std::collections::BTreeSet;
use std::env;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Names a layer that is already built, for packagers who cannot run cargo inside cargo.
const PREBUILT: &str = "CLAMBER_PREBUILT_LAYER";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let embedded = out.join("layer.so");
    // Clippy compiles and runs its own copy of this script, so a real build never sees the blank.
    if cfg!(clippy) || env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(fs::write(embedded, [])?);
    }
    let layer = match env::var_os(PREBUILT) {
        Some(path) => {
            watch(path.as_ref());
            path.into()
        }
        None => build_layer(&out)?,
    };
    fs::copy(&layer, embedded).map_err(|error| format!("{}: {error}", layer.display()))?;
    Ok(())
}

fn build_layer(out: &Path) -> Result<PathBuf> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = package.ancestors().nth(2).ok_or("no workspace")?;
    let target = env::var("TARGET")?;
    let profile = env::var("PROFILE")?;
    // The outer cargo holds the lock on its own directory. Each set of features has its own
    // `OUT_DIR`, so one beside them all saves building the layer's dependencies for each.
    let builds = out.ancestors().find(|path| path.ends_with("build"));
    let directory = builds.and_then(Path::parent).unwrap_or(out).join("layer");

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(workspace)
        .args(["build", "--package", "clamber-layer", "--lib"])
        .args(["--target", &target])
        .args((profile == "release").then_some("--release"))
        .env("CARGO_TARGET_DIR", &directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory)
        .env("CARGO_BUILD_DEP_INFO_BASEDIR", workspace)
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    if !cargo.status()?.success() {
        return Err("clamber-layer does not build".into());
    }

    let layer = (directory.join(target).join(profile)).join("libclamber_layer.so");
    watch_inputs(&fs::read_to_string(layer.with_extension("d"))?, workspace);
    Ok(layer)
}

/// Watches the sources in a makefile rule that cargo wrote, and the manifests above them.
fn watch_inputs(rule: &str, workspace: &Path) {
    // Spaces separate paths unless they are escaped, and no path holds a NUL.
    let rule = rule.replace("\\ ", "\0");
    let mut inputs = BTreeSet::from([workspace.join("Cargo.lock")]);
    for word in rule.split_whitespace().skip(1) {
        let source = workspace.join(word.replace('\0', " "));
        let above = source.ancestors().filter(|it| it.starts_with(workspace));
        inputs.extend(above.map(|directory| directory.join("Cargo.toml")));
        inputs.insert(source);
    }
    // A path that does not exist would count as changed in every build.
    for input in inputs.iter().filter(|path| path.exists()) {
        // From this package, so that a checkout that is copied with its builds watches its own files.
        watch(&Path::new("../..").join(input.strip_prefix(workspace).unwrap_or(input)));
    }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
