"""Sum, scan, sort and top-k."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _frames
from ._arrays import (
    Array,
    DType,
    checked,
    computing_dtype,
    device_for,
    is_on_device,
    whole_number,
)
from ._devices import Selector
from ._transfer import Transfer

if TYPE_CHECKING:
    from ._arrays import DeviceArray

OnDevice = TypeVar("OnDevice", bound="DeviceArray")

_INDEX = np.dtype(np.uint64)


def _vector(a: object) -> Array:
    array = checked(a, "a")
    if _frames.has_own_order(a):
        raise TypeError(
            "a is a categorical with an order of its own; pass its codes to rank by "
            "that, or its to_numpy() to rank by value"
        )
    if array.ndim != 1:
        raise ValueError(
            f"a has shape {array.shape}, but must have one dimension; "
            "a.ravel() gives all of its elements"
        )
    return array


def _total_dtype(array: Array, requested: DTypeLike | None) -> DType:
    if requested is None:
        kind = array.dtype.kind
        widest = {"b": "i8", "i": "i8", "u": "u8"}.get(kind)
        return np.dtype(widest or computing_dtype(array.dtype))
    dtype: DType = np.dtype(requested)
    if dtype.kind not in "iuf" or dtype.itemsize not in (4, 8) or not dtype.isnative:
        raise TypeError(
            f"dtype must be an integer or a float of 32 or 64 bits: {dtype}"
        )
    if not np.can_cast(array.dtype, dtype):
        raise TypeError(f"a has dtype {array.dtype}, whose values {dtype} cannot hold")
    return dtype


def sum(
    a: DeviceArray | ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    device: Selector = None,
) -> Any:
    """The sum of all the elements, as a NumPy scalar.

    As in NumPy, integers are added in 64 bits unless `dtype` says otherwise, and then
    wrap. Floats are added with compensation, as if in twice their precision.
    """
    array = checked(a, "a")
    total = _total_dtype(array, dtype)
    if not is_on_device(array) and array.flags.f_contiguous:
        array = array.T
    with Transfer(device_for(array, device), array) as transfer:
        narrow = computing_dtype(array.dtype)
        if total.kind != "f" and narrow.itemsize < total.itemsize:
            return np.uint64(transfer.wide_sum(array, narrow)).view(total)
        return total.type(transfer.sum(array, total))


@overload
def scan(
    a: OnDevice,
    *,
    exclusive: bool = False,
    dtype: DTypeLike | None = None,
    device: Selector = None,
) -> OnDevice: ...
@overload
def scan(
    a: ArrayLike,
    *,
    exclusive: bool = False,
    dtype: DTypeLike | None = None,
    device: Selector = None,
) -> NDArray[Any]: ...
def scan(
    a: object,
    *,
    exclusive: bool = False,
    dtype: DTypeLike | None = None,
    device: Selector = None,
) -> Array:
    """Running sums, as `numpy.cumsum` gives them: of all the elements, in C order.

    With `exclusive`, each sum leaves out its own element, so the first is zero.
    Integers are added in 64 bits; `dtype=a.dtype` is faster, and wraps.
    """
    array = checked(a, "a")
    total = _total_dtype(array, dtype)
    with Transfer(device_for(array, device), array) as transfer:
        return transfer.scan(array, total, bool(exclusive))


@overload
def sort(
    a: OnDevice, *, in_place: bool = False, device: Selector = None
) -> OnDevice: ...
@overload
def sort(
    a: ArrayLike, *, in_place: bool = False, device: Selector = None
) -> NDArray[Any]: ...
def sort(a: object, *, in_place: bool = False, device: Selector = None) -> Array:
    """The elements of a vector in ascending order, with NaN last.

    With `in_place`, `a` itself is sorted and returned, which saves a copy on the device.
    """
    array = _vector(a)
    is_writable = is_on_device(a) or (isinstance(a, np.ndarray) and a.flags.writeable)
    if in_place and not is_writable:
        raise ValueError("in_place needs a PyOpenCL array or a writable NumPy array")
    dtype = computing_dtype(array.dtype)
    with Transfer(device_for(array, device), array) as transfer:
        if in_place:
            result = array
            transfer.written.append(array)
        else:
            result = transfer.result(array.shape, array.dtype)
        if transfer.is_direct(result, dtype):
            if not in_place:
                transfer.store(transfer.view(array), result)
            keys = transfer.target(result, dtype)
            keys.sort()
            transfer.deliver(keys, result)
        else:
            keys = transfer.load(array, dtype, own=True)
            keys.sort()
            transfer.store(keys, result)
        return a if in_place else result


@overload
def argsort(a: OnDevice, *, device: Selector = None) -> OnDevice: ...
@overload
def argsort(a: ArrayLike, *, device: Selector = None) -> NDArray[np.int64]: ...
def argsort(a: object, *, device: Selector = None) -> Array:
    """The int64 indices that sort a vector. Equal elements keep their order."""
    array = _vector(a)
    with Transfer(device_for(array, device), array) as transfer:
        keys = transfer.load(array, computing_dtype(array.dtype), own=True)
        return transfer.output(keys.argsort(), np.int64)


@overload
def top_k(
    a: OnDevice, k: int, *, largest: bool = True, device: Selector = None
) -> tuple[OnDevice, OnDevice]: ...
@overload
def top_k(
    a: ArrayLike, k: int, *, largest: bool = True, device: Selector = None
) -> tuple[NDArray[Any], NDArray[np.int64]]: ...
def top_k(
    a: object, k: int, *, largest: bool = True, device: Selector = None
) -> tuple[Array, Array]:
    """`(values, indices)` of a vector's `k` largest elements, or smallest, best first.

    Ties go to the lower index, and NaN counts as the largest value.
    """
    array = _vector(a)
    count = whole_number(k, "k", least=0)
    if count > array.size:
        raise ValueError(f"k is {count}, but a has only {array.size} elements")
    dtype = computing_dtype(array.dtype)
    with Transfer(device_for(array, device), array) as transfer:
        values = transfer.result((count,), array.dtype)
        indices = transfer.result((count,), np.int64)
        best, places = transfer.target(values, dtype), transfer.target(indices, _INDEX)
        transfer.load(array, dtype).top_k_into(best, places, bool(largest))
        transfer.deliver(best, values)
        transfer.deliver(places, indices)
        return values, indices
