"""Whether a frame has its latitude first, by the names that `clamber knn` knows."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .. import _frames
from .._arrays import Array


def _word(words: str) -> str:
    return rf"(?<![^\W\d_])({words})(?![^\W\d_])"


# Patterns for north and for east. The first pair that tells the columns apart decides.
_LATITUDE = _word("lat") + "|latitud|breitengrad"
_LONGITUDE = _word("lon|long|lng") + "|longitud|längengrad|laengengrad"
_PAIRS = [(_LATITUDE, _LONGITUDE)] + [
    (_word(north), _word(east))
    for north, east in [
        ("y", "x"),
        ("north", "east"),
        ("dec", "ra"),
        ("breite", "länge"),
    ]
]


def _are_twins(north: str, east: str) -> bool:
    """`reclat` is a latitude if there is a `reclong`."""
    before, found, after = north.rpartition("lat")
    return bool(found) and east in [
        before + it + after for it in ("lon", "long", "lng")
    ]


def _latitude_column(labels: _frames.Labels) -> int | None:
    names = [str(label).lower() for label in labels]
    for pair in _PAIRS:
        says = [[bool(re.search(it, name)) for it in pair] for name in names]
        if sorted(says) == [[False, True], [True, False]]:
            return says.index([True, False])
    return next((it for it in (0, 1) if _are_twins(names[it], names[1 - it])), None)


def has_names(labels: _frames.Labels | None) -> bool:
    """The numbers that pandas gives to unlabelled columns are no names."""
    return any(letter.isalpha() for label in labels or [] for letter in str(label))


def check_order(value: Any, array: Array, name: str) -> None:
    """Refuses a frame, whose numbers are `array`, unless its latitude comes first.

    To reorder it would leave open which order a plain array beside it has.
    """
    labels = _frames.coordinate_labels(value)
    if labels is None or len(labels) != 2 or not has_names(labels):
        return
    column = _latitude_column(labels)
    if column == 1:
        raise ValueError(
            f'{name} has the longitude first, but the metric "haversine" takes the '
            f"latitude first; pass {name}[{labels[::-1]!r}]"
        )
    if column is None:
        # Only a longitude exceeds a right angle.
        second = np.abs(array[..., 1])
        if not (np.isfinite(second) & (second > np.pi / 2 + 1e-3)).any():
            raise ValueError(
                f"either of the columns {labels!r:.200} of {name} could be the latitude; "
                'call them "lat" and "lon", or pass its to_numpy() with the latitude first'
            )
