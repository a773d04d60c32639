"""What a pickle holds of an index: its points, from which any device can make it again."""

from __future__ import annotations

import json
import zlib
from typing import Any

import numpy as np

from .._arrays import Array
from .space import Space

VERSION = 1


def _checksum(header: str, points: bytes) -> int:
    return zlib.crc32(points, zlib.crc32(header.encode()))


def dump(points: Array, space: Space) -> dict[str, Any]:
    """Only Python's own types, since NumPy's pickles depend on its release."""
    dtype = points.dtype.newbyteorder("<")
    described = {"dtype": dtype.str, "shape": points.shape}
    header = json.dumps(described | {"metric": space.metric, "boxsize": space.box})
    data = points.astype(dtype, copy=False).tobytes()
    checksum = _checksum(header, data)
    return {"version": VERSION, "header": header, "points": data, "crc32": checksum}


def load(state: Any) -> tuple[Array, Space]:
    try:
        version = state["version"]
        if version <= VERSION:
            return _load_whole(state)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"the pickled index is damaged: {error!r}") from None
    raise ValueError(
        f"the pickled index has version {version}, and this release of Clamber reads "
        f"up to version {VERSION}; upgrade Clamber"
    )


def _load_whole(state: dict[str, Any]) -> tuple[Array, Space]:
    if state["version"] != VERSION:
        raise ValueError(f"there is no version {state['version']}")
    if state["crc32"] != _checksum(state["header"], state["points"]):
        raise ValueError("its checksum does not match")
    header = json.loads(state["header"])
    points = np.frombuffer(state["points"], header["dtype"]).reshape(header["shape"])
    return points, Space.of(header["metric"], header["boxsize"], points.shape[1])
