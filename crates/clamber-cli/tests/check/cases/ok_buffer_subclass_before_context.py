# expect: clean
# A subclass and a reference from before the first OpenCL call still agree with Buffer.
import numpy as np
import pyopencl as cl


class Early(cl.Buffer):
    pass


makers = [cl.Buffer, Early]

from common import build, ctx, down, mf, q

one = build("kernel void one(global int *v) { *v = 1; }").one
for make in makers:
    b = make(ctx, mf.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32))
    assert isinstance(b, cl.Buffer) and isinstance(b, make)
    one(q, (1,), None, b)
    assert down(b, 1)[0] == 1
