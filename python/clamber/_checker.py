"""Puts the running process under `clamber check`, and reads what it finds there."""

from __future__ import annotations

import atexit
import ctypes
import json
import os
import subprocess
import sys
import tempfile

from . import _command, _forks, _native
from ._errors import Error

_CHANNEL = "CLAMBER_CHECK_CHANNEL"
_LAYER = "CLAMBER_CHECK_LAYER"
_REPORT_ENVIRONMENT = (
    "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); "
    "sys.stdin.read()"
)


def _start_launcher() -> tuple[subprocess.Popen[bytes], dict[str, str]]:
    """A `clamber check` that waits for its input to close, and what it would set."""
    idle = [sys.executable, "-I", "-S", "-c", _REPORT_ENVIRONMENT]
    with tempfile.TemporaryFile() as complaints:
        launcher = subprocess.Popen(
            [_command.PATH, "check", "--", *idle],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=complaints,
            start_new_session=True,
        )
        assert launcher.stdout is not None
        if line := launcher.stdout.readline():
            return launcher, json.loads(line)
        launcher.communicate()
        complaints.seek(0)
        raise Error(complaints.read().decode(errors="replace").strip())


class Checker:
    """The checker in this process and in those that it starts.

    Their messages come to an inbox of their own, so that those of a neighbouring
    process cannot be taken for theirs, and are passed on to any enclosing checker.
    """

    def __init__(self) -> None:
        if _forks.has_driver():
            raise Error(
                "this process has used OpenCL already, so the checker cannot attach; "
                "start pytest in a new process"
            )
        self._before = dict(os.environ)
        self._launcher = None
        if _CHANNEL not in os.environ:
            self._launcher, environment = _start_launcher()
            self._enter(environment)
        self._layer = ctypes.CDLL(os.environ[_LAYER])
        self._owner = os.getpid()
        self._inbox = _native.Inbox(relays=self._launcher is None)
        os.environ.update([self._inbox.variable])

    def _enter(self, environment: dict[str, str]) -> None:
        libraries = environment.get("LD_LIBRARY_PATH")
        if libraries and libraries != os.environ.get("LD_LIBRARY_PATH"):
            # A stand-in for a loader that ignores layers. The search path is read only
            # at start-up, but a library that is already loaded is found by its name.
            ctypes.CDLL(os.path.join(libraries.split(":")[0], "libOpenCL.so.1"))
        os.environ.update(environment)
        if "pyopencl" in sys.modules and "PYOPENCL_NO_CACHE" in environment:
            # It has read that variable already.
            vars(sys.modules["pyopencl"])["_PYOPENCL_NO_CACHE"] = True

    def take(self, is_last: bool = False) -> list[str]:
        """Waits for the launches so far, and returns the new messages."""
        self._layer.clamber_await_launches()
        # A fork's messages go to the inbox's owner, like those of any other child.
        return self._inbox.take(is_last) if os.getpid() == self._owner else []

    def close(self) -> None:
        if self._launcher is None:
            os.environ[_CHANNEL] = self._before[_CHANNEL]
            # This process's own messages still come to the inbox.
            atexit.register(self.take)
        else:
            self._launcher.terminate()
            self._launcher.communicate()
            os.environ.clear()
            os.environ.update(self._before)
