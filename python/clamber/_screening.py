"""Refuses what a conversion to an array of numbers would silently change."""

from __future__ import annotations

import datetime
import sys
from collections.abc import Sequence
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from . import _frames

_TIMES = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    np.datetime64,
    np.timedelta64,
)
_SCALARS = (int, float, np.generic, str, bytes)
# float64 holds every integer up to this.
_EXACT = 2**53


class Part(NamedTuple):
    """A column of a data frame, or the whole of any other argument."""

    name: str
    given: Any
    array: Any

    def refuse_rounded(self) -> None:
        """Raises `ValueError` for an integer that float64 cannot hold."""
        array, kind = self.array, self.array.dtype.kind
        if kind == "O":
            suspects = array.flat if _has(array, Integral) else []
        elif kind in "iu" and array.itemsize == 8:
            suspects = array[np.abs(array.astype(float)) >= _EXACT]
        elif kind == "f" and isinstance(self.given, Sequence):
            # NumPy has made floats of any integers that share the list with a float.
            is_large = np.abs(array) >= np.float64(_EXACT)
            suspects = np.array(self.given, object)[is_large] if is_large.any() else []
        else:
            return
        for number in suspects:
            if isinstance(number, Integral) and _is_rounded(int(number)):
                raise ValueError(
                    f"{self.name} holds {number}, and float64 is exact only up to "
                    "2**53; subtract an offset, or round with astype(float)"
                )


def screened(value: Any, name: str) -> list[Part]:
    """An argument's parts. Raises `TypeError` for missing values, times, text or records."""
    columns = _frames.columns(value)
    if columns is None:
        return [_part(value, name)]
    return [_part(column, f"column {label!r} of {name}") for label, column in columns]


def _part(value: Any, name: str) -> Part:
    array = np.asarray(value)
    if array.dtype.names:
        raise TypeError(
            f"{name} is a structured array; pass pandas.DataFrame({name}), or use "
            "numpy.lib.recfunctions.structured_to_unstructured"
        )
    for item in _arrays_in(value):
        if np.ma.isMaskedArray(item) and np.ma.is_masked(item):
            raise TypeError(
                f"{name} has masked elements; leave them out, or use filled()"
            )
        if _frames.has_missing(item):
            raise _missing(name)
    kind, pandas = array.dtype.kind, sys.modules.get("pandas")
    types = set(map(type, array.flat)) if kind == "O" else {array.dtype.type}
    if pandas and type(pandas.NA) in types:
        raise _missing(name)
    if any(
        issubclass(it, _TIMES + ((pandas.Period,) if pandas else ())) for it in types
    ):
        raise TypeError(
            f"{name} holds times, whose numbers would depend on their unit; choose "
            'one, as in (times - start) / numpy.timedelta64(1, "s")'
        )
    if any(issubclass(it, (str, bytes)) for it in types):
        raise TypeError(
            f"{name} holds text (dtype {array.dtype}); it must hold numbers"
        )
    return Part(name, value, array)


def _missing(name: str) -> TypeError:
    return TypeError(f"{name} has missing values, such as <NA>; drop or fill them")


def _is_rounded(number: int) -> bool:
    return abs(number) > sys.float_info.max or number != float(number)


def _has(objects: Any, kind: type) -> bool:
    return any(issubclass(it, kind) for it in set(map(type, objects.flat)))


def _arrays_in(value: Any) -> list[Any]:
    """`value`, or if it is a nested list, those of its items that may hide a mask."""
    found, level = [], [value]
    while level:
        types = {it for it in set(map(type, level)) if not issubclass(it, _SCALARS)}
        lists = {it for it in types if issubclass(it, (list, tuple))}
        if others := types - lists - {np.ndarray}:
            found += [it for it in level if type(it) in others]
        if not lists:
            break
        level = list(chain.from_iterable(it for it in level if type(it) in lists))
    return found
