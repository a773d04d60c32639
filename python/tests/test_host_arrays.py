"""Large NumPy arrays: in place on a CPU, and in pieces through pinned memory."""

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

import clamber
from clamber._devices import open_device


@pytest.fixture(scope="module")
def staged(context):
    """A queue on which arrays move as for a discrete GPU, in small pieces."""
    queue = cl.CommandQueue(context)
    open_device(queue).native.stage_transfers(10_000)
    return queue


@pytest.mark.parametrize(
    ("dtype", "total"),
    [("?", None), ("i4", None), ("i4", "i4"), ("f4", None), ("f4", "f8")],
)
def test_sums_and_scans_in_pieces(rng, staged, dtype, total):
    high = 2**31 if dtype == "i4" else 3
    a = rng.integers(-high // 2, high, 300_007).astype(dtype)
    sums = np.cumsum(a, dtype=total)
    assert clamber.sum(a, dtype=total, device=staged) == sums[-1]
    assert_array_equal(clamber.scan(a, dtype=total, device=staged), sums, strict=True)
    before = clamber.scan(a, dtype=total, exclusive=True, device=staged)
    assert_array_equal(before, np.append(0, sums[:-1]))


def test_staged_sorts(rng, staged):
    a = rng.integers(-(2**31), 2**31, 100_003, np.int32)
    assert_array_equal(clamber.sort(a, device=staged), np.sort(a))
    assert_array_equal(clamber.argsort(a, device=staged), np.argsort(a, kind="stable"))


def test_a_cpu_copies_nothing_and_never_writes_to_an_input(rng, tmp_path):
    values = rng.integers(-1000, 1000, 100_003, np.int32)
    values.tofile(tmp_path / "values")
    # A write to these pages would end the process. No vector in them is aligned.
    a = np.memmap(tmp_path / "values", np.int32, "r", offset=4)
    values, order = values[1:], np.argsort(values[1:], kind="stable")
    device = open_device(None).native
    before = device.bytes_transferred
    assert clamber.sum(a) == values.sum()
    assert_array_equal(clamber.scan(a), np.cumsum(values))
    assert_array_equal(clamber.scan(a, dtype="i4"), np.cumsum(values))
    assert_array_equal(clamber.top_k(a, 5, largest=False)[1], order[:5])
    assert clamber.sort(values, in_place=True) is values
    assert (device.bytes_transferred - before < 1000) == device.is_cpu
    assert_array_equal(values, a[order])
    assert_array_equal(clamber.sort(a), values)
    assert_array_equal(clamber.argsort(a), order)


def test_an_index_does_not_keep_its_array(rng):
    points = rng.random((20_000, 3), np.float32)
    queries = points[:100].copy()
    index = clamber.KnnIndex(points)
    points[:] = 0
    assert_array_equal(index.query(queries)[1], np.arange(100))
