"""The columns and labels of data frames, which `numpy.asarray` drops.

No library of frames is imported: a user who has a frame has imported its own.
"""

from __future__ import annotations

import sys
from collections import Counter
from itertools import combinations
from numbers import Number
from typing import Any, TypeAlias

Labels: TypeAlias = list[Any]


def _is(value: object, module: str, *classes: str) -> bool:
    library = sys.modules.get(module)
    return library is not None and any(
        isinstance(value, getattr(library, name)) for name in classes
    )


def column_labels(value: Any) -> Labels | None:
    """The names of a frame's columns."""
    if _is(value, "pandas", "DataFrame") or _is(value, "polars", "DataFrame"):
        return list(value.columns)
    if _is(value, "pyarrow", "Table", "RecordBatch"):
        return list(value.column_names)
    return None


def coordinate_labels(value: Any) -> Labels | None:
    """The same, or the index of a pandas Series, which is one row."""
    return list(value.index) if _is(value, "pandas", "Series") else column_labels(value)


def columns(value: Any) -> list[tuple[Any, Any]] | None:
    """A frame's columns, each after its name."""
    if _is(value, "pandas", "DataFrame"):
        return list(value.items())
    labels = column_labels(value)
    return None if labels is None else [(label, value[label]) for label in labels]


def row_labels(value: Any) -> Any:
    """The index of a pandas DataFrame or Series, or None."""
    return value.index if _is(value, "pandas", "DataFrame", "Series") else None


def has_missing(column: Any) -> bool:
    """Whether a column lacks a value. The NaN of a column of floats is a value."""
    if _is(column, "polars", "Series"):
        return bool(column.null_count())
    if _is(column, "pyarrow", "Array", "ChunkedArray"):
        return bool(column.null_count)
    if "pandas" not in sys.modules:
        return False
    pandas, dtype = sys.modules["pandas"], getattr(column, "dtype", None)
    is_nullable = getattr(dtype, "na_value", None) is pandas.NA
    is_categorical = isinstance(dtype, pandas.CategoricalDtype)
    return (is_nullable or is_categorical) and bool(column.isna().any())


def has_own_order(column: Any) -> bool:
    """Whether a column is a categorical that ranks its values unlike numbers."""
    dtype: Any = getattr(column, "dtype", None)
    is_ordered = _is(dtype, "pandas", "CategoricalDtype") and dtype.ordered
    return bool(is_ordered and not dtype.categories.is_monotonic_increasing)


def _text(labels: Labels) -> list[str]:
    return [str(label) for label in labels]


def labels_agree(a: Labels, b: Labels) -> bool:
    """Whether two axes can be paired by position.

    They can if their labels are the same, also as text, which is how `read_csv` leaves
    a header. So can names with the numbers that pandas gives to an unlabelled axis.
    """
    if a == b or _text(a) == _text(b):
        return True
    return sorted(_text(a)) != sorted(_text(b)) and any(
        default == list(range(len(names)))
        and not any(isinstance(name, Number) for name in names)
        for default, names in [(a, b), (b, a)]
    )


def column_order(value: Any, name: str, wanted: Labels | None) -> list[int] | None:
    """Where each of `wanted` is among a frame's columns, unless they are in order.

    A pandas Series is one row.
    """
    if isinstance(value, (list, tuple)) and value and _is(value[0], "pandas", "Series"):
        if any(column_order(row, name, wanted) for row in value):
            raise ValueError(
                f"{name} lists rows whose columns are in another order; "
                f"pass pandas.DataFrame({name})"
            )
        return None
    return label_order(coordinate_labels(value), name, wanted)


def label_order(
    given: Labels | None, name: str, wanted: Labels | None
) -> list[int] | None:
    """Where each of `wanted` is among `given`, unless they are in order."""
    if given is None or wanted is None or labels_agree(given, wanted):
        return None
    places = {label: place for place, label in enumerate(_text(given))}
    if len(places) < len(given) or Counter(_text(wanted)) != Counter(_text(given)):
        raise ValueError(
            f"{name} has the columns {given!r:.200}, which cannot be matched by name "
            f"with {wanted!r:.200}; to go by position, pass its to_numpy()"
        )
    return [places[label] for label in _text(wanted)]


def refuse_reordered_rows(**arguments: Any) -> None:
    """Rows that have the same labels in two orders could be paired in two ways."""
    indexes = {name: row_labels(value) for name, value in arguments.items()}
    indexes = {name: index for name, index in indexes.items() if index is not None}
    for (first, a), (second, b) in combinations(indexes.items(), 2):
        is_alike = (len(a), a.nlevels) == (len(b), b.nlevels)
        if is_alike and not a.equals(b) and a.isin(b).all() and b.isin(a).all():
            raise ValueError(
                f"{second} has the index of {first} in another order; pass "
                f"{second}.loc[{first}.index] to pair their rows by label, "
                f"or {second}.to_numpy() to pair them by position"
            )
