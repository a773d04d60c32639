"""CuPy's k-d tree on the knn8 and knn32 workloads: `python3 cupy_knn.py`."""
# mypy: disable-error-code="import-not-found, import-untyped"

import cupy
from cupyx.scipy.spatial import KDTree

from measure import knn_check, knn_size, measure

COUNT = 1_000_000


def time_search(k: int) -> None:
    """Time building the tree and querying it."""
    rng = cupy.random.RandomState(1)
    points = rng.rand(COUNT, 3, dtype=cupy.float32)
    queries = rng.rand(COUNT, 3, dtype=cupy.float32)
    measure(
        f"knn{k}",
        knn_size(points, queries, k),
        lambda: KDTree(points).query(queries, k=k),
        knn_check(cupy, points, queries, k),
        cupy.cuda.runtime.deviceSynchronize,
        repeats=5,
    )


if __name__ == "__main__":
    device = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
    print(f"CuPy {cupy.__version__} on {device['name'].decode()}")
    time_search(8)
    time_search(32)
