# expect: clean --numerics
# The sample is clamped at zero first.
import numpy as np

from common import build, down, q, up

prg = build("""
kernel void encode(global float *v) {
    int i = get_global_id(0);
    v[i] = pow(fmax(v[i], 0.0f), 0.45f);
}""")
v = up(np.float32([0.5, 0.1, -0.02, 0.9]))
prg.encode(q, (4,), None, v)
assert np.isfinite(down(v, 4, np.float32)).all()
