"""Tuned OpenCL algorithms for NumPy and PyOpenCL arrays, and parallel kernel builds.

Each function takes a `device`: an index from `clamber devices`, "gpu", "cpu", part of
a name, or a `pyopencl.CommandQueue`. Without one, a PyOpenCL array is worked on where
it is, on its own queue. Other arrays go to the device that `CLAMBER_DEVICE` names, or
else the best GPU, or else a CPU.
"""

from importlib import import_module

from . import _forks as _forks

# The command and pytest both import this package, and must not wait for NumPy.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._build import build_all as build_all
    from ._command import include_dir as include_dir
    from ._devices import device_name as device_name
    from ._devices import release_unused_memory as release_unused_memory
    from ._errors import BuildError as BuildError
    from ._errors import Error as Error
    from ._graph import BfsResult as BfsResult
    from ._graph import Graph as Graph
    from ._graph import bfs as bfs
    from ._knn.estimators import KNeighborsTransformer as KNeighborsTransformer
    from ._knn.estimators import NearestNeighbors as NearestNeighbors
    from ._knn.index import KnnIndex as KnnIndex
    from ._native import __version__ as __version__
    from ._primitives import argsort as argsort
    from ._primitives import scan as scan
    from ._primitives import sort as sort
    from ._primitives import sum as sum
    from ._primitives import top_k as top_k
    from ._regressor import SymbolicRegressor as SymbolicRegressor

__all__ = [
    "BfsResult",
    "BuildError",
    "Error",
    "Graph",
    "KNeighborsTransformer",
    "KnnIndex",
    "NearestNeighbors",
    "SymbolicRegressor",
    "argsort",
    "bfs",
    "build_all",
    "device_name",
    "include_dir",
    "release_unused_memory",
    "scan",
    "sort",
    "sum",
    "top_k",
]

_MODULES = {
    "_build": ["build_all"],
    "_command": ["include_dir"],
    "_devices": ["device_name", "release_unused_memory"],
    "_errors": ["BuildError", "Error"],
    "_graph": ["BfsResult", "Graph", "bfs"],
    "_knn.estimators": ["KNeighborsTransformer", "NearestNeighbors"],
    "_knn.index": ["KnnIndex"],
    "_native": ["__version__"],
    "_primitives": ["argsort", "scan", "sort", "sum", "top_k"],
    "_regressor": ["SymbolicRegressor"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f".{module}", __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
