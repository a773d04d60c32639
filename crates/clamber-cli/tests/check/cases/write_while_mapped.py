# expect: access-violation
# A kernel writes a buffer that the host still has mapped.
import numpy as np
import pyopencl as cl

from common import build, down, q, up

prg = build("""
kernel void bump(global int *v) {
    v[get_global_id(0)] += 1; // FAULT
}""")
b = up(np.zeros(32, np.int32))
view, _ = cl.enqueue_map_buffer(q, b, cl.map_flags.READ, 0, (32,), np.int32)
prg.bump(q, (32,), None, b).wait()
view.base.release(q)
got = down(b, 32, np.int32)
