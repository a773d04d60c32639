"""The answer of a radius search, in which each query has its own number of neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Array

# What is wanted: only how many; also their rows, ascending; or rows with distances.
Detail: TypeAlias = Literal["counts", "rows", "distances"]


class Ragged(NamedTuple):
    """Each query's neighbours, one query after another. What was not wanted is empty."""

    counts: Array
    indices: Array
    distances: Array

    def offsets(self) -> Array:
        """Where each query's neighbours start, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    def queries(self) -> Array:
        """The query of each neighbour."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def split(self, values: Sequence[Any] | Array) -> Array:
        """An array of objects, with each query's slice of `values`."""
        slices = (values[a:b] for a, b in pairwise(self.offsets().tolist()))
        return np.fromiter(slices, object, len(self.counts))

    def per_query(self, detail: Detail, shape: tuple[int, ...]) -> Array:
        """Each query's count or list of rows, as SciPy gives them."""
        is_counted = detail == "counts"
        answer = self.counts if is_counted else self.split(self.indices.tolist())
        return answer.reshape(shape)


def joined(rows: int, parts: Iterable[tuple[slice | Array, Ragged]]) -> Ragged:
    """One answer for `rows` queries, from answers that each follow the queries they serve.

    A query that is in several parts gets their neighbours in the order of the parts.
    """
    parts = list(parts)
    if len(parts) == 1 and isinstance(parts[0][0], slice):
        return parts[0][1]
    counts = np.zeros(rows, np.int64)
    for queries, part in parts:
        counts[queries] += part.counts
    answers = [part for _, part in parts]
    dtype = answers[0].distances.dtype if answers else np.float64
    whole = Ragged(
        counts,
        np.empty(sum(len(it.indices) for it in answers), np.int64),
        np.empty(sum(len(it.distances) for it in answers), dtype),
    )
    free = whole.offsets()[:-1]
    for queries, part in parts:
        if len(part.indices):
            places = np.repeat(free[queries] - part.offsets()[:-1], part.counts)
            places += np.arange(len(places))
            whole.indices[places] = part.indices
            if len(part.distances):
                whole.distances[places] = part.distances
            free[queries] += part.counts
    return whole
