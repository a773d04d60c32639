# expect: endless-loop --loop-timeout 1
# unchecked: stopped in a loop
# An unsigned counter is never below zero.
import numpy as np

from common import build, q, zeros

prg = build("""
kernel void down(global uint *v, uint n) {
    uint sum = 0;
    for (uint k = n; k >= 0; k--) sum += v[k % 4]; // FAULT
    v[4 + get_global_id(0)] = sum;
}""")
prg.down(q, (4,), None, zeros(8, np.uint32), np.uint32(3))
