# expect: out-of-bounds,out-of-bounds
# Both local arrays are overrun, and neither may harm the other.
import numpy as np

from common import build, down, q, zeros

prg = build("""
kernel void stage(global int *out, int n) {
    local int a[16], b[16];
    int me = get_local_id(0);
    a[me] = b[me] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[n + me] = 7; b[n + me] = 7; // FAULT
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = a[me] + b[me];
}""")
o = zeros(16)
prg.stage(q, (16,), (16,), o, np.int32(16))
assert (down(o, 16) == 2).all()
