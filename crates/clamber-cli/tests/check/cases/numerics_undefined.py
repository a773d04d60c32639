# expect: undefined-arithmetic,undefined-arithmetic --numerics
# mentions: work-item 0 computes `100 / 0`
import numpy as np

from common import build, iota, q, up

prg = build("""
kernel void mean(global int *total, global const int *count) {
    int i = get_global_id(0);
    total[i] /= count[i]; // FAULT
    total[i] = mul24(total[i] << 20, 3); // FAULT
}""")
prg.mean(q, (8,), None, up(np.full(8, 100, np.int32)), iota(8))
