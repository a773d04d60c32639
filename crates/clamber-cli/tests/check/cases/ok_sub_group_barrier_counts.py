# expect: clean
# needs: INDEPENDENT_SUB_GROUPS && defined(cl_intel_subgroups)
# Sub-groups pass different numbers of their own barriers before one of the whole group. Rusticl on
# llvmpipe cannot run this, since it counts the two kinds together.
import numpy as np

from common import build, down, q, zeros

prg = build("""
#define ID get_local_id(0)
__attribute__((intel_reqd_sub_group_size(8)))
kernel void swaps(global int *out) {
    local int t[64];
    t[ID] = ID;
    for (uint k = 0; k < get_sub_group_id(); k++) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        const int next = t[ID ^ 1];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        t[ID] = next;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[63 - ID] = t[63 - ID];
}""")
o, ids = zeros(64), np.arange(64)
prg.swaps(q, (64,), (64,), o)
assert (down(o, 64) == ids ^ ids // 8 % 2).all()
