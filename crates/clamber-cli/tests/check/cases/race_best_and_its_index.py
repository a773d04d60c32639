# expect: data-race,data-race+
# mentions: `where`
# advises: `clamber_atomic_argmin_float`, or its `int` or `uint`, from <clamber/argmin.h>
import numpy as np

from common import build, q, zeros

prg = build("""
kernel void least(global float *best, global int *where) {
    int id = get_global_id(0);
    float cost = -1.0f - id;
    if (cost < best[0]) {
        best[0] = cost; // FAULT
        where[0] = id; // FAULT
    }
}""")
prg.least(q, (128,), (32,), zeros(1, np.float32), zeros(1))
