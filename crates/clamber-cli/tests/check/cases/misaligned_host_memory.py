# expect: misaligned-access
# needs: defined(POCL_DEVICE_ADDRESS_BITS)
# advises: allocate the host's memory
# PoCL uses the host's memory in place, wherever that starts.
import numpy as np
import pyopencl as cl

from common import build, ctx, mf, q

prg = build(
    "kernel void twice(global float4 *v) { v[get_global_id(0)] *= 2; } // FAULT"
)
twice, room = prg.twice, np.ones(40, np.float32)
start = -room.ctypes.data % 16 // 4
for skip in [start, start + 1]:
    v = cl.Buffer(ctx, mf.USE_HOST_PTR, hostbuf=room[skip : skip + 32])
    twice(q, (8,), None, v).wait()
assert (room[start : start + 32] == 2).all()
