"""pykdtree on the knn8 workload, using every core: `python3 pykdtree_knn.py`."""
# mypy: disable-error-code="import-not-found, import-untyped"

import os
from importlib.metadata import version

import numpy
from pykdtree.kdtree import KDTree

from measure import knn_check, knn_size, measure, processor_name

COUNT = 1_000_000
K = 8


def main() -> None:
    """Time building the tree and querying it."""
    threads = os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))
    print(f"pykdtree {version('pykdtree')} on {processor_name()}, {threads} threads")
    points, queries = numpy.random.default_rng(1).random((2, COUNT, 3), numpy.float32)
    measure(
        f"knn{K}",
        knn_size(points, queries, K),
        lambda: KDTree(points).query(queries, k=K),
        knn_check(numpy, points, queries, K),
        repeats=3,
    )


if __name__ == "__main__":
    main()
