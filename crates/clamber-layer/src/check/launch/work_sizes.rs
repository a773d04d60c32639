//! A launch's work sizes, and what can be wrong with them.

use clamber_intercept::launch::NdRange;
use clamber_report::Finding;

use crate::check::explain::fault;

/// What a device and a kernel say that they allow. Drivers run more than that, so these can only
/// explain a failure.
pub struct Limits<'a> {
    pub max_group: u64,
    pub max_sides: &'a [usize],
    /// The kernel's `reqd_work_group_size`.
    pub required: Option<[usize; 3]>,
    pub kernel_max_group: Option<usize>,
}

fn shape(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join(" x ")
}

fn product(sizes: &[usize]) -> u64 {
    let sizes = sizes.iter();
    sizes.fold(1, |all, &side| all.saturating_mul(side as u64))
}

pub fn is_empty(range: &NdRange) -> bool {
    range.global.is_none_or(|global| global.contains(&0))
}

/// The number of work-items in a group, unless the driver chooses it.
pub fn group_items(range: &NdRange) -> Option<u64> {
    range.local.map(product)
}

/// Whether some driver might run it, for a kernel that requires this local size.
pub fn is_plausible(range: &NdRange, required: Option<[usize; 3]>) -> bool {
    let has_group = |items| (1..=u32::MAX.into()).contains(&items);
    malformed(range, required).is_none() && group_items(range).is_none_or(has_group)
}

/// A fault that no driver accepts, whatever its limits.
fn malformed(range: &NdRange, required: Option<[usize; 3]>) -> Option<Finding> {
    if !(1..=3).contains(&range.dimensions) {
        let what = format!("the launch has {} dimensions", range.dimensions);
        return Some(fault(what, "pass 1, 2 or 3 as `work_dim`"));
    }
    if is_empty(range) {
        let what = format!(
            "the global size is {}",
            range.global.map_or("null".into(), shape)
        );
        return Some(fault(what, "skip the launch when there is no work"));
    }
    if let Some(required) = required
        && let Some(local) = range.local
        && NdRange::padded(range.local, 1) != NdRange::padded(Some(&required), 1)
    {
        let (local, required) = (shape(local), shape(&required));
        return Some(fault(
            format!("the local size is {local}, but the kernel requires {required}"),
            format!("launch it with {required}, or change its `reqd_work_group_size`"),
        ));
    }
    None
}

/// Why the driver may have refused it.
pub fn explain(range: &NdRange, limits: &Limits) -> Option<Finding> {
    if let Some(finding) = malformed(range, limits.required) {
        return Some(finding);
    }
    match (range.local, limits.required) {
        (Some(local), _) => group_fault(range.global?, local, limits),
        // Whether the driver may choose the required size depends on its version.
        (None, Some(required)) => Some(fault(
            format!(
                "no local size is given, but the kernel requires {}",
                shape(&required)
            ),
            "pass the kernel's `reqd_work_group_size` as the local size",
        )),
        (None, None) => None,
    }
}

fn group_fault(global: &[usize], local: &[usize], limits: &Limits) -> Option<Finding> {
    let (sides, items) = (shape(local), product(local));
    let too_many = |limit: u64, whose: &str| {
        (items > limit).then(|| {
            fault(
                format!("a work-group of {sides} has {items} work-items, but {whose} allows {limit}"),
                format!("keep the product of the local sizes to {limit}, or pass none and let the driver choose"),
            )
        })
    };
    if items == 0 {
        let help = "give every local size at least 1, or pass none and let the driver choose";
        return Some(fault(format!("the local size is {sides}"), help));
    }
    let too_long = local.iter().zip(limits.max_sides).enumerate().find_map(|(axis, (side, limit))| {
        (side > limit).then(|| {
            fault(
                format!("the local size is {side} in dimension {axis}, but the device allows {limit}"),
                format!("keep the local sizes within {}", shape(limits.max_sides)),
            )
        })
    });
    let indivisible = || {
        let pairs = global.iter().zip(local);
        let rounded =
            Vec::from_iter(pairs.map(|(all, side)| all.div_ceil(*side).saturating_mul(*side)));
        (rounded != global).then(|| {
            fault(
                format!(
                    "the global size {} is not a multiple of the local size {sides}",
                    shape(global)
                ),
                format!(
                    "round the global size up to {} and have the extra work-items do nothing, or \
                     pass no local size and let the driver choose",
                    shape(&rounded)
                ),
            )
        })
    };
    // ROCm lets a required size exceed the device's limit.
    if limits.required.is_some()
        && let Some(finding) = indivisible()
    {
        return Some(finding);
    }
    too_many(limits.max_group, "the device")
        .or(too_long)
        .or_else(indivisible)
        .or_else(|| too_many(limits.kernel_max_group? as u64, "this kernel"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        max_group: 1024,
        max_sides: &[1024, 1024, 64],
        required: None,
        kernel_max_group: Some(512),
    };

    fn why(global: &[usize], local: &[usize], limits: &Limits) -> Option<Finding> {
        let range = NdRange {
            dimensions: global.len() as u32,
            global: Some(global),
            local: Some(local),
            ..NdRange::ONE
        };
        explain(&range, limits)
    }

    #[test]
    fn faults_are_explained_with_their_numbers() {
        for (global, local, expected) in [
            (
                &[100][..],
                &[32][..],
                "100 is not a multiple of the local size 32",
            ),
            (
                &[64, 64],
                &[64, 32],
                "has 2048 work-items, but the device allows 1024",
            ),
            (
                &[1, 1, 128],
                &[1, 1, 128],
                "128 in dimension 2, but the device allows 64",
            ),
            (&[1024], &[1024], "but this kernel allows 512"),
            (&[8, 0], &[8, 1], "the global size is 8 x 0"),
            (&[8], &[0], "the local size is 0"),
            (&[1; 4], &[1; 4], "has 4 dimensions"),
        ] {
            let message = why(global, local, &LIMITS).unwrap().message;
            assert!(message.contains(expected), "{message}");
        }
        let help = why(&[100, 7], &[32, 2], &LIMITS).unwrap().help;
        assert!(help.contains("up to 128 x 8"), "{help}");
    }

    #[test]
    fn a_required_size_is_blamed_only_if_nothing_else_is_wrong() {
        let limits = Limits {
            max_group: 256,
            required: Some([512, 1, 1]),
            ..LIMITS
        };
        for (global, local, expected) in [
            (600, 512, "600 is not a multiple"),
            (512, 64, "the kernel requires 512"),
            (512, 512, "the device allows 256"),
        ] {
            let message = why(&[global], &[local], &limits).unwrap().message;
            assert!(message.contains(expected), "{message}");
        }
    }
}
