"""Which device a call runs on."""

from __future__ import annotations

import atexit
import ctypes
import functools
import importlib.util
import operator
import os
import sys
import threading
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias

from . import _forks, _native

if TYPE_CHECKING:
    from pyopencl import CommandQueue

Selector: TypeAlias = "int | str | CommandQueue | None"
Selectors: TypeAlias = "Selector | Sequence[Selector]"

_opening = threading.Lock()
_by_selector: dict[str, _native.Device] = {}
_all: weakref.WeakSet[_native.Device] = weakref.WeakSet()


class Device(NamedTuple):
    """An open device, and the PyOpenCL queue that it works on if it has one."""

    native: _native.Device
    queue: Any = None

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a graph is on a device, and cannot be pickled or copied; "
            "make one from the arrays in each process"
        )


def _system_has_driver() -> bool:
    count = ctypes.c_uint32()
    try:
        ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
    except OSError:
        return False
    return count.value > 0


def pyopencl_loader() -> str | None:
    """The OpenCL loader that PyOpenCL calls. Its wheel has one of its own."""
    return _native.loader_of(importlib.import_module("pyopencl._cl").__file__ or "")


@functools.cache
def _choose_loader() -> None:
    """Drivers that pip installs, such as `pyopencl[pocl]`, are known only to PyOpenCL."""
    if sys.platform != "linux" or _system_has_driver():
        return
    if importlib.util.find_spec("pyopencl") and (loader := pyopencl_loader()):
        _native.use_loader(loader)


def _on_queue(queue: Any) -> Device:
    with _opening:
        # Kept on the queue, so that its kernels and spare memory go when the queue does.
        if not hasattr(queue, "_clamber_device"):
            _choose_loader()
            queue._clamber_device = _native.Device.adopt(queue.int_ptr)
            _all.add(queue._clamber_device)
    return Device(queue._clamber_device, queue)


def _selected(selector: str) -> Device:
    with _opening:
        if selector not in _by_selector:
            _choose_loader()
            _by_selector[selector] = _native.Device.select(selector)
            _all.add(_by_selector[selector])
    return Device(_by_selector[selector])


def open_device(selector: Selector) -> Device:
    _forks.guard()
    if selector is None:
        return _selected(os.environ.get("CLAMBER_DEVICE", ""))
    if isinstance(selector, str):
        return _selected(selector)
    cl = sys.modules.get("pyopencl")
    if cl is not None and isinstance(selector, cl.CommandQueue):
        return _on_queue(selector)
    try:
        return _selected(str(operator.index(selector)))  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(
            'device must be an index, "gpu", "cpu", part of a name or a '
            f"pyopencl.CommandQueue, not a {type(selector).__name__}"
        ) from None


def listed(selectors: Selectors) -> list[Any]:
    """One selector or several, as a list."""
    return (
        list(selectors) if isinstance(selectors, (list, tuple, range)) else [selectors]
    )


def is_portable(selectors: Selectors) -> bool:
    """Whether another process can use these selectors, which a queue rules out."""
    cl = sys.modules.get("pyopencl")
    return not (cl and any(isinstance(it, cl.CommandQueue) for it in listed(selectors)))


def device_name(device: Selector = None) -> str:
    """The name of the device that a call with this `device` argument would use."""
    return open_device(device).native.name


def release_unused_memory() -> None:
    """Gives back the device memory that is kept for reuse, and ends the build workers."""
    _forks.guard()
    with _opening:
        devices = list(_all)
    for device in devices:
        device.release_unused_memory()
    _native.dismiss_workers()


@atexit.register
def _finish() -> None:
    """A driver can crash if the process ends while its threads are at work."""
    if not _forks.is_unusable():
        for device in list(_all):
            device.finish()
