"""The job of 01_resident_records, done with five kinds of waste.

Run it with `clamber profile -- python examples/05_wasteful_records.py`. It needs
PyOpenCL.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

from device import choose_device

RECORDS = 100_000
READINGS = 73
RECORD = np.dtype([("id", "u4"), ("weight", "f4"), ("readings", "f4", READINGS)])

SOURCE = f"""
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define READINGS {READINGS}
typedef struct {{ uint id; float weight; float readings[READINGS]; }} Record;
#line 1 "01_resident_records.cl"
{Path(__file__).with_name("01_resident_records.cl").read_text()}"""


def sample_records() -> Any:
    records = np.zeros(RECORDS, RECORD)
    ids = np.arange(RECORDS)
    records["id"] = ids
    records["weight"] = 1 + ids % 7 / 8
    records["readings"] = (ids[:, None] + np.arange(READINGS) ** 2) % 1009 / 10
    return records


context = cl.Context([choose_device()])
queue = cl.CommandQueue(context)


def build(name: str) -> Any:
    # Waste 1: the whole source is built again for each of its kernels.
    return cl.Kernel(cl.Program(context, SOURCE).build(), name)


def run(kernel: Any, *inputs: Any, group: int) -> Any:
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=data) for data in inputs]
    result = np.empty(RECORDS)
    output = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, result.nbytes)
    kernel(queue, (RECORDS,), (group,), *buffers, output)
    cl.enqueue_copy(queue, result, output)
    return result


# Waste 2: the driver makes these threads take turns.
with ThreadPoolExecutor(3) as pool:
    mean, peak, score = pool.map(build, ["mean", "weighted_peak", "score"])

records = sample_records()
# Waste 3: each work-item is a group of its own.
means = run(mean, records, group=1)
# Waste 4: the records are uploaded a second time.
peaks = run(peak, records, group=160)
# Waste 5: two results come to the host only to go back.
scores = run(score, means, peaks, group=160)
print(f"total score: {scores.sum():.2f}")
