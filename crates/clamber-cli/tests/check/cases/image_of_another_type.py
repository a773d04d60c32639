# expect: host-mismatch
# needs: defined(POCL_DEVICE_ADDRESS_BITS)
# mentions: is given an `image2d_t`
# PoCL takes an image of any type for any image parameter.
import numpy as np
import pyopencl as cl

from common import build, image, q, zeros

prg = build("""
kernel void corner(read_only image3d_t volume, global float *out) {
    *out = read_imagef(volume, (int4)0).x; // FAULT
}""")
corner, out = prg.corner, zeros(1, np.float32)
for shape in [(4, 4, 4), (4, 4)]:
    corner(q, (1,), None, image(cl.channel_type.FLOAT, shape), out)
