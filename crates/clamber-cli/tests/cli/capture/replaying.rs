//! `clamber replay`, with changes.

use std::fs;
use std::path::Path;

use super::Scenes;

#[test]
fn changes_are_applied_and_differences_shown() {
    let dir = Scenes::with_kernel("float", "#define SCALE 2", "out[i] = SCALE * (i + 1);");
    dir.capture("python scenes.py kernel float32 96 16");
    dir.write(
        "edited.cl",
        dir.read("kernel.cl").replace("i + 1", "i + 1 + (i == 70)"),
    );
    for (arguments, status, part) in [
        (
            "--source edited.cl",
            1,
            "1 of 96 elements of `out` differs, by up to 2 (relative error 0.0139)",
        ),
        ("--source edited.cl", 1, "out[70]: 142.0 saved, 144.0 now"),
        ("--source edited.cl --atol 2", 0, "within the tolerance"),
        ("--source edited.cl --ignore out", 0, "is the same"),
        ("--options '-D SCALE=2.00001f'", 0, "within the tolerance"),
        ("--options '-D SCALE=2.00001f' --rtol 0", 1, "96 of 96"),
        ("--options '-D SCALE=2.002f'", 1, "relative error 0.000999"),
        ("--options '-D SCALE=NAN'", 1, "infinite or NaN"),
        ("--options '-D SCALE=]'", 2, "source.cl:4:"),
        ("--local-size 32,1,1", 0, "local size 32"),
        ("--local-size 64", 2, "does not divide the global size 96"),
        ("--local-size 4,4", 2, "dimensions"),
        ("--global-size 90", 2, "Choose another with `--local-size`"),
        ("--global-size 80", 1, "16 of 96"),
        ("--ignore other", 2, "in, out, counter"),
        ("--device nonesuch", 2, "nonesuch"),
    ] {
        dir.expect(
            &format!("clamber replay caps/0001-k {arguments}"),
            status,
            &[part],
        );
    }
    dir.assert_exports(
        "caps/0001-k --source edited.cl --local-size 8",
        1,
        "out[70]: 142",
    );
}

#[test]
fn an_ignored_argument_hides_no_other_that_overlaps_it() {
    let dir = Scenes::new();
    dir.capture("python scenes.py aliases");
    let source = dir.read("caps/0001-shift/source.cl");
    dir.write(
        "edited.cl",
        source.replace("low[i + 1024] = i", "low[i + 1024] = i + 1"),
    );
    let replay = "clamber replay caps/0001-shift --source edited.cl --ignore far,low,again";
    dir.expect(replay, 1, &["high[0]: 0 saved, 1 now"]);
    dir.expect(&format!("{replay},high"), 0, &["nothing was compared"]);
}

#[test]
fn numbers_and_arrays_can_be_edited() {
    let dir = Scenes::new();
    dir.capture("python scenes.py values");
    let file = "caps/0001-move/launch.json";
    let mut launch = dir.read_json(file);
    launch["arguments"][9]["value"] = 0.into();
    dir.write(file, launch.to_string());
    dir.expect(
        "clamber replay caps/0001-move",
        1,
        &["of `raw` differ", "0.0 now"],
    );

    launch["memory"][1]["before"]["blake3"].take();
    dir.write(file, launch.to_string());
    fs::remove_file(dir.path("caps/0001-move/table.before.npy")).unwrap();
    dir.assert_python("np.save('caps/0001-move/table.before.npy', np.full(1024, 777, 'f4'))");
    dir.expect(
        "clamber replay caps/0001-move",
        1,
        &["halves[0]: ", "777.0 now"],
    );
}

#[test]
fn a_replay_can_be_checked_and_profiled() {
    let dir = Scenes::new();
    dir.capture("python scenes.py values");
    dir.expect(
        "clamber check -- clamber replay caps/0001-move",
        0,
        &["no findings; 1 launch checked"],
    );
    dir.expect(
        "clamber profile --report report.json -- clamber replay caps/0001-move",
        0,
        &[],
    );
    assert_eq!(
        dir.read_json("report.json")["profile"]["kernels"][0]["name"],
        "move"
    );
}

#[test]
fn a_capture_of_the_first_version_replays() {
    let stored =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../clamber-capture/tests/capture/launch-v1");
    let dir = Scenes::new();
    assert!(
        fs::read_to_string(stored.join("launch.json"))
            .unwrap()
            .contains("\"version\": 1,")
    );
    dir.expect(
        &format!("clamber replay '{}'", stored.display()),
        0,
        &["the output is the same"],
    );
}

#[test]
fn text_in_a_capture_stays_text_in_an_export() {
    let dir = Scenes::with_kernel("int", "", "out[i] = in[i];");
    dir.capture("python scenes.py kernel int32 64 16");
    let hostile = "\"\"\"); __import__('os').mkdir('ran') # */ ??/ %n \\ \u{1b}[2J é\n#error \"";
    let mut launch = dir.read_json("caps/0001-k/launch.json");
    for pointer in [
        "/device/name",
        "/arguments/1/name",
        "/memory/1/name",
        "/launched_from",
    ] {
        *launch.pointer_mut(pointer).unwrap() = hostile.into();
    }
    dir.write("caps/0001-k/launch.json", launch.to_string());
    let comment = format!("// {}\n", hostile.replace(['\n', '?'], " "));
    dir.write(
        "edited.cl",
        comment + &dir.read("kernel.cl").replace("in[i]", "-1"),
    );
    dir.assert_exports("caps/0001-k --source edited.cl", 1, "__import__('os')");
    assert!(!dir.path("ran").exists() && !dir.path("caps/0001-k/ran").exists());
    let shown = dir.expect("clamber replay caps/0001-k --source edited.cl", 1, &[]);
    assert!(!shown.stderr.contains('\u{1b}'));
}
