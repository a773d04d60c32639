# expect: host-mismatch,host-mismatch,access-violation,access-violation,access-violation
# mentions: whose channels are CL_UNSIGNED_INT8
# Functions that do not suit the channels, one image as source and target, a mapped image, and a
# sampler that does not suit the coordinates.
import numpy as np
import pyopencl as cl

from common import build, image, q, zeros

prg = build("""
kernel void red(read_only image2d_t photo, global float *out) {
    out[get_global_id(0)] = read_imagef(photo, (int2)(get_global_id(0), 0)).x; // FAULT
}
kernel void paint(write_only image2d_t to) {
    write_imageui(to, (int2)(get_global_id(0), 0), (uint4)255); // FAULT
}
kernel void dim(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, at) / 2); // FAULT
}
kernel void blurred(read_only image2d_t photo, global float *out) {
    const sampler_t how = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    out[get_global_id(0)] = read_imagef(photo, how, (int2)(get_global_id(0), 0)).x; // FAULT
}""")
kinds, out = cl.channel_type, zeros(8, np.float32)
counts, photo = image(kinds.UNSIGNED_INT8, (8, 4)), image(kinds.FLOAT, (8, 4))
prg.red(q, (8,), None, counts, out)
prg.paint(q, (8,), None, image(kinds.UNORM_INT8, (8, 4)))
prg.dim(q, (8, 4), None, photo, photo)
prg.blurred(q, (8,), None, photo, out)
view = cl.enqueue_map_image(
    q, counts, cl.map_flags.READ, (0, 0), (8, 4), (4, 8, 4), np.uint8
)[0]
prg.paint(q, (8,), None, counts)
view.base.release()
