# expect: uninitialized-read --uninitialized-global
# mentions: `never`
# Of three new images, the host writes one, a kernel writes another, and nothing the third.
import numpy as np
import pyopencl as cl

from common import build, ctx, mf, q, zeros

prg = build("""
kernel void paint(write_only image2d_t to) { write_imagef(to, (int2)0, (float4)1); }
kernel void add(read_only image2d_t sent, read_only image2d_t painted, read_only image2d_t never,
                global float4 *out) {
    *out = read_imagef(sent, (int2)0) + read_imagef(painted, (int2)0);
    *out += read_imagef(never, (int2)0); // FAULT
}""")
rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
images = [cl.create_image(ctx, mf.READ_WRITE, rgba, (2, 2)) for _ in range(3)]
cl.enqueue_copy(q, images[0], np.ones(4, np.float32), origin=(0, 0), region=(1, 1))
prg.paint(q, (1,), None, images[1])
prg.add(q, (1,), None, *images, zeros(4, np.float32))
