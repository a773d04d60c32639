# expect: endless-loop
# unchecked: stopped in a loop
# The loop looks counted, but `continue` skips its step.
import numpy as np

from common import build, iota, q, zeros

prg = build("""
kernel void sum_odd(global const int *v, global int *out, int n) {
    int i = 0, sum = 0;
    while (i < n) { // FAULT
        if (v[i] % 2 == 0) continue;
        sum += v[i];
        i++;
    }
    *out = sum;
}""")
prg.sum_odd(q, (1,), None, iota(8), zeros(1), np.int32(8))
