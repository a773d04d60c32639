"""The device, queue and shorthands that the cases share."""

import atexit
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

# The harness names the device that CLAMBER_DEVICE selects.
dev = next(
    device
    for platform in cl.get_platforms()
    for device in platform.get_devices()
    if os.environ.get("CASE_DEVICE", "") in device.name
)
ctx = cl.Context([dev])
q = cl.CommandQueue(ctx)
mf = cl.mem_flags
# Setting an argument does not retain it, so temporaries are kept here.
_buffers: list[Any] = []


def build(source: str, *options: str) -> Any:
    return cl.Program(ctx, source).build(list(options))


def with_variables() -> str:
    """The option under which the device has program-scope variables."""
    features = [feature.name for feature in dev.opencl_c_features]
    has_them = "__opencl_c_program_scope_global_variables" in features
    return "-cl-std=CL3.0" if has_them else "-cl-std=CL2.0"


def build_with_headers(source: str, *options: str) -> Any:
    """Builds as a user of Clamber's device headers does."""
    command = [os.environ.get("CASE_CLAMBER", "clamber"), "include-dir"]
    directory = subprocess.check_output(command, text=True).strip()
    return build(source, "-I", directory, *options)


def example(name: str) -> Any:
    """Builds one of the kernels in the repository's `examples`."""
    root = Path(__file__).resolve().parents[5]
    return build_with_headers((root / "examples" / name).read_text())


def up(array: NDArray[Any], flags: int = mf.READ_WRITE) -> Any:
    _buffers.append(cl.Buffer(ctx, flags | mf.COPY_HOST_PTR, hostbuf=array))
    return _buffers[-1]


def zeros(length: int, dtype: DTypeLike = np.int32) -> Any:
    return up(np.zeros(length, dtype))


def iota(length: int) -> Any:
    return up(np.arange(length, dtype=np.int32))


def blank(size: int) -> Any:
    """So many zero bytes, of no particular type."""
    return zeros(size, np.uint8)


def down(
    buffer: Any, shape: int | tuple[int, ...], dtype: DTypeLike = np.int32
) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    cl.enqueue_copy(q, array, buffer)
    return array


def image(
    kind: int,
    shape: tuple[int, ...],
    is_array: bool = False,
    fill: Any = 0,
    **more: Any,
) -> Any:
    """An RGBA image of a channel type. `shape` is in OpenCL's order, with any layers last."""
    dtypes = {
        cl.channel_type.FLOAT: np.float32,
        cl.channel_type.SIGNED_INT32: np.int32,
    }
    pixels = np.empty((*shape[::-1], 4), dtypes.get(kind, np.uint8))
    pixels[...] = fill
    flags = mf.READ_WRITE
    if "buffer" not in more:
        flags, more = flags | mf.COPY_HOST_PTR, {"hostbuf": pixels}
    form = cl.ImageFormat(cl.channel_order.RGBA, kind)
    _buffers.append(cl.create_image(ctx, flags, form, shape, is_array=is_array, **more))
    return _buffers[-1]


def shared(array: NDArray[Any], flags: int = cl.svm_mem_flags.READ_WRITE) -> Any:
    """A copy of an array in coarse-grained shared virtual memory."""
    _buffers.append(cl.SVMAllocation(ctx, array.nbytes, 0, flags))
    cl.enqueue_copy(q, _buffers[-1], array)
    return _buffers[-1]


@atexit.register
def _finish() -> None:
    """Tells the harness that every assertion held, which exit status 66 would hide."""
    q.finish()
    if not hasattr(sys, "last_value"):
        print("finished")
