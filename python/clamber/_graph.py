"""Breadth-first search."""

from __future__ import annotations

from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _forks, _native
from ._adjacency import Ids, padded_edges, sparse_matrix
from ._arrays import Array, checked, device_for, is_on_device, whole_number
from ._devices import Device, Selector, open_device
from ._screening import screened
from ._transfer import Transfer, View, dense, on_host

if TYPE_CHECKING:
    from ._arrays import DeviceArray

Vertices: TypeAlias = "int | np.integer[Any] | Sequence[int] | AbstractSet[int] | NDArray[np.integer[Any]]"

_MOST_VERTICES = 2**31 - 1
# What an end becomes that is negative, or too large for 32 bits.
_NO_VERTEX = 2**32 - 1


@dataclass(frozen=True, eq=False, kw_only=True)
class BfsResult:
    """What a breadth-first search found."""

    __module__ = "clamber"

    distances: Any
    """For each vertex, the fewest edges from a source, or -1. An int32 array."""
    parents: Any
    """For each vertex, the one before it on a shortest path, or -1. An int32 array,
    or int64 if the graph has ids."""
    path: list[int] | None
    """A shortest path from a source to the goal, with both ends, if there is one."""


def _vertex_count(vertices: int) -> int:
    count = whole_number(vertices, "vertices", least=0)
    if count > _MOST_VERTICES:
        raise ValueError(
            f"{count} vertices are more than the limit of {_MOST_VERTICES}"
        )
    return count


class Graph:
    """A graph that stays on a device for any number of searches.

    `matrix` is a square SciPy sparse matrix in which, as in `scipy.sparse.csgraph`, each
    stored entry `[u, v]` is an edge from `u` to `v`, even a stored zero. In a dense
    matrix the edges are the entries other than zero, and in a masked one those that are
    not masked. Infinity and NaN are never edges. Weights are ignored.
    """

    __module__ = "clamber"

    vertices: int
    """The number of vertices, which are numbered from 0 unless they have ids."""

    _ids: Ids | None = None

    def __init__(
        self, matrix: Any, *, directed: bool = True, device: Selector = None
    ) -> None:
        matrix = sparse_matrix(matrix)
        self.vertices = _vertex_count(matrix.shape[0])
        self._device: Device = open_device(device)
        self._model: Any = np.empty(0)
        transfer = Transfer(self._device, self._model)
        count = matrix.nnz
        edges = transfer.scratch(2 * count, np.uint32)
        if matrix.format == "coo":
            ends = [transfer.view(matrix.row), transfer.view(matrix.col)]
        else:
            lines = transfer.load(matrix.indptr, np.uint64).line_numbers(count)
            ends = [dense(lines, (count,)), transfer.view(matrix.indices[:count])]
        for side, end in enumerate(ends[::-1] if matrix.format == "csc" else ends):
            _native.assign(View(edges, side, (count,), (2,)), end, _NO_VERTEX)
        self._graph = _native.Graph(self.vertices, edges, bool(directed))

    @classmethod
    def from_edges(
        cls,
        edges: DeviceArray | ArrayLike,
        vertices: int,
        *,
        directed: bool = True,
        device: Selector = None,
    ) -> Graph:
        """A graph with an edge for each row `[u, v]` of an integer array.

        If that is a PyOpenCL array, so are the `distances` and `parents` of searches.
        """
        array = checked(edges, "edges")
        if array.shape == (0,) and not is_on_device(array):
            array = np.empty((0, 2), np.uint32)
        if array.shape[1:] != (2,):
            raise ValueError(f"edges has shape {array.shape}, but must be (count, 2)")
        if array.dtype.kind not in "iu":
            raise TypeError(f"edges has dtype {array.dtype}, but must hold integers")
        self = cls.__new__(cls)
        self.vertices = _vertex_count(vertices)
        self._device = device_for(array, device)
        with Transfer(self._device, array) as transfer:
            self._model = transfer.result((0,), np.int32)
            pairs = transfer.converted(transfer.view(array), np.uint32, _NO_VERTEX)
            try:
                self._graph = _native.Graph(self.vertices, pairs, bool(directed))
            except ValueError as error:
                raise self._stray_edge(array) or error from None
        return self

    @classmethod
    def from_adjacency(
        cls,
        rows: DeviceArray | ArrayLike,
        ids: DeviceArray | ArrayLike | None = None,
        padding: int = -1,
        *,
        directed: bool = True,
        device: Selector = None,
    ) -> Graph:
        """A graph from a row of neighbours for each vertex, filled up with `padding`.

        Masked entries are padding too. With `ids`, row `i` is that of the integer
        `ids[i]`, and neighbours, sources, goals, paths and parents are such ids.
        `distances` and `parents` are in the order of the rows, and are PyOpenCL arrays
        if `rows` is one.
        """
        if not isinstance(padding, (int, np.integer)):
            raise TypeError(f"padding must be an integer, not {padding!r}")
        self = cls.__new__(cls)
        self._device = device_for(rows, device)
        host_rows, host_ids = (
            on_host(self._device, checked(it, name)) if is_on_device(it) else it
            for it, name in [(rows, "rows"), (ids, "ids")]
        )
        edges, count, self._ids = padded_edges(host_rows, host_ids, int(padding))
        self.vertices = _vertex_count(count)
        with Transfer(self._device, rows if is_on_device(rows) else edges) as transfer:
            self._model = transfer.result((0,), np.int32)
            pairs = transfer.load(edges.astype(np.uint32), np.uint32)
            self._graph = _native.Graph(self.vertices, pairs, bool(directed))
        return self

    def _stray_edge(self, array: Array) -> ValueError | None:
        """Names an edge as the user gave it, before it was cut to 32 bits."""
        edges = on_host(self._device, array) if is_on_device(array) else array
        strays = np.flatnonzero(((edges < 0) | (edges >= self.vertices)).any(axis=1))
        if strays.size == 0:
            return None
        return ValueError(
            f"edge {strays[0]} is {edges[strays[0]].tolist()}, but the graph has "
            f"{self.vertices} vertices, numbered from 0"
        )

    def __repr__(self) -> str:
        size = f"{self.vertices} vertices and {self._graph.edge_count} edges"
        return f"<Graph of {size} on {self._device.native.name}>"

    def _listed(self, vertices: Vertices, name: str) -> list[int]:
        if (
            self._ids is None
            and type(vertices) is int
            and 0 <= vertices < self.vertices
        ):
            return [vertices]
        listed = list(vertices) if isinstance(vertices, AbstractSet) else vertices
        screened(listed, name)
        array = np.ravel(listed)
        if array.size and array.dtype.kind not in "iu":
            raise TypeError(
                f"{name} must be a vertex's number or several: {vertices!r}"
            )
        if self._ids is not None:
            array = self._ids.vertices(array, name)
        outside = array[(array < 0) | (array >= self.vertices)]
        if outside.size:
            raise ValueError(
                f"the {name} is vertex {outside[0]}, but the graph has "
                f"{self.vertices} vertices, numbered from 0"
            )
        return list(array.tolist())

    def _path(self, vertices: list[int] | None) -> list[int] | None:
        if vertices is None or self._ids is None:
            return vertices
        return list(self._ids.of(vertices).tolist())

    def _parents(self, transfer: Transfer, buffer: _native.Buffer) -> Array:
        if self._ids is None:
            return transfer.output(buffer, np.int32)
        ids = self._ids.of(Transfer(self._device, np.empty(0)).output(buffer, np.int32))
        if is_on_device(self._model):
            return transfer.output(transfer.load(ids, np.int64), np.int64)
        return ids

    def _depth(self, max_depth: int | None) -> int:
        if max_depth is None:
            return self.vertices
        return min(whole_number(max_depth, "max_depth", least=0), self.vertices)

    def bfs(
        self,
        source: Vertices,
        goal: Vertices | None = None,
        *,
        max_depth: int | None = None,
    ) -> BfsResult:
        """Searches from one vertex, or from several at once.

        The distances and parents cover every vertex within `max_depth` edges, with or
        without a goal. The path leads to the nearest goal. Where several parents would
        do, the choice may differ between runs.
        """
        sources = self._listed(source, "source")
        goals = [] if goal is None else self._listed(goal, "goal")
        depth = self._depth(max_depth)
        with Transfer(self._device, self._model) as transfer:
            tree = self._graph.search(sources, depth)
            levels, links = tree.distances_and_parents()
            distances = transfer.output(levels, np.int32)
            parents = self._parents(transfer, links)
        path = self._path(tree.path(goals))
        return BfsResult(distances=distances, parents=parents, path=path)

    def shortest_path(
        self, source: Vertices, goal: Vertices, *, max_depth: int | None = None
    ) -> list[int] | None:
        """The `path` of `bfs` alone. This stops at the goal, and works from both ends."""
        sources, goals = self._listed(source, "source"), self._listed(goal, "goal")
        _forks.guard()
        depth = self._depth(max_depth)
        return self._path(self._graph.shortest_path(sources, goals, depth))


def bfs(
    matrix: Any,
    source: Vertices,
    goal: Vertices | None = None,
    *,
    directed: bool = True,
    max_depth: int | None = None,
    device: Selector = None,
) -> BfsResult:
    """Searches the graph of a SciPy sparse matrix breadth first.

    This is `Graph(matrix).bfs(source, goal)`. Making the `Graph` takes far longer than
    searching it, so keep one for a second search.
    """
    graph = Graph(matrix, directed=directed, device=device)
    return graph.bfs(source, goal, max_depth=max_depth)
