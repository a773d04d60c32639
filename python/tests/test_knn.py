"""Nearest neighbours, against SciPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

import clamber
from clamber import _knn


def assert_like_scipy(points, queries, k, dtype=np.float64):
    distances, indices = clamber.KnnIndex(points).query(queries, k)
    wanted = KDTree(points).query(queries, k)
    assert np.shape(distances) == np.shape(wanted[0])
    assert np.asarray(distances).dtype == dtype
    assert_allclose(distances, wanted[0], rtol=20 * np.finfo(dtype).eps)
    assert_array_equal(indices, wanted[1], strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(1500, 3), (30_000, 3), (500, 40)])
def test_neighbours(rng, dtype, shape):
    points, queries = rng.random(shape, dtype), rng.random((200, shape[1]), dtype)
    assert_like_scipy(points, queries, 8, dtype)
    assert_like_scipy(np.asfortranarray(points), queries[::-2], 1, dtype)


@pytest.mark.parametrize("k", [1, [1], 3, [3, 1, 3], 7, [2, 9], np.int8(2)])
@pytest.mark.parametrize("queries", [(3,), (4, 3), (2, 5, 3), (0, 3)])
def test_shapes_and_missing_neighbours(rng, k, queries):
    assert_like_scipy(rng.random((5, 3)), rng.random(queries), k)


@pytest.mark.parametrize("count", [50, 30_000])
def test_double_queries_of_single_points_are_not_rounded(rng, count):
    points = rng.random((count, 3), np.float32)
    assert_like_scipy(points, points[:20] + rng.random((20, 3)) * 1e-9, 2)


def test_integers_are_exact_or_refused():
    points = np.array([[2**52], [2**52 + 3], [0]])
    assert clamber.KnnIndex(points).query([2**52 + 2]) == (1.0, 1)
    with pytest.raises(ValueError, match=str(-(2**53) - 1)):
        clamber.KnnIndex([[-(2**53) - 1]])


def test_what_is_not_finite_has_no_neighbours():
    with pytest.warns(RuntimeWarning, match="1 of 3 points"):
        index = clamber.KnnIndex([[0.0], [np.nan], [2.0]])
    distances, indices = index.query([[1.5], [np.inf]], 3)
    assert distances.tolist() == [[0.5, 1.5, np.inf], [np.inf] * 3]
    assert indices.tolist() == [[2, 0, 3], [3, 3, 3]]
    assert clamber.KnnIndex(np.empty((0, 2))).query([1, 2]) == (np.inf, 0)


def test_queries_in_many_batches(rng, up, monkeypatch):
    monkeypatch.setattr(_knn, "_FIRST_WORK", {"cpu": 1, "gpu": 1})
    points, queries = rng.random((300, 3)), rng.random((3000, 3))
    assert_like_scipy(points, queries, [1, 4])
    _, indices = clamber.KnnIndex(up(points)).query(up(queries), 4)
    assert_array_equal(indices.get(), KDTree(points).query(queries, 4)[1])


def test_the_points_are_copied():
    points = np.array([[0.0], [5.0]])
    index = clamber.KnnIndex(points)
    points[:] = 9
    assert index.query([4.0]) == (1.0, 1)


@pytest.mark.parametrize(
    ("points", "queries", "k", "error", "cause"),
    [
        ([1.0, 2.0], [1.0], 1, ValueError, r"must be \(n, m\)"),
        ([[], []], [], 1, ValueError, "dimension"),
        ([[1.0, 2.0]], [[1.0]], 1, ValueError, "2 coordinates"),
        ([[1.0]], [[1.0]], 0, ValueError, "at least 1"),
        ([[1.0]], [[1.0]], [0], ValueError, "at least 1"),
        ([[1.0]], [[1.0]], 2.0, TypeError, "integer"),
        ([[1.0]], [[1.0]], 10**15, MemoryError, None),
        ([[1j]], [[1.0]], 1, TypeError, "complex"),
    ],
)
def test_refusals(points, queries, k, error, cause):
    with pytest.raises(error, match=cause):
        clamber.KnnIndex(points).query(queries, k)


def test_a_frame_whose_columns_differ_in_kind():
    frame = pd.DataFrame({"a": [1.5, 4, 9], "b": [True, False, True], "c": [3, 2, 1]})
    wanted = KDTree(frame.to_numpy(float)).query([4, 1, 1], 3)
    for points in [frame, frame.convert_dtypes()]:
        assert_allclose(clamber.KnnIndex(points).query([4, 1, 1], 3), wanted)
    with pytest.raises(TypeError, match="missing values"):
        clamber.KnnIndex(frame.convert_dtypes().shift())


def test_pickling_says_what_to_do():
    for resident in [clamber.KnnIndex([[1.0]]), clamber.Graph([[1]])]:
        with pytest.raises(TypeError, match="make one from the arrays"):
            pickle.dumps(resident)
