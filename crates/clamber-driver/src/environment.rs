//! The part of the environment that changes what a driver's compiler makes.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Variables whose value some driver adds to the options of every build.
const ADDED_OPTIONS: [&str; 8] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "InjectApiBuildOptions",
    "InjectInternalBuildOptions",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
];

/// Variables through which drivers take another target.
const TARGET_SETTINGS: [&str; 6] = [
    "POCL_LLVM_CPU_NAME",
    "POCL_KERNELLIB_NAME",
    "POCL_WORK_GROUP_METHOD",
    "HSA_OVERRIDE_GFX_VERSION",
    "CL_CONFIG_CPU_TARGET_ARCH",
    "RUSTICL_FEATURES",
];

/// The options that any driver may be adding to builds. That includes earlier values of the
/// variables, which a driver may have kept.
pub fn added_options() -> String {
    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    for value in ADDED_OPTIONS.iter().filter_map(|name| env::var(name).ok()) {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen.join(" ")
}

/// The values of all those variables, or `None` from the first call that finds one changed.
///
/// A driver may read such a variable as it starts, at each build, or until it finds it set. So
/// after a change, even one that is undone, only the driver knows which value it goes by.
pub fn compiler_settings() -> Option<&'static [String]> {
    static FIRST: OnceLock<Vec<String>> = OnceLock::new();
    static HAVE_CHANGED: AtomicBool = AtomicBool::new(false);
    let names = ADDED_OPTIONS.iter().chain(&TARGET_SETTINGS);
    let current = Vec::from_iter(names.map(|name| env::var(name).unwrap_or_default()));
    let first = FIRST.get_or_init(|| current.clone());
    if *first != current {
        HAVE_CHANGED.store(true, Ordering::Relaxed);
    }
    (!HAVE_CHANGED.load(Ordering::Relaxed)).then_some(first)
}

/// Notes the values, at a point where a driver or a worker takes them up.
pub fn note_compiler_settings() {
    compiler_settings();
}
