"""Counts the crossings between two islands, with a race and a wrong dtype, or without.

    clamber check -- python examples/10_frontier_search.py
    clamber check -- python examples/10_frontier_search.py --fixed

It needs PyOpenCL. `clamber bfs` does the same job with no kernel to write.
"""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

from device import choose_device

HERE = Path(__file__).parent
START, GOAL = "Mainland", "Far Skerry"

with (HERE.parent / "samples/ferries.csv").open() as file:
    ferries = [(row["from"], row["to"]) for row in csv.DictReader(file)]
places = list(dict.fromkeys(place for ferry in ferries for place in ferry))
edges = np.array(sorted((places.index(a), places.index(b)) for a, b in ferries))
start, goal = places.index(START), places.index(GOAL)

context = cl.Context([choose_device()])
queue = cl.CommandQueue(context)
if "--fixed" in sys.argv:
    headers = subprocess.check_output(["clamber", "include-dir"], text=True).strip()
    source, options = HERE / "10_frontier_search_fixed.cl", ["-I", headers]
    unreached = np.full(len(places), -1, np.int32)
else:
    source, options = HERE / "10_frontier_search.cl", []
    # NumPy's integers have 64 bits unless it is told otherwise, and `int` has 32.
    unreached = np.full(len(places), -1)
expand = cl.Program(context, source.read_text()).build(options).expand

unreached[start] = 0
distances = cla.to_device(queue, unreached)
first_edges = np.searchsorted(edges[:, 0], np.arange(len(places) + 1))
offsets = cla.to_device(queue, first_edges.astype(np.int32))
targets = cla.to_device(queue, edges[:, 1].astype(np.int32))
frontier = cla.to_device(queue, np.array([start], np.int32))
found = cla.to_device(queue, np.zeros(1, np.uint32))

level, size = 0, 1
while size > 0 and not found.get()[0]:
    level += 1
    following = cla.to_device(queue, np.zeros(len(places), np.int32))
    count = cla.to_device(queue, np.zeros(1, np.uint32))
    step = [frontier.data, np.int32(level), np.int32(goal), distances.data]
    results = [following.data, count.data, np.uint32(len(places)), found.data]
    expand(queue, (size,), None, offsets.data, targets.data, *step, *results)
    frontier, size = following, int(count.get()[0])

print(f"crossings from {START} to {GOAL}: {distances.get()[goal]}")
