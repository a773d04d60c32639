"""Refuses OpenCL in a fork of a process that has used it.

A driver's threads do not survive `fork`, so the child's first command would hang.
"""

import os
import sys

_DRIVERS = (
    b"/libpocl",
    b"/libnvidia-opencl",
    b"/libintelocl",
    b"/libigdrcl",
    b"/libamdocl",
    b"/libRusticlOpenCL",
    b"/libMesaOpenCL",
)
# In /proc/PID/stat, the flag of a process that has forked and not yet run a program.
_FORKED_WITHOUT_EXEC = 0x40

_has_opened = False


def _read(process: int | str, name: str) -> bytes:
    try:
        with open(f"/proc/{process}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def has_driver(process: int | str = "self") -> bool:
    """Whether a process has loaded one of the well-known OpenCL drivers."""
    maps = _read(process, "maps")
    return any(driver in maps for driver in _DRIVERS)


def _uses_opencl() -> bool:
    return _has_opened or ("pyopencl" in sys.modules and has_driver())


def _was_forked_before_import() -> bool:
    if not _uses_opencl():
        return False
    flags = _read("self", "stat").rpartition(b")")[2].split()[6]
    return bool(int(flags) & _FORKED_WITHOUT_EXEC) and has_driver(os.getppid())


_is_unusable = _was_forked_before_import()


def _note_fork() -> None:
    global _is_unusable
    _is_unusable = _uses_opencl()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def is_unusable() -> bool:
    """Whether this process inherited a driver."""
    return _is_unusable


def guard() -> None:
    """Must precede each use of OpenCL."""
    global _has_opened
    if _is_unusable:
        from ._errors import Error

        raise Error(
            "this process is a fork of one that had used OpenCL, and drivers do not "
            "survive a fork; start processes with "
            'multiprocessing.get_context("spawn"), or fork before the first use'
        )
    _has_opened = True
