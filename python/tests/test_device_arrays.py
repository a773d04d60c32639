"""PyOpenCL arrays: no copy through the host, and order with the caller's commands."""

import gc

import numpy as np
import pyopencl as cl
import pyopencl.tools
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

import clamber
from clamber._devices import open_device


@pytest.mark.parametrize("dtype", ["u1", "i4", "i8", "f4"])
def test_primitives_on_whole_arrays_and_on_views(rng, up, queue, dtype):
    host = rng.integers(0, 200, 5000).astype(dtype)
    array = up(host)
    for part in [slice(None), slice(7, None), slice(None, None, -3), slice(0, 0)]:
        a, wanted = array[part], host[part]
        order, k = np.argsort(wanted, kind="stable"), min(5, len(wanted))
        assert clamber.sum(a) == wanted.sum()
        for result, expected in [
            (clamber.scan(a), np.cumsum(wanted)),
            (clamber.sort(a), wanted[order]),
            (clamber.argsort(a), order),
            (clamber.top_k(a, k, largest=False)[0], wanted[order[:k]]),
            (clamber.top_k(a, k, largest=False)[1], order[:k]),
        ]:
            assert result.queue == queue
            assert_array_equal(result.get(), expected, strict=True)
    assert_array_equal(array.get(), host)


def test_several_axes(rng, up):
    host = rng.integers(0, 200, (4, 5, 6), np.int32)
    array = up(host)
    for a, wanted in [
        (array.T, host.T),
        (array[1:, ::2, ::-1], host[1:, ::2, ::-1]),
        (up(np.asfortranarray(host)), host),
    ]:
        assert_array_equal(clamber.scan(a).get(), np.cumsum(wanted))


def test_sorting_in_place(rng, up):
    host = rng.random(1000, np.float32)
    array = up(host)
    clamber.sort(array[900:100:-2], in_place=True)
    host[900:100:-2].sort()
    assert_array_equal(array.get(), host)
    assert clamber.sort(array, in_place=True) is array
    assert_array_equal(array.get(), np.sort(host))


def test_nothing_large_passes_through_the_host(rng, up, queue, monkeypatch):
    count = 100_000
    points = rng.random((count, 3), np.float32)
    array, chain = up(points), up(np.c_[np.arange(count) // 2, np.arange(count)])
    device = open_device(queue).native
    before = device.bytes_transferred
    with monkeypatch.context() as patch:
        patch.delattr(cl, "enqueue_copy")
        column = array[:, 1]
        clamber.sum(column), clamber.scan(column), clamber.top_k(column, 1000)
        clamber.sort(column), clamber.argsort(column)
        distances, indices = clamber.KnnIndex(array).query(array[::5], 3)
        levels = clamber.Graph.from_edges(chain, count).bfs(0).distances
    assert device.bytes_transferred - before < count / 10
    wanted = KDTree(points).query(points[::5], 3)
    assert_allclose(distances.get(), wanted[0], rtol=1e-5)
    assert_array_equal(indices.get(), wanted[1])
    assert levels.get().tolist() == [v.bit_length() for v in range(count)]


def test_host_and_device_arrays_mix(rng, up, queue):
    points = rng.random((100, 3))
    _, indices = clamber.KnnIndex(up(points)).query(points)
    assert_array_equal(indices, np.arange(100), strict=True)
    _, indices = clamber.KnnIndex(points, device=queue).query(up(points))
    assert_array_equal(indices.get(), np.arange(100))


SLOW_FILL = """
kernel void fill(global int *a, int rounds) {
    uint x = get_global_id(0);
    for (int i = 0; i < rounds; i++) x = x * 1664525u + (x >> 9);
    a[get_global_id(0)] = x == 1 ? 0 : get_global_size(0) - get_global_id(0);
}
"""


@pytest.mark.parametrize(
    "arrangement", ["own queue", "own, out of order", "other queue", "other's event"]
)
def test_a_call_is_ordered_with_the_callers_work(context, queue, arrangement):
    fill = cl.Program(context, SLOW_FILL).build().fill
    other = cl.CommandQueue(context)
    if "out of order" in arrangement:
        any_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        queue = cl.CommandQueue(context, properties=any_order)
    for _ in range(2):
        array = cl.array.zeros(queue if "own" in arrangement else other, 4096, np.int32)
        array.finish()
        filled = fill(array.queue, array.shape, None, array.data, np.int32(20_000))
        if "event" in arrangement:
            other.flush()
            array = array.with_queue(queue)
            array.add_event(filled)
        result = clamber.sort(array, device=queue)
        assert_array_equal(result.get(), np.arange(1, 4097))


def test_results_outlive_their_inputs_and_use_their_allocator(rng, queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    host = rng.integers(0, 100, 50_000)
    results = [
        clamber.scan(cl.array.to_device(queue, host + n, allocator=pool))
        for n in range(5)
    ]
    gc.collect()
    clamber.release_unused_memory()
    assert pool.active_blocks == 5
    for n, result in enumerate(results):
        assert_array_equal(result.get(), np.cumsum(host + n))


def test_results_of_one_shape_share_nothing(up):
    first, second = clamber.scan(up(np.arange(9))), clamber.scan(up(np.ones(9, "i8")))
    assert first.events is not second.events
    assert (first.get()[-1], second.get()[-1]) == (36, 9)


def test_an_index_outlives_its_queue(context):
    points = cl.array.to_device(cl.CommandQueue(context), np.eye(3))
    index = clamber.KnnIndex(points)
    del points
    gc.collect()
    assert index.query([0, 0, 2]) == (1.0, 2)


def test_refusals(up, queue):
    array = up(np.ones((2, 2), np.float32))
    with pytest.raises(ValueError, match="no queue"):
        clamber.sum(array.with_queue(None))
    assert clamber.sum(array.with_queue(None), device=queue) == 4
    with pytest.raises(ValueError, match="another context"):
        clamber.KnnIndex(np.eye(2)).query(array)
    with pytest.raises(TypeError, match="complex64"):
        clamber.sum(up(np.ones(2, np.complex64)))
    with pytest.raises(TypeError, match="from_edges"):
        clamber.bfs(array, 0)
    with pytest.raises(TypeError, match="Buffer"):
        clamber.sum(array.data)
    beyond = cl.array.Array(queue, (9,), np.float32, data=array.data)
    with pytest.raises(ValueError, match="bytes"):
        clamber.sum(beyond)
