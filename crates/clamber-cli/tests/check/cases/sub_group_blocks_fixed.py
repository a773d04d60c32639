# expect: clean
# needs: defined(cl_intel_subgroups) && defined(cl_intel_subgroups_char)
import numpy as np

from common import build, down, iota, q, up, zeros

prg = build("""
#define KERNEL __attribute__((intel_reqd_sub_group_size(8))) kernel void
KERNEL words(global const uint *v, global uint *out) {
    const uint at = 32 * get_sub_group_id();
    const uint4 mine = intel_sub_group_block_read4(v + at);
    intel_sub_group_block_write2(out + at, mine.zw);
    intel_sub_group_block_write(out + at + 16, intel_sub_group_shuffle_xor(mine.x, 1u));
    intel_sub_group_block_write(out + at + 24, intel_sub_group_shuffle(mine.y, 3u));
}
KERNEL bytes(global const uchar *v, global int *out) {
    out[get_global_id(0)] = intel_sub_group_block_read_uc2(v + 16 * get_sub_group_id()).y;
}""")
o = zeros(64)
prg.words(q, (16,), (16,), iota(64), o)
first = np.r_[16:32, np.arange(8) ^ 1, [11] * 8]
assert (down(o, 64) == np.r_[first, first + 32]).all()
prg.bytes(q, (16,), (16,), up(np.arange(32, dtype=np.uint8)), o)
assert (down(o, 16) == np.r_[8:16, 24:32]).all()
