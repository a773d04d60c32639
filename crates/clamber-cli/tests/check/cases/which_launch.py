# expect: out-of-bounds
# mentions: `s = {.count = 7, .scale = (0.5, -2.0)}`, `by = -1`, 16 bytes for `t`
# Of three launches, the second is at fault. The finding has that one's line and scalars.
import numpy as np
import pyopencl as cl

from common import build, q, zeros

bump = build("""
typedef struct { uint count; float2 scale; } Step;
kernel void bump(global int *v, Step s, char by, local int *t) {
    v[get_global_id(0) + by] += s.count;
}""").bump
v, t = zeros(64), cl.LocalMemory(16)
step = np.int32([7, 0]).tobytes() + np.float32([0.5, -2]).tobytes()
bump(q, (64,), None, v, step, np.int8(0), t)
bump(q, (64,), None, v, step, np.int8(-1), t)  # FAULT
bump(q, (64,), None, v, step, np.int8(0), t)
