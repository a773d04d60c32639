# expect: clean
# A guarded reduction in a helper function, whose leader then branches.
import numpy as np
import pyopencl as cl

from common import build, down, q, up

prg = build("""
float row_sum(global const float *v, global const int *start, char mode, volatile local float *t) {
    int row = get_group_id(0), l = get_local_id(0), n = get_local_size(0);
    volatile float s = 0;
    for (int k = start[row] + l; k < start[row + 1]; k += n) {
        float x = v[k];
        if (mode == 3) s = fmax(s, x); else if (isfinite(x)) s += x;
    }
    t[l] = s;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (n > 1) {
        n /= 2;
        if (l < n) {
            if (mode == 3) s = fmax(t[l], t[l + n]); else s = t[l] + t[l + n];
            t[l] = s;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    s = t[0];
    return s;
}
kernel void rows(global const float *v, global const int *start, int count, char mode, global float *out, global float *root, local float *t) {
    int row = get_group_id(0);
    if (row < count) {
        float s = row_sum(v, start, mode, t);
        if (get_local_id(0) == 0) {
            out[row] = s;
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
    up(np.ones(80, np.float32)),
    up(np.arange(5, dtype=np.int32) * 20),
    np.int32(4),
    np.int8(1),
    out,
    root,
    cl.LocalMemory(32),
)
assert (down(out, 4, np.float32) == 20).all()
