//! The local sizes that are worth trying.

use std::cmp::Reverse;

use clamber_capture::Device;

/// The lengths for one side of a group: powers of two, and the likeliest `extra` other divisors.
fn sides(global: usize, most: usize, extra: usize, pads: bool) -> Vec<usize> {
    let fits = |side: &usize| global.is_multiple_of(*side) || (pads && *side < 2 * global);
    let (mut sides, mut others): (Vec<_>, Vec<_>) =
        (1..=most).filter(fits).partition(|it| it.is_power_of_two());
    // Hardware runs work-items in sets whose size is a power of two.
    others.sort_by_key(|&it| Reverse((it.trailing_zeros().min(5), it <= 512, it)));
    sides.extend(others.into_iter().take(extra));
    sides.sort_unstable();
    sides
}

/// The shapes that divide a global size, or that it can be rounded up to if the launch `pads`.
pub fn shapes(global: &[usize], device: &Device, pads: bool) -> Vec<Vec<usize>> {
    let (extra, most) = match global.iter().filter(|&&it| it > 1).count() {
        0 | 1 => (10, device.max_group_size.min(4096)),
        dimensions => (4 - dimensions, device.max_group_size.min(1024)),
    };
    let items = |shape: &Vec<usize>| shape.iter().product::<usize>();
    let mut shapes = vec![Vec::new()];
    for (&global, most_here) in global.iter().zip(device.max_group_shape) {
        let sides = sides(global, most.min(most_here), extra, pads);
        let longer = shapes
            .iter()
            .flat_map(|shape| sides.iter().map(|&side| [&shape[..], &[side]].concat()));
        shapes = longer.filter(|it| items(it) <= most).collect();
    }
    // Small groups are kept where there are few others.
    let usual = if device.is_cpu { 8 } else { 32 };
    let least = shapes
        .iter()
        .map(items)
        .max()
        .map_or(1, |largest| usual.min(largest / 8));
    shapes.retain(|it| items(it) >= least);
    shapes
}
