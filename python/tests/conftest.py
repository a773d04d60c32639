import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

import clamber

# The limit is only so that a hang fails one test.
TIMEOUT = 600


@pytest.fixture(scope="session")
def context():
    name = clamber.device_name()
    devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
    return cl.Context([next(it for it in devices if it.name.strip() == name)])


@pytest.fixture(scope="session")
def queue(context):
    return cl.CommandQueue(context)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def up(queue):
    return lambda array: cl.array.to_device(queue, np.asarray(array))


class Workdir:
    """An empty folder outside the checkout, in which to run programs as a user would."""

    def __init__(self, path):
        self.path = path
        programs = str(Path(sys.executable).parent)
        self.environment = os.environ | {
            "PATH": os.pathsep.join([programs, os.environ["PATH"]]),
            "NO_COLOR": "1",
        }
        # Gives a script the `context` and `queue` of the device under test.
        self.write(
            "opened.py",
            f"""
            import pyopencl as cl

            devices = [it for p in cl.get_platforms() for it in p.get_devices()]
            chosen = [it for it in devices if it.name.strip() == {clamber.device_name()!r}]
            context = cl.Context(chosen[:1])
            queue = cl.CommandQueue(context)
            """,
        )

    def write(self, name, text):
        (self.path / name).write_text(textwrap.dedent(text))

    def start(self, *command, **variables):
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, process, status=0):
        try:
            printed, _ = process.communicate(timeout=TIMEOUT)
        finally:
            process.kill()
        assert process.returncode == status, printed
        return printed

    def run(self, *command, status=0, **variables):
        return self.finish(self.start(*command, **variables), status)

    def python(self, script, status=0, **variables):
        self.write("script.py", script)
        return self.run(sys.executable, "script.py", status=status, **variables)


@pytest.fixture
def workdir(tmp_path):
    return Workdir(tmp_path)
