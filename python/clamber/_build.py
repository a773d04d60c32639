"""Builds many PyOpenCL programs at once."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _command, _forks, _native
from ._arrays import whole_number
from ._devices import pyopencl_loader
from ._errors import BuildError

if TYPE_CHECKING:
    from pyopencl import Context, Program


def _texts(sources: Iterable[str]) -> list[str]:
    if isinstance(sources, (str, bytes)):
        raise TypeError("sources must be a list of programs' texts, not one text")
    texts = list(sources)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"source {index} is a {type(text).__name__}, not a str")
        if "\0" in text:
            raise ValueError(f"source {index} contains a NUL character")
    return texts


class _Builder:
    """Makes the programs of one context, with one set of options."""

    def __init__(self, cl: Any, context: Any, options: bytes) -> None:
        self.cl, self.context, self.options = cl, context, options
        self.devices = context.devices

    def targets(self) -> list[tuple[str, str, str, str, int]]:
        def key(device: Any) -> tuple[str, str, str, str, int]:
            return (
                device.platform.name.strip(),
                device.name.strip(),
                device.driver_version.strip(),
                device.version.strip(),
                device.global_mem_size,
            )

        return [key(device) for device in self.devices]

    def _built(self, program: Any) -> Any:
        # The options are complete already, and `Program.build` would add to them again.
        program._get_prg().build(self.options, None)
        return program

    def from_source(self, index: int, text: str) -> Any:
        try:
            return self._built(
                self.cl.Program(self.cl._cl._Program(self.context, text))
            )
        except self.cl.Error as error:
            return BuildError(index, str(error))

    def from_outcome(self, index: int, text: str, outcome: _native.Outcome) -> Any:
        if outcome.is_rejected:
            return BuildError(index, outcome.log)
        if binaries := outcome.binaries:
            with contextlib.suppress(self.cl.Error):
                program = self.cl.Program(self.context, self.devices, binaries)
                self._built(program)
                if outcome.log:
                    message = f"source {index}:\n{outcome.log}"
                    warnings.warn(message, self.cl.CompilerWarning, stacklevel=3)
                return program
        return self.from_source(index, text)


@overload
def build_all(
    context: Context,
    sources: Iterable[str],
    options: str | Sequence[str] | None = None,
    *,
    workers: int | None = None,
    return_exceptions: Literal[False] = False,
) -> list[Program]: ...
@overload
def build_all(
    context: Context,
    sources: Iterable[str],
    options: str | Sequence[str] | None = None,
    *,
    workers: int | None = None,
    return_exceptions: bool,
) -> list[Program | BuildError]: ...
def build_all(
    context: Context,
    sources: Iterable[str],
    options: str | Sequence[str] | None = None,
    *,
    workers: int | None = None,
    return_exceptions: bool = False,
) -> list[Any]:
    """A built `pyopencl.Program` for each source, in order.

    Sources are compiled by `workers` processes, by default one for each core, and kept
    in Clamber's cache. `options` are those of `Program.build`. Clamber's device headers
    can be included without any.

    If a source does not build, the first such raises `BuildError` once all have been
    tried. With `return_exceptions`, each error takes its program's place in the list.
    """
    cl = sys.modules.get("pyopencl")
    if cl is None or not isinstance(context, cl.Context):
        raise TypeError(
            f"context is a {type(context).__name__}, not a pyopencl.Context"
        )
    texts = _texts(sources)
    count = None if workers is None else whole_number(workers, "workers", least=1)
    _forks.guard()
    flags, _ = cl.Program._process_build_options(context, options)
    if any("clamber/" in text for text in texts):
        flags += b" -I " + os.fsencode(_command.include_dir())
    builder = _Builder(cl, context, flags)

    programs: list[Any] = [None] * len(texts)
    builds = _native.Builds(
        builder.targets(), texts, flags, count, _command.PATH, pyopencl_loader()
    )
    with contextlib.closing(builds):
        for index, outcome in builds:
            programs[index] = builder.from_outcome(index, texts[index], outcome)
    for program in programs:
        if isinstance(program, BuildError) and not return_exceptions:
            raise program
    return programs
