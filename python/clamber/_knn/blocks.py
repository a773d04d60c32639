"""Searches in which the points or the queries are a Dask array.

Each block of points has its own index. Every block of queries goes to every index, and
the answers are merged in the order of the points' rows.
"""

from __future__ import annotations

import contextlib
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Array, DType, checked, is_lazy
from .._devices import Selectors, is_portable
from .local import LocalIndex
from .ragged import Detail, Ragged, joined
from .space import Space, precision

# The caller has a Dask array. Plain imports would have users' type checkers read all of Dask.
dask = import_module("dask")
Delayed = import_module("dask.delayed").Delayed
HighLevelGraph = import_module("dask.highlevelgraph").HighLevelGraph

# How many answers one task merges.
_FAN_IN = 8
# How many queries of a NumPy array make a block.
_QUERY_ROWS = 2**20

Nearest: TypeAlias = tuple[Array, Array]


class _Block:
    """An index that a task graph can carry. A copy makes it again at its first use."""

    def __init__(self, index: LocalIndex | tuple[Any, ...]) -> None:
        self._index = index
        self._opening = threading.Lock()

    def run(self, work: Callable[..., Any], *arguments: Any) -> Any:
        with self._opening:
            if not isinstance(self._index, LocalIndex):
                self._index = LocalIndex(*self._index)
        return work(self._index, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        index = self._index
        if isinstance(index, LocalIndex):
            index = (index.points(), index.space, index.selector, index.is_tree)
        return _Block, (index,)


def _run(work: Callable[..., Any], block: Any, *arguments: Any) -> Any:
    """Calls `work` with a block's index. On a cluster, that may be in another process."""
    outcome = block.run(work, *arguments)
    return outcome if isinstance(block, _Block) else outcome.result()


class _Summary(NamedTuple):
    n: int
    skipped: int
    is_tree: bool


@contextlib.contextmanager
def _naming(block: Any, name: str) -> Iterator[None]:
    """A row in a message counts from the start of its block."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in block {block} of {name}: {error}") from None


def _index_block(
    space: Space, selector: Selectors, is_tree: bool | None, number: int, points: Any
) -> _Block:
    with _naming(number, "points"):
        return _Block(LocalIndex(checked(points, "points"), space, selector, is_tree))


def _summary(index: LocalIndex) -> _Summary:
    return _Summary(index.n, index.skipped, index.is_tree)


def _search_block(
    search: Callable[..., Any], at: Any, start: int, block: Any, *arrays: Any
) -> Any:
    with _naming(", ".join(map(str, at)) or 0, "queries"):
        return _run(search, block, start, checked(arrays[0], "queries"), *arrays[1:])


def _nearest(
    k: int, bound: float, n: int, index: LocalIndex, start: int, queries: Array
) -> Nearest:
    distances, indices = index.nearest(queries, range(1, min(k, index.n) + 1), bound)
    return distances, np.where(indices == index.n, n, indices + start)


def _merge_nearest(k: int, *parts: Nearest) -> Nearest:
    distances, indices = (np.concatenate(it, -1) for it in zip(*parts, strict=True))
    order = np.lexsort((indices, distances))[..., :k]
    return (
        np.take_along_axis(distances, order, -1),
        np.take_along_axis(indices, order, -1),
    )


def _ranked(ranks: Sequence[int], which: int, missing: Any, found: Nearest) -> Array:
    """The distances or the indices of those ranks, of which some may not exist."""
    values, columns = found[which], np.array(ranks, np.int64) - 1
    answer = np.full((*values.shape[:-1], len(columns)), missing, values.dtype)
    exists = columns < values.shape[-1]
    answer[..., exists] = values[..., columns[exists]]
    return answer


def _within(
    detail: Detail, index: LocalIndex, start: int, queries: Array, radii: Array
) -> Ragged:
    found = index.within(queries, index.space.radii(radii, "r", radii.shape), detail)
    return found._replace(indices=found.indices + start)


def _merge_within(*parts: Ragged) -> Ragged:
    return joined(len(parts[0].counts), [(slice(None), part) for part in parts])


def _per_query(detail: Detail, found: Ragged, radii: Array) -> Array:
    return found.per_query(detail, radii.shape)


class _Answers(NamedTuple):
    """As a Dask array, but with any object for each block of queries."""

    dask: Any
    name: str
    chunks: tuple[Any, ...]

    def blocks(self) -> Iterator[tuple[int, ...]]:
        return np.ndindex(*map(len, self.chunks))

    def then(self, work: Any, *others: Any, last: int | None = None) -> _Answers:
        """What `work` makes of each answer and the others', perhaps with a `last` axis."""
        name, inputs = f"neighbours-{uuid.uuid4().hex}", [self, *others]
        tail, chunks = ((), ()) if last is None else ((0,), ((last,),))
        tasks = {
            (name, *at, *tail): (work, *((it.name, *at) for it in inputs))
            for at in self.blocks()
        }
        graph = HighLevelGraph.merge(*(it.dask for it in inputs))
        needs = {**graph.dependencies, name: {it.name for it in inputs}}
        graph = HighLevelGraph({**graph.layers, name: tasks}, needs)
        return _Answers(graph, name, self.chunks + chunks)

    def array(self, dtype: Any) -> Any:
        return dask.array.Array(*self, meta=np.empty((0,) * len(self.chunks), dtype))


class BlockIndex:
    """As `LocalIndex`, over blocks. The answers to a Dask array of queries are lazy."""

    def __init__(
        self, blocks: list[tuple[Any, _Summary]], m: int, dtype: DType, space: Space
    ) -> None:
        self._blocks = [block for block, _ in blocks]
        self._sizes = [summary.n for _, summary in blocks]
        self.skipped = sum(summary.skipped for _, summary in blocks)
        self.n, self.m, self.dtype, self.space = sum(self._sizes), m, dtype, space

    @classmethod
    def build(cls, points: Any, space: Space, selector: Selectors) -> BlockIndex:
        """Indexes each block where it lies, and waits, so that bad points raise here."""
        if not is_portable(selector):
            raise TypeError(
                "each worker chooses the device for its blocks of a Dask array, "
                "so device cannot be a queue"
            )
        points = points.rechunk({1: -1}).persist()
        parts = points.to_delayed(optimize_graph=False).ravel()

        def indexed(numbers: list[int], is_tree: bool | None) -> list[tuple[Any, Any]]:
            build = partial(_index_block, space, selector, is_tree)
            tasks = [dask.delayed(build, pure=False)(at, parts[at]) for at in numbers]
            # An actor stays on its worker. Dask would copy other objects to idle ones.
            blocks = dask.persist(*tasks, actors=True)
            summary = dask.delayed(partial(_run, _summary))
            return list(zip(blocks, dask.compute(*map(summary, blocks)), strict=True))

        # The methods round differently, so the largest block chooses one for all.
        largest = int(np.nan_to_num(points.chunks[0]).argmax())
        [first] = indexed([largest], None)
        others = [at for at in range(len(parts)) if at != largest]
        built = indexed(others, first[1].is_tree)
        built.insert(largest, first)
        return cls(built, points.shape[1], precision(points), space)

    @classmethod
    def around(cls, index: LocalIndex) -> BlockIndex:
        """An index of this process as one block, for a Dask array of queries."""
        name = f"index-block-{uuid.uuid4().hex}"
        block = dask.delayed(_Block(index), name=name, traverse=False)
        return cls([(block, _summary(index))], index.m, index.dtype, index.space)

    @property
    def place(self) -> str:
        return f"in {len(self._blocks)} Dask blocks"

    def points(self) -> Any:
        points = dask.delayed(partial(_run, LocalIndex.points))
        arrays = [
            dask.array.from_delayed(points(it), (n, self.m), self.dtype)
            for it, n in zip(self._blocks, self._sizes, strict=True)
        ]
        return dask.array.concatenate(arrays)

    def nearest(self, queries: Any, ranks: Sequence[int], bound: float) -> Nearest:
        k = ranks[-1] if isinstance(ranks, range) else max(ranks, default=0)
        search, merge = partial(_nearest, k, bound, self.n), partial(_merge_nearest, k)
        merged = self._search(search, merge, _in_blocks(queries))
        distances = merged.then(partial(_ranked, ranks, 0, np.inf), last=len(ranks))
        indices = merged.then(partial(_ranked, ranks, 1, self.n), last=len(ranks))
        dtype = precision(self, queries)
        return _like(queries, distances.array(dtype), indices.array(np.int64))

    def per_query(self, queries: Any, radii: Any, detail: Detail) -> Any:
        merged, radii = self._search_within(queries, radii, detail)
        answer = merged.then(partial(_per_query, detail), radii)
        dtype = np.int64 if detail == "counts" else object
        return _like(queries, answer.array(dtype))[0]

    def within(self, queries: Any, radii: Any, detail: Detail) -> Ragged:
        merged, _ = self._search_within(queries, radii, detail)
        answer = partial(Delayed, dsk=merged.dask, layer=merged.name)
        parts = dask.compute(*(answer((merged.name, *at)) for at in merged.blocks()))
        return Ragged(*map(np.concatenate, zip(*parts, strict=True)))

    def _search_within(
        self, queries: Any, radii: Any, detail: Detail
    ) -> tuple[_Answers, Any]:
        queries = _in_blocks(queries)
        if radii.ndim:
            radii = dask.array.broadcast_to(radii, queries.shape[:-1])
            radii = radii.rechunk(queries.chunks[:-1])
        else:
            # This needs no sizes of blocks, which Dask may not know.
            radii = dask.array.zeros_like(queries[..., 0], np.float64) + radii
        search = partial(_within, detail)
        return self._search(search, _merge_within, queries, radii), radii

    def _search(self, search: Any, merge: Any, queries: Any, *aligned: Any) -> _Answers:
        """Merges what `search` finds in each block, for each block of queries."""
        blocks = list(np.ndindex(queries.numblocks[:-1]))
        level, start = [], 0
        for block, n in zip(self._blocks, self._sizes, strict=True):
            name = f"search-block-{uuid.uuid4().hex}"
            tasks = {
                (name, *at): (
                    partial(_search_block, search, at, start),
                    block.key,
                    (queries.name, *at, 0),
                    *((it.name, *at) for it in aligned),
                )
                for at in blocks
            }
            graph = HighLevelGraph.from_collections(
                name, tasks, [block, queries, *aligned]
            )
            level.append(_Answers(graph, name, queries.chunks[:-1]))
            start += n
        while len(level) > 1:
            groups = (level[at : at + _FAN_IN] for at in range(0, len(level), _FAN_IN))
            level = [first.then(merge, *others) for first, *others in groups]
        return level[0]


def _in_blocks(queries: Any) -> Any:
    """Queries as a Dask array whose blocks have whole rows."""
    if is_lazy(queries):
        return queries.rechunk({-1: -1})
    if not isinstance(queries, np.ndarray):
        raise TypeError(
            "an index of a Dask array takes no PyOpenCL array; pass its get()"
        )
    chunks = (_QUERY_ROWS, *(-1,) * (queries.ndim - 1)) if queries.ndim > 1 else -1
    return dask.array.from_array(queries, chunks, name=False)


def _like(queries: Any, *answers: Any) -> tuple[Any, ...]:
    """Answers are of the same kind as the queries."""
    return answers if is_lazy(queries) else tuple(dask.compute(*answers))
