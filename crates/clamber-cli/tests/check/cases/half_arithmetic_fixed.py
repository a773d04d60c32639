# expect: clean
# needs: defined(cl_khr_fp16)
# Neighbours write the two bytes of their own lanes, and the extension is disabled again at the end.
import numpy as np

from common import build, down, q, up

prg = build("""
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
half twice(half x) { return min(x * 0x1p1h, HALF_MAX); }
kernel void lanes(global half *v, half bias) {
    local half2 t[4];
    const int i = get_global_id(0);
    if (i % 2) t[i / 2].y = twice(v[i]);
    else t[i / 2].x = twice(v[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    half whole;
    const half part = modf(t[3 - i / 2].y + bias, &whole);
    vstore3((half3)(whole, part, 1.5h), i, v + 8);
}
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
""")
v = up(np.arange(32, dtype=np.float16))
prg.lanes(q, (8,), (8,), v, np.float16(0.25))
rows = down(v, 32, np.float16)[8:].reshape(8, 3)
assert (rows[:, 0] == np.repeat([14, 10, 6, 2], 2)).all()
assert (rows[:, 1:] == [0.25, 1.5]).all()
