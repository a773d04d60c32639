"""Prints what PyOpenCL can learn of the programs that it builds."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pyopencl.array

warnings.simplefilter("ignore")
listed = [
    device for platform in cl.get_platforms() for device in platform.get_devices()
]
device = next(device for device in listed if os.environ["TEST_DEVICE"] in device.name)
context = cl.Context([device])
queue = cl.CommandQueue(context)


def build(factor):
    source = (
        f"kernel void scale(global int *x, int add) {{ *x = *x * {factor} + add; }}"
    )
    return cl.Program(context, source).build(["-cl-kernel-arg-info"])


with ThreadPoolExecutor(3) as pool:
    programs = list(pool.map(build, [2, 3, 4]))
for program in programs:
    print(
        program.source, program.kernel_names, program.num_devices, len(program.binaries)
    )
    for name in ["STATUS", "OPTIONS", "LOG", "BINARY_TYPE"]:
        print(program.get_build_info(device, getattr(cl.program_build_info, name)))
    (kernel,) = program.all_kernels()
    print(kernel.program.int_ptr == program.int_ptr)
    for index in range(kernel.num_args):
        for name in ["NAME", "TYPE_NAME", "ADDRESS_QUALIFIER"]:
            print(kernel.get_arg_info(index, getattr(cl.kernel_arg_info, name)))
    x = cl.array.to_device(queue, np.array([10], np.int32))
    kernel(queue, (1,), None, x.data, np.int32(1))
    print(x.get())

print((cl.array.to_device(queue, np.arange(4, dtype=np.float32)) * 2).get())
try:
    cl.Program(context, "kernel void broken() { missing = 1; }").build()
except cl.RuntimeError as error:
    print(error.code, "undeclared identifier 'missing'" in str(error))
print("finished")
