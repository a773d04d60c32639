# expect: clean
# PyOpenCL's classes can still be subclassed, tested for and pickled.
import pickle

import numpy as np
import pyopencl as cl

from common import build, ctx, down, mf, q


class Named(cl.Buffer):  # type: ignore[misc]
    name = "mine"


b = Named(ctx, mf.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32))
assert isinstance(b, cl.Buffer) and type(b.get_sub_region(0, 4)) is cl.Buffer
assert type(cl.Buffer.from_int_ptr(b.int_ptr)) is cl.Buffer
assert pickle.loads(pickle.dumps(cl.Buffer)) is cl.Buffer
build("kernel void one(global int *v) { *v = 1; }").one(q, (1,), None, b)
assert down(b, 1)[0] == 1
