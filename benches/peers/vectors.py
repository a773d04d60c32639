"""flashlib and half-precision PyTorch on vectors: `python3 vectors.py [WORKLOAD...]`.

Neither is exact, so a time comes with its recall on sampled queries.
"""
# mypy: disable-error-code="import-not-found"

import sys
from collections.abc import Callable
from functools import partial

import torch
from flashlib import flash_knn

from measure import knn_size, measure

POINTS = 1 << 20
FEW_QUERIES = 10_000
SAMPLED_QUERIES = 200
# Bounds PyTorch's matrix of scores to 4 GiB.
QUERY_CHUNK = 2_048


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device="cuda")


def uniform(count: int, dimensions: int) -> torch.Tensor:
    return torch.rand(count, dimensions, device="cuda")


def manifold(count: int, dimensions: int) -> torch.Tensor:
    return torch.sin(normal(count, 3) @ normal(3, dimensions))


def around(centres: torch.Tensor, spread: float, count: int) -> torch.Tensor:
    chosen = torch.randint(len(centres), (count,), device="cuda")
    return centres[chosen] + spread * normal(count, centres.shape[1])


def clusters(count: int, dimensions: int) -> torch.Tensor:
    return around(30 * normal(20, dimensions), 0.3, count)


def embeddings(count: int, dimensions: int) -> torch.Tensor:
    return torch.nn.functional.normalize(around(normal(1000, dimensions), 0.5, count))


# The distribution, the dimensions, the queries and k, as in clamber-bench.
WORKLOADS: dict[str, tuple[Callable[[int, int], torch.Tensor], int, int, int]] = {
    "knn128": (uniform, 128, FEW_QUERIES, 10),
    "knn128-clusters": (clusters, 128, FEW_QUERIES, 10),
    "knn768-embeddings": (embeddings, 768, FEW_QUERIES, 10),
    "knn9-manifold": (manifold, 9, POINTS, 8),
    "knn32-manifold": (manifold, 32, POINTS, 8),
    "knn16-uniform": (uniform, 16, POINTS, 8),
}


def half_pytorch(points: torch.Tensor, queries: torch.Tensor, k: int) -> torch.Tensor:
    """The largest of q.p - |p|^2 / 2, with the points converted each time."""
    halves = points.half()
    biases = (-0.5 * (points * points).sum(dim=1)).half()
    chunks = queries.half().split(QUERY_CHUNK)
    return torch.cat([torch.addmm(biases, c, halves.T).topk(k).indices for c in chunks])


def flashlib(
    dtype: torch.dtype, points: torch.Tensor, queries: torch.Tensor, k: int
) -> torch.Tensor:
    return flash_knn(queries.to(dtype)[None], points.to(dtype)[None], k)[1][0]


def time_workload(name: str) -> None:
    draw, dimensions, count, k = WORKLOADS[name]
    points, queries = draw(POINTS + count, dimensions).split([POINTS, count])
    step = count // SAMPLED_QUERIES
    distances = torch.cdist(queries[::step].double(), points.double())
    nearest = distances.topk(k, largest=False).indices

    peers: dict[str, Callable[..., torch.Tensor]] = {
        "flashlib f32": partial(flashlib, torch.float32),
        "flashlib bf16": partial(flashlib, torch.bfloat16),
    }
    if count == FEW_QUERIES:
        peers["PyTorch f16"] = half_pytorch
    for peer, search in peers.items():
        call = partial(search, points, queries, k)
        found = call()[::step, :, None] == nearest[:, None, :]
        recall = found.any(dim=1).double().mean().item()
        measure(
            name,
            f"{knn_size(points, queries, k)}; {peer}, recall {recall:.3f}",
            call,
            lambda rows: rows.shape == (count, k),
            torch.cuda.synchronize,
            repeats=5 if count == FEW_QUERIES else 1,
        )


if __name__ == "__main__":
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    torch.manual_seed(1)
    for workload in sys.argv[1:] or WORKLOADS:
        time_workload(workload)
