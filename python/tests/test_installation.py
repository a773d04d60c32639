"""What an installed package gives: the command, types and docstrings."""

import importlib.metadata
import inspect
import json
import re
import sys
from pathlib import Path

import clamber

ROOT = Path(__file__).parents[2]
PROGRAM = """
    import numpy as np, pyopencl as cl, pyopencl.array
    from opened import context, queue

    source = "kernel void k(global int *a) { a[get_global_id(0) / 2] = get_global_id(0); }"
    array = cl.array.zeros(queue, 64, np.int32)
    cl.Program(context, source).build().k(queue, (64,), None, array.data)
    print("length", len(array.get()))
"""


def test_one_version(workdir):
    assert clamber.__version__ == importlib.metadata.version("clamber")
    for command in [["clamber"], [sys.executable, "-m", "clamber"]]:
        assert workdir.run(*command, "--version") == f"clamber {clamber.__version__}\n"


def test_check_run_and_profile_work_outside_the_checkout(workdir):
    workdir.write("app.py", PROGRAM)
    program = ["--", "python", "app.py"]
    assert "error[data-race]" in workdir.run("clamber", "check", *program, status=66)
    assert "length 64" in workdir.run("clamber", "run", *program)
    workdir.run("clamber", "profile", "--trace", "trace.json", *program)
    events = json.loads((workdir.path / "trace.json").read_text())["traceEvents"]
    assert "k" in [event["name"] for event in events]


def test_importing_loads_nothing_heavy(workdir):
    workdir.python("""
        import sys, clamber
        assert "numpy" not in sys.modules
        clamber.sum, clamber.KnnIndex
        assert not {"scipy", "sklearn", "sympy", "pyopencl", "dask"} & set(sys.modules)
    """)


def test_the_public_names_are_documented():
    manual = (ROOT / "docs/python.md").read_text()
    for name in clamber.__all__:
        assert re.search(rf"\b{name}\b", manual), name
        value = getattr(clamber, name)
        members = vars(value).items() if inspect.isclass(value) else []
        for member in [value, *(it for key, it in members if key[0] != "_")]:
            assert inspect.getdoc(member), member


def test_the_stub_matches_the_compiled_module(workdir):
    workdir.write("mypy.ini", "[mypy]\nignore_missing_imports = True\n")
    workdir.write("allowed.txt", "clamber._native.__all__\n")
    options = ["--mypy-config-file", "mypy.ini", "--allowlist", "allowed.txt"]
    workdir.run(sys.executable, "-m", "mypy.stubtest", *options, "clamber._native")


def test_a_type_checker_follows_the_kinds_of_array(workdir):
    script = """
        import numpy as np, pyopencl.array
        import clamber

        def use(on_device: pyopencl.array.Array) -> None:
            reveal_type(clamber.sort(on_device))
            reveal_type(clamber.argsort(np.ones(3)))
            reveal_type(clamber.bfs(np.eye(2), 0).path)
            clamber.top_k([1], "one")
            clamber.no_such
    """
    workdir.write("user.py", script)
    printed = workdir.run(sys.executable, "-m", "mypy", "user.py", status=1)
    for line, wanted in enumerate(
        ["pyopencl.array.Array", "ndarray", r"list\[", "error", "error"], 6
    ):
        assert re.search(f"user.py:{line}: .*{wanted}", printed), printed
    assert "Found 2 errors" in printed
