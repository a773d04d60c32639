# expect: clean
# needs: defined(__opencl_c_read_write_images)
# Each kind of memory has its own flag, but in the style of OpenCL 1.2 the global one covers images.
import pyopencl as cl

from common import build, image, q, zeros

new = """
kernel void pass_on(read_write image2d_t row, global int *v) {
    int x = get_global_id(0), next = (x + 1) % 8;
    float4 colour = read_imagef(row, (int2)(next, 0));
    barrier(CLK_IMAGE_MEM_FENCE);
    write_imagef(row, (int2)(x, 0), colour);
    int value = v[next];
    barrier(CLK_GLOBAL_MEM_FENCE);
    v[x] = value;
}"""
old = """
kernel void overpaint(write_only image2d_t row) {
    int x = get_global_id(0);
    write_imagef(row, (int2)(x, 0), 1.0f);
    barrier(CLK_GLOBAL_MEM_FENCE);
    write_imagef(row, (int2)(7 - x, 0), 2.0f);
}"""
row = image(cl.channel_type.FLOAT, (8, 1))
build(new, "-cl-std=CL3.0").pass_on(q, (8,), (8,), row, zeros(8))
build(old, "-cl-std=CL3.0").overpaint(q, (8,), (8,), row)
