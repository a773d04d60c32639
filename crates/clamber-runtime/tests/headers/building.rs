//! The headers as text: what they need, and what they take from the user's namespace.

use std::fs;

use clamber_runtime::internal::{HEADERS, tokens, without_comments};
use clamber_runtime::{Result, Source};

use crate::{DEVICE, has_64_bit_atomics};

const KERNEL: &str = "kernel void k(global int *out) { *out = 1; }";

fn include(name: &str) -> String {
    format!("#include <{name}>\n")
}

/// The names of the headers that the device can build.
fn usable() -> impl Iterator<Item = &'static str> {
    let names = HEADERS.iter().map(|header| header.name);
    names.filter(|&name| name != "clamber/argmin.h" || has_64_bit_atomics())
}

#[test]
fn every_file_is_embedded() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/include/clamber")).unwrap();
    let names = files.map(|file| format!("clamber/{}", file.unwrap().file_name().display()));
    let mut names: Vec<_> = names.collect();
    names.sort();
    assert_eq!(names, Vec::from_iter(HEADERS.iter().map(|it| it.name)));
}

#[test]
fn each_builds_alone_as_opencl_c_1_2_without_a_warning() -> Result<()> {
    for name in usable() {
        let source = Source::new(include(name) + KERNEL).option("-cl-std=CL1.2");
        let program = DEVICE.build(&source)?;
        assert!(!program.log().contains("warning"), "{}", program.log());
    }
    Ok(())
}

#[test]
fn a_section_under_an_if_builds_without_a_warning_and_leaves_it_its_else() -> Result<()> {
    let program = DEVICE.build(&Source::new(
        "#include <clamber/lock.h>
         kernel void k(global uint *lock, volatile global uint *counts) {
             const bool is_chosen = get_global_id(0) % 4 == 0;
             if (is_chosen) CLAMBER_CRITICAL(lock) { counts[0] += 1; }
             if (is_chosen) CLAMBER_CRITICAL(lock) counts[1] += 1;
             else atomic_inc(counts + 2);
         }",
    ))?;
    assert!(!program.log().contains("warning"), "{}", program.log());
    let (mut lock, mut counts) = (DEVICE.zeros::<u32>(1)?, DEVICE.zeros::<u32>(3)?);
    let launch = program.kernel("k")?.launch(256);
    // SAFETY: the kernel uses one word of `lock` and three of `counts`.
    unsafe { launch.arg(&mut lock).arg(&mut counts).run()? };
    assert_eq!(counts.to_vec()?, [64, 64, 192]);
    Ok(())
}

#[test]
fn all_build_together_twice_and_leave_the_users_lines_numbered() {
    let includes: String = usable().map(include).collect();
    let text = includes.repeat(2) + "kernel void k(global int *out) { *out = oops; }";
    let error = DEVICE.build(&Source::new(text)).unwrap_err().to_string();
    let place = format!("source.cl:{}:41: error:", 2 * usable().count() + 1);
    assert!(error.contains(&place), "{error}");
    assert_eq!(error.matches("error:").count(), 1, "{error}");
}

#[test]
fn every_macro_has_the_prefix() {
    for header in HEADERS {
        let code = without_comments(header.text);
        for definition in code.lines().filter_map(|it| it.strip_prefix("#define ")) {
            let name = tokens(definition).next().unwrap();
            assert!(name.to_lowercase().starts_with("clamber_"), "{name}");
        }
    }
}
