"""Neighbour search with the interfaces of scikit-learn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _frames
from .._arrays import Array, whole_number
from .._devices import Selectors
from .._estimator import Estimator, host_numbers
from . import stored
from .local import LocalIndex
from .ragged import Ragged
from .space import Space

if TYPE_CHECKING:
    from typing_extensions import Self

_FLOATS = [np.float64, np.float32]
_ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")


def _has_distances(mode: str) -> bool:
    if mode not in ("connectivity", "distance"):
        raise ValueError(f'mode must be "connectivity" or "distance", not {mode!r}')
    return mode == "distance"


class _Neighbors(Estimator):
    def fit(self, X: Any, y: Any = None) -> Self:
        """Indexes the rows of `X`. `y` is ignored."""
        # The columns are about to change, so a failed fit must not leave an old index.
        self.__dict__.pop("_index", None)
        self._check_parameters()
        points = validate_data(self, *host_numbers(X=X), dtype=_FLOATS)
        space = Space.of(self._metric(), self.boxsize, points.shape[1])
        space.check_columns(X, points, "X")
        self._labels = _frames.column_labels(X)
        self._index: LocalIndex | dict[str, Any] = LocalIndex(
            points, space, self.device
        )
        self.n_samples_fit_ = len(points)
        self.effective_metric_ = space.metric
        self.effective_metric_params_: dict[str, Any] = {}
        return self

    def _check_parameters(self) -> None:
        if self.n_neighbors is not None:
            whole_number(self.n_neighbors, "n_neighbors", least=1)
        if self.algorithm not in _ALGORITHMS:
            raise ValueError(
                f"algorithm must be one of {_ALGORITHMS}, not {self.algorithm!r}"
            )

    def _metric(self) -> Any:
        parameters = dict(self.metric_params or {})
        if self.metric == "minkowski" and (p := parameters.pop("p", self.p)) != 2:
            raise ValueError(f'the metric "minkowski" needs p=2, not p={p!r}')
        if parameters:
            raise ValueError(f"no metric takes the metric_params {list(parameters)}")
        return "euclidean" if self.metric in ("minkowski", "l2") else self.metric

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_index")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if isinstance(index := state.get("_index"), LocalIndex):
            state["_index"] = stored.dump(index.points(), index.space)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_index" in state:
            stored.load(state["_index"])
        super().__setstate__(state)

    def _opened(self) -> LocalIndex:
        """A pickled index waits for its first use, so that `device` can still be set."""
        check_is_fitted(self)
        if not isinstance(index := self._index, LocalIndex):
            self._index = index = LocalIndex(*stored.load(index), self.device)
        return index

    def _queries(self, X: Any) -> Array:
        index = self._opened()
        if X is None:
            return index.points()
        queries = self._fitted_columns(X, _FLOATS)
        index.space.check_columns(X, queries, "X", self._labels)
        return queries

    def kneighbors(
        self,
        X: Any = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """`(distances, indices)` of the nearest fitted rows to each row of `X`.

        Without `X`, the fitted rows are the queries, and none is its own neighbour.
        """
        index, queries = self._opened(), self._queries(X)
        wanted = self.n_neighbors if n_neighbors is None else n_neighbors
        k = whole_number(wanted, "n_neighbors", least=1)
        searched = k + (X is None)
        if searched > index.n:
            raise ValueError(
                f"Expected n_neighbors {'<' if X is None else '<='} n_samples_fit, but "
                f"n_neighbors = {k}, n_samples_fit = {index.n}, n_samples = {len(queries)}"
            )
        distances, indices = index.nearest(queries, range(1, searched + 1), np.inf)
        if X is None:
            is_other = indices != np.arange(index.n)[:, None]
            # A row with many copies may not be among its own nearest.
            is_other[is_other.all(axis=1), -1] = False
            distances = distances[is_other].reshape(index.n, k)
            indices = indices[is_other].reshape(index.n, k)
        if return_distance:
            return distances.astype(np.float64, copy=False), indices
        return indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """`kneighbors` as a CSR matrix of ones, or with `mode="distance"` of distances."""
        has_distances = _has_distances(mode)
        distances, indices = self.kneighbors(X, n_neighbors)
        counts = np.full(len(indices), indices.shape[1])
        found = Ragged(counts, indices.ravel(), distances.ravel())
        return self._graph(found, has_distances)

    def _graph(self, found: Ragged, has_distances: bool) -> Any:
        """Each row is nearest first, and a distance of zero is stored."""
        is_array = get_config().get("sparse_interface") == "sparray"
        csr = scipy.sparse.csr_array if is_array else scipy.sparse.csr_matrix
        values = found.distances if has_distances else np.ones(len(found.indices))
        shape = (len(found.counts), self.n_samples_fit_)
        return csr((values, found.indices, found.offsets()), shape)


_PARAMETERS = """
    n_neighbors : int, default=5
        How many neighbours to find.
    metric : str, default="minkowski"
        "euclidean", which is also "l2" or "minkowski" with `p=2`; "cosine"; "haversine";
        or "inner-product", whose distance is minus the product.
    boxsize : float or array, optional
        The sides of a periodic box, as for `KnnIndex`.
    device : int, str, pyopencl.CommandQueue or a list of them, optional
        Where to search. A pickle leaves out a queue.
    algorithm, leaf_size, n_jobs
        They have no effect. The search is always exact.
    p, metric_params
        As in scikit-learn, but only `p=2` is accepted.
    """


class NearestNeighbors(_Neighbors):
    __doc__ = f"""scikit-learn's `NearestNeighbors` on a device, for dense data.

    Parameters
    ----------
    radius : float, default=1.0
        How far `radius_neighbors` looks.{_PARAMETERS}"""

    __module__ = "clamber"

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        boxsize: Any = None,
        device: Selectors = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.boxsize = boxsize
        self.device = device

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.radius is not None:
            Space.of(self._metric(), None, 0).radii(self.radius, "radius")

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """`(distances, indices)` of the fitted rows at most `radius` from each row of `X`.

        Each is an array of arrays, which are nearest first whatever `sort_results` is.
        `radius` may have a value for each query. Without `X`, the fitted rows are the
        queries, and none is its own neighbour.
        """
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        found = self._within(X, radius)
        indices = found.split(found.indices)
        return (found.split(found.distances), indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: Any = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """`radius_neighbors` as a CSR matrix of ones, or with `mode="distance"` of distances."""
        has_distances = _has_distances(mode)
        return self._graph(self._within(X, radius), has_distances)

    def _within(self, X: Any, radius: Any) -> Ragged:
        index, queries = self._opened(), self._queries(X)
        wanted = self.radius if radius is None else radius
        radii = index.space.radii(wanted, "radius", queries.shape[:1])
        counts, indices, distances = found = index.within(queries, radii, "distances")
        if X is None:
            is_own = indices == found.queries()
            counts[indices[is_own]] -= 1
            indices, distances = indices[~is_own], distances[~is_own]
        return Ragged(counts, indices, distances.astype(np.float64, copy=False))


class KNeighborsTransformer(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    _Neighbors,
):
    __doc__ = f"""scikit-learn's `KNeighborsTransformer` on a device, for dense data.

    It feeds estimators that take `metric="precomputed"`.

    Parameters
    ----------
    mode : "distance" or "connectivity", default="distance"
        Whether the graph holds distances or ones.{_PARAMETERS}"""

    __module__ = "clamber"

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        boxsize: Any = None,
        device: Selectors = None,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.boxsize = boxsize
        self.device = device

    def _check_parameters(self) -> None:
        super()._check_parameters()
        _has_distances(self.mode)

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_

    def transform(self, X: Any) -> Any:
        """The CSR graph from each row of `X` to its nearest fitted rows.

        As in scikit-learn, a graph of distances has one more than `n_neighbors` in each
        row, since a fitted row is its own nearest.
        """
        k = whole_number(self.n_neighbors, "n_neighbors", least=1)
        return self.kneighbors_graph(X, k + _has_distances(self.mode), self.mode)
