//! Any range runs exactly once, in sensible groups.

use clamber::{Extent, Local, Result, Source};

use crate::{assert_fails, device, kernel, run};

/// Counts visits to each point. The last counter takes those from outside the range.
const VISIT: &str = "
    kernel void k(global uint* visits, uint width, uint height, uint depth) {
        size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
        bool inside = x < width && y < height && z < depth && (CONDITION);
        atomic_inc(visits + (inside ? (z * height + y) * width + x : width * height * depth));
    }";

const SEES_WHOLE_RANGE: &str = "get_global_size(0) == width && get_global_size(1) == height &&
    get_global_size(2) == depth && get_global_offset(0) + get_global_offset(1) == 0";

fn visit_awkward_ranges(source: &str) -> Result<()> {
    let device = device();
    let visit = kernel(&device, Source::new(source));
    let ranges: [(Extent, [u32; 3]); 5] = [
        (1.into(), [1, 1, 1]),
        (10_007.into(), [10_007, 1, 1]),
        ([101, 53].into(), [101, 53, 1]),
        ([1, 1009].into(), [1, 1009, 1]),
        ([19, 7, 23].into(), [19, 7, 23]),
    ];
    for (range, [width, height, depth]) in ranges {
        let count = (width * height * depth) as usize;
        let mut visits = device.zeros::<u32>(count + 1)?;
        let launch = visit
            .launch(range)
            .arg(&mut visits)
            .arg(width)
            .arg(height)
            .arg(depth);
        let size = launch.work_size()?;
        assert!(
            size.group().iter().product::<usize>() >= count.min(16),
            "{size}"
        );
        run(launch)?;
        assert!(
            visits.to_vec()? == [vec![1; count], vec![0]].concat(),
            "{size}"
        );
    }
    Ok(())
}

#[test]
fn each_point_is_visited_once() -> Result<()> {
    visit_awkward_ranges(&VISIT.replace("CONDITION", "true"))
}

#[test]
fn a_split_range_still_looks_whole() -> Result<()> {
    visit_awkward_ranges(&VISIT.replace("CONDITION", SEES_WHOLE_RANGE))
}

#[test]
fn kernels_that_use_group_ids_get_equal_groups() -> Result<()> {
    let device = device();
    let program = device.build(&Source::new(
        "kernel void grouped(global uint* out) {
             out[get_group_id(0) * get_local_size(0) + get_local_id(0)] = get_global_id(0);
         }
         kernel void plain(global uint* out) { out[get_global_id(0)] = get_local_size(0); }",
    ))?;
    let (grouped, plain) = (program.kernel("grouped")?, program.kernel("plain")?);
    let mut out = device.zeros::<u32>(1001)?;

    let size = grouped.launch(1001).work_size()?;
    assert!(
        size.group()[0] > 1 && size.reason().contains("get_group_id"),
        "{size}"
    );
    run(grouped.launch(1001).arg(&mut out))?;
    assert_eq!(out.to_vec()?, Vec::from_iter(0..1001));
    assert_fails(
        run(grouped.launch(1001).group(64).arg(&mut out)),
        &["must divide", "1001"],
    );

    run(plain.launch(1001).group(50).arg(&mut out))?;
    assert_eq!(out.to_vec()?, [vec![50; 1000], vec![1]].concat());
    Ok(())
}

#[test]
fn local_arrays_rule_out_a_smaller_last_group() {
    let source = "kernel void k(global int* out) {
        local volatile int cells[8];
        cells[get_local_id(0)] = 1;
        out[get_global_id(0)] = cells[get_local_id(0)];
    }";
    let staged = kernel(&device(), Source::new(source));
    assert_fails(
        staged.launch(9).group(8).work_size(),
        &["local memory", "must divide"],
    );
}

#[test]
fn impossible_groups_and_ranges_are_refused() {
    let device = device();
    let idle = kernel(&device, Source::new("kernel void k() {}"));
    let limit = device.info().max_group_size;
    assert_fails(run(idle.launch(8).group(0)), &["`k`", "not 0"]);
    assert_fails(
        run(idle.launch(2 * limit).group(2 * limit)),
        &["between 1 and"],
    );
    assert_fails(run(idle.launch([8, 8]).group(8)), &["differ in dimensions"]);
    assert_fails(run(idle.launch([usize::MAX, 2])), &["too many"]);
}

#[test]
fn a_required_group_is_respected() -> Result<()> {
    let source = "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void k() {}";
    let fixed = kernel(&device(), Source::new(source));
    assert_eq!(fixed.launch([8, 8]).work_size()?.group(), [4, 2]);
    assert_fails(
        run(fixed.launch([8, 7])),
        &["reqd_work_group_size", "8 x 7"],
    );
    assert_fails(
        run(fixed.launch([8, 8]).group([2, 4])),
        &["reqd_work_group_size is 4 x 2"],
    );
    run(fixed.launch([8, 8]))
}

#[test]
fn autotuning_is_remembered_and_leaves_buffers_alone() -> Result<()> {
    let device = device();
    let source = "kernel void k(global uint* x, local uint* scratch) {
        scratch[get_local_id(0)] = get_local_size(0);
        x[get_global_id(0)] += scratch[get_local_id(0)];
    }";
    let add_group_size = kernel(&device, Source::new(source));
    let mut values = device.upload(&[1000u32; 4096])?;
    let launch = add_group_size
        .launch(4096)
        .arg(&mut values)
        .arg(Local::<u32>::new(32));
    // SAFETY: the kernel suits any group that fits its scratch space.
    let tuned = unsafe { launch.autotune()? };
    assert!(
        tuned.group()[0] <= 32 && tuned.reason().contains("fastest of 2"),
        "{tuned}"
    );
    assert_eq!(add_group_size.launch(4096).work_size()?, tuned);
    run(launch)?;
    assert_eq!(values.to_vec()?, [1000 + tuned.group()[0] as u32; 4096]);
    Ok(())
}
