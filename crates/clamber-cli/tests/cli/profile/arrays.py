"""A PyOpenCL loop whose result stays on the device, or with `trip` visits the host."""

import os
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
device = next(it for it in devices if os.environ["TEST_DEVICE"] in it.name)
context = cl.Context([device])
queue = cl.CommandQueue(context)
assert queue.properties == 0

values = cla.to_device(queue, np.arange(4096, dtype=np.float32))
for _ in range(4):
    values = values + 1
    if sys.argv[1] == "trip":
        on_host = values.get()
        values = cla.to_device(queue, on_host)
assert values.get()[-1] == 4099
