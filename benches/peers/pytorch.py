"""PyTorch on the copy, top-k and scan workloads: `python3 pytorch.py`."""
# mypy: disable-error-code="import-not-found"

import torch

from measure import measure

POWER = 28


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


if __name__ == "__main__":
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    torch.manual_seed(1)
    time_copy_and_top_k()
    time_scan()
