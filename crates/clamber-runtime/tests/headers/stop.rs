//! `<clamber/stop.h>`.

use clamber_runtime::{Kernel, Local, Result};
use rand::Rng;

use crate::grid::Grid;
use crate::{DEVICE, rng, run, source};

at_both_scales!(one_wins, all_stop, groups_stop_as_one);

/// The steps after which a work-item raises the flag, and after which it gives up.
const GOAL: u32 = 40;
const LIMIT: u32 = 1000;

fn kernel(name: &str) -> Result<Kernel> {
    DEVICE.build(&source(include_str!("stop.cl")))?.kernel(name)
}

fn one_wins(grids: &[Grid]) -> Result<()> {
    let (kernel, mut rng) = (kernel("race")?, rng());
    for &grid in grids {
        for (before, share) in [(0u32, 1.0), (0, 0.01), (0, 0.0), (7, 1.0)] {
            let marks = (0..grid.items()).map(|_| u8::from(rng.random_bool(share)));
            let marks: Vec<_> = marks.collect();
            let uploaded = DEVICE.upload(&marks)?;
            let mut flag = DEVICE.upload(&[before])?;
            let (mut winner, mut wins) = (DEVICE.zeros::<u32>(1)?, DEVICE.zeros::<u32>(1)?);
            let mut saw = DEVICE.zeros::<u8>(grid.items())?;
            let launch = grid.launch(&kernel).arg(&uploaded).arg(&mut flag);
            run(launch.arg(&mut winner).arg(&mut wins).arg(&mut saw))?;

            let case = format!("{grid:?}, {share} trying, from {before}");
            let is_won = before == 0 && marks.contains(&1);
            assert_eq!(wins.to_vec()?, [u32::from(is_won)], "{case}");
            assert_eq!(flag.to_vec()?, [before + u32::from(is_won)], "{case}");
            assert!(
                !is_won || marks[winner.to_vec()?[0] as usize] == 1,
                "{case}"
            );
            let saw = saw.to_vec()?;
            assert!(saw.iter().zip(&marks).all(|(saw, tried)| saw >= tried));
            assert_eq!(saw.contains(&1), share > 0.0, "{case}");
        }
    }
    Ok(())
}

fn all_stop(grids: &[Grid]) -> Result<()> {
    let kernel = kernel("alone")?;
    for &grid in grids {
        let (mut flag, mut steps) = (DEVICE.zeros::<u32>(1)?, DEVICE.zeros::<u32>(grid.items())?);
        // The second launch finds the flag raised.
        for most in [GOAL, 0] {
            let launch = grid.launch(&kernel).arg(&mut flag).arg(GOAL).arg(LIMIT);
            run(launch.arg(&mut steps))?;
            assert_eq!(steps.to_vec()?.iter().max(), Some(&most), "{grid:?}");
        }
    }
    Ok(())
}

fn groups_stop_as_one(grids: &[Grid]) -> Result<()> {
    let kernel = kernel("together")?;
    for &grid in grids {
        let mut flag = DEVICE.zeros::<u32>(1)?;
        let mut steps = DEVICE.zeros::<u32>(grid.items())?;
        let mut numbers = DEVICE.zeros::<u32>(grid.items())?;
        let launch = grid.launch(&kernel).arg(&mut flag).arg(GOAL).arg(LIMIT);
        let launch = launch.arg(&mut steps).arg(&mut numbers);
        run(launch.arg(Local::<u32>::new(grid.size())))?;

        let (steps, numbers) = (steps.to_vec()?, numbers.to_vec()?);
        assert_eq!(steps.iter().max(), Some(&GOAL), "{grid:?}");
        for members in grid.members() {
            let taken = steps[members.start];
            for (member, item) in members.enumerate() {
                let number = (member as u32 + taken) % grid.size() as u32;
                assert_eq!((steps[item], numbers[item]), (taken, number), "{grid:?}");
            }
        }
    }
    Ok(())
}
