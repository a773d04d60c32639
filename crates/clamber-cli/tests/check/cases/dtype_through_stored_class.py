# expect: host-mismatch,host-mismatch,host-mismatch,host-mismatch,host-mismatch,host-mismatch
# Each of these references to `Buffer` is stored before the first OpenCL call.
import functools

import numpy as np
import pyopencl as cl

COPY = cl.mem_flags.COPY_HOST_PTR


class Holder:
    def __init__(self):
        self.make = cl.Buffer


def by_default(ctx, make=cl.Buffer):
    return make(ctx, COPY, hostbuf=np.ones(1))  # FAULT


def closure(make):
    return lambda ctx: make(ctx, COPY, hostbuf=np.ones(2))  # FAULT


def main():
    from pyopencl import Buffer

    listed, holder, enclosed = [cl.Buffer], Holder(), closure(cl.Buffer)
    partial = functools.partial(cl.Buffer, flags=COPY)

    from common import build, ctx, q

    twice = build("kernel void twice(global float *a) { *a *= 2; }").twice
    for buffer in (
        by_default(ctx),
        enclosed(ctx),
        Buffer(ctx, COPY, hostbuf=np.ones(3)),  # FAULT
        listed[0](ctx, COPY, hostbuf=np.ones(4)),  # FAULT
        holder.make(ctx, COPY, hostbuf=np.ones(5)),  # FAULT
        partial(ctx, hostbuf=np.ones(6)),  # FAULT
        Buffer(ctx, COPY, hostbuf=np.ones(7, np.float32)),
    ):
        twice(q, (1,), None, buffer)


main()
