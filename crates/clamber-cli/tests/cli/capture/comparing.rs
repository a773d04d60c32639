//! `clamber compare`.

use serde_json::Value;

use super::Scenes;

/// Compares a scene, which must end with `status`, and returns the report.
#[track_caller]
fn compare(dir: &Scenes, options: &str, scene: &str, status: i32, parts: &[&str]) -> Value {
    let command = format!(
        "LAUNCHES=3 clamber compare --report report.json {options} python scenes.py {scene}"
    );
    assert_eq!(dir.expect(&command, status, parts).stdout, "done\n");
    dir.read_json("report.json")
}

#[test]
fn right_programs_have_no_findings() {
    let dir = Scenes::new();
    for (scene, launches) in [
        ("values", 1),
        ("images", 1),
        ("rounds", 6),
        ("gated", 1),
        ("threads", 60),
    ] {
        let report = compare(&dir, "", scene, 0, &["no findings"]);
        assert_eq!(report["launches_checked"], launches, "{scene}");
    }
    let sum = "float sum = 0; for (int j = 0; j < 256; j++) sum += (in[j] - 50) * (in[(i + j) % 256] - 50) / 3; out[i] = sum;";
    let dir = Scenes::with_kernel("float", "", sum);
    compare(
        &dir,
        "--options -cl-fast-relaxed-math",
        "kernel float32 256 16",
        0,
        &["no findings"],
    );
}

#[test]
fn a_result_that_depends_on_the_optimiser_is_found_and_saved() {
    // The compiler may assume that the two pointers differ.
    let helper =
        "int f(global int* restrict a, global int* restrict b) { *a = 1; *b = 2; return *a; }";
    let dir = Scenes::with_kernel("int", helper, "out[i] = f(out + i, out + i + counter[0]);");
    let parts = [
        "64 of 64 elements of `out` differ, by up to 1",
        "out[0]: 1 in the program, 2 with",
        "clamber check",
    ];
    let report = compare(&dir, "--capture caps", "kernel int32 64 16", 66, &parts);
    let [finding] = &report["findings"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        (&finding["kind"], &finding["kernel"]),
        (&"result-mismatch".into(), &"k".into())
    );
    assert_eq!(finding["count"], 3);
    assert!(
        finding["locations"][0]["source"]
            .as_str()
            .unwrap()
            .ends_with("# LAUNCH")
    );
    assert_eq!(dir.list("caps"), ["0001-k"]);
    dir.expect(
        "clamber replay caps/0001-k --options -cl-opt-disable",
        1,
        &["64 of 64"],
    );
    compare(&dir, "--atol 1", "kernel int32 64 16", 0, &[]);
}

#[test]
fn a_marker_does_not_hide_errors_in_small_numbers() {
    let dir = Scenes::with_kernel(
        "float",
        "#define ERROR 0",
        "out[i] = i % 64 ? FLT_MAX : in[i] + ERROR;",
    );
    compare(
        &dir,
        "--options -DERROR=0.5f",
        "kernel float32 1024 16",
        66,
        &["16 of 1024"],
    );
}

#[test]
fn an_order_that_atomics_choose_is_told_from_other_values() {
    let body = "out[STEP * atomic_inc(counter) % 1024] = i + ERROR;";
    let dir = Scenes::with_kernel("int", "#define STEP 1\n#define ERROR 0", body);
    let report = compare(
        &dir,
        "--options -DSTEP=3",
        "kernel int32 1024 16",
        0,
        &["another order"],
    );
    assert_eq!(report["findings"][0]["kind"], "nondeterministic-result");
    compare(
        &dir,
        "--options -DSTEP=3 --strict",
        "kernel int32 1024 16",
        66,
        &[],
    );
    compare(
        &dir,
        "--options -DERROR=1",
        "kernel int32 1024 16",
        66,
        &["result-mismatch"],
    );
}

#[test]
fn another_order_is_another_result_unless_atomics_choose_it() {
    let dir = Scenes::new();
    let through_local = "local int n, base, list[16]; int lane = get_local_id(0); n = 0; SYNC; \
        list[atomic_inc(&n)] = i; SYNC; if (!lane) base = atomic_add(counter, n); SYNC;";
    let local_bins = "local int bins[16]; int lane = get_local_id(0); bins[lane] = 0; SYNC; \
        atomic_add(&bins[SLOT % 16], i); SYNC; out[i] = bins[lane];";
    let by_swaps = "global volatile int* at = out + SLOT; int old; \
        do old = *at; while (atomic_cmpxchg(at, old, old + i) != old);";
    let queue_of_loops = "while ((i = atomic_inc(counter)) < 64) { \
        int n = 0; while (n * n < in[i]) n++; out[SLOT] = n; }";
    let group_ticket = "local int group; if (!get_local_id(0)) group = atomic_inc(counter); SYNC; \
        i = 16 * group + get_local_id(0); out[SLOT] = in[i];";
    let with_room = "int at = atomic_inc(counter); \
        if (at < 64) { int twice = 2 * i; out[STEP * at % 64] = twice; }";
    let queue_of_appends = "local int next; next = 0; SYNC; \
        while ((i = atomic_inc(&next)) < 16) out[STEP * atomic_inc(counter) % 64] = in[i];";
    let some_through_local = "local int n, base; n = 0; SYNC; int at = in[i] < 50 ? atomic_inc(&n) : -1; SYNC; \
        if (!get_local_id(0)) base = atomic_add(counter, n); SYNC; if (at >= 0) out[STEP * (base + at) % 64] = i;";
    for (body, is_chosen) in [
        ("out[SLOT] = i;", false),
        ("out[SLOT] = i; atomic_inc(counter);", false),
        (
            "out[SLOT] = i; if (atomic_inc(counter) < 0) counter[0] = 0;",
            false,
        ),
        ("atomic_add(out + SLOT, i);", false),
        (local_bins, false),
        (
            "while ((i = atomic_inc(counter)) < 64) out[SLOT] = in[i];",
            false,
        ),
        (queue_of_loops, false),
        (group_ticket, false),
        (with_room, true),
        (queue_of_appends, true),
        (by_swaps, false),
        ("out[SLOT] = atomic_inc(counter);", true),
        (some_through_local, true),
        (
            &format!("{through_local} out[STEP * (base + lane) % 64] = list[lane];"),
            true,
        ),
    ] {
        let head = "#define STEP 1\n#define SLOT (STEP * i % 64)\n\
            #define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n\
            kernel void k(global int* in, global int* out, global int* counter)";
        dir.write(
            "kernel.cl",
            format!("{head} {{ int i = get_global_id(0); {body} }}"),
        );
        let (status, part) = match is_chosen {
            true => (0, "another order"),
            false => (66, "result-mismatch"),
        };
        let command = "clamber compare --options -DSTEP=3 python scenes.py kernel int32 64 16";
        let outcome = dir.execute(command);
        assert_eq!(outcome.status, Some(status), "{body}: {}", outcome.stderr);
        assert!(outcome.stderr.contains(part), "{body}: {}", outcome.stderr);
    }
}

#[test]
fn values_in_the_wrong_list_do_not_pass_as_another_order() {
    for body in [
        "int list = i % 4; out[(list ^ ERROR) * 16 + atomic_inc((global int*)in + list) % 16] = i;",
        "int list = get_group_id(0); out[(list ^ ERROR) * 16 + atomic_inc((global int*)in + list) % 16] = i;",
        "local int n; n = 0; barrier(CLK_LOCAL_MEM_FENCE); out[(get_group_id(0) ^ ERROR) * 16 + atomic_inc(&n)] = i;",
        "if (i % 2 ^ ERROR) out[atomic_inc(counter)] = i; else out[32 + atomic_inc((global int*)in) % 32] = i;",
        "if (i < 32) out[(in[i] % 2 ^ ERROR) * 32 + atomic_inc(counter)] = i;",
        "int at = (i ^ ERROR) % 32; while (atomic_cmpxchg(out + at, 0, i + 1)) at++;",
    ] {
        let dir = Scenes::with_kernel("int", "#define ERROR 0", body);
        let outcome =
            dir.execute("clamber compare --options -DERROR=1 python scenes.py kernel int32 64 16");
        // It is a mismatch, or a gap if the runs happen to vary.
        assert!(
            matches!(outcome.status, Some(66 | 67)),
            "{body}: {}",
            outcome.stderr
        );
        assert!(
            outcome.stderr.contains("`out` "),
            "{body}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn the_records_of_a_list_must_stay_whole() {
    let body =
        "int at = STEP * atomic_inc(counter) % 64; out[at] = i; ((global int*)in)[at] = i ^ ERROR;";
    let dir = Scenes::with_kernel("int", "#define STEP 1\n#define ERROR 0", body);
    let scene = "kernel int32 64 64";
    compare(&dir, "--options -DSTEP=3", scene, 0, &["another order"]);
    compare(&dir, "--options -DERROR=1", scene, 66, &["result-mismatch"]);
}

#[test]
fn a_kernel_that_differs_from_itself_is_a_gap_and_no_mismatch() {
    // Each process has its buffer at another address.
    let dir = Scenes::with_kernel("long", "", "out[i] = (long)out;");
    let report = compare(&dir, "", "kernel int64 64 16", 67, &["differs from itself"]);
    assert_eq!(report["findings"][0]["severity"], "warning");
    let note = ["no kernel had an argument `other`"];
    compare(&dir, "--ignore out,other", "kernel int64 64 16", 0, &note);
}

#[test]
fn a_second_run_without_a_result_is_a_gap() {
    let dir = Scenes::with_kernel(
        "int",
        "#define WAIT 0",
        "while (WAIT > *(global volatile int*)counter) {}",
    );
    compare(
        &dir,
        "--options -DWAIT=1 --timeout 0.5",
        "kernel int32 64 16",
        67,
        &["(3 launches)", "had not ended"],
    );
    compare(
        &dir,
        "--options -DWAIT=]",
        "kernel int32 64 16",
        67,
        &["it does not build"],
    );
    dir.expect(
        "clamber compare --device nonesuch python scenes.py values",
        2,
        &["nonesuch"],
    );
}
