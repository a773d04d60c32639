# expect: out-of-bounds
# Buffers are checked in a kernel that also takes an image and a sampler.
import numpy as np
import pyopencl as cl

from common import build, ctx, down, q, zeros

prg = build("""
kernel void row(read_only image2d_t image, sampler_t sampler, global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(image, sampler, (int2)(x, 1)).x; // FAULT
}""")
pixels = np.arange(32, dtype=np.float32).reshape(2, 4, 4)
image = cl.image_from_array(ctx, pixels, 4)
clamp = cl.addressing_mode.CLAMP_TO_EDGE
o = zeros(4, np.float32)
prg.row(q, (5,), None, image, cl.Sampler(ctx, False, clamp, cl.filter_mode.NEAREST), o)
assert (down(o, 4, np.float32) == pixels[1, :, 0]).all()
