# expect: clean --numerics
import numpy as np

from common import build, iota, q, up

prg = build("""
kernel void mean(global int *total, global const int *count) {
    int i = get_global_id(0);
    total[i] /= max(count[i], 1);
    total[i] = (total[i] << 20) * 3;
}""")
prg.mean(q, (8,), None, up(np.full(8, 100, np.int32)), iota(8))
