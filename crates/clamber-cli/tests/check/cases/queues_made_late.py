# expect: command-race,command-race,command-race,command-race
# mentions: they meet at byte 399996
# advises: wait list
# The second queue is made after the launch, as Boost.Compute does to read one element.
import numpy as np
import pyopencl as cl

from common import dev

SOURCE = """
kernel void fill(global int *v, int n) {
    int i = get_global_id(0);
    if (i < n) v[i] = 1; // FAULT
}
kernel void paint(write_only image2d_t picture) {
    write_imageui(picture, (int2)(get_global_id(0), get_global_id(1)), 1); // FAULT
}
kernel void total(global const int *v, global int *sum) {
    atomic_add(sum, v[get_global_id(0)]); // FAULT
}
kernel void number(global int *v) {
    v[get_global_id(0)] = get_global_id(0); // FAULT
}"""
N = 100_000


def first_queue():
    context = cl.Context([dev])
    v = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * N)
    return context, cl.CommandQueue(context), cl.Program(context, SOURCE).build(), v


host = np.zeros(1024, np.int32)
ctx, q, prg, v = first_queue()
prg.fill(q, (131_072,), None, v, np.int32(N))
cl.enqueue_copy(cl.CommandQueue(ctx), host[:1], v, src_offset=4 * (N - 1))
q.finish()

ctx, q, prg, v = first_queue()
rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
picture = cl.create_image(ctx, cl.mem_flags.READ_WRITE, rgba, shape=(32, 32))
prg.paint(q, (32, 32), None, picture)
cl.enqueue_copy(cl.CommandQueue(ctx), host, picture, origin=(0, 0), region=(32, 32))
q.finish()

ctx, q, prg, v = first_queue()
out = cl.Buffer(ctx, cl.mem_flags.READ_WRITE, 4)
prg.total(q, (N,), None, v, out)
cl.enqueue_copy(cl.CommandQueue(ctx), v, host, dst_offset=200_000)
q.finish()

ctx, q, prg, v = first_queue()
prg.number(q, (N,), None, v)
rows = {"buffer_origin": (0, 0), "host_origin": (0, 0), "region": (16, 4)}
cl.enqueue_copy(cl.CommandQueue(ctx), host, v, buffer_pitches=(400,), **rows)
q.finish()
