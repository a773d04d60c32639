# expect: clean
# A queue that is made after a launch reads other bytes, or waits for its event.
import numpy as np
import pyopencl as cl

from common import build, ctx, q, zeros

prg = build("kernel void fill(global int *v) { v[get_global_id(0)] = 1; }")
fill, small, large = prg.fill, zeros(512), zeros(100_000)
fill(q, (256,), None, small)
filled = fill(q, (100_000,), None, large)
q.flush()
other, host = cl.CommandQueue(ctx), np.ones(256, np.int32)
cl.enqueue_copy(other, host, small, src_offset=1024)
assert not host.any()
cl.enqueue_copy(other, host, large, wait_for=[filled])
assert host.all()
