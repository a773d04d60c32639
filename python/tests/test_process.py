"""Threads, signals, forks and the end of the process."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clamber


def test_the_gil_is_released_while_the_device_is_awaited(workdir):
    # The sum cannot end until another Python thread has run.
    workdir.python("""
        import threading
        import numpy as np, pyopencl as cl, pyopencl.array
        import clamber
        from opened import context, queue

        array = cl.array.to_device(queue, np.ones(100))
        clamber.sum(array)
        gate = cl.UserEvent(context)
        array.add_event(gate)
        complete = cl.command_execution_status.COMPLETE
        threading.Timer(0.5, gate.set_status, [complete]).start()
        assert clamber.sum(array) == 100
    """)


def test_other_threads_run_during_a_fit(rng):
    ticks, stop = [], threading.Event()
    estimator = clamber.SymbolicRegressor(max_time=1)
    X, y = rng.random((100, 2)), rng.random(100)

    def tick():
        while not stop.wait(0.001):
            frame = sys._current_frames()[threading.main_thread().ident]
            ticks.append(frame.f_code.co_name)

    thread = threading.Thread(target=tick)
    thread.start()
    estimator.fit(X, y)
    stop.set()
    thread.join()
    assert ticks.count("fit") > 20


def test_threads_share_a_device_and_an_index(rng):
    points = rng.random((2000, 3), np.float32)
    index = clamber.KnnIndex(points)

    def work(start):
        rows = np.arange(start, 2000, 8)
        assert_array_equal(index.query(points[rows])[1], rows)
        assert_array_equal(clamber.sort(rows[::-1]), rows)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(work, range(8)))


# Each would take far longer than any test is given.
ENDLESS = {
    "fit": "model.set_params(generations=10**9).fit(X[:200, :3], X[:200, 3])",
    "query": "index.query(np.broadcast_to(X[0], (10**8, 200)))",
    "build_all": "clamber.build_all(context, [f'{KERNEL} // {X[0, 0]} {n}' for n in range(10**5)])",
}


@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_interrupts_and_leaves_clamber_usable(workdir, call):
    script = f"""
        import signal, sys, threading, time
        import numpy as np
        import clamber
        from opened import context

        signal.signal(signal.SIGINT, signal.default_int_handler)
        KERNEL = "kernel void k(global int *a) {{ *a = 1; }}"
        X = np.random.random((20_000, 200)).astype("f4")
        index = clamber.KnnIndex(X)
        model = clamber.SymbolicRegressor(generations=1).fit(X[:200, :3], X[:200, 3])

        def announce(main=threading.get_ident()):
            # The call is under way once the main thread has often been seen inside it.
            seen = 0
            while seen < 50:
                time.sleep(0.01)
                seen += sys._current_frames()[main].f_globals["__name__"].startswith("clamber")
            print("ready", flush=True)

        try:
            threading.Thread(target=announce, daemon=True).start()
            {ENDLESS[call]}
        except KeyboardInterrupt:
            assert index.query(X[5]) == (0, 5)
            assert model.predict(X[:7, :3]).shape == (7,)
            assert len(clamber.build_all(context, [KERNEL])) == 1
            print("interrupted")
    """
    workdir.write("script.py", script)
    process = workdir.start(sys.executable, "script.py")
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    assert workdir.finish(process).endswith("interrupted\n")


def test_a_fork_gets_an_error_and_can_still_predict(workdir):
    workdir.python("""
        import ctypes, os, sys
        import numpy as np, pytest
        import clamber
        from opened import context, queue

        X = np.random.default_rng(0).random((50, 2))
        index, graph = clamber.KnnIndex(X), clamber.Graph(np.eye(2))
        model = clamber.SymbolicRegressor(generations=2).fit(X, X[:, 0] ** 3)
        rows = np.tile(X, (10_000, 1))
        wanted = model.predict(rows)
        clamber.build_all(context, ["kernel void k() {}"])
        if (child := os.fork()) == 0:
            assert (model.predict(rows) == wanted).all()
            for call in [
                lambda: clamber.sum(X),
                lambda: index.query(X),
                lambda: graph.bfs(0),
                lambda: graph.shortest_path(0, 1),
                lambda: model.fit(X, X[:, 1]),
                lambda: clamber.build_all(context, [""]),
            ]:
                pytest.raises(clamber.Error, call).match("fork.*spawn")
            del index, graph
            # NVIDIA's driver crashes if PyOpenCL releases what it inherited.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object((context, queue)))
            sys.exit(7)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status == 7, status
        assert index.query(X[3]) == (0, 3)
        assert len(clamber.build_all(context, [f"kernel void k{os.getpid()}() {{}}"])) == 1
    """)


@pytest.mark.parametrize(
    ("before", "outcome"),
    [
        ("import clamber", "6"),
        ("import clamber, opened", "this process is a fork"),
        ("import opened", "this process is a fork"),
    ],
)
def test_a_fork_is_refused_only_after_a_use_of_opencl(workdir, before, outcome):
    printed = workdir.python(f"""
        import multiprocessing
        {before}

        def work():
            import clamber
            try:
                return clamber.sum([1, 2, 3])
            except clamber.Error as error:
                return error

        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(work))
    """)
    assert printed.splitlines()[-1].startswith(outcome)


def test_the_process_ends_cleanly_with_work_queued(workdir):
    printed = workdir.python("""
        import numpy as np, pyopencl.array
        import clamber
        from opened import queue

        clamber.sort(pyopencl.array.to_device(queue, np.random.random(1_000_000)))
    """)
    assert printed == ""
