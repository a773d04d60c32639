"""Pickles of an index, alone and inside an estimator."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clamber


def reopened(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"boxsize": [1, 2, 1]}])
def test_a_pickle_gives_the_same_answers_on_another_device(rng, up, dtype, options):
    points, queries = rng.random((300, 3), dtype), rng.random((40, 3), dtype)
    points[7, 1] = np.nan
    with pytest.warns(RuntimeWarning, match="1 of 300"):
        index = clamber.KnnIndex(up(points), **options)
    answers = (it.query(queries, 5) for it in [index, reopened(index)])
    for ours, theirs in zip(*answers, strict=True):
        assert_array_equal(ours, theirs, strict=True)
    assert copy.deepcopy(index).query(up(queries))[1].shape == (40,)


def test_an_empty_index():
    assert reopened(clamber.KnnIndex(np.empty((0, 2)))).query([1, 2]) == (np.inf, 0)


def test_an_estimator_opens_where_its_device_is_missing(rng, queue):
    X = rng.random((50, 3))
    model = clamber.NearestNeighbors(device=[queue]).fit(X)
    assert reopened(model).device is None
    moved = reopened(model.set_params(device="a device of another machine"))
    with pytest.raises(ValueError, match="another machine"):
        moved.kneighbors()
    assert_array_equal(
        reopened(moved).set_params(device=None).kneighbors(), model.kneighbors()
    )


def test_pickles_of_version_1_open():
    stored = Path(__file__).with_name("stored") / "knn-1.pickle"
    index, neighbors, transformer = pickle.loads(stored.read_bytes())
    # Each has the rows (1, 1, 0), (4, 5, 0) and (9, 1, 0), as the columns x, y and z.
    query = pd.DataFrame({"x": [0.0], "y": [1.0], "z": [0.0]})
    assert (index.boxsize.tolist(), index.data.dtype) == ([10, 8, 1], np.float32)
    assert_allclose(
        index.query(query[list("yzx")], 3), [[[1, 1, 32**0.5]], [[0, 2, 1]]]
    )
    assert (
        neighbors.get_params() == clamber.NearestNeighbors(metric="cosine").get_params()
    )
    assert_allclose(neighbors.kneighbors(query, 1), [[[1 - 5 / 41**0.5]], [[1]]])
    assert_allclose(transformer.transform(query).toarray(), [[1, 32**0.5, 0]])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda it: it.update(version=2), "version 2.*upgrade"),
        (lambda it: it.update(version=0), "damaged"),
        (lambda it: it.pop("version"), "damaged"),
        (lambda it: it.update(points=it["points"][:-8]), "damaged"),
        (lambda it: it.update(points=it["points"][::-1]), "damaged"),
        (lambda it: it.update(header=it["header"].replace("f8", "i8")), "damaged"),
        (lambda it: it.update(header=None), "damaged"),
    ],
)
def test_a_newer_or_damaged_pickle_is_refused(change, cause):
    for whole in [
        clamber.KnnIndex(np.eye(3)),
        clamber.NearestNeighbors().fit(np.eye(3)),
    ]:
        state = whole.__getstate__()
        change(state.get("_index", state))
        with pytest.raises(ValueError, match=cause):
            object.__new__(type(whole)).__setstate__(state)


def test_a_graph_says_what_to_do():
    with pytest.raises(TypeError, match="make one from the arrays"):
        pickle.dumps(clamber.Graph([[1]]))
