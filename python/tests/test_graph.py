"""Breadth-first search, against SciPy."""

import itertools

import numpy as np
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
