//! What is captured, and that it stands alone.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::Scenes;

#[test]
fn values_and_memory_are_saved_with_their_types() {
    let dir = Scenes::new();
    assert_eq!(dir.capture("python scenes.py values"), ["0001-move"]);
    dir.assert_python(
        "expected = np.load('expected.npz')
load = lambda name: np.load(f'caps/0001-move/{name}.npy')
for moment in 'before', 'after':
    particles = load(f'particles.{moment}')
    assert particles.dtype.names == ('tag', 'position', 'weights') and (particles['tag'] == 7).all()
    assert (particles['position'] == expected[moment]).all()
assert (particles['weights'][:, 1] == 2**62 + 1).all()
table = expected['table']
for name, want in ('table.before', table), ('halves.after', table.astype('f2')), ('raw.after', table * np.float32(0.1)):
    assert load(name).dtype == want.dtype and np.array_equal(load(name), want), name",
    );
    let launch = dir.read_json("caps/0001-move/launch.json");
    assert!(
        launch["launched_from"]
            .as_str()
            .unwrap()
            .starts_with("scenes.py:")
    );
    assert_eq!(launch["arguments"][9]["value"], "0.1");
    dir.assert_repeats("caps/0001-move");
}

#[test]
fn buffers_that_overlap_still_do() {
    let dir = Scenes::new();
    assert_eq!(dir.capture("python scenes.py aliases"), ["0001-shift"]);
    dir.assert_python("assert [len(np.load(f'caps/0001-shift/{it}.after.npy')) for it in ('low', 'far')] == [3072, 1024]");
    dir.assert_repeats("caps/0001-shift");
    dir.capture("python scenes.py orphans");
    dir.assert_python(
        "assert (np.load('caps/0002-sum/low.before.npy') == np.arange(1024, 4096)).all()",
    );
    dir.assert_repeats("caps/0002-sum");
}

#[test]
fn images_and_samplers_are_saved() {
    let dir = Scenes::new();
    assert_eq!(dir.capture("python scenes.py images"), ["0001-blend"]);
    dir.assert_python(
        "assert np.array_equal(np.load('caps/0001-blend/to.after.npy'), np.load('expected.npy'))",
    );
    dir.assert_repeats("caps/0001-blend");
}

#[test]
fn pointers_in_shared_memory_are_followed_and_moved() {
    let dir = Scenes::in_c();
    assert_eq!(dir.capture("./app list"), ["0001-walk"]);
    assert_eq!(
        dir.read_json("caps/0001-walk/launch.json")["memory"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    dir.assert_repeats("caps/0001-walk");
}

#[test]
fn headers_are_kept_as_they_were_at_the_build() {
    let dir = Scenes::in_c();
    assert_eq!(dir.capture("./app headers"), ["0001-sum"]);
    assert_eq!(
        dir.list("caps/0001-sum/include"),
        ["2-same.h", "deep.h", "same.h"]
    );
    fs::rename(dir.path("caps/0001-sum"), dir.path("a moved one")).unwrap();
    dir.write("same.h", "#error the working directory was searched");
    dir.expect("clamber replay 'a moved one'", 0, &["is the same"]);
    dir.expect(
        "clamber replay 'a moved one' --options -DTWO=21",
        1,
        &["out[0]: 321 saved, 322 now"],
    );
    dir.expect(
        "clamber replay 'a moved one' --options -DON_THE_HOST",
        2,
        &["does not have <absent.h>"],
    );
    dir.assert_exports("'a moved one'", 0, "the output matches");
}

#[test]
fn units_that_are_linked_keep_their_own_options() {
    let dir = Scenes::in_c();
    assert_eq!(dir.capture("./app linked"), ["0001-call"]);
    dir.assert_repeats("caps/0001-call");
}

#[test]
fn a_cached_binary_is_saved_as_its_source_if_that_can_be_found() {
    let dir = Scenes::in_c();
    let capture = |cache: &str, scene: &str, status| {
        let cache = dir.path(cache).display().to_string();
        dir.expect(
            &format!("CLAMBER_CACHE_DIR={cache} clamber capture -o caps ./app {scene}"),
            status,
            &[],
        );
    };
    capture("one", "store_binary", 67);
    fs::remove_dir_all(dir.path("headers")).unwrap();
    capture("one", "load_binary", 0);
    assert!(dir.read("caps/0001-sum/source.cl").contains("ONE + TWO"));
    dir.expect(
        "clamber replay caps/0001-sum --options -cl-opt-disable",
        0,
        &[],
    );
    capture("other", "load_binary", 0);
    assert!(dir.list("caps/0002-sum").contains(&"program.bin".into()));
    dir.assert_repeats("caps/0002-sum");
    dir.expect(
        "clamber replay caps/0002-sum --options -DA",
        2,
        &["source is not known"],
    );
}

#[test]
fn options_choose_launches_and_equal_files_are_stored_once() {
    let dir = Scenes::new();
    assert_eq!(
        dir.capture("python scenes.py rounds"),
        ["0001-first", "0002-second"]
    );
    let file = |path: &str| {
        fs::metadata(dir.path(&format!("caps/{path}.npy")))
            .unwrap()
            .ino()
    };
    assert_eq!(
        file("0001-first/table.before"),
        file("0002-second/table.before")
    );
    assert_eq!(file("0001-first/a.after"), file("0002-second/a.before"));
    let all = dir.capture("--kernel 's*' --launch-skip 1 --launch-count 5 python scenes.py rounds");
    assert_eq!(
        all,
        ["0001-first", "0002-second", "0006-second", "0008-second"]
    );
    dir.assert_python("assert (np.load('caps/0008-second/a.after.npy') == 14).all()");
    let unknown = "clamber capture -o caps --kernel third python scenes.py rounds";
    dir.expect(
        unknown,
        67,
        &["matches none of the kernels that were launched: first, second"],
    );
}

#[test]
fn the_limit_leaves_only_whole_captures() {
    let dir = Scenes::new();
    let limited =
        "clamber capture -o caps --disk-limit 425kB --launch-count 6 python scenes.py rounds";
    dir.expect(limited, 67, &["done", "past their limit of 425 kB"]);
    assert_eq!(dir.list("caps"), ["0001-first", "0002-second"]);
    dir.expect("clamber replay caps/0002-second", 0, &[]);
}

#[test]
fn a_launch_behind_a_user_event_is_saved_before_another_queue_overwrites_it() {
    let dir = Scenes::new();
    assert_eq!(dir.capture("python scenes.py gated"), ["0001-add"]);
    dir.assert_python("assert [set(np.load(f'caps/0001-add/data.{it}.npy')) for it in ('before', 'after')] == [{5}, {7}]");
}

#[test]
fn a_crash_leaves_the_input_and_a_kill_only_whole_captures() {
    let dir = Scenes::in_c();
    dir.expect(
        "clamber capture -o caps ./app killed",
        137,
        &["`stuck` (1 launch): the program ended"],
    );
    assert_eq!(dir.list("caps"), ["0001-fine"]);
    dir.expect(
        "clamber capture -o more ./app crashes",
        134,
        &["0002-stuck, without its output"],
    );
    dir.expect(
        "clamber replay more/0002-stuck --timeout 0.5",
        3,
        &["had not ended after 500 ms"],
    );
    dir.expect(
        "clamber check -- clamber replay more/0002-stuck",
        66,
        &["no saved output"],
    );
}

#[test]
fn the_checker_saves_the_first_launch_of_each_finding() {
    let dir = Scenes::with_kernel("int", "", "out[i + 1] = in[i];");
    let check = "LAUNCHES=3 clamber check --capture caps --report report.json";
    dir.expect(
        &format!("{check} python scenes.py kernel int32 64 16"),
        66,
        &["saved in caps/0001-k"],
    );
    assert_eq!(dir.list("caps"), ["0001-k"]);
    assert!(
        dir.read_json("report.json")["findings"][0]["notes"]
            .to_string()
            .contains("caps/0001-k")
    );
    dir.expect(
        "clamber check -- clamber replay caps/0001-k",
        66,
        &["out-of-bounds", "--> caps/0001-k/source.cl:4"],
    );
    // The capture's copy is not taken for the program's own source.
    let again = "clamber check python scenes.py kernel int32 64 16";
    dir.expect(again, 66, &["--> kernel.cl:4"]);
    dir.write("known.txt", "out-of-bounds kernel=k\n");
    dir.expect(
        &format!("{check} --suppressions known.txt python scenes.py kernel int32 64 16"),
        0,
        &[],
    );
    dir.expect(&format!("{check} python scenes.py gated"), 0, &[]);
    assert_eq!(dir.list("caps"), ["0001-k"]);
}
