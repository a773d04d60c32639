//! Work-groups that are too small, and those that only look it.

use clamber_profile::event::*;
use clamber_report::Kind;

use crate::{KERNEL, Script, gpu, grid, kernel, launch};

fn help(device: Device, kernel: Kernel, global: &[u64], local: &[u64]) -> Option<String> {
    let mut script = Script::with(device, kernel);
    let outcome = script.run(launch(grid(global, local))).outcome();
    let help = outcome.report.findings.first().map(|it| it.help.clone())?;
    let help = help.replace("use a local size of ", "");
    Some(help.split(", and").next()?.to_owned())
}

#[test]
fn the_better_size_divides_the_range_or_comes_with_padding() {
    for (global, local, better) in [
        (&[1 << 20][..], &[1][..], Some("256")),
        (&[1 << 20], &[16], Some("256")),
        (&[1 << 20], &[32], None),
        (&[1 << 20], &[], None),
        (&[100_000], &[2], Some("160")),
        (&[999_999], &[1], Some("231")),
        (&[4096], &[1], Some("32")),
        (&[100_003], &[], Some("256, round the range up to 100096")),
        (&[1021], &[], None),
        (&[512], &[1], None),
        (&[1920, 1080], &[2, 2], Some("128x2")),
        (
            &[1031, 1033],
            &[],
            Some("128x2, round the range up to 1152x1034"),
        ),
        (&[1, 1, 1 << 20], &[1, 1, 1], Some("1x1x64")),
    ] {
        let help = help(gpu(), kernel(), global, local);
        assert_eq!(help.as_deref(), better, "{global:?} in {local:?}");
    }
}

#[test]
fn the_kernels_own_limits_are_respected() {
    let with = |change: fn(&mut Kernel), range, local: &[u64]| {
        let mut kernel = kernel();
        change(&mut kernel);
        help(gpu(), kernel, &[range], local)
    };
    assert_eq!(with(|it| it.requires_group = true, 1 << 20, &[1]), None);
    assert_eq!(with(|it| it.max_group = 1, 1 << 20, &[1]), None);
    assert_eq!(with(|it| it.max_group = 64, 1 << 20, &[1]).unwrap(), "64");
    assert_eq!(with(|it| it.local_memory = 20_000, 1 << 20, &[4]), None);
    let roomy = with(|it| it.local_memory = 1024, 1 << 20, &[4]);
    assert_eq!(roomy.unwrap(), "64");
    assert_eq!(
        with(|it| it.allows_uneven_groups = true, 100_003, &[]),
        None
    );
}

#[test]
fn a_cpu_may_run_a_few_long_work_items_alone() {
    let cpu = || Device {
        is_cpu: true,
        compute_units: 16,
        ..gpu()
    };
    assert_eq!(help(cpu(), kernel(), &[1024], &[1]), None);
    assert_eq!(help(cpu(), kernel(), &[1 << 20], &[8]), None);
    assert_eq!(help(cpu(), kernel(), &[1 << 20], &[1]).unwrap(), "256");
}

#[test]
fn the_idle_lanes_are_at_stake_but_not_those_of_an_edge() {
    let mut script = Script::new();
    script.run(launch(grid(&[4096, 4096], &[32, 8])));
    script.run(Work::Launch {
        kernel: KERNEL,
        grid: grid(&[7, 4096], &[1, 1]),
        has_offset: true,
        writes: Vec::new(),
    });
    assert_eq!(script.advice(), []);
    script.run(launch(grid(&[1 << 20], &[8])));
    script.run(launch(grid(&[1 << 20], &[16])));
    assert_eq!(script.advice(), [(Kind::TinyWorkGroup, 2, 750 + 500)]);
}
