"""The GEMM and its variants, and the files in which the steps keep their results."""
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import contextlib
import itertools
import json
import os
import random
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

Json = dict[str, Any]
Space = dict[str, list[int]]
Variant = tuple[int, ...]
# Each variant's kernel time in seconds.
Table = dict[Variant, float]

KERNEL = "gemm"
SOURCE = Path(__file__).with_name("gemm.cl")

SPACE: Space = {
    "GROUP_X": [8, 16, 32],
    "GROUP_Y": [8, 16, 32],
    "ITEM_X": [2, 4, 8],
    "ITEM_Y": [2, 4, 8],
    "DEPTH": [8, 16, 32],
    "VECTOR": [1, 4],
    "PAD": [0, 4],
    "UNROLL": [1, 8],
}
ORIGINAL = dict(zip(SPACE, (16, 16, 4, 4, 16, 1, 0, 1), strict=True))

# These mean the same in C and in Python, and both tuners get them as they stand.
RESTRICTIONS = [
    # A work-group has from 4 to 32 warps.
    "GROUP_X * GROUP_Y >= 128",
    "GROUP_X * GROUP_Y <= 1024",
    # A work-item has enough sums to repay its reads of local memory.
    "ITEM_X * ITEM_Y >= 8",
    # Unrolling leaves no remainder.
    "DEPTH % UNROLL == 0",
    # Registers and rows of the tiles hold whole vectors.
    "ITEM_X % VECTOR == 0",
    "ITEM_Y % VECTOR == 0",
    "PAD % VECTOR == 0",
    # The work-items share the loading of each tile evenly.
    "(ITEM_Y * DEPTH) % (GROUP_X * VECTOR) == 0",
    "(ITEM_X * DEPTH) % (GROUP_Y * VECTOR) == 0",
    # Neither side of C's tile is more than four times the other.
    "GROUP_X * ITEM_X <= 4 * GROUP_Y * ITEM_Y",
    "GROUP_Y * ITEM_Y <= 4 * GROUP_X * ITEM_X",
    # The sums take at most a quarter of a multiprocessor's registers.
    "GROUP_X * ITEM_X * GROUP_Y * ITEM_Y <= 16384",
    # The tiles fit in 48 KiB, and leave some bytes for the driver.
    "4 * DEPTH * (GROUP_X * ITEM_X + GROUP_Y * ITEM_Y + PAD) < 49152",
]

PEER_CACHE = "peer.json"
PEER_RUNS = "peer-live.jsonl"
CLAMBER_TABLE = "exhaustive.json"
CLAMBER_RUNS = "clamber.jsonl"


def variants(space: Space) -> list[Variant]:
    rule = compile(" and ".join(RESTRICTIONS), "restrictions", "eval")
    every = itertools.product(*space.values())
    return [each for each in every if eval(rule, dict(zip(space, each, strict=True)))]


def variant_of(values: Mapping[str, Any]) -> Variant:
    return tuple(int(values.get(name, value)) for name, value in ORIGINAL.items())


def describe(variant: Variant) -> str:
    return " ".join(
        f"{name}={value}" for name, value in zip(SPACE, variant, strict=True)
    )


def problem(size: int) -> tuple[list[Any], Any, float]:
    """The kernel's arguments, the right product, and the error to allow in it."""
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, size, size)).astype(np.float32)
    product = (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float32)
    return [np.int32(size), a, b, np.zeros_like(a)], product, 1e-6 * size


def find_device(fragment: str) -> tuple[int, int, Any]:
    """The platform's index, the device's index in it, and the device."""
    import pyopencl as cl

    seen = []
    for platform_index, platform in enumerate(cl.get_platforms()):
        with contextlib.suppress(cl.Error):
            for index, device in enumerate(platform.get_devices()):
                seen.append(f"{device.name} ({platform.name})")
                if fragment.lower() in seen[-1].lower():
                    return platform_index, index, device
    raise SystemExit(f"no device matches {fragment!r} among {seen}")


@contextlib.contextmanager
def cold_caches() -> Iterator[None]:
    """Gives this process and its children empty caches. Drivers read these when they load."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        names = ("CLAMBER_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")
        caches = {name: tempfile.mkdtemp(dir=root) for name in names}
        with mock.patch.dict(os.environ, caches, PYOPENCL_NO_CACHE="1"):
            yield


def append(path: Path, record: Json) -> None:
    with path.open("a") as file:
        file.write(json.dumps(record) + "\n")


def records(path: Path) -> list[Json]:
    return (
        [json.loads(line) for line in path.read_text().splitlines()]
        if path.exists()
        else []
    )


def launch(options: argparse.Namespace) -> None:
    """Runs the original once and checks it against NumPy."""
    import pyopencl as cl

    device = find_device(options.device)[2]
    context = cl.Context([device])
    queue = cl.CommandQueue(
        context, properties=cl.command_queue_properties.PROFILING_ENABLE
    )
    original = ORIGINAL
    if options.draw is not None:
        drawn = random.Random(options.draw).choice(variants(SPACE))
        original = dict(zip(SPACE, drawn, strict=True))
    defines = [f"-D{name}={value}" for name, value in original.items()]
    kernel = cl.Kernel(cl.Program(context, SOURCE.read_text()).build(defines), KERNEL)
    (size, *matrices), product, error = problem(options.size)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=matrix) for matrix in matrices]
    items = (options.size // original["ITEM_X"], options.size // original["ITEM_Y"])
    event = kernel(
        queue, items, (original["GROUP_X"], original["GROUP_Y"]), size, *buffers
    )
    cl.enqueue_copy(queue, matrices[2], buffers[2])
    if not np.allclose(matrices[2], product, atol=error):
        raise SystemExit("the product differs from NumPy's")
    print(
        f"{device.name}: right, in {(event.profile.end - event.profile.start) / 1e6:.3f} ms"
    )
