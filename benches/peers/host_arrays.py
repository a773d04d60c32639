"""From NumPy arrays to NumPy arrays: Clamber's Python package beside its peers.

Usage: host_arrays.py [clamber] [cupy] [pytorch] [host]

Each time includes the transfers both ways, and making the result's array.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from measure import knn_check, knn_size, measure, processor_name

LENGTH = 1 << 28
POINTS = 1 << 20
K = 8

# A device's name, and the calls that a library has for it.
Library = tuple[str, dict[str, Callable[..., Any]]]


def with_clamber() -> Library:
    """On the device that CLAMBER_DEVICE selects."""
    import clamber

    return clamber.device_name(), {
        "sum": clamber.sum,
        "scan": clamber.scan,
        "sort": clamber.sort,
        "knn8": lambda points, queries: clamber.KnnIndex(points).query(queries, K),
    }


def with_cupy() -> Library:
    """On the first CUDA device."""
    import cupy as cp
    from cupyx.scipy.spatial import KDTree

    def sort(keys: Any) -> Any:
        resident = cp.asarray(keys)
        resident.sort()
        return resident.get()

    def knn(points: Any, queries: Any) -> Any:
        found = KDTree(cp.asarray(points)).query(cp.asarray(queries), K)
        return [array.get() for array in found]

    return cp.cuda.runtime.getDeviceProperties(0)["name"].decode(), {
        "sum": lambda values: cp.asarray(values).sum().item(),
        "scan": lambda values: cp.asarray(values).cumsum().get(),
        "sort": sort,
        "knn8": knn,
    }


def with_pytorch() -> Library:
    """On the first CUDA device."""
    import torch

    def up(array: Any) -> Any:
        return torch.from_numpy(array).cuda()

    return torch.cuda.get_device_name(), {
        "sum": lambda values: up(values).sum().item(),
        "scan": lambda values: up(values).cumsum(0).cpu().numpy(),
        "sort": lambda keys: up(keys).sort().values.cpu().numpy(),
    }


def on_host() -> Library:
    """NumPy, and SciPy on every core."""
    from scipy.spatial import KDTree

    return processor_name(), {
        "sum": np.sum,
        "scan": np.cumsum,
        "sort": np.sort,
        "knn8": lambda points, queries: KDTree(points).query(queries, K, workers=-1),
    }


LIBRARIES = {
    "clamber": with_clamber,
    "cupy": with_cupy,
    "pytorch": with_pytorch,
    "host": on_host,
}


def main() -> None:
    """Time and check each call of each library that is named, or of all."""
    random = np.random.default_rng(1)
    # Every partial sum of these is exact in float32, so any order gives the same.
    values = random.integers(-8, 9, LENGTH, np.int8).astype(np.float32)
    sums = np.cumsum(values)
    keys = random.integers(-(2**31), 2**31, LENGTH, np.int32)
    ascending = np.sort(keys)
    clouds = random.random((2, POINTS, 3), np.float32)
    workloads: dict[str, tuple[str, Any, Callable[[Any], bool]]] = {
        "sum": (f"{LENGTH} f32", [values], lambda it: bool(it == sums[-1])),
        "scan": (f"{LENGTH} f32", [values], lambda it: np.array_equal(it, sums)),
        "sort": (f"{LENGTH} i32", [keys], lambda it: np.array_equal(it, ascending)),
        "knn8": (
            knn_size(clouds[0], clouds[1], K),
            clouds,
            knn_check(np, clouds[0], clouds[1], K),
        ),
    }
    for library in sys.argv[1:] or LIBRARIES:
        device, calls = LIBRARIES[library]()
        print(f"{library} on {device}")
        for name, call in calls.items():
            size, arrays, is_right = workloads[name]
            repeats = 9 if library == "clamber" else 3
            measure(name, size, partial(call, *arrays), is_right, repeats=repeats)


if __name__ == "__main__":
    main()
