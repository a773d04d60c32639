//! Builds that are repeated, and builds that queue.

use clamber_profile::event::*;
use clamber_report::Kind::{RepeatedBuild, SerializedBuilds};

use crate::{MS, Script};

/// A build that keeps its thread busy from `start` to `end`, in milliseconds.
fn build(key: u128, start: u64, end: u64) -> Build {
    Build {
        step: Step::Build,
        span: Span {
            thread: 100,
            start: start * MS,
            end: end * MS,
        },
        busy: (end - start) * MS,
        key: Some(key),
        devices: vec![1],
        kernels: vec!["scale".to_owned()],
        from_binary: false,
        failed: false,
        has_callback: false,
        in_background: false,
        driver_locks: false,
        others_remain: false,
        location: None,
    }
}

fn script(builds: impl IntoIterator<Item = Build>) -> Script {
    let mut script = Script::new();
    script.events.extend(builds.into_iter().map(Event::Build));
    script
}

/// Four threads start together, and one ends every 100 ms. `busy` is given the time that each took.
fn four_threads(busy: fn(u64) -> u64) -> Script {
    script((1..=4).map(|turn| {
        let mut build = build(turn.into(), 0, 100 * turn);
        build.span.thread = turn as u32;
        (build.busy, build.others_remain) = (busy(100 * turn) * MS, turn < 4);
        build
    }))
}

#[test]
fn a_build_is_a_repeat_once_all_its_devices_have_had_it() {
    let on = |devices: &[Id], start| Build {
        devices: devices.to_vec(),
        ..build(1, start, start + 10)
    };
    let mut script = script([on(&[1], 0), on(&[2], 10), on(&[2, 3], 20), build(2, 30, 40)]);
    assert_eq!(script.advice(), []);
    script.push(Event::Build(on(&[1, 3], 40)));
    assert_eq!(script.advice(), [(RepeatedBuild, 1, 10_000)]);
}

#[test]
fn loading_a_binary_again_is_mentioned_only_when_it_adds_up() {
    let load = |start| Build {
        from_binary: true,
        ..build(1, start, start + 1)
    };
    assert_eq!(script((0..10).map(load)).advice(), []);
    let many = script((0..100).map(load));
    assert_eq!(many.advice(), [(RepeatedBuild, 99, 99_000)]);
}

#[test]
fn many_repeated_sources_make_few_findings() {
    let advice = script((0..2000).map(|at| build((at % 1000).into(), at, at + 1))).advice();
    let repeats: u64 = advice.iter().map(|finding| finding.1).sum();
    assert_eq!((advice.len(), repeats), (9, 1000));
}

#[test]
fn threads_that_sleep_while_another_compiles_have_queued() {
    let queued = four_threads(|_| 100);
    assert_eq!(queued.advice(), [(SerializedBuilds, 4, 300_000)]);
    assert_eq!(queued.outcome().profile.builds.seconds, 0.4);
    assert_eq!(four_threads(|all| all).advice(), []);
    // The driver compiles in processes of its own.
    assert_eq!(four_threads(|_| 1).advice(), []);
}

#[test]
fn under_clamber_run_nothing_has_queued() {
    let mut script = four_threads(|_| 100);
    script.events[0] = Event::Process {
        pid: 100,
        name: "app".to_owned(),
        builds_in_workers: true,
    };
    assert_eq!(script.advice(), []);
}

#[test]
fn callbacks_that_the_driver_makes_a_thread_wait_for_have_queued() {
    let every = |period: u64| {
        script((0..4).map(|turn| Build {
            has_callback: true,
            ..build(turn.into(), period * turn, period * turn + 100)
        }))
    };
    assert_eq!(every(100).advice(), [(SerializedBuilds, 4, 300_000)]);
    assert_eq!(every(500).advice(), []);
}
