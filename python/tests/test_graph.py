"""Breadth-first search, against SciPy."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph

import clamber


def random_matrix(rng, vertices, edges):
    ends = rng.integers(0, vertices, (2, edges))
    return sparse.coo_array((np.ones(edges), ends), (vertices, vertices))


def hops(matrix, sources, directed=True):
    options = {"unweighted": True, "min_only": True}
    found = csgraph.dijkstra(sparse.csr_matrix(matrix), directed, sources, **options)
    return np.where(np.isinf(found), -1, found).astype(np.int32)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("size", [(1, 0), (30, 25), (3000, 6000)])
def test_distances_parents_and_paths(rng, directed, size):
    matrix = random_matrix(rng, *size).tocsr()
    links = matrix if directed else matrix + matrix.T
    graph = clamber.Graph(matrix, directed=directed)
    for count in [1, 1, 3]:
        sources, goals = rng.integers(0, size[0], (2, count))
        found, wanted = graph.bfs(sources, goals), hops(matrix, sources, directed)
        assert_array_equal(found.distances, wanted, strict=True)
        assert_array_equal(found.parents == -1, wanted <= 0)
        for child in np.flatnonzero(wanted > 0):
            assert wanted[found.parents[child]] == wanted[child] - 1
            assert links[found.parents[child], child]
        reached = [wanted[goal] for goal in goals if wanted[goal] >= 0]
        for path in [found.path, graph.shortest_path(sources, goals)]:
            if not reached:
                assert path is None
                continue
            assert len(path) == min(reached) + 1
            assert path[0] in sources and path[-1] in goals
            assert all(links[u, v] for u, v in itertools.pairwise(path))


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "lil", "dok", "bsr"])
def test_every_layout(rng, layout):
    matrix = random_matrix(rng, 60, 120)
    wanted = hops(matrix, 3)
    for kind in [sparse.coo_array, sparse.coo_matrix]:
        found = clamber.bfs(kind(matrix).asformat(layout), 3)
        assert_array_equal(found.distances, wanted)
        assert found.path is None
    assert_array_equal(clamber.bfs(matrix.toarray(), 3).distances, wanted)


def test_a_stored_zero_is_an_edge_as_in_scipy():
    matrix = sparse.csr_array(([0.0], ([0], [1])), (2, 2))
    assert_array_equal(clamber.bfs(matrix, 0).distances, hops(matrix, 0))
    assert clamber.bfs(matrix, 0, 1).path == [0, 1]


def test_infinity_and_nan_are_no_edges(rng):
    values = [0, 1, 2.5, np.inf, -np.inf, np.nan]
    dense = rng.choice(values, (60, 60), p=[0.66, 0.02, 0.02, 0.1, 0.1, 0.1])
    wanted = hops(csgraph.csgraph_from_dense(dense), 3)
    assert wanted.max() > 2
    stored = sparse.coo_array(dense)
    layouts = [stored.asformat(it) for it in ["coo", "csr", "csc", "lil"]]
    for matrix in [dense, dense.tolist(), pd.DataFrame(dense), *layouts]:
        assert_array_equal(clamber.bfs(matrix, 3).distances, wanted)
    assert_array_equal(stored.toarray(), dense)
    twice = sparse.coo_array(([1, np.inf, 0], ([0, 0, 0], [1, 1, 2])), (3, 3))
    assert clamber.bfs(twice, 0).distances.tolist() == [0, -1, 1]


def test_the_edges_of_a_masked_matrix_are_its_other_entries(rng):
    matrix = np.ma.array(rng.integers(0, 2, (60, 60)), mask=rng.random((60, 60)) > 0.04)
    wanted = hops(csgraph.csgraph_from_masked(matrix), 3)
    assert wanted.max() > 2
    assert_array_equal(clamber.bfs(matrix, 3).distances, wanted)
    with pytest.raises(ValueError, match="nothing masked"):
        clamber.Graph(np.ma.masked_invalid(np.eye(3)))


def test_a_frames_axes_must_agree():
    chain = np.eye(3, k=1)
    for index, columns in [("abc", "abc"), (range(3), "abc"), ([7, 5, 6], "756")]:
        frame = pd.DataFrame(chain, list(index), list(columns))
        assert clamber.bfs(frame, 0).distances.tolist() == [0, 1, 2]
    for index, columns in [("abc", "bac"), (range(3), "102"), (range(3), [1, 2, 3])]:
        with pytest.raises(ValueError, match="reindex"):
            clamber.Graph(pd.DataFrame(chain, list(index), list(columns)))


@pytest.mark.filterwarnings("ignore:Graph has negative weights")
def test_square_rows_of_neighbours_are_not_taken_for_a_matrix():
    rows = np.array([[2, -1, -1], [-1, -1, -1], [1, 0, -1]])
    for same in [rows, rows[:, ::-1], rows.astype(float), np.ma.masked_less(rows, 0)]:
        with pytest.raises(ValueError, match="from_adjacency"):
            clamber.Graph(same)
        assert clamber.Graph.from_adjacency(same).shortest_path(0, 1) == [0, 2, 1]
    signed = [[0, -1, 0], [0, 0, 1], [0, 0, 0]]
    for matrix in [signed, sparse.csr_array(rows), rows * 0.5, rows * 2]:
        assert_array_equal(clamber.bfs(matrix, 0).distances, hops(matrix, 0))


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("has_ids", [True, False])
def test_rows_of_neighbours(rng, up, directed, has_ids):
    neighbours, is_edge = rng.integers(0, 300, (300, 4)), rng.random((300, 4)) < 0.6
    is_edge[0] = True
    ends = np.nonzero(is_edge)[0], neighbours[is_edge]
    matrix = sparse.csr_array((np.ones(len(ends[0])), ends), (300, 300))
    wanted = hops(matrix, 0, directed)
    links, goal = matrix if directed else matrix + matrix.T, wanted.argmax()
    ids = 2**60 + rng.permutation(900)[:300] if has_ids else np.arange(300)
    row_of = {it: row for row, it in enumerate(ids.tolist())}
    for place, padding in [(np.asarray, -1), (up, -7)]:
        rows = place(np.where(is_edge, ids[neighbours], padding))
        given = place(ids) if has_ids else None
        graph = clamber.Graph.from_adjacency(rows, given, padding, directed=directed)
        found = graph.bfs(int(ids[0]), ids[goal])
        results = found.distances, found.parents
        distances, parents = (it.get() if place is up else it for it in results)
        assert_array_equal(distances, wanted)
        assert_array_equal(parents == -1, wanted <= 0)
        for child in np.flatnonzero(wanted > 0):
            parent = row_of[parents[child]]
            assert links[parent, child] and wanted[parent] == wanted[child] - 1
        for path in [found.path, graph.shortest_path(ids[0], [ids[goal]])]:
            path = [row_of[it] for it in path]
            assert (path[0], path[-1], len(path)) == (0, goal, wanted[goal] + 1)
            assert all(links[u, v] for u, v in itertools.pairwise(path))


@pytest.mark.parametrize(
    ("rows", "ids", "cause"),
    [
        ([[1], [2]], None, "row 1 holds 2"),
        ([[1], [-2]], None, "row 1 holds -2"),
        ([[1], [0.5]], None, "0.5"),
        ([1, 0], None, "shape"),
        ([[20], [30]], [10, 20], "30, which is not in ids"),
        ([[20], [10]], [10, 20], "source holds 0"),
        ([[-1], [-1]], [10, 10], "more than once"),
        ([[-1], [-1]], [10, -1], "padding"),
        ([[-1], [-1]], [10], "for 2 rows"),
        ([[-1], [-1]], np.float32([0, 2**24 + 1]), "exact"),
        ([[-1], [-1]], np.uint64([0, 2**63]), "int64"),
        (pd.DataFrame([[1], [-1]], [1, 0]), None, "ids=rows.index"),
    ],
)
def test_refused_rows_of_neighbours(rows, ids, cause):
    with pytest.raises(ValueError, match=cause):
        clamber.Graph.from_adjacency(rows, ids).bfs(0)


def test_a_depth_limit():
    graph = clamber.Graph.from_edges([[0, 1], [1, 2], [2, 3]], 4)
    found = graph.bfs(0, 3, max_depth=2)
    assert (found.distances.tolist(), found.path) == ([0, 1, 2, -1], None)
    assert graph.shortest_path(0, 3, max_depth=2) is None
    assert graph.shortest_path(0, 3, max_depth=10**30) == [0, 1, 2, 3]


SQUARE = sparse.eye(3, format="csr")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: clamber.bfs(SQUARE, 3), ValueError, "source is vertex 3"),
        (lambda: clamber.bfs(SQUARE, 0, -1), ValueError, "goal is vertex -1"),
        (lambda: clamber.bfs(SQUARE, 0.0), TypeError, "vertex's number"),
        (lambda: clamber.bfs(SQUARE[:2], 0), ValueError, "square"),
        (lambda: clamber.Graph.from_edges([[0, 3]], 3), ValueError, "3"),
        (lambda: clamber.Graph.from_edges([[-1, 0]], 3), ValueError, "-1"),
        (lambda: clamber.Graph.from_edges([[0, 2**32]], 3), ValueError, str(2**32)),
        (lambda: clamber.Graph.from_edges([[0.0, 1.0]], 3), TypeError, "integers"),
        (lambda: clamber.Graph.from_edges([0, 1], 3), ValueError, "count, 2"),
        (lambda: clamber.Graph.from_edges([[0, 1]], 2**31), ValueError, "limit"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_no_edges_and_a_set_of_sources():
    found = clamber.Graph.from_edges([], 3).bfs({0, 2})
    assert found.distances.tolist() == [0, -1, 0]
