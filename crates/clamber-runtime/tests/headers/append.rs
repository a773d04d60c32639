//! `<clamber/append.h>`.

use std::iter::repeat_n;
use std::ops::Range;

use clamber_runtime::{Kernel, Result};

use crate::grid::Grid;
use crate::{DEVICE, run, source};

at_both_scales!(global_list, local_lists);

const UNUSED: u32 = u32::MAX;

fn kernel(name: &str) -> Result<Kernel> {
    let program = DEVICE.build(&source(include_str!("append.cl")))?;
    program.kernel(name)
}

fn offers(items: Range<usize>) -> usize {
    items.map(|item| item % 3).sum()
}

/// The list must be as full as it can be, of exactly the offers that were told they got in.
fn assert_holds(list: &[u32], count: u32, items: Range<usize>, accepted: &[u8]) {
    assert_eq!(count as usize, offers(items.clone()));
    let (used, unused) = list.split_at(list.len().min(count as usize));
    assert!(unused.iter().all(|&it| it == UNUSED));
    let mut used = used.to_vec();
    used.sort_unstable();
    let told = items.flat_map(|item| repeat_n(item as u32, accepted[item].into()));
    assert!(used.into_iter().eq(told));
}

fn global_list(grids: &[Grid]) -> Result<()> {
    let kernel = kernel("to_one_list")?;
    for &grid in grids {
        let wanted = offers(0..grid.items());
        for capacity in [0, 1, wanted - 1, wanted, wanted + 5] {
            println!("{grid:?}, room for {capacity}");
            let mut count = DEVICE.zeros::<u32>(1)?;
            let mut list = DEVICE.upload(&vec![UNUSED; wanted + 5])?;
            let mut accepted = DEVICE.zeros::<u8>(grid.items())?;
            let launch = grid.launch(&kernel).arg(&mut count).arg(capacity as u32);
            run(launch.arg(&mut list).arg(&mut accepted))?;

            let (list, count) = (list.to_vec()?, count.to_vec()?[0]);
            assert!(list[capacity..].iter().all(|&it| it == UNUSED));
            let accepted = accepted.to_vec()?;
            assert_holds(&list[..capacity], count, 0..grid.items(), &accepted);
        }
    }
    Ok(())
}

fn local_lists(grids: &[Grid]) -> Result<()> {
    let kernel = kernel("to_own_lists")?;
    for &grid in grids {
        for capacity in [grid.size().div_ceil(2), 2 * grid.size()] {
            println!("{grid:?}, room for {capacity}");
            let mut counts = DEVICE.zeros::<u32>(grid.groups)?;
            let mut lists = DEVICE.upload(&vec![UNUSED; grid.groups * capacity])?;
            let mut accepted = DEVICE.zeros::<u8>(grid.items())?;
            let launch = grid.launch(&kernel).arg(&mut counts).arg(capacity as u32);
            run(launch.arg(&mut lists).arg(&mut accepted))?;

            let (lists, accepted) = (lists.to_vec()?, accepted.to_vec()?);
            let groups = lists.chunks(capacity).zip(counts.to_vec()?);
            for ((list, count), members) in groups.zip(grid.members()) {
                assert_holds(list, count, members, &accepted);
            }
        }
    }
    Ok(())
}

#[test]
fn the_count_stops_short_of_wrapping() -> Result<()> {
    const MOST: u32 = 4_000_000_000;
    let kernel = kernel("without_a_list")?;
    let (mut count, mut accepted) = (DEVICE.upload(&[MOST - 10])?, DEVICE.zeros::<u32>(1)?);
    run(kernel.launch(1 << 16).arg(&mut count).arg(&mut accepted))?;
    assert_eq!((count.to_vec()?[0], accepted.to_vec()?[0]), (MOST, 10));
    Ok(())
}
