# expect: out-of-bounds
# advises: an unsigned index that goes below 0
# The pointer has room before it, but an unsigned index cannot reach back there.
import numpy as np

from common import build, q, zeros

prg = build("""
kernel void left(global const float *in, global float *out) {
    uint x = get_global_id(0);
    in += 4;
    out[x] = in[x - 1]; // FAULT
}""")
prg.left(q, (16,), (4,), zeros(20, np.float32), zeros(16, np.float32))
