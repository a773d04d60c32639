"""Tells Clamber's layer what OpenCL cannot see: NumPy's types.

The layer runs this text inside one of PyOpenCL's first calls, and then calls `install`.
No failure in it may reach the program. The JSON of types is read by the layer's
`mismatch` module.
"""

from __future__ import annotations

import contextlib
import ctypes
import dis
import functools
import gc
import importlib.util
import json
import linecache
import os
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import CellType, FrameType, FunctionType
from typing import Any

import numpy

__name__ = "_clamber_hook"

Observer = Callable[..., None]


def user_location() -> dict[str, object] | None:
    """The innermost line on this thread's stack that is not PyOpenCL's or ours."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        file = frame.f_code.co_filename
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_library = package in ("pyopencl", "pytools", __name__)
        if not is_library and "pyopencl invoker" not in file:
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


def substitute_subclass(real: Any) -> Observer:
    """Puts a subclass in the place of a nanobind class, so that `__init__` is called.

    Calling the class itself skips the lookup of that, and so any observer. Returns a
    function that moves an instance to the subclass. Until then, one that C++ has made
    names the subclass as its `__class__`, and it moves when an attribute is read.
    """
    earlier, look_up = real.__subclasses__(), real.__getattribute__
    names = {name: getattr(real, name) for name in ("__module__", "__doc__")}
    names.update(__getattribute__=look_up, __slots__=())
    subclass = type(real)(real.__name__, (real,), names)

    def adopt(instance: object, *args: object, **kwargs: object) -> None:
        # A closure over `real` would be rebound like any other.
        if type(instance) is subclass.__base__:
            instance.__class__ = subclass

    def adopt_and_look_up(instance: object, name: str) -> Any:
        # `isinstance` asks for this, and ignores the answer if the type has changed.
        if name == "__class__":
            return subclass
        adopt(instance)
        return look_up(instance, name)

    def from_int_ptr(*args: object, **kwargs: object) -> object:
        adopt(instance := wrap(*args, **kwargs))
        return instance

    wrap, real.from_int_ptr = real.from_int_ptr, staticmethod(from_int_ptr)
    # If Python refuses the move, that must show here and not in the program.
    adopt(real.__new__(real))
    for it in earlier:
        at = it.__bases__.index(real)
        it.__bases__ = (*it.__bases__[:at], subclass, *it.__bases__[at + 1 :])
    real.__getattribute__ = adopt_and_look_up
    rebind(real, subclass)
    rebind_locals(real, subclass)
    # Last, since it rebinds `real` here too.
    rebind_stored(real, subclass)
    return adopt


def rebind(old: object, new: object) -> None:
    """Replaces a function or a class wherever a module has imported it by name."""
    for module in list(sys.modules.values()):
        rebind_attributes(module, old, new)


def rebind_attributes(owner: object, old: object, new: object) -> None:
    # Not `vars`, which would make a lazy module load itself.
    with contextlib.suppress(AttributeError, TypeError):
        names = object.__getattribute__(owner, "__dict__")
        names.update({name: new for name, it in list(names.items()) if it is old})


def rebind_stored(old: object, new: object) -> None:
    """Replaces a class in lists, dictionaries, attributes, closures, partials and
    default arguments. The layer reports a gap if one that is missed makes a buffer.
    """
    holders = gc.get_referrers(old)
    for it in holders:
        if type(it) is list:
            for index in [index for index, item in enumerate(it) if item is old]:
                it[index] = new
        elif type(it) is dict:
            it.update({key: new for key, value in list(it.items()) if value is old})
        elif type(it) is functools.partial and it.func is old:
            it.__setstate__((new, it.args, it.keywords, vars(it)))  # type: ignore[attr-defined]
        elif not issubclass(type(it), type):
            rebind_attributes(it, old, new)
    for it in gc.get_referrers(*(it for it in holders if type(it) is tuple)):
        if type(it) is FunctionType and (defaults := it.__defaults__):
            it.__defaults__ = tuple([new if v is old else v for v in defaults])
    # Last, since this function's own `old` may be in one.
    for it in holders:
        if type(it) is CellType:
            it.cell_contents = new


def rebind_locals(old: type, new: type) -> None:
    """Replaces a class in the running functions that have bound it to a variable.

    Reading a frame's variables has effects before Python 3.13, so no other is touched.
    """
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        code = frame.f_code
        # The program could see the copy of its variables, or a thread could change one.
        is_exposed = {"locals", "vars", "eval", "exec"} & {*code.co_names} or (
            code.co_cellvars + code.co_freevars and threading.active_count() > 1
        )
        if is_exposed or not code.co_nlocals or old.__name__ not in code.co_names:
            continue
        listing = list(dis.get_instructions(code))
        steps = zip(listing, listing[1:])  # noqa: RUF007 (`pairwise` needs Python 3.10)
        if any(a.argval == old.__name__ and "STORE_FAST" in b.opname for a, b in steps):
            names = frame.f_locals
            names.update({name: new for name, it in names.items() if it is old})
            if type(names) is dict:
                ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
                # The copy would keep the values alive.
                names.clear()


class Layer:
    """The checker's entry points, and the observers of PyOpenCL that call them."""

    def __init__(self, library: ctypes.CDLL) -> None:
        handle, text = ctypes.c_void_p, ctypes.c_char_p

        def function(name: str, *parameters: Any) -> Any:
            return ctypes.CFUNCTYPE(None, *parameters)((name, library))

        self.send = function("clamber_send", text)
        self.describe_buffer = function("clamber_describe_buffer", handle, text)
        self.describe_argument = function(
            "clamber_describe_argument", handle, ctypes.c_uint32, text
        )

    def gap(self, cause: str) -> None:
        reason = f"NumPy's types are not fully checked: {cause}"
        self.send(json.dumps({"Unchecked": {"kernel": "*", "reason": reason}}).encode())

    def observe(self, owner: Any, path: str, observer: Observer) -> None:
        """Calls `observer(result, *args, **kwargs)` after each call that succeeds."""
        *parents, name = path.split(".")

        def observed(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            try:
                observer(result, *args, **kwargs)
            except Exception as error:  # noqa: BLE001
                self.gap(f"PyOpenCL's `{path}` was not understood ({error!r})")
            return result

        try:
            owner = functools.reduce(getattr, parents, owner)
            original = getattr(owner, name)
            setattr(owner, name, functools.wraps(original)(observed))
        except (AttributeError, TypeError):
            self.gap(f"this PyOpenCL has no `{path}` to watch")

    def description(self, origin: str, dtype: Any, shape: Any) -> bytes:
        """No dtype means plain bytes."""
        facts = {
            "origin": origin,
            "dtype": describe_dtype(numpy.dtype("u1" if dtype is None else dtype)),
            "shape": [int(length) for length in shape],
            "location": user_location(),
        }
        return json.dumps(facts).encode()

    def buffer(self, memory: Any, origin: str, data: Any = None) -> None:
        dtype, shape = getattr(data, "dtype", None), getattr(data, "shape", ())
        # Shared virtual memory has no handle, and an empty array no memory.
        if handle := getattr(memory, "int_ptr", None):
            self.describe_buffer(handle, self.description(origin, dtype, shape))

    def argument(self, kernel: Any, index: int, dtype: Any, shape: Any = ()) -> None:
        description = self.description("value", dtype, shape)
        self.describe_argument(kernel.int_ptr, index, description)

    def watch_core(self, core: Any) -> None:
        def created(_: None, buffer: Any, *args: Any, **kwargs: Any) -> None:
            hostbuf = args[3] if len(args) > 3 else kwargs.get("hostbuf")
            flags = args[1] if len(args) > 1 else kwargs["flags"]
            uses_contents = core.mem_flags.COPY_HOST_PTR | core.mem_flags.USE_HOST_PTR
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
            is_typed = len(set(numpy.asarray(pattern).tobytes())) > 1
            self.buffer(
                to, "patch" if offset else "upload", pattern if is_typed else None
            )

        def mapped(result: Any, *args: Any, **kwargs: Any) -> None:
            given = dict(zip(("queue", "buf", "flags", "offset"), args), **kwargs)
            if given["flags"] & core.map_flags.READ and not given["offset"]:
                self.buffer(given["buf"], "download", result[0])
            if given["flags"] & ~core.map_flags.READ:
                origin = "patch" if given["offset"] else "upload"
                self.buffer(given["buf"], origin, result[0])

        def recycled(buffer: Any, *args: Any, **kwargs: Any) -> None:
            self.buffer(buffer, "allocation")

        self.observe(core, "Buffer.__init__", created)
        if "nanobind" in type(real := core.Buffer).__module__:
            adopt = substitute_subclass(real)
            self.observe(real, "get_sub_region", adopt)
            self.observe(real, "__getitem__", adopt)
            self.observe(core, "AllocatorBase.__call__", adopt)
        self.observe(core, "_enqueue_write_buffer", written)
        self.observe(core, "_enqueue_read_buffer", read)
        self.observe(core, "_enqueue_write_buffer_rect", overwritten)
        self.observe(core, "_enqueue_copy_buffer", copied)
        self.observe(core, "_enqueue_copy_buffer_rect", copied)
        self.observe(core, "_enqueue_fill_buffer", filled)
        self.observe(core, "MemoryPool.allocate", recycled)
        self.observe(core, "MemoryPool.__call__", recycled)
        # The only one of these that programs call by its own name.
        unobserved = getattr(core, "enqueue_map_buffer", None)
        self.observe(core, "enqueue_map_buffer", mapped)
        if unobserved is not None:
            rebind(unobserved, core.enqueue_map_buffer)

    def watch_arguments(self, core: Any) -> None:
        def set_one(_: None, kernel: Any, index: int, value: Any) -> None:
            if isinstance(value, (numpy.generic, numpy.ndarray)):
                self.argument(kernel, index, value.dtype, value.shape)

        def set_pairs(_: None, kernel: Any, pairs: tuple[Any, ...]) -> None:
            for index, value in zip(pairs[::2], pairs[1::2]):
                set_one(None, kernel, index, value)

        def set_packed(_: None, kernel: Any, triples: tuple[Any, ...]) -> None:
            for index, code in zip(triples[::3], triples[1::3]):
                self.argument(kernel, index, code.decode())

        self.observe(core, "Kernel.set_arg", set_one)
        self.observe(core, "Kernel._set_arg_multi", set_pairs)
        self.observe(core, "Kernel._set_arg_buf_multi", set_pairs)
        self.observe(core, "Kernel._set_arg_buf_pack_multi", set_packed)

    def watch_arrays(self, module: Any) -> None:
        def created(_: None, array: Any, *args: Any, **kwargs: Any) -> None:
            data = args[5] if len(args) > 5 else kwargs.get("data")
            self.buffer(
                array.base_data, "allocation" if data is None else "view", array
            )

        self.observe(module, "Array.__init__", created)


class ImportWatcher:
    """An import finder that hooks `pyopencl.array` as soon as it has run."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.is_searching = False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "pyopencl.array" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is not None:
            self.layer.observe(spec.loader, "exec_module", self.imported)
        return spec

    def imported(self, _: None, module: Any) -> None:
        # One loader may serve many modules.
        if module.__name__ == "pyopencl.array":
            self.layer.watch_arrays(module)


def install(layer_path: bytes) -> None:
    """Several threads may run this file at once, and so may each of nested tools."""
    core = sys.modules["pyopencl._cl"]
    with vars(core).setdefault("_clamber_lock", threading.Lock()):
        served = vars(core).setdefault("_clamber_layers", set())
        if layer_path in served:
            return
        served.add(layer_path)
        # The OpenCL loader has opened the same file, so this is the same instance.
        layer = Layer(ctypes.CDLL(os.fsdecode(layer_path)))
        layer.watch_core(core)
        layer.watch_arguments(core)
        if arrays := sys.modules.get("pyopencl.array"):
            layer.watch_arrays(arrays)
        else:
            sys.meta_path.insert(0, ImportWatcher(layer))
