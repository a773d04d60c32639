"""Runs a page's host code: `launch.py KERNELS.cl STEP...`, each step a file or a statement."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

sys.path.append("examples")
from device import choose_device

ctx = cl.Context([choose_device()])
queue, other_queue = cl.CommandQueue(ctx), cl.CommandQueue(ctx)
mf = cl.mem_flags
# Setting an argument does not retain it.
buffers = []


def up(values, dtype=np.int32):
    array = np.array(values, dtype)
    buffers.append(cl.Buffer(ctx, mf.COPY_HOST_PTR, hostbuf=array))
    return buffers[-1]


def zeros(length, dtype=np.int32):
    return up(np.zeros(length), dtype)


out, result = zeros(100), np.empty(100, np.int32)
program = cl.Program(ctx, Path(sys.argv[1]).read_text()).build()
names = globals() | {kernel.function_name: kernel for kernel in program.all_kernels()}
for step in sys.argv[2:]:
    is_file = step.endswith(".py")
    code = compile(Path(step).read_text(), step, "exec") if is_file else step
    exec(code, names)  # noqa: S102
queue.finish()
