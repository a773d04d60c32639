"""Dask arrays of points and of queries, against SciPy."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import clamber
from clamber._knn import blocks


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


def assert_like_scipy(index, points, queries, chunks, **options):
    tree, lazy = KDTree(points, **options), da.from_array(queries, chunks)
    radii = np.resize([0, 0.26, 0.28], queries.shape[:-1])
    for search in [
        lambda it, x: it.query(x),
        lambda it, x: it.query(x, 6, distance_upper_bound=0.2),
        lambda it, x: it.query(x, [40, 2, len(points) + 1]),
        lambda it, x: [it.query_ball_point(x, radii, return_sorted=True)],
        lambda it, x: [it.query_ball_point(x, 0.3, return_length=True)],
    ]:
        answers, wanted = search(index, lazy), search(tree, queries)
        assert all(isinstance(it, da.Array) for it in answers)
        for answer, ours, theirs in zip(answers, dask.compute(*answers), wanted):
            assert (answer.shape, answer.dtype) == (theirs.shape, theirs.dtype)
            if theirs.dtype == object:
                assert ours.tolist() == theirs.tolist()
            else:
                assert_allclose(ours, theirs, strict=True)
    assert index.query_pairs(0.1) == tree.query_pairs(0.1)


def test_on_a_cluster(client, rng):
    points, queries = rng.random((300, 3)), rng.random((50, 3))
    for given in [da.from_array(points, (70, 2)), points]:
        assert_like_scipy(clamber.KnnIndex(given), points, queries, (20, 1))


def test_many_uneven_blocks_in_a_box(rng):
    points, queries = rng.random((200, 3)), rng.uniform(-2, 2, (3, 8, 3))
    lazy = da.from_array(points, ((0, 1, 19, 0) + (30,) * 6, 3))
    index = clamber.KnnIndex(lazy, boxsize=1)
    assert_like_scipy(index, points, queries, (3, 5, 3), boxsize=1)
    tree = KDTree(points, boxsize=1)
    assert_allclose(index.query(queries, 2), tree.query(queries, 2))
    assert index.query(points[33]) == (0, 33)
    assert index.query(points[:0], 2)[1].shape == (0, 2)
    assert index.query_ball_point(points[33], 0) == [33]
    assert index.count_neighbors(index, 0.2) == tree.count_neighbors(tree, 0.2)


def test_ties_go_to_the_lower_row_in_blocks_of_unknown_size(rng):
    points = rng.integers(0, 4, (300, 3))
    lazy = da.from_array(points, 30)
    lazy, points = lazy[lazy[:, 0] > 0], points[points[:, 0] > 0]
    index, distances = clamber.KnnIndex(lazy), cdist(points, points)
    _, indices = index.query(lazy, 20)
    assert_array_equal(indices.compute(), distances.argsort(kind="stable")[:, :20])
    counts = index.query_ball_point(lazy, 1, return_length=True)
    assert_array_equal(counts.compute(), (distances <= 1).sum(axis=1))


def test_rows_have_64_bits():
    index = clamber.KnnIndex(da.from_array(np.eye(3), 1))
    # As if the first block were far larger.
    index._index._sizes[0] = 2**32
    assert index.query([0, 0, 1]) == (0, 2**32 + 1)
    assert index.query_ball_point([0, 0, 1], 0) == [2**32 + 1]


def count_builds():
    """Has a worker list the size of each index that it makes."""
    real, blocks.builds = blocks.LocalIndex.__init__, []

    def build(self, points, *others):
        blocks.builds.append(len(points))
        real(self, points, *others)

    blocks.LocalIndex.__init__ = build


def test_each_block_is_indexed_once_where_it_lies(client, rng):
    client.run(count_builds)
    sizes = dict(zip(client.nthreads(), [[100], [103]], strict=True))
    parts = [
        da.from_delayed(
            client.scatter(rng.random((n, 3)), workers=[worker]), (n, 3), float
        )
        for worker in sizes
        for n in sizes[worker]
    ]
    index = clamber.KnnIndex(da.concatenate(parts))
    queries = da.from_array(rng.random((60, 3)), 10)
    for k in [1, 2]:
        dask.compute(index.query(queries, k), index.query_ball_point(queries, 0.1))
    assert client.run(lambda: sorted(blocks.builds)) == sizes


def test_all_blocks_use_one_method(rng):
    surface = np.sin(rng.normal(size=(20_000, 2)) @ rng.normal(size=(2, 12)))
    points = np.concatenate([rng.random((50, 12)), surface])
    index = clamber.KnnIndex(da.from_array(points, ((50, 20_000), 12)))
    methods = [it._index.is_tree for it in dask.compute(*index._index._blocks)]
    assert methods == [clamber.KnnIndex(surface)._index.is_tree] * 2


def test_refusals(queue, up):
    points = da.from_array(np.eye(4, 3), 2)
    for options, error, cause in [
        ({"metric": "cosine"}, ValueError, "block 1 of points.* 1 .*zero"),
        ({"boxsize": 1}, ValueError, "block . of points.*box"),
        ({"metric": "cityblock"}, ValueError, "cityblock"),
        ({"device": queue}, TypeError, "queue"),
    ]:
        with pytest.raises(error, match=cause):
            clamber.KnnIndex(points, **options)
    with pytest.raises(TypeError, match="complex"):
        clamber.KnnIndex(points * 1j)
    with pytest.warns(RuntimeWarning, match="1 of 4"):
        index = clamber.KnnIndex(
            da.where(points.any(1)[:, None], points, np.nan), metric="cosine"
        )
    distances, _ = index.query(points)
    with pytest.raises(ValueError, match="block 1 of queries.*zero"):
        distances.compute()
    with pytest.raises(TypeError, match="PyOpenCL"):
        index.query(up(np.eye(3)))
    with pytest.raises(TypeError, match="store the points"):
        pickle.dumps(index)
