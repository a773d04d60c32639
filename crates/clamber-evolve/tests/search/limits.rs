//! The interpreter on lesser devices than the tests run on.

use crate::altered;

const SAMPLE: [&str; 2] = [
    "interpreter::losses_match_the_host",
    "search::every_score_is_that_of_its_formula_on_its_rows",
];

/// The device's own tuning is then that for a compiler with no vectors, and both must be lowered.
#[test]
fn small_groups_and_scalar_lanes_give_the_same_scores() {
    let settings = [("ALTERED_KERNEL_GROUP", "8"), ("ALTERED_VECTOR_WIDTH", "1")];
    altered::rerun(&settings, &SAMPLE);
}
