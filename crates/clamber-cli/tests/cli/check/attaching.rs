//! Getting the real layer into a program, wherever the files are and whichever loader comes first.

use std::fs;
use std::process::Command;

use crate::programs::python;
use crate::{BINARY, TestDir};

/// Exits 0 if it has a platform.
const PROGRAM: &str = "
int clGetPlatformIDs(unsigned, void *, unsigned *);
int main(void) { unsigned count; return clGetPlatformIDs(0, 0, &count) != 0; }";

/// Like the CUDA toolkit's loader, it works and knows nothing of layers.
const LAYERLESS_LOADER: &str = "
int clGetPlatformIDs(unsigned room, void *out, unsigned *count) { *count = 1; return 0; }";

/// Like ocl-icd 2.2.14, it takes its layer from `OCL_ICD_LAYERS`.
const OLD_LOADER: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
typedef int Get(unsigned, void *, unsigned *);
static int own(unsigned room, void *out, unsigned *count) { *count = 1; return puts("old") < 0; }
int clGetPlatformIDs(unsigned room, void *out, unsigned *count) {
    Get *beneath[149] = {own}, **table = beneath;
    int (*init)(unsigned, Get **, unsigned *, Get ***) =
        dlsym(dlopen(getenv("OCL_ICD_LAYERS"), RTLD_NOW), "clInitLayer");
    unsigned entries;
    return init(149, beneath, &entries, &table) || table[0](room, out, count);
}"#;

/// A driver whose platform is called NAME, and has one device of the type TYPE.
const DRIVER: &str = r#"
#include <stdio.h>
#include <string.h>
int clGetPlatformInfo(void *platform, unsigned what, size_t room, char *out, size_t *size) {
    const char *text = what == 0x904 ? "cl_khr_icd" : NAME;
    if (size) *size = strlen(text) + 1;
    return out && snprintf(out, room, "%s", text) < 0;
}
static int devices(void *platform, unsigned long type, unsigned room, void *out, unsigned *count) {
    return (*count = (type & TYPE) != 0) ? 0 : -1;
}
static void *table[256] = {0, clGetPlatformInfo, devices}, *platform = table;
static int platforms(unsigned room, void **out, unsigned *count) {
    if (out) *out = &platform;
    if (count) *count = 1;
    return 0;
}
void *clGetExtensionFunctionAddress(const char *name) {
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : platforms;
}"#;

impl TestDir {
    fn with_layerless_loader(options: &str) -> Self {
        Self::with_loader(LAYERLESS_LOADER, options)
    }

    /// A directory with a loader in `cuda/lib64`, and `app` linked to it with `options`.
    fn with_loader(source: &str, options: &str) -> Self {
        let dir = Self::new();
        let loader = "cuda/lib64/libOpenCL.so.1";
        fs::create_dir_all(dir.path("cuda/lib64")).unwrap();
        let library = format!("cc loader.c -shared -fPIC -Wl,-soname,libOpenCL.so.1 -o {loader}");
        dir.compile(source, &library);
        dir.compile(PROGRAM, &format!("cc app.c {loader} -o app{options}"));
        dir.write("wrapper.sh", "./app");
        dir
    }
}

const RPATH: &str = " -Wl,--disable-new-dtags,-rpath,$ORIGIN/cuda/lib64";
const RUNPATH: &str = " -Wl,--enable-new-dtags,-rpath,$ORIGIN/cuda/lib64";

#[test]
fn a_loader_that_ignores_layers_is_put_second() {
    let on_the_path = &[("LD_LIBRARY_PATH", "cuda/lib64")][..];
    for (linking, environment, command) in [
        ("", on_the_path, "./app"),
        ("", on_the_path, "sh wrapper.sh"),
        (RPATH, &[], "./app"),
        (RPATH, &[], "env A=1 ./app"),
        (RUNPATH, &[], "./app"),
        (RUNPATH, &[("CUDA_HOME", "cuda")], "sh wrapper.sh"),
    ] {
        TestDir::with_layerless_loader(linking)
            .run_with(environment, &format!("check -- {command}"))
            .assert_ended(0, &["no findings; 0 launches checked\n"]);
    }
}

#[test]
fn a_loader_with_the_older_variable_serves_every_tool() {
    let dir = TestDir::with_loader(OLD_LOADER, "");
    for tool in ["check", "profile", "run"] {
        let environment = [("LD_LIBRARY_PATH", "cuda/lib64")];
        let outcome = dir.run_with(&environment, &format!("{tool} -- sh wrapper.sh"));
        outcome.assert_ended(0, &[]);
        assert_eq!(outcome.stdout, "old\n");
    }
}

#[test]
fn where_it_cannot_be_foreseen_the_advice_works() {
    let dir = TestDir::with_layerless_loader(RPATH);
    let outcome = dir.run_with(&[], "check -- sh wrapper.sh");
    outcome.assert_failed(125, "LD_PRELOAD=");
    let (_, loader) = outcome.stderr.split_once("LD_PRELOAD=").unwrap();
    let preload = [("LD_PRELOAD", loader.trim_end_matches(".\n"))];
    dir.run_with(&preload, "check -- sh wrapper.sh")
        .assert_ended(0, &["no findings"]);
}

#[test]
fn a_pyopencl_wheel_keeps_its_own_loader() {
    let dir = TestDir::with_layerless_loader("");
    let script = "import pyopencl\npyopencl.get_platforms()\nprint(open('/proc/self/maps').read())";
    dir.write("app.py", script);
    dir.write("wrapper.sh", "\"$PYTHON\" app.py");
    let python = python();
    // The driver under test may need what is there.
    let inherited = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let libraries = format!("cuda/lib64:{inherited}");
    let environment = [("LD_LIBRARY_PATH", &*libraries), ("PYTHON", &python)];
    let outcome = dir.run_with(&environment, "check -- sh wrapper.sh");
    outcome.assert_ended(0, &["no findings"]);
    assert!(outcome.stdout.contains("/libOpenCL-"));
    assert!(!outcome.stdout.contains("/libOpenCL.so"));
}

/// The names of the platforms that a Python `script` prints, with three drivers listed.
fn platforms_seen_by(script: &str) -> String {
    let dir = TestDir::with_layerless_loader("");
    let listed = [("b", 2), ("gpu", 4), ("a", 2)].map(|(name, kind)| {
        let source = format!("#define NAME \"{name}\"\n#define TYPE {kind}{DRIVER}");
        dir.compile(
            &source,
            &format!("cc driver.c -shared -fPIC -Wl,-Bsymbolic -o lib{name}.so"),
        );
        format!("./lib{name}.so")
    });
    dir.write("app.py", script);
    dir.write("wrapper.sh", "\"$PYTHON\" app.py");
    fs::create_dir(dir.path("none")).unwrap();
    let environment = [
        ("LD_LIBRARY_PATH", "cuda/lib64"),
        ("OCL_ICD_FILENAMES", &listed.join(":")),
        ("OCL_ICD_VENDORS", "none"),
        ("PYTHON", &python()),
    ];
    let outcome = dir.run_with(&environment, "check -- sh wrapper.sh");
    outcome.assert_ended(0, &[]);
    outcome.stdout
}

#[test]
fn platforms_keep_the_order_of_the_replaced_loader() {
    let script = "
from ctypes import *
cl, platforms, name = CDLL('libOpenCL.so.1'), (c_void_p * 3)(), create_string_buffer(9)
cl.clGetPlatformIDs(3, platforms, None)
for platform in platforms:
    cl.clGetPlatformInfo(c_void_p(platform), 0x902, c_size_t(9), name, None)
    print(name.value.decode())";
    assert_eq!(platforms_seen_by(script), "b\ngpu\na\n");
}

#[test]
fn a_pyopencl_wheel_still_gets_gpus_first() {
    let script = "import pyopencl\nfor it in pyopencl.get_platforms(): print(it.name)";
    assert_eq!(platforms_seen_by(script), "gpu\nb\na\n");
}

#[test]
fn the_users_search_paths_are_kept() {
    let dir = TestDir::with_script("send attached; echo $OPENCL_LAYERS; echo $PYTHONPATH");
    let environment = [("OPENCL_LAYERS", "a.so:b.so"), ("PYTHONPATH", "mine")];
    let stdout = dir.run_with(&environment, "check sh app.sh").stdout;
    let (layers, python) = stdout.split_once('\n').unwrap();
    assert!(layers.ends_with(".so:a.so:b.so"), "{layers}");
    assert_eq!(python, "mine\n");
}

#[test]
fn a_relative_path_to_clang_outlasts_a_change_of_directory() {
    let dir = TestDir::with_script("send attached; cd /; \"$CLAMBER_CLANG\" --version");
    let clang = clamber_instrument::Clang::find().unwrap();
    std::os::unix::fs::symlink(clang.path(), dir.path("my-clang")).unwrap();
    dir.run_with(&[("CLAMBER_CLANG", "./my-clang")], "check sh app.sh")
        .assert_ended(0, &[]);
}

#[test]
fn any_cache_and_temporary_directory_will_do() {
    let dir = TestDir::with_layerless_loader(RPATH);
    dir.write("a file", "");
    for directory in ["plain", "with space", "with:colon"] {
        fs::create_dir(dir.path(directory)).unwrap();
    }
    for directory in ["plain", "with space", "with:colon", "a file/below"] {
        let environment = [("CLAMBER_CACHE_DIR", directory), ("TMPDIR", directory)];
        dir.run_with(&environment, "check ./app")
            .assert_ended(0, &["no findings"]);
    }
    let left = fs::read_dir(dir.path("plain")).unwrap().flatten();
    let mut left = left.map(|file| file.file_name().into_string().unwrap());
    assert!(!left.any(|name| name.starts_with("clamber-")));
}

#[test]
fn a_lone_binary_unpacks_its_layer_and_mends_a_damaged_one() {
    let dir = TestDir::with_layerless_loader("");
    // Copied by another process: a file that this one had open for writing could not be run.
    let copy = Command::new("cp").arg(BINARY).arg(dir.path("")).status();
    assert!(copy.unwrap().success());
    for _ in 0..2 {
        let output = Command::new(dir.path("clamber"))
            .current_dir(dir.path(""))
            .env("CLAMBER_CACHE_DIR", "cache")
            .args(["check", "./app"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let layers = fs::read_dir(dir.path("cache/layers")).unwrap();
        let layers: Vec<_> = layers.flatten().collect();
        assert_eq!(layers.len(), 1);
        fs::write(layers[0].path(), "damaged").unwrap();
    }
}
