"""The table that a search for formulas learns from."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


class Table(NamedTuple):
    names: list[str]
    target_name: str
    # One row for each input, and a last for the target.
    columns: Floats
    weights: Floats | None

    def aligned(self) -> Table:
        """An executor may deliver arrays at any place in its messages."""
        weights = (
            None if self.weights is None else np.require(self.weights, None, ["C", "A"])
        )
        columns = np.require(self.columns, None, ["C", "A"])
        return self._replace(columns=columns, weights=weights)

    def is_trivial(self) -> bool:
        """Whether a constant is all that could be learnt from it."""
        is_constant = self.columns.min(axis=1) == self.columns.max(axis=1)
        is_short = self.columns.shape[1] < 3
        return bool(is_short or is_constant[-1] or is_constant[:-1].all())

    def best_constant(self, loss: str) -> float:
        target = self.columns[-1]
        weights = np.ones_like(target) if self.weights is None else self.weights
        if loss == "squared":
            return float(target[0] + np.average(target - target[0], weights=weights))
        order = np.argsort(target)
        below = np.cumsum(weights[order])
        return float(target[order][np.searchsorted(below, below[-1] / 2)])


def _row_hashes(columns: Floats) -> NDArray[np.uint64]:
    hashes = np.zeros(columns.shape[1], np.uint64)
    for bits in columns.view(np.uint64):
        hashes ^= bits
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _unless_uniform(weights: Floats | None) -> Floats | None:
    return None if weights is None or weights.min() == weights.max() else weights


def distinct_rows(
    inputs: Any, target: Any, weights: Floats | None
) -> tuple[Floats, Floats | None]:
    """A table's columns and weights, with each set of equal rows merged into one.

    So repeating a row is the same as weighting it, and no copy of a row that a formula
    was fitted to can be among those that judge it.
    """
    columns = np.empty((inputs.shape[1] + 1, len(target)))
    columns[:-1], columns[-1] = inputs.T, target
    if weights is not None:
        columns, weights = columns.compress(weights > 0, axis=1), weights[weights > 0]
    hashes = _row_hashes(columns)
    if _unless_uniform(weights) is None and np.diff(np.sort(hashes)).all():
        return columns, None
    order = np.argsort(hashes)
    columns = columns.take(order, axis=1)
    weights = np.ones(len(order)) if weights is None else weights[order]
    is_first = np.r_[True, (columns[:, 1:] != columns[:, :-1]).any(axis=0)]
    merged = np.add.reduceat(weights, np.flatnonzero(is_first))
    return columns.compress(is_first, axis=1), _unless_uniform(merged)
