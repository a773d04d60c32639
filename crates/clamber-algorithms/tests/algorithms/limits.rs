//! A sample of the other tests, where work-groups must be smaller than the tuning asks.

use crate::altered;
use crate::support::{assert_refused, gpu, upload};

/// Between them, these run each program whose shape depends on its work-group.
const GPU_SAMPLE: [&str; 12] = [
    "bfs::thin_graphs::gpu",
    "bfs::uneven_degrees::gpu",
    "compact::keeps_words::gpu",
    "knn::sizes::a_deep_tree::gpu",
    "knn::sizes::vectors_of_33_dimensions::gpu",
    "reduce::an_expression_need_not_commute::gpu",
    "reduce::sums_f32::gpu",
    "scan::a_stalled_float_scan_rounds_as_a_prompt_one_does",
    "scan::scans_u32::stalled",
    "sort::keys_u32::stalled",
    "sort::pairs_i64_u64::gpu",
    "top_k::top_u32::gpu",
];

const CPU_SAMPLE: [&str; 2] = [
    "bfs::uneven_degrees::native",
    "knn::sizes::a_deep_tree::native",
];

#[test]
fn kernels_may_allow_only_64_or_128_work_items() {
    altered::rerun(&[("ALTERED_KERNEL_GROUP", "64")], &GPU_SAMPLE);
}

#[test]
fn a_device_may_allow_only_64_work_items() {
    let sample = ["scan::scans_u32::gpu", "sort::keys_u32::gpu"];
    altered::rerun(&[("ALTERED_DEVICE_GROUP", "64")], &sample);
}

#[test]
fn the_cpus_kernels_take_smaller_groups_too() {
    altered::rerun(&[("ALTERED_KERNEL_GROUP", "16")], &CPU_SAMPLE);
}

#[test]
fn a_limit_below_what_a_kernel_needs_is_named() {
    const LIMIT: (&str, &str) = ("ALTERED_DEVICE_GROUP", "16");
    if std::env::var_os(LIMIT.0).is_none() {
        let name = "limits::a_limit_below_what_a_kernel_needs_is_named";
        return altered::rerun(&[LIMIT], &[name]);
    }
    let sorted = gpu().sort(&mut upload(&[2u32, 1]));
    assert_refused(sorted, &["work-items in one group", "32", "only 16"]);
}
