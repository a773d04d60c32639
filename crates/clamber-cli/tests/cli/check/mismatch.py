"""Gives float64 to a kernel that takes `float`, in three ways, from a second thread."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
from pyopencl import enqueue_map_buffer

SOURCE = """
kernel void add(global float *made, global float *mapped, global float *array) {
    int i = get_global_id(0);
    made[i] += mapped[i] + array[i];
}
"""


def main():
    # prelude
    devices = [it for p in cl.get_platforms() for it in p.get_devices()]
    chosen = [it for it in devices if os.environ["TEST_DEVICE"] in it.name]
    context = cl.Context(chosen[:1])
    queue = cl.CommandQueue(context)

    made = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(8))
    mapped = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
    view, _ = enqueue_map_buffer(queue, mapped, cl.map_flags.WRITE, 0, 8, np.float64)
    view[:] = 1
    view.base.release(queue)
    from pyopencl.array import empty

    array = empty(queue, 8, np.float64)
    cl.Program(context, SOURCE).build().add(queue, (8,), None, made, mapped, array.data)
    queue.finish()


sys.exit(ThreadPoolExecutor().submit(main).result())
