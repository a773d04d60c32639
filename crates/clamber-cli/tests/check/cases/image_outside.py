# expect: out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds,out-of-bounds
# mentions: pixel (8, 0) of `to`
# Writes outside images of each shape, and reads outside where nothing defines the value.
import numpy as np
import pyopencl as cl

from common import build, ctx, down, image, q, zeros

prg = build("""
constant sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
float4 fetch(read_only image2d_t from, sampler_t how, float2 at) {
    return read_imagef(from, how, at); // FAULT
}
kernel void line(write_only image1d_t to) {
    write_imagef(to, (int)get_global_id(0) - 1, (float4)1); // FAULT
}
kernel void mirror(write_only image2d_t to) {
    int x = get_global_id(0), w = get_image_width(to);
    write_imagef(to, (int2)(w - x, 0), (float4)1); // FAULT
}
kernel void layers(write_only image2d_array_t to) {
    write_imagef(to, (int4)(0, 0, get_global_id(0), 0), (float4)1); // FAULT
}
kernel void volume(read_only image3d_t from, global float *out) {
    int z = get_global_id(0);
    out[z] = read_imagef(from, (int4)(0, 0, z, 0)).x; // FAULT
}
kernel void declared(read_only image2d_t from, global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(from, plain, (int2)(x + 1, 0)).x; // FAULT
}
kernel void passed(read_only image2d_t from, sampler_t how, global float *out) {
    int x = get_global_id(0);
    out[x] = fetch(from, how, (float2)((x + 1.5f) / 8, 0.5f)).x;
}
kernel void literal(read_only image2d_t from, global float *out) {
    const sampler_t how = CLK_FILTER_NEAREST;
    out[get_global_id(0)] = fetch(from, how, (float2)(0.5f, -0.25f)).x;
}""")
FLOAT = cl.channel_type.FLOAT
out, photo = zeros(8, np.float32), image(FLOAT, (8, 4), fill=5)
prg.line(q, (8,), None, image(FLOAT, (8,)))
prg.mirror(q, (8,), None, image(FLOAT, (8, 4)))
prg.layers(q, (4,), None, image(FLOAT, (8, 4, 3), is_array=True))
prg.volume(q, (4,), None, image(FLOAT, (8, 4, 3)), out)
prg.declared(q, (8,), None, photo, out)
assert list(down(out, 8, np.float32)) == [5] * 7 + [0]
none = cl.Sampler(ctx, True, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
prg.passed(q, (8,), None, photo, none, out)
prg.literal(q, (1,), None, photo, out)
