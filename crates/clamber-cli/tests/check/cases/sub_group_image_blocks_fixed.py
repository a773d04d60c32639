# expect: clean
# needs: defined(cl_intel_subgroups) && INDEPENDENT_SUB_GROUPS
# Two sub-groups swap the halves of an image, in blocks that reach its edges.
import numpy as np
import pyopencl as cl

from common import build, image, q

prg = build("""
__attribute__((intel_reqd_sub_group_size(8)))
kernel void swap(read_only image2d_t from, write_only image2d_t to) {
    const int x = 32 * get_sub_group_id();
    intel_sub_group_block_write2(to, (int2)(32 - x, 0), intel_sub_group_block_read2(from, (int2)(x, 0)));
}""")
BYTES = cl.channel_type.UNSIGNED_INT8
pixels = np.arange(128, dtype=np.uint8).reshape(2, 16, 4)
target, result = image(BYTES, (16, 2)), np.empty_like(pixels)
prg.swap(q, (16,), (16,), image(BYTES, (16, 2), fill=pixels), target)
cl.enqueue_copy(q, result, target, origin=(0, 0), region=(16, 2))
assert (result == np.roll(pixels, 8, axis=1)).all()
