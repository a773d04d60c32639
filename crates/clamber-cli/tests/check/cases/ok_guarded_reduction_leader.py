# expect: clean
# A reduction under a guard that is the same for the whole group, whose leader then branches.
import numpy as np
import pyopencl as cl

from common import build, down, q, up

prg = build("""
kernel void rows(global const float *v, int count, global float *out, global float *root, local float *t) {
    int row = get_group_id(0), l = get_local_id(0);
    if (row < count) {
    t[l] = v[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int n = get_local_size(0) / 2; n > 0; n /= 2) {
        if (l < n) t[l] += t[l + n];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float s = t[0];
    if (l == 0) {
        out[row] += s;
        if (s > 0) root[row] = sqrt(s); else root[row] = -1;
    }
    }
}""")
out = up(np.zeros(4, np.float32))
root = up(np.zeros(4, np.float32))
prg.rows(
    q,
    (32,),
    (8,),
    up(np.ones(32, np.float32)),
    np.int32(4),
    out,
    root,
    cl.LocalMemory(32),
)
got = down(out, 4, np.float32)
assert (got == 8).all(), got
