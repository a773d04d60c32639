"""`NearestNeighbors` and `KNeighborsTransformer`, against scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn import neighbors
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.manifold import TSNE, Isomap
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import clamber


@parametrize_with_checks([clamber.NearestNeighbors(), clamber.KNeighborsTransformer()])
def test_estimator_checks(estimator, check):
    check(estimator)


def assert_same_graph(ours, theirs):
    assert (type(ours), ours.shape) == (type(theirs), theirs.shape)
    ours, theirs = ours.sorted_indices(), theirs.sorted_indices()
    assert_array_equal(ours.indptr, theirs.indptr)
    assert_array_equal(ours.indices, theirs.indices)
    assert_allclose(ours.data, theirs.data, atol=1e-7)


@pytest.mark.parametrize(
    ("metric", "dtype", "radius"),
    [("minkowski", "f4", 0.3), ("cosine", "f8", 0.01), ("haversine", "f8", 0.1)],
)
def test_searches_and_graphs(rng, metric, dtype, radius):
    columns = 2 if metric == "haversine" else 3
    X, queries = rng.random((200, columns), dtype), rng.random((30, columns), dtype)
    ours, theirs = (
        it.NearestNeighbors(metric=metric, radius=radius).fit(X)
        for it in (clamber, neighbors)
    )
    for rows in [queries, None]:
        for a, b in zip(ours.kneighbors(rows), theirs.kneighbors(rows), strict=True):
            assert_allclose(a, b, atol=1e-7, strict=True)
        balls = (it.radius_neighbors(rows, sort_results=True) for it in (ours, theirs))
        for a, b in zip(*balls, strict=True):
            assert list(map(len, a)) == list(map(len, b))
            assert_allclose(
                np.concatenate(a), np.concatenate(b), atol=1e-7, strict=True
            )
        for mode in ["connectivity", "distance"]:
            both = (ours, theirs)
            assert_same_graph(*(it.kneighbors_graph(rows, 3, mode) for it in both))
            assert_same_graph(
                *(it.radius_neighbors_graph(rows, mode=mode) for it in both)
            )


def test_copies_are_neighbours_at_a_stored_zero():
    model = clamber.NearestNeighbors(n_neighbors=2, radius=0).fit(
        [[1, 1, 1]] * 4 + [[1, 1, 3]]
    )
    assert model.kneighbors(return_distance=False).tolist() == [
        [1, 2],
        [0, 2],
        *[[0, 1]] * 3,
    ]
    assert model.kneighbors_graph(mode="distance").data.tolist() == [0] * 8 + [2, 2]
    assert model.radius_neighbors_graph(mode="distance").data.tolist() == [0] * 12
    assert model.radius_neighbors(radius=[0, 0, 0, 2, 0])[1][3].tolist() == [0, 1, 2, 4]


def test_a_periodic_box(rng):
    X = rng.random((100, 3))
    found = clamber.NearestNeighbors(boxsize=1).fit(X).kneighbors(X)
    assert_allclose(found, KDTree(X, boxsize=1).query(X, 5))


@pytest.mark.filterwarnings("error::sklearn.exceptions.EfficiencyWarning")
def test_pipelines(queue):
    X, y = make_blobs(120, 3, cluster_std=3, random_state=0)

    def results(transformer):
        def before(last):
            return make_pipeline(clone(transformer), last)

        options = {"metric": "precomputed"}
        classifier = neighbors.KNeighborsClassifier(weights="distance", **options)
        tsne = TSNE(
            perplexity=5, init="random", max_iter=250, random_state=0, **options
        )
        return [
            before(classifier).fit(X[:80], y[:80]).predict_proba(X[80:]),
            abs(before(Isomap(n_neighbors=45, **options)).fit_transform(X)),
            before(tsne).fit_transform(X),
        ]

    ours = results(clamber.KNeighborsTransformer(n_neighbors=50, device=queue))
    theirs = results(neighbors.KNeighborsTransformer(n_neighbors=50))
    for a, b in zip(ours, theirs, strict=True):
        assert_allclose(a, b, atol=1e-6)


def test_dbscan():
    X, _ = make_blobs(200, 3, random_state=0)
    wanted, dbscan = DBSCAN(0.8).fit_predict(X), DBSCAN(0.8, metric="precomputed")
    assert len(set(wanted)) > 2
    graph = clamber.NearestNeighbors().fit(X).radius_neighbors_graph(X, 0.8, "distance")
    assert_array_equal(dbscan.fit_predict(graph), wanted)
    pipeline = make_pipeline(clamber.KNeighborsTransformer(n_neighbors=30), dbscan)
    assert_array_equal(pipeline.fit_predict(X), wanted)


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_frames(rng, mode):
    frame = pd.DataFrame(rng.random((30, 3)), columns=list("xyz"))
    both = [it.KNeighborsTransformer(mode=mode) for it in (clamber, neighbors)]
    assert_same_graph(*(it.fit_transform(frame) for it in both))
    assert_array_equal(*(it.get_feature_names_out() for it in both))
    with pytest.raises(ValueError, match="same order"):
        both[0].transform(frame[list("zyx")])
    numbered = frame.set_axis([7, 5, 6], axis=1)
    graph = both[0].fit(numbered).transform(numbered[[5, 6, 7]])
    assert_same_graph(graph, both[1].transform(frame))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"metric": "precomputed"}, "precomputed.*cosine"),
        ({"p": 1}, "p=1"),
        ({"metric_params": {"w": [1, 2, 3]}}, "metric_params"),
        ({"algorithm": "fast"}, "algorithm"),
        ({"n_neighbors": 0}, "at least 1"),
        ({"radius": -1}, "zero or more"),
        ({"metric": "cosine"}, "zero"),
        ({"boxsize": 1}, "box"),
    ],
)
def test_refusals_leave_no_index(parameters, cause):
    model = clamber.NearestNeighbors().fit(np.eye(4, 3))
    with pytest.raises(ValueError, match=cause):
        model.set_params(**parameters).fit(np.eye(4, 3))
    with pytest.raises(NotFittedError):
        model.kneighbors()


def test_refused_searches():
    model = clamber.NearestNeighbors().fit(np.eye(3))
    with pytest.raises(ValueError, match="n_neighbors < n_samples_fit"):
        model.kneighbors(n_neighbors=3)
    with pytest.raises(ValueError, match="mode"):
        model.radius_neighbors_graph(mode="weights")
    with pytest.raises(TypeError, match="toarray"):
        model.kneighbors(scipy.sparse.eye(3), 1)
