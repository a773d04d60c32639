"""PyTorch on the copy, top-k, scan and knn128 workloads: `python3 pytorch.py`."""
# mypy: disable-error-code="import-not-found"

import torch

from measure import SAMPLED_QUERIES, knn_size, measure

POWER = 28

# Bounds the matrix of distances that `cdist` returns to 4 GiB.
QUERY_CHUNK = 1_000


def time_copy_and_top_k() -> None:
    """Time the workloads on an array of floats."""
    values = torch.rand(1 << POWER, device="cuda")
    measure(
        "copy",
        f"2^{POWER} f32",
        values.clone,
        lambda copy: torch.equal(copy, values),
        torch.cuda.synchronize,
    )

    k = 100
    largest = values.sort(descending=True).values[:k].clone()
    measure(
        "top-k",
        f"2^{POWER} f32 k={k}",
        lambda: values.topk(k),
        lambda top: (
            torch.equal(top.values, largest)
            and torch.equal(values[top.indices], largest)
        ),
        torch.cuda.synchronize,
    )


def time_scan() -> None:
    """Time a running sum of integers small enough not to overflow."""
    values = torch.randint(8, (1 << POWER,), dtype=torch.int32, device="cuda")
    measure(
        "scan",
        f"2^{POWER} i32",
        # Without `dtype`, the sums would be 64 bits wide.
        lambda: values.cumsum(0, dtype=torch.int32),
        lambda sums: (
            bool(sums[0] == values[0]) and torch.equal(sums.diff(), values[1:])
        ),
        torch.cuda.synchronize,
    )


def time_knn() -> None:
    """Time `cdist` and `topk` in full single precision, which is PyTorch's default."""
    k = 10
    points = torch.rand(1 << 20, 128, device="cuda")
    queries = torch.rand(10_000, 128, device="cuda")

    def search() -> tuple[torch.Tensor, torch.Tensor]:
        chunks = queries.split(QUERY_CHUNK)
        found = [torch.cdist(chunk, points).topk(k, largest=False) for chunk in chunks]
        return torch.cat([f.values for f in found]), torch.cat(
            [f.indices for f in found]
        )

    step = len(queries) // SAMPLED_QUERIES
    wide = points.double()
    sampled = queries[::step].double()
    nearest = [(wide - q).norm(dim=1).sort().values[:k].clone() for q in sampled]
    expected = torch.stack(nearest)

    def is_right(result: tuple[torch.Tensor, torch.Tensor]) -> bool:
        distances, rows = (array[::step] for array in result)
        actual = (wide[rows] - sampled[:, None, :]).norm(dim=2)
        return all(
            torch.allclose(x.double(), expected, rtol=1e-4) for x in (distances, actual)
        )

    size = knn_size(points, queries, k)
    measure("knn128", size, search, is_right, torch.cuda.synchronize, repeats=5)


if __name__ == "__main__":
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    torch.manual_seed(1)
    time_copy_and_top_k()
    time_scan()
    time_knn()
