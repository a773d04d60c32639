"""Adjacency matrices and rows of neighbours, as edges."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._arrays import Array, checked, is_on_device

Integers: TypeAlias = NDArray[np.int64]


def sparse_matrix(matrix: Any) -> Any:
    """A COO, CSR or CSC matrix whose stored entries are the edges of `matrix`."""
    from scipy import sparse

    if is_on_device(matrix):
        raise TypeError(
            "a graph in a PyOpenCL array needs clamber.Graph.from_edges "
            "or clamber.Graph.from_adjacency"
        )
    if not sparse.issparse(matrix):
        return sparse.csr_array(_dense_edges(matrix))
    _check_square(matrix.shape)
    if matrix.format not in ("coo", "csr", "csc"):
        matrix = sparse.csr_array(matrix)
    if matrix.dtype.kind not in "fc" or np.isfinite(matrix.data).all():
        return matrix
    entries = sparse.coo_array(matrix, copy=True)
    with np.errstate(invalid="ignore"):
        entries.sum_duplicates()
    kept = np.isfinite(entries.data)
    ends = entries.row[kept], entries.col[kept]
    return sparse.coo_array((entries.data[kept], ends), entries.shape)


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"matrix has shape {shape}, but must be square; a list of edges needs "
            "clamber.Graph.from_edges, and rows of neighbours Graph.from_adjacency"
        )


def _unmasked(value: Any, name: str) -> tuple[Array, Any]:
    """An array's values, and its mask if it has one."""
    if np.ma.isMaskedArray(value) and value.mask is not np.ma.nomask:
        return checked(value.data, name), value.mask
    return checked(value, name), None


def _dense_edges(matrix: Any) -> Array:
    values, mask = _unmasked(matrix, "matrix")
    _check_square(values.shape)
    rows, columns = _frames.row_labels(matrix), _frames.column_labels(matrix)
    if rows is not None and columns and not _frames.labels_agree(list(rows), columns):
        raise ValueError(
            "matrix does not have the same labels in the same order in its index and "
            "its columns; use matrix.reindex(index=vertices, columns=vertices), "
            "or matrix.to_numpy() to go by position"
        )
    if _could_be_padded(values):
        raise ValueError(
            "matrix could be rows of neighbours padded with -1; if so, use "
            "clamber.Graph.from_adjacency, and if -1 is an edge's weight, pass "
            "scipy.sparse.csr_array(matrix)"
        )
    if mask is None:
        return np.isfinite(values) & (values != 0)
    if not mask.any() and (values == 0).sum() > (values.diagonal() == 0).sum():
        raise ValueError(
            "matrix is a masked array with nothing masked, so each zero would be an "
            "edge; pass matrix.data if zeros are no edges"
        )
    return np.isfinite(values) & ~mask


def _could_be_padded(values: Array) -> bool:
    """Whether these are whole numbers, with -1 at the ends of rows or none repeated."""
    if values.size == 0 or values.min() != -1:
        return False
    if (
        values.dtype.kind == "f"
        and not (np.isfinite(values) & (values == np.floor(values))).all()
    ):
        return False
    is_padding = values == -1
    if (is_padding[:, :-1] <= is_padding[:, 1:]).all():
        return True
    ordered = np.sort(values, axis=1)
    return not ((ordered[:, :-1] == ordered[:, 1:]) & (ordered[:, 1:] != -1)).any()


def _is_whole(values: Array) -> Array:
    """Which values are certainly the integers that were meant, and fit int64."""
    if values.dtype.kind != "f":
        return values <= values.dtype.type(min(np.iinfo(values.dtype).max, 2**63 - 1))
    is_exact = np.abs(values) < 2.0 ** (np.finfo(values.dtype).nmant + 1)
    return is_exact & (values == np.floor(values))


def _integers(values: Array, name: str) -> Integers:
    if values.dtype.kind == "b":
        raise TypeError(f"{name} has dtype bool, but must hold integers")
    strays = values[~_is_whole(values)]
    if strays.size:
        raise ValueError(
            f"{name} holds {strays[0]}, but must hold integers that are exact in "
            f"{values.dtype} and fit int64"
        )
    integers: Integers = values.astype(np.int64)
    return integers


class Ids:
    """The caller's id for each vertex."""

    def __init__(self, ids: Any, vertices: int, padding: int) -> None:
        self.ids = _integers(checked(ids, "ids"), "ids")
        if self.ids.shape != (vertices,):
            raise ValueError(f"ids has shape {self.ids.shape}, for {vertices} rows")
        for reserved, meaning in [(padding, "the padding"), (-1, "no parent")]:
            if (self.ids == reserved).any():
                raise ValueError(f"ids holds {reserved}, which stands for {meaning}")
        self._order = np.argsort(self.ids)
        self._sorted = self.ids[self._order]
        repeated = self._sorted[1:][self._sorted[1:] == self._sorted[:-1]]
        if repeated.size:
            raise ValueError(f"ids holds {repeated[0]} more than once")

    def vertices(self, ids: Array, name: str) -> Integers:
        """The vertices that have these ids."""
        wanted = _integers(ids, name)
        places = np.searchsorted(self._sorted, wanted)
        is_known = places < len(self._sorted)
        is_known[is_known] = self._sorted[places[is_known]] == wanted[is_known]
        if not is_known.all():
            raise ValueError(
                f"{name} holds {wanted[~is_known][0]}, which is not in ids"
            )
        return self._order[places]

    def of(self, vertices: Any) -> Integers:
        """The ids of vertices, among which -1 stays."""
        return np.where(np.less(vertices, 0), -1, self.ids[vertices])


def padded_edges(rows: Any, ids: Any, padding: int) -> tuple[Array, int, Ids | None]:
    """The edges of rows of neighbours, the number of vertices, and their ids."""
    values, mask = _unmasked(rows, "rows")
    if values.ndim != 2:
        raise ValueError(
            f"rows has shape {values.shape}, but must be (vertices, width)"
        )
    count, labels = len(values), _frames.row_labels(rows)
    if ids is None and labels is not None and list(labels) != list(range(count)):
        raise ValueError(
            "rows has an index that does not count from 0; pass ids=rows.index if it "
            "names the vertices, or else rows.to_numpy()"
        )
    _frames.refuse_reordered_rows(rows=rows, ids=ids)
    is_edge = values != padding if mask is None else (values != padding) & ~mask
    sources, neighbours = np.nonzero(is_edge)[0], values[is_edge]
    if ids is not None:
        known = Ids(ids, count, padding)
        return np.c_[sources, known.vertices(neighbours, "rows")], count, known
    targets = _integers(neighbours, "rows")
    strays = np.flatnonzero((targets < 0) | (targets >= count))
    if strays.size:
        raise ValueError(
            f"row {sources[strays[0]]} holds {targets[strays[0]]}, but the graph has "
            f"{count} vertices, numbered from 0; `ids` gives them other numbers, "
            "and `padding` says what stands for none"
        )
    return np.c_[sources, targets], count, None
