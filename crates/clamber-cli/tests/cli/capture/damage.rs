//! Captures that have been damaged, or made to reach outside their folders.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::Scenes;

const FILE: &str = "caps/0001-k/launch.json";

fn captured() -> Scenes {
    let dir = Scenes::with_kernel("int", "", "out[i] = -in[i];");
    dir.capture("python scenes.py kernel int32 64 16");
    dir.write("secret.h", "#error the secret\n");
    dir
}

#[track_caller]
fn assert_refused(dir: &Scenes, cause: &str) {
    for command in ["replay", "replay --export c", "tune"] {
        let outcome = dir.expect(&format!("clamber {command} caps/0001-k"), 2, &[cause]);
        assert!(!outcome.stderr.contains("the secret"));
    }
}

#[test]
fn a_description_that_is_wrong_is_refused_with_its_cause() {
    let dir = captured();
    let (whole, outside) = (
        dir.read_json(FILE),
        dir.path("secret.h").display().to_string(),
    );
    let changes: [(&str, Value, &str); 13] = [
        ("/version", json!(2), "it has version 2"),
        ("/kernel", json!(7), "it is damaged"),
        ("/global_size", json!([0]), "a work size is 0"),
        ("/local_size", json!([4, 4]), "the local size has 2 numbers"),
        (
            "/arguments/0/memory",
            json!(9),
            "argument `in`: there is no memory 9",
        ),
        ("/arguments/0/offset", json!(u64::MAX), "does not fit"),
        ("/memory/0/bytes", json!(1_u64 << 60), "it holds 256 bytes"),
        (
            "/memory/0/element",
            json!({"of": "int32", "length": 9, "bytes": 4}),
            "do not fit",
        ),
        ("/memory/1/after", Value::Null, "must have an `after`"),
        (
            "/memory/0/before/file",
            json!("../../secret.h"),
            "leads outside",
        ),
        ("/program/units/0/source", json!(outside), "leads outside"),
        (
            "/program/units/0/options",
            json!("-include secret.h"),
            "could lead outside",
        ),
        (
            "/program/headers",
            json!(["../../../secret.h"]),
            "leads outside",
        ),
    ];
    for (pointer, value, cause) in changes {
        let mut launch = whole.clone();
        *launch.pointer_mut(pointer).unwrap() = value;
        dir.write(FILE, launch.to_string());
        assert_refused(&dir, cause);
    }
    dir.write(FILE, &whole.to_string()[..100]);
    assert_refused(&dir, "launch.json: it is damaged: EOF");
    dir.expect("clamber replay caps", 2, &["such as caps/0001-k"]);
    dir.expect("clamber replay nowhere", 2, &["nowhere: No such file"]);
}

#[test]
fn files_that_are_wrong_are_refused_with_their_names() {
    let dir = captured();
    let (array, source) = (dir.path("caps/0001-k/out.after.npy"), dir.read("kernel.cl"));
    for include in ["#include \"secret.h\"", "%: inc\\\nlude /**/ <secret.h>"] {
        dir.write("caps/0001-k/source.cl", format!("{include}\n{source}"));
        assert_refused(&dir, "which is no header of the capture");
    }
    dir.write("caps/0001-k/source.cl", source);
    let mut bytes = fs::read(&array).unwrap();
    bytes[200] ^= 1;
    fs::write(&array, &bytes).unwrap();
    assert_refused(&dir, "out.after.npy: it is damaged");

    let mut launch = dir.read_json(FILE);
    launch["memory"][1]["after"]
        .as_object_mut()
        .unwrap()
        .remove("blake3");
    dir.write(FILE, launch.to_string());
    dir.expect(
        "clamber replay caps/0001-k/launch.json",
        1,
        &["1 of 64 elements"],
    );
    fs::write(&array, &bytes[..40]).unwrap();
    assert_refused(&dir, "it ends within its header");
    fs::write(&array, [&bytes[..10], &[b'['; 400]].concat()).unwrap();
    assert_refused(&dir, "must be in C's order");
    fs::write(&array, &bytes[1..]).unwrap();
    assert_refused(&dir, "it is not a NumPy array");
    fs::remove_file(&array).unwrap();
    assert_refused(&dir, "out.after.npy: No such file");
    symlink(dir.path("secret.h"), &array).unwrap();
    assert_refused(&dir, "a link that leads outside");
}
