//! The part of the environment that changes what a driver's compiler makes.

use std::env;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// Variables through which drivers take more options, or another target.
const COMPILER_SETTINGS: [&str; 9] = [
    "POCL_EXTRA_BUILD_FLAGS",
    "POCL_LLVM_CPU_NAME",
    "POCL_KERNELLIB_NAME",
    "POCL_WORK_GROUP_METHOD",
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "HSA_OVERRIDE_GFX_VERSION",
    "CL_CONFIG_CPU_TARGET_ARCH",
    "RUSTICL_FEATURES",
];

/// Their values, or `None` from the first call that finds one changed.
///
/// A driver may read such a variable as it starts, at each build, or until it finds it set. So
/// after a change, even one that is undone, only the driver knows which value it goes by.
pub fn compiler_settings() -> Option<&'static [String]> {
    static FIRST: OnceLock<[String; COMPILER_SETTINGS.len()]> = OnceLock::new();
    static HAVE_CHANGED: AtomicBool = AtomicBool::new(false);
    let current = COMPILER_SETTINGS.map(|name| env::var(name).unwrap_or_default());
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
