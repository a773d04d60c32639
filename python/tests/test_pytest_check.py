"""`pytest --clamber-check`."""

import re

import pytest

SUITE = """
    import subprocess
    import sys

    import numpy as np
    import pyopencl as cl
    import pyopencl.array
    import pytest
    from opened import context, queue

    import clamber

    SOURCE = '''
    kernel void race(global int *a) { a[get_global_id(0) / 2] = get_global_id(0); }
    kernel void fine(global int *a) { a[get_global_id(0)] = 1; }
    '''

    def launch(name, program=cl.Program(context, SOURCE).build(), dtype=np.int32):
        a = cl.array.zeros(queue, 64, dtype)
        cl.Kernel(program, name)(queue, (64,), None, a.data)

    @pytest.fixture
    def raced():
        launch("race")

    def test_race(): launch("race")
    def test_clean(): launch("fine")
    def test_race_again(): launch("race")
    def test_in_fixture(raced): pass
    def test_dtype(): launch("fine", dtype=np.float32)
    def test_built_in_parallel(): launch("race", clamber.build_all(context, [SOURCE])[0])
    def test_own_algorithms(): assert clamber.sum(cl.array.zeros(queue, 9, "i4") + 1) == 9

    def test_child():
        script = "import test_suite; test_suite.launch('race'); test_suite.queue.finish()"
        subprocess.run([sys.executable, "-c", script], check=True)

    def test_own_failure():
        launch("race")
        assert 1 == 2

    @pytest.mark.xfail(strict=True)
    def test_expected(): launch("race")
"""


def pytest_in(workdir, *options, status):
    printed = workdir.run("pytest", "-v", "--tb=short", *options, status=status)
    return printed, set(re.findall(r"^FAILED \S+::test_(\w+)", printed, re.MULTILINE))


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_each_faulty_test_fails_with_its_finding(workdir, options):
    workdir.write("test_suite.py", SUITE)
    printed, failed = pytest_in(workdir, "--clamber-check", *options, status=1)
    racing = {"race", "race_again", "in_fixture", "built_in_parallel", "child"}
    assert failed == racing | {"dtype", "own_failure"}, printed
    assert "2 passed, 1 xfailed" in printed
    assert printed.count("a[get_global_id(0) / 2] = get_global_id(0);") >= 6
    assert re.search(r"--> test_suite.py:\d+:35", printed), printed
    assert "test_race_again at test_suite.py:" in printed
    assert "error[host-mismatch]" in printed
    assert "assert 1 == 2" in printed


def test_nothing_is_checked_without_the_option(workdir):
    workdir.write("test_suite.py", SUITE)
    printed, _ = pytest_in(workdir, "-k", "race", status=0)
    assert "clamber check" not in printed


def test_a_clean_run_counts_its_launches(workdir):
    workdir.write("test_suite.py", SUITE)
    workdir.write("pytest.ini", "[pytest]\naddopts = --clamber-check\n")
    printed, _ = pytest_in(workdir, "-k", "clean", status=0)
    assert "no findings; 1 launch checked" in printed


def test_a_dump_gets_its_directory(workdir):
    workdir.write("test_suite.py", SUITE)
    workdir.environment["CLAMBER_CHECK_DUMP"] = "new/dump"
    pytest_in(workdir, "--clamber-check", "-k", "race_again", status=1)
    assert list(workdir.path.glob("new/dump/race-*.cl"))


def test_suppressions(workdir):
    workdir.write("test_suite.py", SUITE)
    options = ["--clamber-check", "--clamber-suppressions", "known.txt", "-k", "race"]
    printed, _ = pytest_in(workdir, *options, status=4)
    assert "known.txt" in printed
    workdir.write("known.txt", "version 1\ndata-race kernel=race\n")
    pytest_in(workdir, *options, status=0)


def test_a_gap_exits_67_unless_it_is_accepted(workdir):
    workdir.write(
        "test_suite.py",
        SUITE
        + """
    def test_gap():
        source = "int down(int n) { return n > 9 ? down(n - 1) : 0; }"
        source += "kernel void deep(global int *a) { a[get_global_id(0)] = down(3); }"
        launch("deep", cl.Program(context, source).build())
        """,
    )
    workdir.write("known.txt", "unchecked kernel=deep")
    options = ["--clamber-check", "-k", "gap"]
    for workers in ("0", "2"):
        printed, _ = pytest_in(workdir, *options, "-n", workers, status=67)
        assert "unchecked: `deep` (1 launch)" in printed
    pytest_in(workdir, *options, "--clamber-allow-unchecked", status=0)
    pytest_in(workdir, *options, "--clamber-suppressions", "known.txt", status=0)


def test_a_child_without_the_layer_is_a_gap(workdir):
    workdir.write(
        "test_suite.py",
        """
        import os, subprocess, sys

        def test_child():
            cleared = {k: v for k, v in os.environ.items() if "LAYERS" not in k}
            subprocess.run([sys.executable, "opened.py"], env=cleared, check=True)
        """,
    )
    printed, _ = pytest_in(workdir, "--clamber-check", status=67)
    assert "loaded an OpenCL driver without" in printed


def test_a_workers_expected_failure_does_not_fail_the_run(workdir):
    workdir.write("test_suite.py", SUITE)
    printed, _ = pytest_in(
        workdir, "--clamber-check", "-n", "2", "-k", "expected", status=0
    )
    assert "1 launch checked" in printed


def test_a_finding_outside_any_test_fails_the_run(workdir):
    workdir.write("test_suite.py", SUITE + "\n    launch('race')\n")
    printed, failed = pytest_in(workdir, "--clamber-check", "-k", "clean", status=1)
    assert not failed
    assert re.search(r"Outside any test:\nerror\[data-race\]", printed), printed


def test_under_the_command_as_well(workdir):
    workdir.write("test_suite.py", SUITE)
    command = ["pytest", "--clamber-check", "-k", "again or clean"]
    printed = workdir.run("clamber", "check", "--", *command, status=66)
    assert "1 failed, 1 passed" in printed
