//! PoCL copies all that follows a conditional barrier, so a check that adds one to each loop makes
//! its compile time exponential in the number of loops.

use clamber_report::Settings;

use crate::host::{Allocation, Checked, Disguise, line};

const SOURCE: &str = "
uint total(local uint *tile, uint value) {
  const uint me = get_local_id(0);
  tile[me] = value;
  for (int step = get_local_size(0) / 2; step; step >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) tile[me] += tile[me + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  value = tile[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

kernel void run(global uint *xs) {
  local uint tile[4];
  const uint own = xs[get_global_id(0)];
  uint x = total(tile, own);
  x = total(tile, x + own);
  x = total(tile, x + own);
  x = total(tile, x + own);
  xs[get_global_id(0)] = total(tile, x + own);
}";

#[test]
fn five_in_a_row_build_and_give_their_sums() {
    let xs = Allocation::of_words(&[1, 2, 3, 4]);
    let mut checked = Checked::new(SOURCE, &Settings::default(), Disguise::default());
    assert_eq!(checked.run(&[xs.whole()], &line(1, 4)), []);
    assert_eq!(xs.read_words(), [10 * (1 + 4 + 16 + 64 + 256); 4]);
}
