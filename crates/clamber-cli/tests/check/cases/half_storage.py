# expect: out-of-bounds,data-race,uninitialized-read
# Without the extension. The aligned forms step by four lanes for three.
import numpy as np

from common import build, q, zeros

prg = build("""
kernel void padded(global half *v, global float *out) {
    const int i = get_global_id(0);
    out[i] = vloada_half3(i, v).z; // FAULT
}
kernel void overlapping(global half *v, global float *out) {
    const int i = get_global_id(0);
    vstore_half2_rtz((float2)(i), 0, v + i); // FAULT
}
kernel void unset(global half *v, global float *out) {
    ushort bits[4];
    vstore_half2_rte((float2)(1), 0, (private half *)bits);
    out[get_global_id(0)] = vload_half(2, (private half *)bits); // FAULT
}""")
for kernel in prg.all_kernels():
    kernel(q, (8,), (8,), zeros(24, np.float16), zeros(8, np.float32))
