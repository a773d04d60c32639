"""An index with the interface of SciPy's `KDTree`."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _frames
from .._arrays import Array, checked, is_lazy, is_on_device, whole_number
from .._devices import Selectors
from . import stored
from .local import LocalIndex
from .ragged import Detail, Ragged
from .space import Space

if TYPE_CHECKING:
    from typing_extensions import Self

    from .._arrays import DeviceArray
    from .blocks import BlockIndex


def _rows(name: str, value: Any, scipy_name: str, scipy_value: Any) -> Any:
    """An argument that may also be given under SciPy's name."""
    if (value is None) == (scipy_value is None):
        raise TypeError(f"pass {name} once, which SciPy calls {scipy_name}")
    return scipy_value if value is None else value


def _checked(value: Any, name: str) -> Array:
    if not is_lazy(value):
        return checked(value, name)
    checked(np.empty(0, value.dtype), name)
    return value


def _check_norm(p: float, eps: float = 0.0) -> None:
    if p != 2:
        raise ValueError(
            f"p must be 2, not {p!r}; other distances are chosen with KnnIndex's metric"
        )
    if not eps >= 0:
        raise ValueError(f"eps must be zero or more, not {eps!r}")


def _check_choice(output_type: str, *choices: str) -> None:
    if output_type not in choices:
        raise ValueError(f"output_type must be one of {choices}, not {output_type!r}")


class KnnIndex:
    """Points arranged on a device for exact nearest-neighbour search.

    `points` has shape `(n, m)` and is copied. float32 points are searched in single
    precision, and others in double. Points with a NaN or infinite coordinate are left
    out, with a warning; the others keep their row numbers. Each block of a Dask array
    is indexed where it lies, and stays there.

    `metric` is "euclidean", "cosine" (1 - cos), "inner-product" (minus the product), or
    "haversine" (radians, between rows of latitude and longitude in radians). `boxsize`
    makes Euclidean space periodic, with one side for all axes or one for each.

    `device` may be a list, over which the points are shared out.

    The arguments are those of SciPy's `KDTree`. Those that only tune its tree, its
    threads or its approximation have no effect.
    """

    __module__ = "clamber"

    n: int
    """The number of points."""
    m: int
    """The number of dimensions."""

    def __init__(
        self,
        points: DeviceArray | ArrayLike | None = None,
        leafsize: int = 10,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: ArrayLike | None = None,
        *,
        metric: str = "euclidean",
        device: Selectors = None,
        data: DeviceArray | ArrayLike | None = None,
    ) -> None:
        # A metric in this place must not pass unnoticed.
        whole_number(leafsize, "leafsize", least=1)
        points = _rows("points", points, "data", data)
        array = _checked(points, "points")
        if array.ndim != 2:
            raise ValueError(f"points has shape {array.shape}, but must be (n, m)")
        space = Space.of(metric, boxsize, array.shape[1])
        space.check_columns(points, array, "points")
        labels = _frames.column_labels(points)
        if is_lazy(array):
            from .blocks import BlockIndex

            self._hold(BlockIndex.build(array, space, device), labels)
        else:
            self._hold(LocalIndex(array, space, device), labels)
        if skipped := self._index.skipped:
            message = f"{skipped} of {self.n} points are not finite, and are left out"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _hold(
        self, index: LocalIndex | BlockIndex, labels: _frames.Labels | None
    ) -> None:
        self._index, self._labels = index, labels
        self.n, self.m = index.n, index.m

    def __repr__(self) -> str:
        return (
            f"<KnnIndex of {self.n} x {self.m} {self._index.dtype} {self._index.place}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self._index, LocalIndex):
            raise TypeError(
                "an index of a Dask array lies with its workers, and cannot be pickled; "
                "store the points, and index them again"
            )
        state = stored.dump(self._index.points(), self._index.space)
        return state | {"labels": self._labels}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._hold(LocalIndex(*stored.load(state), None), state.get("labels"))

    def __copy__(self) -> Self:
        """An index never changes, so a copy can share it and stay on its device."""
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def metric(self) -> str:
        """How distances are measured."""
        return self._index.space.metric

    @property
    def boxsize(self) -> Any:
        """The periodic box's side along each axis, or None."""
        box = self._index.space.box
        return None if box is None else np.array(box)

    @functools.cached_property
    def data(self) -> Any:
        """The points as the index has them. One that was left out is not finite."""
        points = self._index.points()
        if not is_lazy(points):
            points.flags.writeable = False
        return points

    @property
    def mins(self) -> Any:
        """The least coordinate along each axis."""
        return self.data[np.isfinite(self.data).all(axis=1)].min(axis=0)

    @property
    def maxes(self) -> Any:
        """The greatest coordinate along each axis."""
        return self.data[np.isfinite(self.data).all(axis=1)].max(axis=0)

    def query(
        self,
        queries: DeviceArray | ArrayLike | None = None,
        k: int | Sequence[int] = 1,
        eps: float = 0.0,
        p: float = 2.0,
        distance_upper_bound: float = math.inf,
        workers: int = 1,
        *,
        x: DeviceArray | ArrayLike | None = None,
    ) -> tuple[Any, Any]:
        """`(distances, indices)` of each query's `k` nearest points, nearest first.

        `queries` has shape `(..., m)`, and the results `(..., k)`. As in SciPy, `k=1`
        drops the last axis, `k` may list the ranks that are wanted, from 1, and only
        points nearer than `distance_upper_bound` count. A neighbour that does not exist
        has index `n` and an infinite distance, as do those of a query that is not
        finite. Of equally near points the lower row comes first.

        If the points and the queries are both data frames, columns are matched by name.

        Distances are float32 if both the points and the queries are, which is fastest.
        Other queries of float32 points are not rounded: the first makes a second index
        in double precision.
        """
        _check_norm(p, eps)
        array = self._queries(_rows("queries", queries, "x", x), "queries")
        ranks: Sequence[int]
        if isinstance(k, int) or np.ndim(k) == 0:
            ranks = range(1, whole_number(k, "k", least=1) + 1)
        else:
            ranks = [whole_number(rank, "each k", least=1) for rank in np.ravel(k)]
        bound = math.inf
        if distance_upper_bound is not math.inf:
            bound = self._radius(distance_upper_bound, "distance_upper_bound")
        distances, indices = self._serving(array).nearest(array, ranks, bound)
        if ranks == range(1, 2):
            distances, indices = _only_column(distances), _only_column(indices)
        if isinstance(distances, np.ndarray) and not distances.shape:
            return distances.item(), indices[()]
        return distances, indices

    def query_ball_point(
        self,
        x: DeviceArray | ArrayLike,
        r: ArrayLike,
        p: float = 2.0,
        eps: float = 0.0,
        workers: int = 1,
        return_sorted: bool | None = None,
        return_length: bool = False,
    ) -> Any:
        """The rows of the points at most `r` from each query, in ascending order.

        `x` has shape `(..., m)`, and `r` is one radius or one for each query. One query
        gives a list, and more give an array of lists. With `return_length`, they give
        only the lists' lengths. A query that is not finite has no neighbours.
        """
        _check_norm(p, eps)
        array = self._queries(x, "x")
        if is_lazy(array) and is_lazy(r):
            radii = _checked(r, "r")
        else:
            radii = self._index.space.radii(r, "r", array.shape[:-1])
        detail: Detail = "counts" if return_length else "rows"
        answer = self._serving(array).per_query(array, radii, detail)
        return answer[()] if isinstance(answer, np.ndarray) else answer

    def query_pairs(
        self, r: float, p: float = 2.0, eps: float = 0.0, output_type: str = "set"
    ) -> Any:
        """The pairs `(i, j)` of points at most `r` apart, with `i < j`.

        They are a set, or with `output_type="ndarray"` sorted rows, which is far quicker.
        """
        _check_norm(p, eps)
        _check_choice(output_type, "set", "ndarray")
        points, radius = self._index.points(), self._index.space.radii(r, "r")
        found = self._index.within(points, radius, "rows")
        rows = found.queries()
        is_later = found.indices > rows
        i, j = rows[is_later], found.indices[is_later]
        if output_type == "ndarray":
            return np.stack([i, j], axis=1)
        return set(zip(i.tolist(), j.tolist(), strict=True))

    def query_ball_tree(
        self, other: KnnIndex, r: float, p: float = 2.0, eps: float = 0.0
    ) -> list[list[int]]:
        """For each of these points, the rows of `other` that are at most `r` from it."""
        _check_norm(p, eps)
        found = self._near(other, self._radius(r, "r"), "rows")
        return list(found.per_query("rows", (self.n,)))

    def count_neighbors(
        self,
        other: KnnIndex,
        r: ArrayLike,
        p: float = 2.0,
        weights: Any = None,
        cumulative: bool = True,
    ) -> Any:
        """How many pairs of these points and `other`'s are at most `r` apart.

        `r` may list radii. Unless `cumulative`, they must ascend, and each counts only
        the pairs beyond the one before. With `weights`, an array or None for each index,
        a pair counts as the product of its points' weights.
        """
        _check_norm(p)
        radii = self._index.space.radii(r, "r", np.shape(r)[-1:])
        if not cumulative and (np.diff(radii.ravel()) < 0).any():
            raise ValueError("r must be in ascending order unless cumulative is true")
        if weights is not None and not isinstance(weights, tuple):
            if other is not self:
                raise ValueError("two indexes need a tuple of two arrays as weights")
            weights = (weights, weights)

        def total(radius: float) -> Any:
            if weights is None or all(it is None for it in weights):
                return self._near(other, radius, "counts").counts.sum()
            found = self._near(other, radius, "rows")
            ours, theirs = map(_weights, weights, (self.n, other.n))
            return ours[found.queries()] @ theirs[found.indices]

        totals = np.array([total(radius) for radius in radii.flat])
        if not cumulative:
            totals = np.diff(totals, prepend=0)
        return totals if radii.ndim else totals.item()

    def sparse_distance_matrix(
        self,
        other: KnnIndex,
        max_distance: float,
        p: float = 2.0,
        output_type: str = "dok_matrix",
    ) -> Any:
        """The distances of at most `max_distance` from these points to `other`'s.

        `output_type` is "dok_matrix", "coo_matrix", "dok_array", "coo_array", "dict", or
        "ndarray" for records of `i`, `j` and `v`.
        """
        import scipy.sparse

        _check_norm(p)
        sparse = ["dok_matrix", "coo_matrix", "dok_array", "coo_array"]
        _check_choice(output_type, *sparse, "dict", "ndarray")
        found = self._near(
            other, self._radius(max_distance, "max_distance"), "distances"
        )
        i, j, v = found.queries(), found.indices, found.distances.astype(np.float64)
        if output_type == "ndarray":
            fields = [("i", np.int64), ("j", np.int64), ("v", np.float64)]
            return np.asarray(np.rec.fromarrays([i, j, v], fields))
        if output_type == "dict":
            keys = zip(i.tolist(), j.tolist(), strict=True)
            return dict(zip(keys, v.tolist(), strict=True))
        layout, kind = output_type.split("_")
        matrix = getattr(scipy.sparse, f"coo_{kind}")((v, (i, j)), (self.n, other.n))
        return matrix.asformat(layout)

    def _radius(self, value: Any, name: str) -> float:
        return float(self._index.space.radii(value, name))

    def _queries(self, queries: Any, name: str) -> Array:
        order = _frames.column_order(queries, name, self._labels)
        array = _checked(queries, name)
        if order is not None:
            array = array[..., order]
        if self.m == 1 and not array.shape:
            array = array.reshape(1)
        if array.shape[-1:] != (self.m,):
            raise ValueError(
                f"{name} has shape {array.shape}, but its last axis must have the "
                f"{self.m} coordinates of a point"
            )
        self._index.space.check_columns(queries, array, name, self._labels)
        return array

    def _serving(self, queries: Array) -> LocalIndex | BlockIndex:
        if is_lazy(queries) and isinstance(self._index, LocalIndex):
            from .blocks import BlockIndex

            return BlockIndex.around(self._index)
        return self._index

    def _near(self, other: KnnIndex, radius: float, detail: Detail) -> Ragged:
        """The neighbours of these points among those of `other`."""
        if not isinstance(other, KnnIndex):
            raise TypeError(f"other must be a KnnIndex, not a {type(other).__name__}")
        if (other.m, other._index.space) != (self.m, self._index.space):
            raise ValueError("other must have the same dimensions, metric and boxsize")
        order = _frames.label_order(self._labels, "this index", other._labels)
        points = self.data if order is None else self.data[:, order]
        return other._serving(points).within(points, np.asarray(radius), detail)


def _only_column(array: Array) -> Array:
    """Slicing a PyOpenCL array is slow, and reshaping a Dask array needs its sizes."""
    return array.reshape(array.shape[:-1]) if is_on_device(array) else array[..., 0]


def _weights(weights: Any, n: int) -> Array:
    array = np.ones(n) if weights is None else checked(weights, "weights")
    if array.shape != (n,):
        raise ValueError(f"weights has shape {array.shape}, for {n} points")
    return array.astype(np.float64)
