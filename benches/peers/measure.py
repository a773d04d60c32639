"""The timing method of clamber-bench, and the check that the kNN peers share."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

# A GPU lowers its clocks while it is idle.
WARM_UP_SECONDS = 0.06
SAMPLED_QUERIES = 50


def processor_name() -> str:
    """The processor's model, as Linux reports it."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, os.uname().machine)


def measure(
    name: str,
    size: str,
    call: Callable[[], Result],
    is_right: Callable[[Result], bool],
    synchronize: Callable[[], object] = lambda: None,
    repeats: int = 15,
) -> None:
    """Print the wall-clock time from `call` until `synchronize` returns.

    Every result is checked, and freed before the next run. A wrong one ends the script.
    """

    def run() -> float:
        synchronize()
        start = time.perf_counter()
        result = call()
        synchronize()
        elapsed = time.perf_counter() - start
        if not is_right(result):
            raise SystemExit(f"{name}: FAILED: wrong result")
        return elapsed

    # The first run builds kernels, which says nothing about the clocks.
    run()
    warm_at = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm_at:
        run()
    times = [run() * 1e3 for _ in range(repeats)]
    median = statistics.median(times)
    print(f"{name:<15} {median:9.3f} ms  min {min(times):9.3f}  {size}", flush=True)


def knn_size(points: Any, queries: Any, k: int) -> str:
    """Describe a search as clamber-bench does."""
    return f"{len(points)}x{points.shape[1]} f32, {len(queries)} queries, k={k}"


def knn_check(xp: Any, points: Any, queries: Any, k: int) -> Callable[[Any], bool]:
    """Return a check of `(distances, rows)` against brute force on sampled queries.

    `xp` is the module of the arrays: NumPy or CuPy.
    """
    step = len(queries) // SAMPLED_QUERIES
    wide = points.astype(xp.float64)
    sampled = queries[::step].astype(xp.float64)
    squares = [
        xp.partition(((wide - q) ** 2).sum(axis=1), k)[:k].copy() for q in sampled
    ]
    expected = xp.sqrt(xp.sort(xp.stack(squares), axis=1))

    def is_right(result: Any) -> bool:
        distances, rows = (array[::step] for array in result)
        offsets = wide[rows.astype(xp.int64)] - sampled[:, None, :]
        actual = xp.sqrt((offsets**2).sum(axis=2))
        return all(
            bool(xp.allclose(x, expected, rtol=1e-5)) for x in (distances, actual)
        )

    return is_right
