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
        if is_constant[-1] or is_constant[:-1].all():
            return True
        # Nor do only two different rows show a relation.
        is_new = self._differs_from(0)
        return not (is_new & self._differs_from(int(is_new.argmax()))).any()

    def _differs_from(self, row: int) -> Any:
        return (self.columns != self.columns[:, [row]]).any(axis=0)

    def best_constant(self, loss: str) -> float:
        target = self.columns[-1]
        weights = np.ones_like(target) if self.weights is None else self.weights
        if loss == "squared":
            return float(target[0] + np.average(target - target[0], weights=weights))
        order = np.argsort(target)
        below = np.cumsum(weights[order])
        return float(target[order][np.searchsorted(below, below[-1] / 2)])


def weighted_rows(
    inputs: Any, target: Any, weights: Floats | None
) -> tuple[Floats, Floats | None]:
    """A table's columns without the weightless rows, and its weights if they differ."""
    columns = np.empty((inputs.shape[1] + 1, len(target)))
    columns[:-1], columns[-1] = inputs.T, target
    if weights is None:
        return columns, None
    columns, weights = columns.compress(weights > 0, axis=1), weights[weights > 0]
    return columns, None if weights.min() == weights.max() else weights
