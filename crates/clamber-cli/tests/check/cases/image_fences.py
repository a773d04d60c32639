# expect: data-race,data-race
# needs: defined(__opencl_c_read_write_images)
# mentions: does not fence images
# advises: add `CLK_GLOBAL_MEM_FENCE`
# advises: add `CLK_IMAGE_MEM_FENCE`
# Each barrier has only one of the two flags that it needs.
import pyopencl as cl

from common import build, image, q, zeros

prg = build(
    """
kernel void pass_on(read_write image2d_t row, global int *v) {
    int x = get_global_id(0), next = (x + 1) % 8;
    float4 colour = read_imagef(row, (int2)(next, 0));
    barrier(CLK_GLOBAL_MEM_FENCE);
    write_imagef(row, (int2)(x, 0), colour); // FAULT
    int value = v[next];
    barrier(CLK_IMAGE_MEM_FENCE);
    v[x] = value; // FAULT
}""",
    "-cl-std=CL3.0",
)
prg.pass_on(q, (8,), (8,), image(cl.channel_type.FLOAT, (8, 1)), zeros(8))
