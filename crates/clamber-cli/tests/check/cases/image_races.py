# expect: data-race,data-race
# mentions: of `to`
# Two work-items write one pixel, and a kernel reads an image while it writes the buffer under it.
import numpy as np
import pyopencl as cl

from common import build, image, q, zeros

prg = build("""
kernel void shrink(write_only image2d_t to) {
    int x = get_global_id(0), y = get_global_id(1);
    write_imagef(to, (int2)(x / 2, y), (float4)x); // FAULT
}
kernel void shift(read_only image1d_buffer_t from, global float4 *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(from, x + 1); // FAULT
}
kernel void halves(read_only image1d_buffer_t from, global float4 *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(from, x + 4);
}""")
FLOAT, data = cl.channel_type.FLOAT, zeros(32, np.float32)
prg.shrink(q, (8, 4), None, image(FLOAT, (4, 4)))
view = image(FLOAT, (8,), buffer=data)
prg.shift(q, (7,), None, view, data)
prg.halves(q, (4,), None, view, data)
