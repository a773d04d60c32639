"""An index on the devices of this process."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .. import _forks, _native
from .._arrays import Array, DType, device_for, is_on_device
from .._devices import Selectors, is_portable, listed
from .._transfer import Transfer, View, dense, on_host
from .ragged import Detail, Ragged, joined
from .space import Space, precision, rounded_down

# Ctrl-C is seen between batches of queries, so each is sized to take about this long.
_BATCH_SECONDS = 0.25
# The multiplications in a first batch, and how many a tree spends on each neighbour.
_FIRST_WORK = {"gpu": 4e12, "cpu": 2e10}
_TREE_WORK = 4000
_FEWEST_ROWS = 64
# What a radius search is taken to find for each query, to size its first batch.
_USUAL_NEIGHBORS = 32
# The host widens this many indices in less time than it takes to launch a kernel.
_FEW_INDICES = 2048


def _may_round(array: Array) -> bool:
    return bool(array.dtype.kind != "f" and array.dtype.itemsize == 8 and array.size)


def _refuse_rounded(extremes: Sequence[Any], name: str) -> None:
    largest = max(map(int, extremes), key=abs)
    if abs(largest) > 2**53:
        raise ValueError(
            f"{name} holds {largest}, and float64 is exact only up to 2**53; "
            "subtract an offset, or round with astype(float)"
        )


def _device_coordinates(
    transfer: Transfer, array: Array, dtype: DType, name: str
) -> _native.Buffer:
    if not _may_round(array):
        return transfer.load(array, dtype)
    integers = transfer.load(array, array.dtype.newbyteorder("="))
    _refuse_rounded(integers.extremes(), name)
    return transfer.converted(dense(integers, array.shape), dtype)


def _host_coordinates(array: Array, dtype: DType, name: str) -> Array:
    """An array that is already dense and of this type is not even read."""
    if _may_round(array):
        _refuse_rounded([array.min(), array.max()], name)
    return np.require(array, dtype, ["C", "A"])


class LocalIndex:
    """Points of shape `(n, m)`, searched with queries of shape `(..., m)`.

    `is_tree` chooses the method, which otherwise follows from the points.
    """

    def __init__(
        self,
        points: Array,
        space: Space,
        selectors: Selectors,
        is_tree: bool | None = None,
    ) -> None:
        self.n, self.m = points.shape
        self.dtype, self.space = precision(points), space
        self.selector = selectors if is_portable(selectors) else None
        self._devices = [device_for(points, it) for it in listed(selectors)]
        if not self._devices:
            raise ValueError("device is an empty list")
        self._device = self._devices[0]
        self._index = self._build(points, self.dtype, is_tree)
        self._doubles: _native.Knn | None = None
        self.skipped = self.n - len(self._index)
        self.is_tree = self._index.is_tree

    def _build(self, points: Array, dtype: DType, is_tree: bool | None) -> _native.Knn:
        settings = (*self.space, is_tree)
        if is_on_device(points) and len(self._devices) == 1:
            with Transfer(self._device, points) as transfer:
                values = _device_coordinates(transfer, points, dtype, "points")
                return _native.Knn(values, self.m, settings)
        rows = _host_coordinates(self._on_host(points), dtype, "points")
        return _native.Knn.on([it.native for it in self._devices], rows, settings)

    def _on_host(self, array: Array) -> Array:
        return on_host(self._device, array) if is_on_device(array) else array

    def _index_in(self, dtype: DType) -> _native.Knn:
        _forks.guard()
        if dtype == self.dtype:
            return self._index
        if self._doubles is None:
            self._doubles = self._build_doubles(dtype)
        return self._doubles

    def _build_doubles(self, dtype: DType) -> _native.Knn:
        singles = self._index.singles()
        if singles is None:
            return self._build(self.points(), dtype, self.is_tree)
        transfer = Transfer(self._device, None)
        doubles = transfer.converted(dense(singles, (len(singles),)), dtype)
        return _native.Knn(doubles, self.m, (*self.space, self.is_tree))

    @property
    def place(self) -> str:
        return "on " + " and ".join(it.native.name for it in self._devices)

    def points(self) -> Array:
        return self._index_in(self.dtype).points().reshape(self.n, self.m)

    def nearest(
        self, queries: Array, ranks: Sequence[int], bound: float
    ) -> tuple[Array, Array]:
        """The neighbours of those `ranks`, from 1, among the points nearer than `bound`."""
        rows, dtype = math.prod(queries.shape[:-1]), precision(self, queries)
        is_few = rows * len(ranks) <= _FEW_INDICES and not is_on_device(queries)
        with Transfer(self._device, queries) as transfer:
            distances = transfer.result((rows, len(ranks)), dtype)
            indices = transfer.result(
                (rows, len(ranks)), np.uint32 if is_few else np.int64
            )
            if distances.size:
                table = queries if queries.ndim == 2 else queries.reshape(rows, self.m)
                self._fill(transfer, table, ranks, bound, distances, indices)
        if is_few:
            indices = np.minimum(indices, self.n, dtype=np.int64)
        if queries.ndim == 2:
            return distances, indices
        shape = (*queries.shape[:-1], len(ranks))
        return distances.reshape(shape), indices.reshape(shape)

    def _fill(
        self,
        transfer: Transfer,
        queries: Array,
        ranks: Sequence[int],
        bound: float,
        distances: Array,
        indices: Array,
    ) -> None:
        last = ranks[-1] if isinstance(ranks, range) else max(ranks)
        k = min(last, self.n - self.skipped) if bound > self.space.least_distance else 0
        if k < last:
            distances.fill(np.inf)
            indices.fill(self.n)
        if k == 0:
            return
        # Runs of columns: the first among the k found, the first in the answer, the count.
        runs = [(0, 0, k)]
        if not isinstance(ranks, range):
            runs = [(rank - 1, at, 1) for at, rank in enumerate(ranks) if rank <= k]
        dtype = distances.dtype
        if bound < math.inf:
            # Rust's bound is inclusive.
            bound = float(rounded_down(math.nextafter(bound, -math.inf), dtype))
        # A missing neighbour becomes `n` where its index is widened.
        ceilings = (None, self.n if indices.dtype == np.int64 else None)
        index = self._index_in(dtype)
        for rows in self._batches(index, len(queries), k):
            batch = _part(queries, rows, slice(0, self.m))
            values = _device_coordinates(transfer, batch, dtype, "queries")
            found = index.query(values, k, bound, range(rows.start, rows.stop))
            answers = zip(found, (distances, indices), ceilings, strict=True)
            for buffer, answer, ceiling in answers:
                for first, at, count in runs:
                    source = View(buffer, first, (len(batch), count), (k, 1))
                    target = _part(answer, rows, slice(at, at + count))
                    transfer.store(source, target, ceiling)

    def within(self, queries: Array, radii: Array, detail: Detail) -> Ragged:
        """The points within one radius of each query, or within each query's own."""
        dtype = precision(self, queries)
        index, table = self._index_in(dtype), self._on_host(queries).reshape(-1, self.m)
        limits = np.broadcast_to(rounded_down(radii, dtype).ravel(), len(table))

        def search(rows: slice | Array) -> tuple[slice | Array, Ragged]:
            batch = _host_coordinates(table[rows], dtype, "queries")
            numbers = range(len(table))[rows] if isinstance(rows, slice) else rows
            own = np.ascontiguousarray(limits[rows])
            return rows, Ragged(*index.within(batch, own, detail, numbers))

        if not radii.ndim:
            batches = self._batches(index, len(table), _USUAL_NEIGHBORS)
            return joined(len(table), map(search, batches))
        groups = (
            group[rows]
            for group in _alike(limits)
            for rows in self._batches(index, len(group), _USUAL_NEIGHBORS)
        )
        return joined(len(table), map(search, groups))

    def per_query(self, queries: Array, radii: Array, detail: Detail) -> Array:
        return self.within(queries, radii, detail).per_query(detail, queries.shape[:-1])

    def _batches(self, index: _native.Knn, rows: int, k: int) -> Iterator[slice]:
        device = self._device.native
        most = max(1, device.batch_bytes // (16 * (self.m + k) + 256))
        # Shards that wait on the host are indexed again for each batch, however small.
        fewest = _FEWEST_ROWS if index.is_resident else most
        work = _TREE_WORK * k + (0 if self.is_tree else self.n * self.m)
        size = _FIRST_WORK["cpu" if device.is_cpu else "gpu"] / work
        start = 0
        while start < rows:
            count = min(max(int(size), fewest), most, rows - start)
            began = time.perf_counter()
            yield slice(start, start + count)
            start += count
            if start < rows:
                device.finish()
                pace = _BATCH_SECONDS / (time.perf_counter() - began)
                size = count * min(max(pace, 0.5), 8)


def _alike(radii: Array) -> list[Array]:
    """Groups of queries, each of which is searched out to its largest radius.

    A group shares a sign, an exponent and three more bits, so its radii differ by an
    eighth at most, and one large radius does not slow the other queries.
    """
    keys = rounded_down(radii, np.dtype(np.float32)).view(np.uint32) >> 20
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _part(table: Array, rows: slice, columns: slice) -> Array:
    """Slicing a PyOpenCL array is slow, so a whole one is passed as it is."""
    is_whole = (rows.stop - rows.start, columns.stop - columns.start) == table.shape
    return table if is_whole else table[rows, columns]
