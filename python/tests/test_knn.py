"""Nearest neighbours, against SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances

import clamber
from clamber._knn import local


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
    monkeypatch.setattr(local, "_FIRST_WORK", {"cpu": 1, "gpu": 1})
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


def lattice(rng, count, dtype="f8"):
    """Points with many copies, and many distances of exactly 0, 1, 2 and 3."""
    return rng.integers(0, 7, (count, 3)).astype(dtype)


def assert_same_lists(found, wanted):
    assert type(found) is type(wanted)
    if isinstance(wanted, np.ndarray):
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        found, wanted = found.tolist(), wanted.tolist()
    assert found == wanted


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("bound", [0, 1e-60, 1, 1 + 1e-12, 2, 1e300, np.inf])
def test_the_bound_is_strict(rng, up, dtype, bound):
    points, queries = lattice(rng, 200, dtype), lattice(rng, 300, dtype)
    wanted, _ = KDTree(points).query(queries, 8, distance_upper_bound=bound)
    distances, indices = clamber.KnnIndex(points).query(queries, 8, 0, 2, bound)
    assert_allclose(distances, wanted, rtol=1e-6)
    assert_array_equal(indices == 200, np.isinf(wanted))
    _, resident = clamber.KnnIndex(up(points)).query(up(queries), 8, 0, 2, bound)
    assert_array_equal(resident.get(), indices)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(), (0,), (40,), (4, 10)])
def test_balls(rng, dtype, shape):
    points = lattice(rng, 200, dtype)
    queries = lattice(rng, int(np.prod(shape)), dtype).reshape(*shape, 3)
    index, tree = clamber.KnnIndex(points), KDTree(points)
    own = rng.choice([0, 1, 2 - 1e-12, 2, 2.2, 2.24, np.inf], shape)
    for r in [0, 2, 2 - 1e-12, np.inf, own, 3 * rng.random(shape[-1:])]:
        for options in [{"return_sorted": True}, {"return_length": True}]:
            wanted = tree.query_ball_point(queries, r, **options)
            assert_same_lists(index.query_ball_point(queries, r, **options), wanted)


def test_balls_in_many_batches_and_from_the_device(rng, up, monkeypatch):
    monkeypatch.setattr(local, "_FIRST_WORK", {"cpu": 1, "gpu": 1})
    points, queries = rng.random((300, 3)), rng.random((1000, 3))
    index = clamber.KnnIndex(up(points))
    for r in [0.2, rng.uniform(0.19, 0.22, 1000)]:
        wanted = KDTree(points).query_ball_point(queries, r)
        assert_same_lists(index.query_ball_point(up(queries), r), wanted)
    assert index.query_ball_point([0, np.nan, 0], np.inf) == []


@pytest.mark.parametrize("r", [0, 1, 2 - 1e-12, 2])
def test_pairs(rng, r):
    points = lattice(rng, 200, "f4")
    index, wanted = clamber.KnnIndex(points), KDTree(points).query_pairs(r)
    assert index.query_pairs(r) == wanted
    rows = index.query_pairs(r, output_type="ndarray")
    assert_array_equal(rows, np.array(sorted(wanted)), strict=True)
    assert clamber.KnnIndex(points[:1]).query_pairs(r, 2, 0, "ndarray").shape == (0, 2)


def test_code_for_scipy_runs_unchanged(rng):
    a, b, weights = lattice(rng, 60), lattice(rng, 40), rng.random(60)

    def use(kind):
        tree, other = kind(data=a, leafsize=16, balanced_tree=False), kind(b, 4)
        matrix = tree.sparse_distance_matrix(other, 2)
        records = tree.sparse_distance_matrix(other, 2, output_type="ndarray")
        return [
            (tree.n, tree.m, tree.boxsize, tree.data.tolist()),
            (tree.mins.tolist(), tree.maxes.tolist()),
            tree.query(x=b, k=2, workers=-1)[0].tolist(),
            kind(a[:, :1]).query(2.25)[0],
            [sorted(it) for it in tree.query_ball_tree(other, 2)],
            tree.count_neighbors(other, 2),
            tree.count_neighbors(other, [3, 0, 1]).tolist(),
            tree.count_neighbors(other, [0, 1, 3], cumulative=False).tolist(),
            round(tree.count_neighbors(other, 2, weights=(weights, None)), 6),
            round(tree.count_neighbors(tree, 2, weights=weights), 6),
            (type(matrix), matrix.shape, dict(matrix.items())),
            (records.dtype.names, sorted(records.tolist())),
            tree.sparse_distance_matrix(other, 1, output_type="dict"),
        ]

    assert use(clamber.KnnIndex) == use(KDTree)


@pytest.mark.parametrize("boxsize", [2, [2, 1, 3]])
def test_periodic_boxes_wrap_queries(rng, boxsize):
    points, queries = rng.random((300, 3)) * boxsize, rng.uniform(-9, 9, (50, 3))
    index, tree = (it(points, boxsize=boxsize) for it in (clamber.KnnIndex, KDTree))
    assert_array_equal(index.boxsize, tree.boxsize, strict=True)
    assert_allclose(index.query(queries, 5), tree.query(queries, 5))
    wanted = tree.query_ball_point(queries, 0.6)
    assert_same_lists(index.query_ball_point(queries, 0.6), wanted)
    assert index.query_pairs(0.3) == tree.query_pairs(0.3)


@pytest.mark.parametrize("metric", ["cosine", "haversine", "inner-product"])
def test_metrics(rng, metric):
    points, queries = (
        rng.uniform(-1.5, 1.5, (n, 2 + (metric != "haversine"))) for n in (300, 40)
    )
    # The index would round the directions of points in single precision.
    points = points if metric == "cosine" else points.astype("f4")
    if metric == "inner-product":
        wanted = -queries @ points.T
    else:
        wanted = pairwise_distances(queries, points.astype(float), metric=metric)
    index, limit = clamber.KnnIndex(points, metric=metric), np.quantile(wanted, 0.02)
    distances, indices = index.query(queries, 5, distance_upper_bound=limit)
    nearest = np.sort(wanted)[:, :5]
    assert_allclose(distances, np.where(nearest < limit, nearest, np.inf), atol=1e-13)
    assert_array_equal(indices, np.where(nearest < limit, wanted.argsort()[:, :5], 300))
    balls = [np.flatnonzero(row <= limit).tolist() for row in wanted]
    assert index.query_ball_point(queries, limit).tolist() == balls
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    assert_allclose(index.data, points / lengths if metric == "cosine" else points)


@pytest.mark.parametrize(
    "names",
    ["lat lon", "latitud longitud", "reclat reclong", "Y X", "dec ra", "b a"],
)
def test_a_frame_must_have_its_latitude_first(names):
    places = np.array([[0.9, 0.0], [0.7, -1.3]])
    frame = pd.DataFrame(places, columns=names.split())
    swapped, cause = frame.iloc[:, ::-1], "longitude first"
    if names == "b a":
        cause, frame = "could be the latitude", frame * [1, 2]
    index = clamber.KnnIndex(frame, metric="haversine")
    assert not index.query(frame.iloc[:, ::-1])[0].any()
    unnamed = clamber.KnnIndex(places, metric="haversine")
    model = clamber.NearestNeighbors(n_neighbors=1, metric="haversine")
    for use in [
        lambda: clamber.KnnIndex(swapped, metric="haversine"),
        lambda: unnamed.query(swapped),
        lambda: unnamed.query_ball_point(swapped.iloc[0], 1),
        lambda: model.fit(swapped),
    ]:
        with pytest.raises(ValueError, match=cause):
            use()


def test_one_query_has_the_types_of_scipy():
    found, wanted = (
        it([[0.0, 1.0]]).query([0, 0]) for it in (clamber.KnnIndex, KDTree)
    )
    assert list(map(type, found)) == list(map(type, wanted))


def test_several_devices(rng, up, queue):
    points, queries = rng.random((300, 3), "f4"), rng.random((40, 3))
    tree = KDTree(points)
    for given in [points, up(points)]:
        index = clamber.KnnIndex(given, device=[queue, clamber.device_name()])
        assert_allclose(index.query(queries, 5), tree.query(queries, 5))
        assert_array_equal(
            index.query(up(queries), 5)[1].get(), tree.query(queries, 5)[1]
        )
        wanted = tree.query_ball_point(queries, 0.2)
        assert_same_lists(index.query_ball_point(queries, 0.2), wanted)
        assert index.query_pairs(0.1) == tree.query_pairs(0.1)


def test_more_points_than_the_device_holds(workdir):
    # PoCL then has 1 GiB, and allocates a quarter of that at once.
    script = """
        import numpy as np
        import clamber

        points = np.random.default_rng(0).random((2_000_000, 40), np.float32)
        rows = [0, 1_234_567, 1_999_999]
        points[-2] = points[0]
        index = clamber.KnnIndex(points)
        assert index.query(points[rows])[1].tolist() == rows
        assert index.query_ball_point(points[0], 0.1) == [0, 1_999_998]
    """
    workdir.python(script, POCL_MEMORY_LIMIT="1")


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"metric": "manhattan"}, ValueError, "manhattan.*cosine"),
        ({"metric": max}, TypeError, "name"),
        ({"leafsize": "cosine"}, TypeError, "leafsize"),
        ({"metric": "cosine"}, ValueError, "1 .*zero"),
        ({"metric": "haversine"}, ValueError, "latitude"),
        ({"boxsize": 3}, ValueError, "2 .*box"),
        ({"boxsize": -4}, ValueError, "box"),
        ({"boxsize": [4, 4]}, ValueError, "3 sides"),
        ({"boxsize": 4, "metric": "inner-product"}, ValueError, "box"),
        ({"device": []}, ValueError, "empty"),
        ({"data": [[1.0]]}, TypeError, "once"),
    ],
)
def test_refused_indexes(options, error, cause):
    with pytest.raises(error, match=cause):
        clamber.KnnIndex([[1.0, 2, 0], [0, 0, 0], [1, 3, 1]], **options)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda it: it.query(it.data, p=1), "p must be 2"),
        (lambda it: it.query(it.data, eps=-1), "eps"),
        (lambda it: it.query(it.data, distance_upper_bound=-1), "zero or more"),
        (lambda it: it.query(it.data, distance_upper_bound=[1, 2]), "one number"),
        (lambda it: it.query_ball_point(it.data, [1, np.nan, 1]), "not nan"),
        (lambda it: it.query_ball_point(it.data, [1, 2]), r"broadcasts to \(3,\)"),
        (lambda it: it.query_pairs(1, output_type="list"), "output_type"),
        (lambda it: it.query_ball_tree(clamber.KnnIndex(it.data), 1), "same"),
        (lambda it: it.count_neighbors(it, [2, 1], cumulative=False), "ascending"),
        (lambda it: it.count_neighbors(it, 1, weights=[1, 2]), "3 points"),
        (lambda it: it.query(np.outer(np.arange(-70, 9), [1, 1, 1])), "70 .*zero"),
        (lambda it: it.query_ball_point([[1, 1, 1], [0, 0, 0]], [2, 1]), "1 .*zero"),
    ],
)
def test_refused_searches(call, cause, monkeypatch):
    monkeypatch.setattr(local, "_FIRST_WORK", {"cpu": 1, "gpu": 1})
    with pytest.raises(ValueError, match=cause):
        call(clamber.KnnIndex(np.eye(3), metric="cosine"))
