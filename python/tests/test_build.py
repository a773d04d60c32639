"""`build_all` and `include_dir`."""

import os
import pickle
import uuid
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import clamber


def source(value):
    """A program that no cache has seen."""
    return f"kernel void put(global int *a) {{ *a = {value}; }} // {uuid.uuid4()}"


def value_of(program, queue):
    array = cl.array.zeros(queue, 1, np.int32)
    program.put(queue, (1,), None, array.data)
    return array.get()[0]


def workers():
    tasks = Path("/proc/self/task").glob("*/children")
    children = [it for task in tasks for it in task.read_text().split()]
    return [it for it in children if "clamber" in os.readlink(f"/proc/{it}/exe")]


def test_workers_build_programs_in_order(context, queue):
    programs = clamber.build_all(context, map(source, range(6)), workers=2)
    assert all(isinstance(program, cl.Program) for program in programs)
    assert [value_of(program, queue) for program in programs] == list(range(6))
    assert len(workers()) == 2
    clamber.release_unused_memory()
    assert clamber.build_all(context, []) == []


def test_a_second_build_comes_from_the_cache(context, queue):
    sources = [source(5)] * 2
    clamber.build_all(context, sources)
    clamber.release_unused_memory()
    programs = clamber.build_all(context, sources)
    assert [value_of(program, queue) for program in programs] == [5, 5]
    assert workers() == []


def test_options_and_changed_headers(context, queue, tmp_path):
    text = '#include "value.h"\n' + source("VALUE + MORE")
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        for options in (f"-DMORE=10 -I {tmp_path}", ["-DMORE=10", "-I", str(tmp_path)]):
            [program] = clamber.build_all(context, [text], options)
            assert value_of(program, queue) == value + 10


def test_a_failure_names_its_source_and_spares_the_others(context, queue):
    sources = [source(1), source("oops"), source(3)]
    with pytest.raises(clamber.BuildError, match=r"(?s)source 1.*oops") as caught:
        clamber.build_all(context, sources)
    assert pickle.loads(pickle.dumps(caught.value)).index == 1
    first, error, last = clamber.build_all(context, sources, return_exceptions=True)
    assert (value_of(first, queue), value_of(last, queue)) == (1, 3)
    assert "<source>:1:" in error.log


def test_device_headers(context, queue):
    text = "#include <clamber/stop.h>\n" + source(4)
    [program] = clamber.build_all(context, [text])
    assert value_of(program, queue) == 4
    program = cl.Program(context, text).build(["-I", clamber.include_dir()])
    assert value_of(program, queue) == 4


def test_refusals(context, queue):
    for arguments, error, cause in [
        ((queue, []), TypeError, "not a pyopencl.Context"),
        ((context, source(1)), TypeError, "not one text"),
        ((context, [Path("a.cl")]), TypeError, "source 0"),
        ((context, ["", "\0"]), ValueError, "source 1"),
    ]:
        with pytest.raises(error, match=cause):
            clamber.build_all(*arguments)
