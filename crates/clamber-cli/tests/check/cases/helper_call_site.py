# expect: out-of-bounds
# mentions: in this call of `neighbour`
# Of three calls of a helper, the third is at fault. The finding must show that call.
import numpy as np

from common import build, q, zeros

prg = build("""
float at(global const float *p, int i) { return p[i]; }
float neighbour(global const float *p, int i, int step) { return at(p, i + step); }
kernel void smooth(global const float *a, global float *out) {
    int i = get_global_id(0);
    float s = at(a, i);
    s += neighbour(a, i, -(i > 0));
    s += neighbour(a, i, 1); // FAULT
    out[i] = s;
}""")
prg.smooth(q, (64,), None, zeros(64, np.float32), zeros(64, np.float32))
