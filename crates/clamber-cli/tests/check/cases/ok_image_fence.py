# expect: clean
# needs: defined(__opencl_c_read_write_images)
# A barrier that fences images orders a pixel's write before another work-item's read.
import numpy as np
import pyopencl as cl

from common import build, ctx, down, mf, q, zeros

prg = build(
    """
kernel void mirror(read_write image2d_t image, global float *out) {
    const int i = get_local_id(0);
    write_imagef(image, (int2)(i, 0), (float4)(i));
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    out[i] = read_imagef(image, (int2)(7 - i, 0)).x;
}""",
    "-cl-std=CL3.0",
)
kind = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
image, o = cl.create_image(ctx, mf.READ_WRITE, kind, (8, 1)), zeros(8, np.float32)
prg.mirror(q, (8,), (8,), image, o)
assert (down(o, 8, np.float32) == np.arange(8)[::-1]).all()
