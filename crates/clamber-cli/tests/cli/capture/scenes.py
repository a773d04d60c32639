"""Programs to capture, chosen by name. Each checks its own result against NumPy."""

import os
import sys
import threading

import numpy as np
import pyopencl as cl

PART = os.environ["TEST_DEVICE"]
device = next(d for p in cl.get_platforms() for d in p.get_devices() if PART in d.name)
context = cl.Context([device])
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
flags = cl.mem_flags
N = 1024

ADD = "kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }"


def build(source, options=""):
    return cl.Program(context, source).build(options)


def upload(array, more=0):
    return cl.Buffer(context, flags.COPY_HOST_PTR | more, hostbuf=array)


def download(buffer, dtype):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array


def values():
    """Scalars, a vector, a struct, local memory, a null buffer, an offset and closed buffers."""
    source = """
        typedef struct { char tag; float3 position; long weights[2]; } Particle;
        typedef struct { short a; int b; } Pair;
        kernel void move(global Particle* particles, constant float* table, global half* halves,
                         global uchar* raw, global int* none, local float* tile, float3 step,
                         Pair pair, ulong large, float scale) {
            size_t i = get_global_id(0) - 8, lane = get_local_id(0);
            tile[lane] = table[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            particles[i].position += step * tile[15 - lane];
            particles[i].weights[1] = large - pair.a * pair.b + (none == 0);
            vstore_half(table[i], i, halves);
            ((global float*)raw)[i] = scale * table[i];
        }"""
    layout = {"names": ["tag", "position", "weights"], "formats": ["i1", "4f4", "2i8"]}
    particles = np.zeros(
        N, np.dtype({**layout, "offsets": [0, 16, 32], "itemsize": 48})
    )
    particles["tag"], particles["position"] = 7, random.integers(0, 9, (N, 4))
    table = random.integers(0, 99, N).astype(np.float32)
    buffers = [upload(particles), upload(table, flags.READ_ONLY | flags.HOST_NO_ACCESS)]
    buffers += [upload(np.zeros(N, np.float16)), upload(np.zeros(N, np.float32))]
    step, pair = np.array([1, 2, 3, 0], np.float32), np.array([3, 5], np.int32)
    rest = [
        None,
        cl.LocalMemory(64),
        step,
        pair,
        np.uint64(2**62 + 15),
        np.float32(0.1),
    ]
    build(source).move(queue, (N,), (16,), *buffers, *rest, global_offset=(8,))
    moved = download(buffers[0], particles.dtype)
    turned = table.reshape(-1, 16)[:, ::-1].reshape(-1, 1)
    assert (moved["position"] == particles["position"] + step * turned)[:, :3].all()
    assert (moved["weights"][:, 1] == 2**62 + 1).all()
    np.savez(
        "expected", before=particles["position"], after=moved["position"], table=table
    )


def aliases():
    source = """
        kernel void shift(global int* low, global int* high, global int* again, global int* far) {
            size_t i = get_global_id(0);
            low[i + 1024] = i;
            far[i] = high[i] + again[i + 1024] + high[i + 1024];
        }"""
    data = random.integers(0, 99, 5 * N).astype(np.int32)
    # NVIDIA's driver keeps sub-buffers apart until their parent has been on the device.
    whole = cl.Buffer(context, flags.READ_WRITE, data.nbytes)
    cl.enqueue_copy(queue, whole, data)
    low, high = (whole.get_sub_region(4 * N * start, 8 * N) for start in (0, 1))
    build(source).shift(
        queue, (N,), None, low, high, low, whole.get_sub_region(16 * N, 4 * N)
    )
    assert (
        download(whole, np.int32)[4 * N :] == 2 * np.arange(N) + data[2 * N : 3 * N]
    ).all()


def orphans():
    """Sub-buffers that overlap are only read, after their parent has been released."""
    source = """
        kernel void sum(global int* low, global int* high, global int* out) {
            size_t i = get_global_id(0);
            out[i] = low[i] + high[i];
        }"""
    data = np.arange(5 * N, dtype=np.int32)
    whole, out = upload(data, flags.HOST_NO_ACCESS), upload(np.zeros(2 * N, np.int32))
    low, high = (
        whole.get_sub_region(4 * N * start, 8 * N, flags.HOST_NO_ACCESS)
        for start in (1, 2)
    )
    whole.release()
    build(source).sum(queue, (2 * N,), None, low, high, out)
    assert (download(out, np.int32) == data[N : 3 * N] + data[2 * N : 4 * N]).all()


def images():
    source = """
        kernel void blend(read_only image2d_t from, read_only image3d_t volume,
                          read_only image2d_array_t layers, read_only image1d_buffer_t line,
                          write_only image2d_t to, sampler_t sampler) {
            int x = get_global_id(0), y = get_global_id(1);
            float4 pixel = read_imagef(from, sampler, (float2)(x - 2, y + 0.5f));
            pixel += read_imagef(volume, (int4)(x, y, 1, 0)) + read_imagef(line, x);
            write_imagef(to, (int2)(x, y), pixel + read_imagef(layers, (int4)(x, y, 2, 0)));
        }"""
    kind = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    shapes = [(8, 16, 4), (2, 8, 16, 4), (3, 8, 16, 4), (16, 4)]
    flat, volume, layers, line = (
        random.integers(0, 9, it).astype(np.float32) for it in shapes
    )

    def image(data, **more):
        sides, copied = data.shape[-2::-1], flags.READ_ONLY | flags.COPY_HOST_PTR
        return cl.create_image(context, copied, kind, sides, hostbuf=data, **more)

    given = [image(flat), image(volume), image(layers, is_array=True)]
    given.append(
        cl.create_image(context, flags.READ_ONLY, kind, (16,), buffer=upload(line))
    )
    to = cl.create_image(context, flags.WRITE_ONLY, kind, (16, 8))
    sampler = cl.Sampler(
        context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR
    )
    build(source).blend(queue, (16, 8), None, *given, to, sampler)
    found = np.empty_like(flat)
    cl.enqueue_copy(queue, found, to, origin=(0, 0), region=(16, 8))
    left, right = (flat[:, np.maximum(np.arange(16) - back, 0)] for back in (3, 2))
    assert (found == (left + right) / 2 + volume[1] + line + layers[2]).all()
    np.save("expected", found)


def rounds():
    """Two kernels, three times each. Both read one table."""
    source = """
        kernel void first(global int* a, global const int* table) { a[get_global_id(0)] += table[0]; }
        kernel void second(global int* a, global const int* table) { a[get_global_id(0)] *= table[1]; }"""
    kernels, data = build(source).all_kernels(), upload(np.zeros(N, np.int32))
    table = upload(np.arange(1, 100 * N + 1, dtype=np.int32))
    for kernel in sorted(kernels, key=lambda it: it.function_name) * 3:
        kernel(queue, (N,), None, data, table)
    assert (download(data, np.int32) == 14).all()


def gated():
    """A launch waits for a user event, and another queue's write for the launch."""
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    one, other = (
        cl.CommandQueue(context, properties=unordered),
        cl.CommandQueue(context),
    )
    size = 1024 * N
    data, gate = upload(np.zeros(size, np.int32)), cl.UserEvent(context)
    filled = cl.enqueue_fill_buffer(
        other, data, np.int32(5), 0, 4 * size, wait_for=[gate]
    )
    added = build(ADD).add(one, (size,), None, data, np.int32(2), wait_for=[filled])
    last = cl.enqueue_fill_buffer(
        other, data, np.int32(9), 0, 4 * size, wait_for=[added]
    )
    gate.set_status(cl.command_execution_status.COMPLETE)
    one.flush()
    last.wait()
    assert (download(data, np.int32) == 9).all()


def threads():
    """Threads add to one buffer through one queue."""
    program, data = build(ADD), upload(np.zeros(N, np.int32))

    def work(kernel):
        for _ in range(20):
            kernel(queue, (N,), None, data, np.int32(1))

    workers = [
        threading.Thread(target=work, args=[cl.Kernel(program, "add")])
        for _ in range(3)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert (download(data, np.int32) == 60).all()


def kernel():
    """Launches `k` of kernel.cl on two arrays of a type, with a local size and any local memory."""
    dtype, size, local, *scratch = sys.argv[2:]
    size, local = (
        tuple(map(int, it.split("x"))) if it != "none" else None for it in (size, local)
    )
    count = int(np.prod(size))
    given = upload((random.random(count) * 100).astype(dtype))
    found, counter = upload(np.zeros(count, dtype)), upload(np.zeros(1, np.int32))
    with open("kernel.cl") as file:
        launch = build(file.read(), os.environ.get("OPTIONS", "")).k
    for _ in range(int(os.environ.get("LAUNCHES", "1"))):
        cl.enqueue_fill_buffer(queue, counter, np.int32(0), 0, 4)
        rest = [cl.LocalMemory(int(it)) for it in scratch]
        launch(queue, size, local, given, found, counter, *rest)  # LAUNCH
    queue.finish()


globals()[sys.argv[1]]()
print("done")
