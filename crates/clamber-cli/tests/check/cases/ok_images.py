# expect: clean
# Reads outside that a sampler defines, reads up to the very edge where it does not, and a function
# that does not suit the channels but is not reached. Results are those of the specification.
import numpy as np
import pyopencl as cl

from common import build, ctx, dev, down, image, q, up, zeros

prg = build("""
kernel void sample(read_only image2d_t from, sampler_t how, global const float2 *at,
                   global float *out) {
    out[get_global_id(0)] = read_imagef(from, how, at[get_global_id(0)]).x;
}
kernel void layer(read_only image2d_array_t from, global float *out) {
    const sampler_t how = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    out[get_global_id(0)] = read_imagef(from, how, (int4)(7, 0, get_global_id(0), 0)).x;
}
kernel void either(read_only image2d_t from, write_only image2d_t to, int copies) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 colour = 1;
    if (copies && get_image_channel_data_type(from) == CLK_FLOAT) colour = read_imagef(from, at);
    else if (copies) colour = convert_float4(read_imageui(from, at));
    write_imagef(to, at, colour);
}""")
FLOAT, modes = cl.channel_type.FLOAT, cl.addressing_mode
grey = np.arange(1, 33, dtype=np.float32).reshape(4, 8)
photo = image(FLOAT, (8, 4), fill=grey[..., None])
out = zeros(256, np.float32)
cells = np.random.default_rng(1).integers(-20, 20, (256, 2))
for mode, padding in [
    (modes.CLAMP, "constant"),
    (modes.CLAMP_TO_EDGE, "edge"),
    (modes.REPEAT, "wrap"),
    (modes.MIRRORED_REPEAT, "symmetric"),
    (modes.NONE, "empty"),
]:
    x, y = (cells % (8, 4) if mode == modes.NONE else cells).T
    at = np.float32(np.stack([(x + 0.5) / 8, (y + 0.5) / 4], axis=1))
    how = cl.Sampler(ctx, True, mode, cl.filter_mode.NEAREST)
    prg.sample(q, (256,), None, photo, how, up(at), out)
    assert (
        down(out, 256, np.float32) == np.pad(grey, 20, padding)[y + 20, x + 20]
    ).all()

prg.layer(q, (8,), None, image(FLOAT, (8, 1, 4), True, grey[:, None, :, None]), out)
# Layers past the last give the last, but NVIDIA natively gives zeros.
layers = [8, 16, 24, 32] + [32] * (0 if "NVIDIA" in dev.vendor else 4)
assert list(down(out, len(layers), np.float32)) == layers
target = image(FLOAT, (8, 4))
for source in [photo, image(cl.channel_type.UNSIGNED_INT8, (8, 4))]:
    prg.either(q, (8, 4), None, source, target, np.int32(1))
# The target stands in for a source that is not used.
prg.either(q, (8, 4), None, target, target, np.int32(0))
