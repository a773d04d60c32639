//! `BuildPool`. The oracle for a merged source is what it means, and what it gets when built alone.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use clamber::internal::shares_code;
use clamber::{BuildPool, Device, Error, Local, Program, Source};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{assert_fails, device, run};

/// A source that no cache has seen. Its lines keep their numbers.
fn unseen(text: &str) -> Source {
    // PoCL's own cache, which keeps logs too, ignores comments.
    static STARTED: LazyLock<u128> = LazyLock::new(|| UNIX_EPOCH.elapsed().unwrap().as_nanos());
    let (started, now) = (*STARTED, SystemTime::now());
    Source::new(format!("{text}\n// {now:?}\ntypedef int run{started};"))
}

fn constant(value: impl std::fmt::Display) -> Source {
    unseen(&format!(
        "kernel void k(global int* out) {{\n  *out = {value};\n}}"
    ))
}

fn result_of(device: &Device, program: &Program) -> i32 {
    let mut out = device.zeros::<i32>(1).unwrap();
    run(program.kernel("k").unwrap().launch(1).arg(&mut out)).unwrap();
    out.to_vec().unwrap()[0]
}

/// Ways to define the name `@`, each with an expression whose value is then `$`.
const DEFINITIONS: [(&str, &str); 10] = [
    ("int @(void) { return $; }", "@()"),
    (
        "static inline int @(int x);\nstatic inline int @(int x) { return x + $; }",
        "@(0)",
    ),
    ("constant int @ = $;", "@"),
    ("constant int @[] = { 0, $ };", "@[1]"),
    ("#define @ $", "@"),
    ("#define @(x) ((x) * $)", "@(1)"),
    ("enum { @ = $ };", "@"),
    ("typedef struct { char bytes[$]; } @;", "sizeof(@)"),
    ("struct @ { char @[$]; };", "sizeof(struct @)"),
    (
        "#ifdef @\n#error leaked\n#endif\nkernel void @(global int* p) { *p = 0; }",
        "$",
    ),
];

#[test]
fn merged_sources_keep_their_own_meanings_for_the_same_names() {
    let device = device();
    let mut random = SmallRng::seed_from_u64(4);
    let mut expected = Vec::new();
    let sources = (0..24).map(|_| {
        let (mut text, mut terms, mut sum) = (String::new(), Vec::new(), 0);
        for (name, weight) in [("a", 1), ("b", 100), ("c", 10_000)] {
            let (definition, term) = DEFINITIONS[random.random_range(0..DEFINITIONS.len())];
            let value = random.random_range(1..100);
            let fill = |text: &str| text.replace('@', name).replace('$', &value.to_string());
            text += &(fill(definition) + "\n");
            terms.push(format!("{weight} * (int) {}", fill(term)));
            sum += weight * value;
        }
        expected.push(sum);
        let sum = terms.join(" + ");
        unseen(&format!(
            "{text}kernel void k(global int* out) {{ *out = {sum}; }}"
        ))
    });
    let sources = Vec::from_iter(sources);
    let pool = BuildPool::new(&device).workers(1).expect_launch(1);
    for round in 1..=2 {
        let programs = pool.build_all(sources.clone());
        let programs = Vec::from_iter(programs.into_iter().map(Result::unwrap));
        let found = Vec::from_iter(programs.iter().map(|it| result_of(&device, it)));
        assert_eq!(found, expected);
        let merged = programs.iter().filter(|it| shares_code(it, &programs[0]));
        assert!(merged.count() >= 12);
        let counters = device.counters();
        assert_eq!(
            (counters.builds, counters.cached_builds),
            (24, 24 * (round - 1))
        );
    }
    let alone = device.build(&sources[5].clone().name("other.cl")).unwrap();
    assert_eq!(result_of(&device, &alone), expected[5]);
    assert_eq!(device.counters().builds, 24);
}

#[test]
fn each_source_gets_the_log_and_the_verdict_that_it_would_alone() {
    let device = device();
    let kernel = |body| format!("kernel void k(global int* out) {{\n  {body}\n}}");
    let texts = [
        format!(
            "int f(void) {{ return 1; }}\n#define M 1\n{}",
            kernel("*out = f();")
        ),
        kernel("*out = M;"),
        format!(
            "int f(int x) {{ return x; }}\n{}",
            kernel("f(1) == 1; *out = 2;")
        ),
        format!("\n\n{}", kernel("*out = 3 +;")),
        format!(
            "#undef INT_MAX\n#define INT_MAX 4\n{}",
            kernel("*out = INT_MAX;")
        ),
        kernel("*out = INT_MAX;"),
        format!("constant int get_local_id = 5;\n{}", kernel("*out = 5;")),
        kernel("*out = 6; {"),
        format!("#define M_PI_F 3\n{}", kernel("*out = M_PI_F;")),
        kernel("*out = get_local_id(0) + 7;"),
    ];
    let sources = || {
        let named = texts.iter().enumerate();
        named.map(|(index, text)| unseen(text).name(format!("{index}.cl")))
    };
    let describe = |result: &Result<Program, Error>| match result {
        Ok(program) => format!("{} {}", result_of(&device, program), program.log()),
        Err(error) => error.to_string(),
    };
    // These come first, since loading a binary puts it in PoCL's own cache without its log.
    let alone = Vec::from_iter(sources().map(|source| describe(&device.build(&source))));
    let together = BuildPool::new(&device).workers(1).build_all(sources());
    assert_eq!(Vec::from_iter(together.iter().map(describe)), alone);
    let has_warning = describe(&together[2]).contains("2.cl:3:8: warning");
    assert_eq!(has_warning, crate::gives_warnings(&device));
    assert!(describe(&together[3]).contains("3.cl:4:13: error"));
    let [first, warned] = [0, 2].map(|index| together[index].as_ref().unwrap());
    assert!(shares_code(first, warned));
}

#[test]
fn a_source_that_only_fails_to_link_fails_alone() {
    let device = device();
    let missing = unseen("int f(void);\nkernel void k(global int* out) { *out = f(); }");
    let present =
        unseen("int f(void) { return 9; }\nkernel void k(global int* out) { *out = f(); }");
    let pool = BuildPool::new(&device).workers(1);
    let results = pool.build_all([present, missing, constant(1)]);
    assert_eq!(result_of(&device, results[0].as_ref().unwrap()), 9);
    assert!(matches!(results[1], Err(Error::Build { .. })));
    assert_eq!(result_of(&device, results[2].as_ref().unwrap()), 1);
}

#[test]
fn merged_kernels_keep_their_signatures_and_launch_like_any() {
    let device = device();
    let sources = ["int", "float"].map(|real| {
        unseen(&format!(
            "typedef {real} real;\nconstant real out = 2;\n\
             kernel void k(global real* out) {{ out[get_global_id(0)] = get_global_size(0); }}\n\
             kernel __attribute__((reqd_work_group_size(4, 1, 1)))\n\
             void turn(global real* data, local real* spare, constant real* add) {{\n\
                 int i = get_local_id(0); spare[i] = data[i]; barrier(CLK_LOCAL_MEM_FENCE);\n\
                 data[i] = spare[3 - i] * out + *add; }}\n\
             kernel void idle() {{}}"
        ))
    });
    let mut programs = BuildPool::new(&device).build_all(sources).into_iter();
    let [whole, fractional] = [(); 2].map(|()| programs.next().unwrap().unwrap());
    assert!(shares_code(&whole, &fractional));
    let mut names = Vec::from_iter(whole.kernel_names());
    names.sort_unstable();
    assert_eq!(names, ["idle", "k", "turn"]);

    let mut out = device.zeros::<i32>(1009).unwrap();
    run(whole.kernel("k").unwrap().launch(1009).arg(&mut out)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [1009; 1009]);
    let launch = fractional.kernel("k").unwrap().launch(1).arg(&mut out);
    assert_fails(run(launch), &["kernel `k`", "global real* out"]);

    let mut data = device.upload(&[1, 2, 3, 4]).unwrap();
    let add = device.upload(&[10]).unwrap();
    let launch = whole.kernel("turn").unwrap().launch(4);
    assert_eq!(launch.work_size().unwrap().group(), [4]);
    run(launch.arg(&mut data).arg(Local::<i32>::new(4)).arg(&add)).unwrap();
    assert_eq!(data.to_vec().unwrap(), [18, 16, 14, 12]);
}

#[test]
fn sources_that_fit_in_constant_memory_alone_still_run() {
    let device = device();
    let sources = (0..12).map(|value| {
        unseen(&format!(
            "constant int table[2000] = {{ 1, {value} }};\n\
             kernel void k(global int* out, constant int* more) {{ *out = table[more[9999]]; }}"
        ))
    });
    let more = device.upload(&[1; 10_000]).unwrap();
    let pool = BuildPool::new(&device).workers(1);
    for (program, value) in pool.build_all(sources).into_iter().zip(0..) {
        let mut out = device.zeros::<i32>(1).unwrap();
        let launch = program.unwrap().kernel("k").unwrap().launch(1);
        run(launch.arg(&mut out).arg(&more)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [value]);
    }
}

/// A source whose preprocessing takes `2^levels` steps. It could be merged.
fn exponential(levels: usize, use_of_it: &str) -> Source {
    let doubling = (0..levels).map(|n| format!("#define M{} M{n} M{n}\n", n + 1));
    let macros = String::from_iter(doubling);
    unseen(&format!(
        "#define M0\n{macros}kernel void k() {{ {use_of_it} }}"
    ))
}

#[track_caller]
fn assert_costs_only_itself(pool: BuildPool, device: &Device, bad: Source, cause: &str) {
    let results = pool.build_all([constant(1), bad.name("bad.cl"), constant(2)]);
    let mut results = results.into_iter();
    assert_eq!(result_of(device, &results.next().unwrap().unwrap()), 1);
    let bad = results.next().unwrap();
    assert!(matches!(bad, Err(Error::Compiler { .. })), "{bad:?}");
    assert_fails(bad, &["bad.cl", cause]);
    assert_eq!(result_of(device, &results.next().unwrap().unwrap()), 2);
}

#[test]
fn a_crash_of_the_compiler_costs_only_its_source() {
    let device = device();
    let crash = unseen("#pragma clang __debug crash");
    assert_costs_only_itself(BuildPool::new(&device), &device, crash, "crashed");
}

#[test]
fn a_hang_of_the_compiler_costs_only_its_source() {
    let device = device();
    let pool = BuildPool::new(&device).timeout(Duration::from_secs(8));
    let pool = pool.worker_memory(u64::MAX).merge(false);
    assert_costs_only_itself(pool, &device, exponential(60, "M60"), "time limit of 8s");
}

#[test]
fn a_compiler_that_runs_away_with_memory_costs_only_its_source() {
    let device = device();
    let pool = BuildPool::new(&device).worker_memory(600 << 20);
    let nested = format!("{}1{}", "TWICE(".repeat(40), ")".repeat(40));
    let greedy = constant(nested).define("TWICE(x)", "x + x");
    assert_costs_only_itself(pool, &device, greedy, "memory limit of 600 MiB");
}

#[test]
fn sources_are_taken_as_needed_and_the_rest_can_be_abandoned() {
    let device = device();
    let pool = BuildPool::new(&device).workers(1).merge(false);
    let mut taken = 0;
    let endless = (0..).map(|number| {
        taken += 1;
        match number {
            0 => constant(0).define("not a name", 1),
            _ => constant(number),
        }
    });
    let builds = Vec::from_iter(pool.build(endless).take(3));
    assert!(builds[0].result.is_err() && taken < 20);
    for build in &builds[1..] {
        assert_eq!(
            result_of(&device, build.result.as_ref().unwrap()),
            build.index as i32
        );
    }
    drop(pool.build([exponential(60, "M60"), exponential(61, "M61")]));
    assert_eq!(pool.build([]).count(), 0);
    assert!(pool.build_all([constant(1)])[0].is_ok());
}
