//! The part of the environment that loaders and drivers read.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Names PoCL's directory for the machine code that it makes and then loads.
pub const POCL_CACHE: &str = "POCL_CACHE_DIR";

/// Settings that keep other drivers from loading machine code from their caches.
pub const NO_DISK_CACHES: [(&str, &str); 4] = [
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("NEO_CACHE_PERSISTENT", "0"),
    ("AMD_COMGR_CACHE", "0"),
];

/// Whether a variable may tell a loader, a driver or its compiler what to load or where to write.
pub fn is_driver_variable(name: &str) -> bool {
    const FAMILIES: [&str; 14] = [
        "OCL_",
        "OPENCL_",
        "POCL_",
        "HWLOC_",
        "CUDA_",
        "AMD_",
        "HSA_",
        "ROCM_",
        "CL_CONFIG_",
        "IGC_",
        "NEO_",
        "ZE_",
        "RUSTICL_",
        "MESA_",
    ];
    // PoCL runs the linker that clang finds through `COMPILER_PATH`.
    const CLANGS: [&str; 4] = ["COMPILER_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH"];
    let is_of_family = FAMILIES.iter().any(|family| name.starts_with(family));
    (is_of_family && name != "CUDA_VISIBLE_DEVICES")
        || CLANGS.contains(&name)
        || ADDED_OPTIONS.contains(&name)
}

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
/// after a change, even one that is undone, it is not known which value the driver uses.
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

/// Records the values. Call this wherever a driver or a worker may read them.
pub fn note_compiler_settings() {
    compiler_settings();
}
