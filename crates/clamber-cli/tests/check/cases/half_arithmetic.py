# expect: out-of-bounds,data-race,uninitialized-read
# needs: defined(cl_khr_fp16)
import numpy as np

from common import build, q, zeros

prg = build("""
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void past_the_end(global half *v) {
    const int i = get_global_id(0);
    vstore4(vload4(i, v) * 0.5h, i, v + 32); // FAULT
}
kernel void lanes(global half *v) {
    const int i = get_global_id(0);
    ((global half2 *)v)[i / 2].y = i; // FAULT
}
kernel void unset(global half *v) {
    half sum;
    for (int k = 0; k < 4; k++) sum += v[32 + k]; // FAULT
    v[get_global_id(0)] = sum;
}""")
for kernel in prg.all_kernels():
    kernel(q, (8,), (8,), zeros(63, np.float16))
