# expect: host-mismatch
# ends: early
# A 64-bit count is passed for an int.
import numpy as np

from common import build, q, zeros

prg = build("kernel void fill(global int *v, int n) { v[get_global_id(0)] = n; }")
prg.fill(q, (8,), None, zeros(8), np.int64(8))
