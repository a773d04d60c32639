# expect: non-finite --numerics
# mentions: the store is in this call of `put`
# Of two NaNs, one is in a channel that the image does not have.
import numpy as np
import pyopencl as cl

from common import build, ctx, mf, q

prg = build("""
void put(write_only image2d_t image, float4 colour) {
    write_imagef(image, (int2)(get_global_id(0), 0), colour);
}
kernel void shade(write_only image2d_t grey, write_only image2d_t rgba, float x) {
    put(grey, (float4)(1, log(x), 0, 1));
    put(rgba, (float4)(1, sqrt(x), 0, 1)); // FAULT
}""")
formats = [
    cl.ImageFormat(order, cl.channel_type.FLOAT)
    for order in (cl.channel_order.R, cl.channel_order.RGBA)
]
images = [cl.create_image(ctx, mf.WRITE_ONLY, it, (4, 1)) for it in formats]
prg.shade(q, (4,), None, *images, np.float32(-1))
