"""Prints an array as an outcome that two runs can be compared by."""

import hashlib
from typing import Any

import numpy as np


def show(name: str, values: Any) -> None:
    array = np.ascontiguousarray(values)
    digest = hashlib.sha256(array.tobytes()).hexdigest()[:16]
    print(f"outcome: {name} {array.dtype} {array.shape} {digest}", flush=True)
