"""Runs a search for formulas, in this process or on an executor."""

from __future__ import annotations

import threading
import time
from concurrent.futures import Executor
from typing import Any, NamedTuple

from . import _native
from ._devices import Selector, open_device
from ._table import Table

# On an executor, a search is cut into about this many rounds, none of them very short.
_ROUNDS = 10
_FEWEST_GENERATIONS = 20
_FEWEST_SECONDS = 0.5
# How often a task looks whether it is still wanted.
_POLL_SECONDS = 0.1


class Settings(NamedTuple):
    seed: int
    operators: list[str] | None
    loss: str
    max_size: int
    population: int | None
    islands: int | None
    validation_share: float


class Job(NamedTuple):
    """What every task of a search is given."""

    table: Table
    settings: Settings
    device: Selector

    def start(self, group: int = 0, checkpoint: str | None = None) -> _native.Search:
        device = open_device(self.device).native
        table = self.table.aligned()
        return _native.Search(device, table, self.settings, group, checkpoint)


class Group(NamedTuple):
    """The islands of one task, between rounds."""

    number: int
    checkpoint: str | None = None
    emigrants: str | None = None
    generations: int = 0
    is_solved: bool = False


class _Abandoned(threading.Event):
    """Stops the tasks on this process's threads, which Ctrl-C does not reach."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Abandoned, ()


def _resume(job: Job, group: Group, migrants: list[str]) -> _native.Search:
    search = job.start(group.number, group.checkpoint)
    for formulas in migrants:
        search.admit(formulas)
    return search


def _advance(
    job: Job,
    group: Group,
    migrants: list[str],
    generations: int,
    seconds: float,
    abandoned: _Abandoned,
) -> Group:
    search = _resume(job, group, migrants)
    deadline = time.monotonic() + seconds
    while seconds > 0 and search.generations < generations:
        search.advance(generations, min(seconds, _POLL_SECONDS))
        if search.is_solved or abandoned.is_set():
            break
        seconds = deadline - time.monotonic()
    state = search.checkpoint(), search.emigrants()
    return Group(group.number, *state, search.generations, search.is_solved)


def _finish(job: Job, group: Group, migrants: list[str]) -> str:
    return _resume(job, group, migrants).model()


def search_on(
    executor: Executor, tasks: int, job: Job, generations: int, seconds: float
) -> tuple[str, int]:
    """The model, and the generations that it took.

    Tasks hold no state, so any worker can take any of them. This process does not touch
    OpenCL: it may have no device, and may yet fork.
    """
    deadline = time.monotonic() + seconds
    stride = max(_FEWEST_GENERATIONS, generations // _ROUNDS)
    period = max(_FEWEST_SECONDS, seconds / _ROUNDS)
    groups = [Group(number) for number in range(tasks)]

    def migrants(to: Group) -> list[str]:
        return [it.emigrants for it in groups if it.emigrants and it is not to]

    left = seconds
    while left > 0:
        futures, abandoned = [], _Abandoned()
        try:
            for group in groups:
                until = min(generations, group.generations + stride)
                arguments = job, group, migrants(group), until, min(left, period)
                futures.append(executor.submit(_advance, *arguments, abandoned))
            groups = [future.result() for future in futures]
        finally:
            abandoned.set()
            for future in futures:
                future.cancel()
        is_done = all(group.generations >= generations for group in groups)
        if is_done or any(group.is_solved for group in groups):
            break
        left = deadline - time.monotonic()
    model = executor.submit(_finish, job, groups[0], migrants(groups[0])).result()
    return model, max(group.generations for group in groups)
