# expect: data-race,misaligned-access,out-of-bounds,host-mismatch
# needs: defined(cl_intel_subgroups) && INDEPENDENT_SUB_GROUPS
# Two sub-groups copy blocks of 32 bytes by 2 rows: over each other, from an odd byte, past the edge
# of an image of bytes, and from pixels that are too wide.
import numpy as np
import pyopencl as cl

from common import build, ctx, image, mf, q

COPY = """
__attribute__((intel_reqd_sub_group_size(8)))
kernel void NAME(read_only image2d_t from, write_only image2d_t to, int step) {
    const uint2 rows = intel_sub_group_block_read2(from, (int2)(32 * get_sub_group_id(), 0)); // FAULT
    intel_sub_group_block_write2(to, (int2)(step * get_sub_group_id(), 0), rows); // FAULT
}"""
BYTES = cl.channel_type.UNSIGNED_INT8
words, target = image(BYTES, (32, 2)), image(BYTES, (32, 2))
form = cl.ImageFormat(cl.channel_order.R, BYTES)
grey = cl.create_image(
    ctx, mf.COPY_HOST_PTR, form, (60, 2), hostbuf=np.zeros(120, "u1")
)
for name, source, step in [
    ("overlapping", words, 28),
    ("odd", words, 34),
    ("narrow", grey, 32),
    ("wide", image(cl.channel_type.FLOAT, (32, 2)), 32),
]:
    kernel = build(COPY, f"-DNAME={name}").all_kernels()[0]
    kernel(q, (16,), (16,), source, target, np.int32(step))
