"""Sum, scan, sort and top-k of NumPy arrays, against NumPy."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clamber

DTYPES = ["?", "i1", "u1", "i2", ">u2", "i4", ">i4", "u4", "i8", "u8"]
DTYPES += ["f2", "f4", "f8", ">f8"]
LENGTHS = [0, 1, 2, 1000, 70_001]


def sample(rng, dtype, length):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(length) < 0.5
    if dtype.kind == "f":
        return (rng.standard_normal(length) * 100).astype(dtype)
    limits = np.iinfo(dtype)
    native = dtype.newbyteorder("=")
    values = rng.integers(limits.min, limits.max, length, native, endpoint=True)
    return values.astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_and_scans(rng, dtype):
    for length in LENGTHS:
        a = sample(rng, dtype, length)
        total, sums = clamber.sum(a), clamber.scan(a)
        if a.dtype.kind == "f":
            exact = np.cumsum(a, dtype=np.longdouble)
            slack = np.finfo(sums.dtype).eps * np.abs(a.astype(float)).sum()
            assert total.dtype == sums.dtype == f"f{max(a.itemsize, 4)}"
            assert abs(total - math.fsum(a)) <= slack
            assert_allclose(sums, exact, rtol=0, atol=slack)
        else:
            assert (total, total.dtype) == (a.sum(), a.sum().dtype)
            assert_array_equal(sums, np.cumsum(a), strict=True)
            before = clamber.scan(a, exclusive=True)
            assert_array_equal(before, np.cumsum(a) - a, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_and_top_k(rng, dtype):
    for length in LENGTHS:
        a = sample(rng, dtype, length)
        a[::3] = a[: len(a[::3])]
        kept, order = a.copy(), np.argsort(a, kind="stable")
        assert_array_equal(clamber.sort(a), a[order], strict=True)
        assert_array_equal(clamber.argsort(a), order, strict=True)
        descending = (length - 1 - np.argsort(a[::-1], kind="stable"))[::-1]
        for k in {0, min(length, 10), length}:
            for largest, wanted in [(False, order[:k]), (True, descending[:k])]:
                values, indices = clamber.top_k(a, k, largest=largest)
                assert_array_equal(indices, wanted, strict=True)
                assert_array_equal(values, a[wanted], strict=True)
        assert_array_equal(a, kept)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_special_floats_are_ordered_as_in_numpy(dtype):
    a = np.array([np.nan, 0.0, -np.inf, -0.0, -np.nan, np.inf, 1, 0.0, -1], dtype)
    assert_array_equal(clamber.sort(a), np.sort(a))
    assert_array_equal(clamber.argsort(a), np.argsort(a, kind="stable"))
    assert_array_equal(clamber.top_k(a, 3)[1], [0, 4, 5])
    assert np.isnan(clamber.sum(a))
    assert clamber.sum(a[5:]) == np.inf


def test_any_memory_order(rng):
    a = rng.integers(-1000, 1000, (6, 8, 10), np.int32)
    misaligned = np.frombuffer(b"\0" + a.tobytes(), np.int32, offset=1)
    repeated = np.broadcast_to(a[0, 0], (3, 10))
    for view in [a, a.T, a[::-1, ::2, 1:], a.swapaxes(0, 1), misaligned, repeated]:
        assert clamber.sum(view) == view.sum()
        assert_array_equal(clamber.scan(view), np.cumsum(view))
    for view in [a[:, 3, 4], a[0, 0, ::-2], misaligned]:
        assert_array_equal(clamber.sort(view), np.sort(view))


def test_sorting_in_place_touches_only_the_view(rng):
    a = rng.integers(0, 1000, (50, 3), np.int16)
    wanted, column = a.copy(), a[::-1, 1]
    wanted[::-1, 1].sort()
    assert clamber.sort(column, in_place=True) is column
    assert_array_equal(a, wanted)


def test_what_numpy_takes_as_an_array():
    assert clamber.sum([1, 2, 3]) == 6
    assert clamber.sum(2.5) == 2.5
    assert clamber.sort(range(3, 0, -1)).tolist() == [1, 2, 3]
    assert clamber.argsort(pd.Series([3.0, 1.0], index=[7, 8])).tolist() == [1, 0]


def test_a_chosen_dtype():
    a = np.array([2**31 - 1, 1], np.int32)
    assert_array_equal(clamber.scan(a, dtype=a.dtype), np.cumsum(a, dtype=a.dtype))
    assert clamber.sum(a, dtype=np.int32) == -(2**31)
    assert clamber.sum(a, dtype=float) == 2.0**31
    assert clamber.sum(np.array([1e8, 1], "f4"), dtype="f8") == 1e8 + 1


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: clamber.sum([1j]), TypeError, "complex128"),
        (lambda: clamber.sort(["a"]), TypeError, "<U1"),
        (lambda: clamber.sum([2**70]), TypeError, "object"),
        (lambda: clamber.sort([0.5, 2**53 + 1]), ValueError, "9007199254740993"),
        (lambda: clamber.sum(np.array([[-1, 2**63 + 1]], object)), ValueError, "exact"),
        (lambda: clamber.sum(None), TypeError, "NoneType"),
        (lambda: clamber.sum(np.ma.masked_less([1, 2], 2)), TypeError, "masked"),
        (lambda: clamber.sum([1.5], dtype="i8"), TypeError, "cannot hold"),
        (lambda: clamber.scan([1], dtype="i2"), TypeError, "32 or 64 bits"),
        (lambda: clamber.sort([[1, 2]]), ValueError, "one dimension"),
        (lambda: clamber.sort([2, 1], in_place=True), ValueError, "writable"),
        (lambda: clamber.top_k([1], 2), ValueError, "only 1"),
        (lambda: clamber.top_k([1], -1), ValueError, "at least 0"),
        (lambda: clamber.top_k([1], 1.0), TypeError, "integer"),
        (lambda: clamber.sum([1], device="no such"), ValueError, "no such"),
        (lambda: clamber.sum([1], device=1.5), TypeError, "float"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
