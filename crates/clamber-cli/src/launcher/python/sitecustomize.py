"""Tells Clamber's layer what OpenCL cannot see: NumPy's types, and the Python line.

`clamber check` and `clamber profile` put this directory first on PYTHONPATH, so every
Python process under them runs this file. It imports nothing of weight until PyOpenCL is
imported, and no failure in it may reach the program. The profiler wants only the line.
The JSON of types is read by the layer's `mismatch` module.
"""

from __future__ import annotations

import os
import sys

# Importing `typing` would slow down every Python process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import FrameType
    from typing import Any

    Observer = Callable[..., None]


def user_location() -> dict[str, object] | None:
    """The innermost line on this thread's stack that is not PyOpenCL's or ours."""
    import linecache

    frame: FrameType | None = sys._getframe()
    while frame is not None:
        file = frame.f_code.co_filename
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_library = package in ("pyopencl", "pytools") or "pyopencl invoker" in file
        if frame.f_globals is not globals() and not is_library:
            source = linecache.getline(file, frame.f_lineno).rstrip()
            return {
                "file": file,
                "line": frame.f_lineno,
                "column": len(source) - len(source.lstrip()) + 1,
                "length": len(source.lstrip()),
                "source": source,
                "label": "",
            }
        frame = frame.f_back
    return None


def describe_dtype(dtype: Any) -> dict[str, object]:
    """A dtype as the layer reads it. A subarray is `count` of its base."""
    base = dtype.base
    return {
        "kind": base.kind,
        "bytes": base.itemsize,
        "count": dtype.itemsize // max(base.itemsize, 1),
        "swapped": not base.isnative,
        "fields": [
            [name, base.fields[name][1], describe_dtype(base.fields[name][0])]
            for name in base.names or ()
        ],
    }


def observe(owner: Any, name: str, observer: Observer) -> None:
    """Calls `observer(result, *args, **kwargs)` after each call that succeeds."""
    import contextlib
    import functools

    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def observed(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with contextlib.suppress(Exception):
            observer(result, *args, **kwargs)
        return result

    with contextlib.suppress(Exception):
        setattr(owner, name, observed)


def construct_through_init(cls: type) -> None:
    """Makes calling `cls` look up `__init__`, which nanobind's shortcut does not.

    The shortcut is the optional `tp_vectorcall` slot. A subclass would need no such
    step, but the buffers that PyOpenCL makes itself would not be instances of it.
    """
    import ctypes

    if sys.implementation.name != "cpython" or "nanobind" not in type(cls).__module__:
        return
    # Counted in words from the end of the object header, as in every CPython from 3.8.
    tp_mro, tp_vectorcall = 41, 48
    start = id(cls) + object.__basicsize__
    slots = (ctypes.c_void_p * (tp_vectorcall + 1)).from_address(start)
    if slots[tp_mro] == id(cls.__mro__):
        slots[tp_vectorcall] = None


def share_lines(layer_path: str) -> None:
    """Lets a layer ask which line of the program is making the current call."""
    import atexit
    import ctypes
    import json

    def locate(address: int, capacity: int) -> int:
        try:
            location = user_location()
            text = json.dumps(location).encode()
        except (RecursionError, MemoryError, OSError, ValueError):
            return 0
        if location is None or len(text) > capacity:
            return 0
        ctypes.memmove(address, text, len(text))
        return len(text)

    # The OpenCL loader opens the same file, and so gets the same instance.
    library = ctypes.CDLL(layer_path)
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    set_locator = ctypes.CFUNCTYPE(None, pointer)(("clamber_set_host_locator", library))
    locator = ctypes.CFUNCTYPE(size, pointer, size)(locate)
    set_locator(locator)
    # OpenCL objects are still released after Python can no longer be called. Until
    # then, the argument keeps the locator alive.
    atexit.register(lambda _: set_locator(None), locator)


class Layer:
    """The checker's entry points, and the observers of PyOpenCL that call them."""

    def __init__(self, path: str) -> None:
        import ctypes
        import json

        import numpy

        self.numpy = numpy
        self.dumps = json.dumps
        library = ctypes.CDLL(path)
        handle, text = ctypes.c_void_p, ctypes.c_char_p

        def function(name: str, *parameters: Any) -> Any:
            return ctypes.CFUNCTYPE(None, *parameters)((name, library))

        self.describe_buffer = function("clamber_describe_buffer", handle, text)
        self.describe_argument = function(
            "clamber_describe_argument", handle, ctypes.c_uint32, text
        )

    def description(self, origin: str, dtype: Any, shape: Any) -> bytes:
        """No dtype means plain bytes."""
        facts = {
            "origin": origin,
            "dtype": describe_dtype(self.numpy.dtype("u1" if dtype is None else dtype)),
            "shape": [int(length) for length in shape],
            "location": user_location(),
        }
        return self.dumps(facts).encode()

    def buffer(self, memory: Any, origin: str, data: Any = None) -> None:
        dtype, shape = getattr(data, "dtype", None), getattr(data, "shape", ())
        self.describe_buffer(memory.int_ptr, self.description(origin, dtype, shape))

    def argument(self, kernel: Any, index: int, dtype: Any, shape: Any = ()) -> None:
        description = self.description("value", dtype, shape)
        self.describe_argument(kernel.int_ptr, index, description)

    def watch_core(self, cl: Any) -> None:
        def created(_: None, buffer: Any, *args: Any, **kwargs: Any) -> None:
            hostbuf = args[3] if len(args) > 3 else kwargs.get("hostbuf")
            flags = args[1] if len(args) > 1 else kwargs["flags"]
            uses_contents = cl.mem_flags.COPY_HOST_PTR | cl.mem_flags.USE_HOST_PTR
            if hostbuf is not None and flags & uses_contents:
                self.buffer(buffer, "upload", hostbuf)

        def has_offset(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
            names = ("device_offset", "src_offset", "dst_offset")
            return any(args[:1]) or any(kwargs.get(name) for name in names)

        def written(_: Any, queue: Any, to: Any, data: Any, *a: Any, **k: Any) -> None:
            self.buffer(to, "patch" if has_offset(a, k) else "upload", data)

        def read(_: Any, queue: Any, memory: Any, data: Any, *a: Any, **k: Any) -> None:
            if not has_offset(a, k):
                self.buffer(memory, "download", data)

        def overwritten(_: Any, queue: Any, to: Any, *a: Any, **k: Any) -> None:
            self.buffer(to, "upload")

        def copied(_: Any, queue: Any, source: Any, to: Any, *a: Any, **k: Any) -> None:
            self.buffer(to, "upload")

        def filled(
            _: Any, queue: Any, to: Any, pattern: Any, offset: int, *a: Any
        ) -> None:
            # One repeated byte, such as zero, is commonly used to clear any type.
            is_typed = len(set(pattern.tobytes())) > 1
            self.buffer(
                to, "patch" if offset else "upload", pattern if is_typed else None
            )

        def mapped(result: Any, *args: Any, **kwargs: Any) -> None:
            given = dict(zip(("queue", "buf", "flags", "offset"), args), **kwargs)
            if given["flags"] & cl.map_flags.READ and not given["offset"]:
                self.buffer(given["buf"], "download", result[0])
            if given["flags"] & ~cl.map_flags.READ:
                origin = "patch" if given["offset"] else "upload"
                self.buffer(given["buf"], origin, result[0])

        def recycled(buffer: Any, *args: Any, **kwargs: Any) -> None:
            self.buffer(buffer, "allocation")

        core = cl._cl
        observe(core.Buffer, "__init__", created)
        construct_through_init(core.Buffer)
        observe(core, "_enqueue_write_buffer", written)
        observe(core, "_enqueue_read_buffer", read)
        observe(core, "_enqueue_write_buffer_rect", overwritten)
        observe(core, "_enqueue_copy_buffer", copied)
        observe(core, "_enqueue_copy_buffer_rect", copied)
        observe(core, "_enqueue_fill_buffer", filled)
        observe(core, "enqueue_map_buffer", mapped)
        cl.enqueue_map_buffer = core.enqueue_map_buffer
        observe(core.MemoryPool, "allocate", recycled)
        observe(core.MemoryPool, "__call__", recycled)
        self.watch_arguments(core.Kernel)

    def watch_arguments(self, kernel_class: type) -> None:
        def set_one(_: None, kernel: Any, index: int, value: Any) -> None:
            if isinstance(value, (self.numpy.generic, self.numpy.ndarray)):
                self.argument(kernel, index, value.dtype, value.shape)

        def set_pairs(_: None, kernel: Any, pairs: tuple[Any, ...]) -> None:
            for index, value in zip(pairs[::2], pairs[1::2]):
                set_one(None, kernel, index, value)

        def set_packed(_: None, kernel: Any, triples: tuple[Any, ...]) -> None:
            for index, code in zip(triples[::3], triples[1::3]):
                self.argument(kernel, index, code.decode())

        observe(kernel_class, "set_arg", set_one)
        observe(kernel_class, "_set_arg_multi", set_pairs)
        observe(kernel_class, "_set_arg_buf_multi", set_pairs)
        observe(kernel_class, "_set_arg_buf_pack_multi", set_packed)

    def watch_arrays(self, module: Any) -> None:
        def created(_: None, array: Any, *args: Any, **kwargs: Any) -> None:
            data = args[5] if len(args) > 5 else kwargs.get("data")
            self.buffer(
                array.base_data, "allocation" if data is None else "view", array
            )

        observe(module.Array, "__init__", created)


class ImportWatcher:
    """An import finder that hooks PyOpenCL's modules as soon as each has run."""

    is_clambers = True

    def __init__(self) -> None:
        self.checker = os.environ.get("CLAMBER_CHECK_LAYER")
        profiler = os.environ.get("CLAMBER_PROFILE_LAYER")
        self.wanting_lines = [path for path in (self.checker, profiler) if path]
        self.layer: Layer | None = None
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in ("pyopencl", "pyopencl.array") or name in self.searching:
            return None
        import importlib.util

        self.searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching.discard(name)
        if spec is not None:
            observe(spec.loader, "exec_module", self.imported)
        return spec

    def imported(self, _: None, module: Any) -> None:
        if module.__name__ not in ("pyopencl", "pyopencl.array"):
            return
        while self.wanting_lines:
            share_lines(self.wanting_lines.pop())
        if not self.checker:
            return
        self.layer = self.layer or Layer(self.checker)
        if module.__name__ == "pyopencl":
            self.layer.watch_core(module)
        else:
            self.layer.watch_arrays(module)


def run_displaced_sitecustomize() -> None:
    """Imports the `sitecustomize` that Python would have run without this one."""
    here = os.path.dirname(os.path.abspath(__file__))
    # Child processes find this file again through PYTHONPATH.
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    # Nested tools each bring a copy of this file, and the first serves them all.
    if not any(hasattr(finder, "is_clambers") for finder in sys.meta_path):
        sys.meta_path.insert(0, ImportWatcher())
    run_displaced_sitecustomize()
