"""Exact nearest neighbours, with the interface of SciPy's `KDTree`."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _frames, _native
from ._arrays import Array, DType, checked, device_for, whole_number
from ._devices import Selector
from ._transfer import Transfer, View, dense

if TYPE_CHECKING:
    from ._arrays import DeviceArray

# Ctrl-C is seen between batches of queries, so each is sized to take about this long.
_BATCH_SECONDS = 0.25
# The multiplications in a first batch, and how many a tree spends on each neighbour.
_FIRST_WORK = {"gpu": 4e12, "cpu": 2e10}
_TREE_WORK = 4000
_FEWEST_ROWS = 64


def _precision(array: Array) -> DType:
    is_single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return np.dtype(np.float32 if is_single else np.float64)


def _coordinates(
    transfer: Transfer, array: Array, dtype: DType, name: str
) -> _native.Buffer:
    if array.dtype.kind == "f" or array.dtype.itemsize < 8 or array.size == 0:
        return transfer.load(array, dtype)
    integers = transfer.load(array, array.dtype.newbyteorder("="))
    largest = max(integers.extremes(), key=abs)
    if abs(largest) > 2**53:
        raise ValueError(
            f"{name} holds {largest}, and float64 is exact only up to 2**53; "
            "subtract an offset, or round with astype(float)"
        )
    return transfer.converted(dense(integers, array.shape), dtype)


class KnnIndex:
    """Points arranged on a device for exact nearest-neighbour search.

    `points` has shape `(n, m)` and is copied. float32 points are searched in single
    precision, and others in double. Points with a NaN or infinite coordinate are left
    out, with a warning; the others keep their row numbers.
    """

    __module__ = "clamber"

    n: int
    """The number of points."""
    m: int
    """The number of dimensions."""

    def __init__(
        self, points: DeviceArray | ArrayLike, *, device: Selector = None
    ) -> None:
        array = checked(points, "points")
        if array.ndim != 2:
            raise ValueError(f"points has shape {array.shape}, but must be (n, m)")
        self.n, self.m = array.shape
        self._labels = _frames.column_labels(points)
        self._dtype = _precision(array)
        self._device = device_for(array, device)
        with Transfer(self._device, array) as transfer:
            values = _coordinates(transfer, array, self._dtype, "points")
            self._index = _native.Knn(values, self.m)
        self._doubles: _native.Knn | None = None
        if skipped := self.n - len(self._index):
            message = f"{skipped} of {self.n} points are not finite, and are left out"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def __repr__(self) -> str:
        points = f"{self.n} x {self.m} {self._dtype}"
        return f"<KnnIndex of {points} on {self._device.native.name}>"

    def query(
        self, queries: DeviceArray | ArrayLike, k: int | Sequence[int] = 1
    ) -> tuple[Any, Any]:
        """`(distances, indices)` of each query's `k` nearest points, nearest first.

        `queries` has shape `(..., m)`, and the results `(..., k)`. As in SciPy, `k=1`
        drops the last axis, and `k` may list the ranks that are wanted, from 1. A
        neighbour that does not exist has index `n` and an infinite distance, as do
        those of a query that is not finite. Of equally near points the lower row comes
        first.

        If the points and the queries are both data frames, columns are matched by name.

        Distances are Euclidean. They are float32 if both the points and the queries
        are, which is fastest. Other queries of float32 points are not rounded: the
        first makes a second index in double precision.
        """
        order = _frames.column_order(queries, "queries", self._labels)
        array = checked(queries, "queries")
        if order is not None:
            array = array[..., order]
        if array.shape[-1:] != (self.m,):
            raise ValueError(
                f"queries has shape {array.shape}, but its last axis must have the "
                f"{self.m} coordinates of a point"
            )
        ranks: Sequence[int]
        if np.ndim(k) == 0:
            ranks = range(1, whole_number(k, "k", least=1) + 1)
        else:
            ranks = [whole_number(rank, "each k", least=1) for rank in np.ravel(k)]
        rows = math.prod(array.shape[:-1])
        shape = array.shape[:-1] + (() if ranks == range(1, 2) else (len(ranks),))
        dtype = np.promote_types(self._dtype, _precision(array))
        with Transfer(self._device, array) as transfer:
            distances = transfer.result((rows, len(ranks)), dtype)
            indices = transfer.result((rows, len(ranks)), np.int64)
            if distances.size:
                table = array if array.ndim == 2 else array.reshape(rows, self.m)
                self._search(transfer, table, ranks, distances, indices)
        if distances.shape != shape:
            distances, indices = distances.reshape(shape), indices.reshape(shape)
        if not shape and isinstance(distances, np.ndarray):
            return distances.item(), indices.item()
        return distances, indices

    def _index_in(self, transfer: Transfer, dtype: DType) -> _native.Knn:
        if dtype == self._dtype:
            return self._index
        if self._doubles is None:
            singles = self._index.points()
            doubles = transfer.converted(dense(singles, (len(singles),)), dtype)
            self._doubles = _native.Knn(doubles, self.m)
        return self._doubles

    def _search(
        self,
        transfer: Transfer,
        queries: Array,
        ranks: Sequence[int],
        distances: Array,
        indices: Array,
    ) -> None:
        last = ranks[-1] if isinstance(ranks, range) else max(ranks)
        k = min(last, len(self._index))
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
        index = self._index_in(transfer, dtype)
        for rows in self._batches(len(queries), k):
            batch = _part(queries, rows, slice(0, self.m))
            found = index.query(_coordinates(transfer, batch, dtype, "queries"), k)
            answers = zip(found, (distances, indices), (None, self.n), strict=True)
            for buffer, answer, ceiling in answers:
                for first, at, count in runs:
                    source = View(buffer, first, (len(batch), count), (k, 1))
                    target = _part(answer, rows, slice(at, at + count))
                    transfer.store(source, target, ceiling)

    def _batches(self, rows: int, k: int) -> Iterator[slice]:
        device = self._device.native
        most = max(1, device.batch_bytes // (16 * (self.m + k) + 256))
        work = _TREE_WORK * k + (0 if self._index.is_tree else self.n * self.m)
        size = _FIRST_WORK["cpu" if device.is_cpu else "gpu"] / work
        start = 0
        while start < rows:
            count = min(max(int(size), _FEWEST_ROWS), most, rows - start)
            began = time.perf_counter()
            yield slice(start, start + count)
            start += count
            if start < rows:
                device.finish()
                pace = _BATCH_SECONDS / (time.perf_counter() - began)
                size = count * min(max(pace, 0.5), 8)


def _part(table: Array, rows: slice, columns: slice) -> Array:
    """Slicing a PyOpenCL array is slow, so a whole one is passed as it is."""
    is_whole = (rows.stop - rows.start, columns.stop - columns.start) == table.shape
    return table if is_whole else table[rows, columns]
