"""How distances are measured, and the arguments that depend on it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .. import _frames, _native
from .._arrays import Array, DType, checked, on_host_as_is
from . import globe


class Space(NamedTuple):
    """A metric, and the sides of a periodic box if there is one."""

    metric: str
    box: tuple[float, ...] | None

    @classmethod
    def of(cls, metric: Any, boxsize: Any, dimensions: int) -> Space:
        if not isinstance(metric, str):
            raise TypeError(f"metric must be the name of one, not {metric!r}")
        name = _native.Knn.metric_named(metric)
        if boxsize is None:
            return cls(name, None)
        sides = on_host_as_is(checked(boxsize, "boxsize"))
        if sides.shape not in [(), (1,), (dimensions,)]:
            raise ValueError(
                f"boxsize has shape {sides.shape}, but must be one side for all axes, "
                f"or {dimensions} sides"
            )
        return cls(name, tuple(map(float, np.broadcast_to(sides, dimensions))))

    @property
    def least_distance(self) -> float:
        return -np.inf if self.metric == "inner-product" else 0.0

    def check_columns(
        self, value: Any, array: Array, name: str, matched: _frames.Labels | None = None
    ) -> None:
        """Checks a frame's names, unless they were `matched` with those of the points."""
        if self.metric == "haversine" and not globe.has_names(matched):
            globe.check_order(value, array, name)

    def radii(self, value: Any, name: str, shape: tuple[int, ...] = ()) -> Array:
        """The argument called `name` as one radius, or as an array of this shape."""
        radii = on_host_as_is(checked(value, name)).astype(np.float64)
        if (refused := radii[~(radii >= self.least_distance)]).size:
            wanted = "a number" if self.least_distance else "zero or more"
            raise ValueError(f"{name} must be {wanted}, not {refused[0]}")
        try:
            return np.broadcast_to(radii, shape) if radii.ndim else radii
        except ValueError:
            each = f", or an array that broadcasts to {shape}" if shape else ""
            raise ValueError(
                f"{name} has shape {radii.shape}, but must be one number{each}"
            ) from None


def precision(*arrays: Any) -> DType:
    """The type in which a search of these points and queries computes."""
    for array in arrays:
        if array.dtype.kind != "f" or array.dtype.itemsize > 4:
            return np.dtype(np.float64)
    return np.dtype(np.float32)


def rounded_down(values: Any, dtype: DType) -> Array:
    """Limits that admit the same distances of type `dtype` as `values` do."""
    values = np.asarray(values, np.float64)
    with np.errstate(over="ignore", under="ignore"):
        nearest = values.astype(dtype)
        below = np.nextafter(nearest, dtype.type(-np.inf))
    return np.where(nearest > values, below, nearest)
