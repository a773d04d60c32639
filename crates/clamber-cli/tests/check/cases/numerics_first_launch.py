# expect: non-finite --numerics
# mentions: work-item 2 gets NaN from `pow(-0.02, 0.45)`
# A slightly negative sample goes to pow. The later launches only pass the NaN on. The options let
# the compiler assume that there is none.
import numpy as np

from common import build, q, up

prg = build(
    """
kernel void encode(global float *v) {
    int i = get_global_id(0);
    v[i] = pow(v[i], 0.45f); // FAULT
}
kernel void blur(global const float *v, global float *out) {
    int i = get_global_id(0);
    out[i] = (v[i] + v[(i + 1) % 4]) / 2;
}""",
    "-cl-finite-math-only",
)
v, out = up(np.float32([0.5, 0.1, -0.02, 0.9])), up(np.zeros(4, np.float32))
encode, blur = prg.encode, prg.blur
for _ in range(3):
    encode(q, (4,), None, v)
    blur(q, (4,), None, v, out)
