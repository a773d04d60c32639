"""Launches three kernels that take an image. Only two of them use its pixels."""

import os

import numpy as np
import pyopencl as cl

SOURCE = """
float first(read_only image2d_t image) { return read_imagef(image, (int2)(0, 0)).x; }
kernel void reads(read_only image2d_t image, global float *out) { *out = first(image); }
kernel void writes(write_only image2d_t image, global float *out) {
    write_imagef(image, (int2)(0, 0), (float4)(*out));
}
kernel void measures(read_only image2d_t image, global float *out) {
    *out = get_image_width(image);
}
"""

devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
context = cl.Context(
    [next(it for it in devices if os.environ["TEST_DEVICE"] in it.name)]
)
queue = cl.CommandQueue(context)
flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
image = cl.create_image(context, flags, rgba, (2, 2), hostbuf=bytes(64))
out = cl.Buffer(context, flags, hostbuf=np.zeros(1, np.float32))
for kernel in cl.Program(context, SOURCE).build().all_kernels():
    kernel(queue, (1,), None, image, out).wait()
