//! `<clamber/top_k.h>`.

use std::fmt::Debug;

use clamber_runtime::{Element, Local, Result};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::grid::{self, Grid};
use crate::{DEVICE, rng, run, source};

at_both_scales!(greatest_of_many_ties, least_of_floats);

const NOTHING: u32 = u32::MAX;

fn greatest_of_many_ties(grids: &[Grid]) -> Result<()> {
    check("top", "int", grids, |rng, _| rng.random_range(-20..20))
}

/// Values fall, so that most offers enter the list and push others out.
fn least_of_floats(grids: &[Grid]) -> Result<()> {
    let odd = [f32::NAN, 0.0, -0.0, f32::INFINITY, -f32::INFINITY];
    check("bottom", "float", grids, |rng, at| {
        match odd.get(rng.random_range(0..200)) {
            Some(&odd) => odd,
            None => rng.random_range(0.0..50.0) - at as f32,
        }
    })
}

#[test]
fn the_other_types_keep_their_whole_range() -> Result<()> {
    let grid = &grid::quick()[1..2];
    check("top", "uint", grid, |rng, _| rng.random::<u32>())?;
    check("bottom", "long", grid, |rng, _| rng.random::<i64>())?;
    check("top", "ulong", grid, |rng, _| rng.random::<u64>())?;
    check("top", "double", grid, |rng, _| f64::from_bits(rng.random()))
}

fn check<T: Element + PartialOrd + Debug>(
    end: &str,
    name: &str,
    grids: &[Grid],
    draw: impl Fn(&mut SmallRng, usize) -> T,
) -> Result<()> {
    let source = source(include_str!("top_k.cl"))
        .define("NUMBER", name)
        .define("SELECT", format!("clamber_group_{end}_k_{name}"));
    let (kernel, mut rng) = (DEVICE.build(&source)?.kernel("choose")?, rng());
    for &grid in grids {
        let size = grid.size();
        for (k, rounds) in [(0, 1), (1, 2), (10, 3), (size, 1), (2 * size + 3, 4)] {
            let len = grid.items() * rounds;
            let values = Vec::from_iter((0..len).map(|at| draw(&mut rng, at)));
            // Labels repeat, so some offers are identical.
            let labels = (0..len).map(|_| rng.random_range(0..100u32).checked_sub(10));
            let labels = Vec::from_iter(labels.map(|label| label.unwrap_or(NOTHING)));
            let (offered, labelled) = (DEVICE.upload(&values)?, DEVICE.upload(&labels)?);
            let mut best = DEVICE.zeros::<T>(grid.groups * k)?;
            let mut best_labels = DEVICE.zeros::<u32>(grid.groups * k)?;
            let mut counts = DEVICE.zeros::<u32>(grid.groups)?;
            let launch = grid.launch(&kernel).arg(&offered).arg(&labelled);
            run((launch.arg(rounds as u32).arg(k as u32))
                .arg(&mut best)
                .arg(&mut best_labels)
                .arg(&mut counts)
                .arg(Local::<T>::new(k + size))
                .arg(Local::<u32>::new(k + size)))?;

            let offers = Vec::from_iter(values.into_iter().zip(labels));
            let lists = Vec::from_iter(best.to_vec()?.into_iter().zip(best_labels.to_vec()?));
            let groups = offers.chunks(rounds * size).zip(counts.to_vec()?);
            for (group, (offers, count)) in groups.enumerate() {
                assert!(
                    lists[group * k..][..count as usize] == oracle(offers, k, end == "top"),
                    "{end} {k} of {name} in {rounds} rounds: {grid:?}, group {group}"
                );
            }
        }
    }
    Ok(())
}

fn oracle<T: PartialOrd + Copy>(offers: &[(T, u32)], k: usize, is_top: bool) -> Vec<(T, u32)> {
    let mut list = offers.to_vec();
    list.retain(|(value, label)| *label != NOTHING && value.partial_cmp(value).is_some());
    list.sort_by(|a, b| {
        let order = a.0.partial_cmp(&b.0).unwrap();
        if is_top { order.reverse() } else { order }.then(a.1.cmp(&b.1))
    });
    list.truncate(k);
    list
}
