# expect: data-race
# atomic_max with 0 changes a negative int, so it races with a plain read.
import numpy as np

from common import build, q, up, zeros

prg = build("""
kernel void clamp_first(global int *cell, global int *out) {
    if (get_global_id(0) == 0) atomic_max(cell, 0); // FAULT
    else out[get_global_id(0)] = *cell; // FAULT
}""")
prg.clamp_first(q, (4,), (1,), up(np.int32([-5])), zeros(4))
