# expect: host-mismatch
# mentions: int64
# A subclass of Buffer is watched too. `Buffer` is imported before the hook replaces it.
import functools
import pickle

import numpy as np
import pyopencl as cl
from pyopencl import Buffer

from common import build, ctx, q

COPY = cl.mem_flags.COPY_HOST_PTR


class Named(Buffer):
    def __init__(self, data):
        Buffer.__init__(self, ctx, COPY, hostbuf=data)


@functools.singledispatch
def is_buffer(_):
    return False


is_buffer.register(Buffer, lambda _: True)

# The class behaves as it does natively, also for a buffer that PyOpenCL makes itself.
plain, named = Buffer(ctx, COPY, hostbuf=np.zeros(4)), Named(np.arange(4))
for buffer in (plain, plain[:8], named):
    assert isinstance(buffer, Buffer) and isinstance(buffer, int | cl.Buffer)
    assert issubclass(type(buffer), Buffer) and is_buffer(buffer)
assert type(plain) is type(plain[:8]) is Buffer and not isinstance(ctx, Buffer)
assert isinstance(cl.MemoryObject.from_int_ptr(plain.int_ptr), Buffer)
assert issubclass(Buffer, cl.MemoryObject)
assert issubclass(Named, cl.MemoryObject) and not issubclass(cl.Image, Buffer)
assert pickle.loads(pickle.dumps(Buffer)) is Buffer
Buffer.doubled = property(lambda self: 2 * self.size)
assert plain.doubled == 64

source = "kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }"
build(source).twice(q, (4,), None, named)
