# expect: data-race
# needs: defined(__opencl_c_read_write_images)
# mentions: in_haste
# Work-items pass pixels on through a read_write image, with a barrier and without one.
import pyopencl as cl

from common import build, image, q

prg = build(
    """
kernel void in_turn(read_write image2d_t row) {
    int x = get_global_id(0);
    float4 next = read_imagef(row, (int2)((x + 1) % 8, 0));
    barrier(CLK_IMAGE_MEM_FENCE);
    write_imagef(row, (int2)(x, 0), next);
}
kernel void hurried(read_write image2d_t in_haste) {
    int x = get_global_id(0);
    write_imagef(in_haste, (int2)(x, 0), read_imagef(in_haste, (int2)((x + 1) % 8, 0))); // FAULT
}""",
    "-cl-std=CL3.0",
)
for kernel in prg.all_kernels():
    kernel(q, (8,), (8,), image(cl.channel_type.FLOAT, (8, 1)))
