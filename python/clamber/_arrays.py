"""The arrays that users pass: their kinds and their dtypes."""

from __future__ import annotations

import functools
import math
import operator
import sys
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._devices import Device, Selector, open_device
from ._screening import screened

if TYPE_CHECKING:
    from typing import Protocol

    class DeviceArray(Protocol):
        """A `pyopencl.array.Array`, for type checkers that may not have PyOpenCL."""

        @property
        def base_data(self) -> Any: ...

        @property
        def queue(self) -> Any: ...


# A NumPy or a PyOpenCL array that has passed `checked`.
Array: TypeAlias = Any
DType: TypeAlias = "np.dtype[Any]"


def is_on_device(array: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(array, module.Array)


def is_lazy(array: object) -> bool:
    """Whether this is a Dask array."""
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(array, module.Array)


def on_host_as_is(value: Any) -> Any:
    """A PyOpenCL array as a NumPy array, and anything else unchanged."""
    return value.get() if is_on_device(value) else value


def checked(value: object, name: str) -> Array:
    """The argument called `name` as an array of real numbers."""
    array: Array = value
    if is_on_device(array):
        _check_device_array(array, name)
    elif type(array) is not np.ndarray or array.dtype.kind not in "biuf":
        array = _converted(value, name)
    if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
        return array
    if array.dtype == object and array.ndim == 0:
        raise TypeError(
            f"{name} must be a NumPy array, a pyopencl.array.Array or a list, "
            f"not a {type(value).__name__}"
        )
    objects = array.flat if array.dtype == object else []
    strays = (f", with {it!r:.40}" for it in objects if not isinstance(it, Real))
    raise TypeError(
        f"{name} has dtype {array.dtype}{next(strays, '')}; "
        "it must hold booleans, integers or floats of up to 64 bits"
    )


def _converted(value: object, name: str) -> Array:
    parts = screened(value, name)
    array = parts[0].array if parts and parts[0].given is value else np.asarray(value)
    if array.dtype == object and array.ndim:
        # As from a DataFrame whose columns differ in kind.
        array = np.array(array.tolist())
    if array.dtype == np.float64:
        for part in parts:
            part.refuse_rounded()
    return array


def _check_device_array(array: Array, name: str) -> None:
    dtype = array.dtype
    if dtype.char == "e" or not dtype.isnative:
        raise TypeError(f"{name} has dtype {dtype}, which kernels cannot compute with")
    buffer_class = sys.modules["pyopencl"].MemoryObjectHolder
    if array.size and not isinstance(array.base_data, buffer_class):
        raise TypeError(f"{name} is in shared virtual memory; it must be in a Buffer")
    if math.gcd(array.offset, *array.strides) % dtype.itemsize:
        raise ValueError(f"{name} has an offset or a stride that splits an element")


def whole_number(value: Any, name: str, least: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def device_for(array: Array, selector: Selector) -> Device:
    """Where to work on an array."""
    if selector is None and is_on_device(array):
        if array.queue is None:
            raise ValueError(
                "the PyOpenCL array has no queue; use its with_queue(queue), "
                "or pass device=queue"
            )
        selector = array.queue
    return open_device(selector)


@functools.cache
def computing_dtype(dtype: DType) -> DType:
    """The narrowest of the primitives' types that holds every value of `dtype`."""
    kind = "u" if dtype.kind == "b" else dtype.kind
    return np.dtype(f"{kind}{max(dtype.itemsize, 4)}")
