"""Moves values between users' arrays and the dense buffers that algorithms work on.

A NumPy array is uploaded or downloaded once, except that a CPU device works on it in
place. A PyOpenCL array is used as it is or, if it is strided or of another dtype, copied
by a kernel.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from . import _forks, _native
from ._arrays import Array, DType, is_on_device
from ._devices import Device

if TYPE_CHECKING:
    from typing_extensions import Self

AnyDType: TypeAlias = "DType | type"


class View(NamedTuple):
    """Elements of a buffer. The offset and the strides count elements."""

    buffer: _native.Buffer
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def dense(buffer: _native.Buffer, shape: tuple[int, ...]) -> View:
    """The start of a buffer, in C order."""
    return View(buffer, 0, shape, _dense_strides(shape))


@functools.lru_cache
def _dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@functools.cache
def _stored_dtype(dtype: DType) -> DType:
    """What an array's elements are to a kernel."""
    if dtype.kind == "b":
        return np.dtype(np.uint8)
    return np.dtype(np.float32) if dtype.char == "e" else dtype.newbyteorder("=")


@functools.cache
def _code(dtype: AnyDType) -> str:
    """A dtype as the native module names it, such as `f4`."""
    return np.dtype(dtype).str[1:]


def _bytes(array: Array) -> Any:
    return array.reshape(-1).view(np.uint8)


def _stored(array: Array) -> tuple[Any, str]:
    """A NumPy array's elements in C order, as bytes and their dtype."""
    dtype = _stored_dtype(array.dtype)
    return _bytes(np.require(array, dtype, ["C", "A"])), _code(dtype)


def _is_dense(array: Array, dtype: AnyDType) -> bool:
    is_placed = array.offset == 0 if is_on_device(array) else array.flags.aligned
    return bool(is_placed and array.flags.c_contiguous and array.dtype == dtype)


def _patterns(queue: Any) -> Callable[[tuple[int, ...], AnyDType], Array]:
    """Makes arrays without memory for `empty_like`, which is far quicker than `Array`."""
    # Kept on the queue, so that they do not hold its context for longer than it does.
    if not hasattr(queue, "_clamber_patterns"):
        array = sys.modules["pyopencl.array"].Array
        make = functools.partial(array, queue.context, data=object())
        queue._clamber_patterns = functools.lru_cache(make)
    return queue._clamber_patterns  # type: ignore[no-any-return]


def on_host(device: Device, array: Array) -> Array:
    """A PyOpenCL array's values as a NumPy array."""
    copy = np.empty(array.shape, array.dtype)
    with Transfer(device, array) as transfer:
        Transfer(device, copy).store(transfer.view(array), copy)
    return copy


class Transfer:
    """The arrays of one call, whose results are of the same kind as `model`.

    As a context manager, it orders the call with the other work on a PyOpenCL array.
    """

    def __init__(self, device: Device, model: Array) -> None:
        _forks.guard()
        self.native, self.queue = device
        self.model = model
        self.cl: Any = sys.modules["pyopencl"] if is_on_device(model) else None
        self.written: list[Array] = []
        self.in_place: list[_native.Buffer] = []
        # Whether kernels may be reading one of the user's NumPy arrays.
        self.has_lent = False
        # The array's queue, if the work is on another.
        self.other: Any = None
        if self.cl and (self.queue is None or model.queue is not self.queue):
            if self.queue is None or self.queue.context != model.context:
                raise ValueError(
                    "the PyOpenCL array is in another context than the device that is "
                    "to work on it; pass device=array.queue where the device is chosen"
                )
            if model.queue is not None and model.queue != self.queue:
                self.other = model.queue

    def __enter__(self) -> Self:
        if self.cl:
            # A complete event has status 0.
            events = [it for it in self.model.events if it.command_execution_status]
            if self.other:
                events.append(self.cl.enqueue_marker(self.other))
                self.other.flush()
            if events:
                self.cl.enqueue_barrier(self.queue, wait_for=events)
        return self

    def __exit__(self, *exception: object) -> None:
        if self.has_lent:
            self.native.finish()
        if self.cl and (self.written or self.other):
            done = self.cl.enqueue_marker(self.queue)
            self.queue.flush()
            for array in self.written:
                array.add_event(done)
            if self.other:
                self.cl.enqueue_barrier(self.other, wait_for=[done])

    def result(self, shape: tuple[int, ...], dtype: AnyDType) -> Array:
        """A new array for the user."""
        if not self.cl:
            return np.empty(shape, dtype)
        queue, allocator = self.model.queue or self.queue, self.model.allocator
        pattern = _patterns(queue)(shape, dtype)
        array = self.cl.array.empty_like(pattern, queue, allocator)
        self.written.append(array)
        return array

    def scratch(self, length: int, dtype: AnyDType) -> _native.Buffer:
        return self.native.empty(length, _code(dtype))

    def converted(
        self, source: View, dtype: AnyDType, ceiling: int | None = None
    ) -> _native.Buffer:
        """A dense copy. Integers above `ceiling`, or negative, become `ceiling`."""
        buffer = self.scratch(math.prod(source.shape), dtype)
        _native.assign(dense(buffer, source.shape), source, ceiling)
        return buffer

    def is_direct(self, array: Array, dtype: AnyDType) -> bool:
        """Whether an algorithm on `dtype` can use the array's own memory."""
        is_shared = is_on_device(array) or self.native.wraps(array.nbytes)
        return is_shared and _is_dense(array, dtype)

    def _adopt(self, array: Array, length: int, dtype: AnyDType) -> _native.Buffer:
        memory = array.base_data.int_ptr if length else 0
        return self.native.adopt_buffer(memory, length, _code(dtype))

    def view(self, array: Array) -> View:
        """An array's elements on the device, in their own dtype."""
        dtype = _stored_dtype(array.dtype)
        if array.size == 0:
            return dense(self.scratch(0, dtype), array.shape)
        if not is_on_device(array):
            data, code = _stored(array)
            self.has_lent |= self.native.wraps(data.size)
            return dense(self.native.lend(data, code), array.shape)
        offset, *strides = (n // dtype.itemsize for n in (array.offset, *array.strides))
        steps = zip(array.shape, strides, strict=True)
        last = offset + sum((length - 1) * max(step, 0) for length, step in steps)
        buffer = self._adopt(array, last + 1, dtype)
        return View(buffer, offset, array.shape, tuple(strides))

    def load(self, array: Array, dtype: AnyDType, own: bool = False) -> _native.Buffer:
        """An array's elements in C order. Unless `own`, they may be in its own memory."""
        if is_on_device(array):
            if not own and _is_dense(array, dtype):
                return self._adopt(array, array.size, dtype)
        elif _stored_dtype(array.dtype) == dtype:
            return (
                self.native.upload(*_stored(array)) if own else self.view(array).buffer
            )
        return self.converted(self.view(array), dtype)

    def sum(self, array: Array, dtype: DType) -> float:
        """The sum of an array's elements, taken in `dtype`."""
        if is_on_device(array):
            return self.load(array, dtype).sum()
        return _native.sum(self.native, _stored(array), _code(dtype))

    def wide_sum(self, array: Array, dtype: DType) -> int:
        """The sum in 64 bits of integers that fit in the 32 of `dtype`."""
        if is_on_device(array):
            return self.load(array, dtype).wide_sum()
        return _native.wide_sum(self.native, _stored(array), _code(dtype))

    def scan(self, array: Array, dtype: DType, exclusive: bool) -> Array:
        """The running sums of an array's elements, as a new array of `dtype`."""
        result = self.result((array.size,), dtype)
        if is_on_device(array):
            self.load(array, dtype).scan_into(self.target(result, dtype), exclusive)
        else:
            sums = _bytes(result), _code(dtype)
            _native.scan(self.native, _stored(array), *sums, exclusive)
        return result

    def store(
        self, source: _native.Buffer | View, array: Array, ceiling: int | None = None
    ) -> None:
        """Fills an array, converting as `converted` does."""
        view = source if isinstance(source, View) else dense(source, array.shape)
        if is_on_device(array):
            _native.assign(self.view(array), view, ceiling)
            return
        dtype, buffer = _stored_dtype(array.dtype), view.buffer
        is_ready = buffer.dtype == _code(dtype) and view == dense(buffer, array.shape)
        if not is_ready or ceiling is not None:
            buffer = self.target(array, dtype)
            _native.assign(dense(buffer, view.shape), view, ceiling)
        if _is_dense(array, dtype):
            buffer.read(_bytes(array))
        else:
            landing = np.empty(array.shape, dtype)
            buffer.read(_bytes(landing))
            array[...] = landing

    def target(self, result: Array, dtype: DType) -> _native.Buffer:
        """Where an algorithm on `dtype` writes a `result`. Pass it to `deliver` after.

        Types of one size must agree in their bits, as those of indices do.
        """
        if is_on_device(result) and result.dtype.itemsize == dtype.itemsize:
            buffer = self._adopt(result, result.size, dtype)
            self.in_place.append(buffer)
            return buffer
        if self.is_direct(result, dtype):
            return self.native.lend_mut(_bytes(result), _code(dtype))
        return self.scratch(result.size, dtype)

    def deliver(self, buffer: _native.Buffer, result: Array) -> None:
        """As `store`, but quicker, for the whole of an array from `result`."""
        if not self.cl:
            self.store(buffer, result)
        elif buffer not in self.in_place:
            own = self._adopt(result, result.size, _stored_dtype(result.dtype))
            _native.assign(dense(own, result.shape), dense(buffer, result.shape))

    def output(self, buffer: _native.Buffer, dtype: AnyDType) -> Array:
        """A buffer's elements as a new array."""
        array = self.result((len(buffer),), dtype)
        self.deliver(buffer, array)
        return array
