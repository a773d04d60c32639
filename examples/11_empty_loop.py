"""A kernel whose result depends on its optimiser, and so changes when an empty loop is added.

clamber compare --capture captures -- python examples/11_empty_loop.py
clamber check -- clamber replay captures/0002-pass_on
"""

from pathlib import Path

import numpy as np
import pyopencl as cl

from device import choose_device

ITEMS = 64
CLEAR = "kernel void clear(global int *cells) { cells[get_global_id(0)] = 0; }"


def main() -> None:
    context = cl.Context([choose_device()])
    queue = cl.CommandQueue(context)
    source = Path(__file__).with_suffix(".cl").read_text()
    cells, seen = (
        cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * (ITEMS + 1)) for _ in range(2)
    )
    cl.Program(context, CLEAR).build().clear(queue, (ITEMS + 1,), None, cells)
    cl.Program(context, source).build().pass_on(queue, (ITEMS,), (ITEMS,), cells, seen)
    result = np.empty(ITEMS, np.int32)
    cl.enqueue_copy(queue, result, seen)
    print("the first work-items saw", result[:8])


if __name__ == "__main__":
    main()
