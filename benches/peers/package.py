"""The Python half of `clamber-bench python`.

Usage: package.py DEVICE CALL REPEATS INPUT

Prints JSON with a time and a checksum for PyOpenCL arrays, and then for NumPy's.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools

import clamber

WARM_UP_SECONDS = 0.06


def checksum(result: Any) -> int:
    """Of the values as 32-bit words, as the benchmark takes it."""
    values = np.ravel(result.get() if isinstance(result, cl.array.Array) else result)
    words = values.view(np.uint32) if values.dtype.kind == "f" else values
    return int((np.arange(1, words.size + 1, dtype="u8") * words.astype("u4")).sum())


def prepare(name: str, path: str, place: Callable[[Any], Any]) -> Callable[[], Any]:
    """The call to time, on arrays that `place` has put where they belong."""
    if name in ("knn8", "knn128"):
        dimensions, share, k = (3, 2, 8) if name == "knn8" else (128, 128, 10)
        rows = np.fromfile(path, "f4").reshape(-1, dimensions)
        points, queries = map(place, np.split(rows, [-len(rows) // share]))
        return lambda: clamber.KnnIndex(points).query(queries, k)[1]
    if name == "bfs":
        edges = place(np.fromfile(path, "u4").reshape(-1, 2))
        graph = clamber.Graph.from_edges(edges, len(edges) // 16, directed=False)
        return lambda: graph.bfs(0).distances
    if name == "fit":
        columns = np.fromfile(path, "f8").reshape(8, -1)
        X, y = np.ascontiguousarray(columns[:7].T), columns[7]
        model = clamber.SymbolicRegressor(generations=50, random_state=1)
        return lambda: [entry["size"] for entry in model.fit(X, y).front_]
    array = place(np.fromfile(path, "f4" if name == "sum" else "u4"))
    calls: dict[str, Callable[[], Any]] = {
        "sum": lambda: clamber.sum(array),
        "scan": lambda: clamber.scan(array, dtype=array.dtype),
        "sort": lambda: clamber.sort(array),
        "top-k": lambda: clamber.top_k(array, 100)[0],
    }
    return calls[name]


def measure(
    call: Callable[[], Any], finish: Callable[[], None], repeats: int
) -> tuple[float, int]:
    """The median of the milliseconds, and the checksum."""

    def run() -> float:
        start = time.perf_counter()
        _kept = call()
        finish()
        return 1e3 * (time.perf_counter() - start)

    first = checksum(call())
    warm_at = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm_at:
        run()
    return statistics.median_high(run() for _ in range(repeats)), first


def main() -> None:
    """Time one call, and report."""
    device, name, repeats, path = sys.argv[1:]
    os.environ["CLAMBER_DEVICE"] = device
    devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
    chosen = next(it for it in devices if it.name.strip() == device)
    context = cl.Context([chosen])
    queue = cl.CommandQueue(context)
    # Rust's buffers come from a pool too.
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))

    def upload(array: Any) -> Any:
        return cl.array.to_device(queue, array, allocator=pool)

    places: list[Callable[[Any], Any]] = [upload, np.asarray]
    figures = [
        measure(prepare(name, path, place), queue.finish, int(repeats))
        for place in places[name == "fit" :]
    ]
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
