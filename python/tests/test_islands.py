"""`SymbolicRegressor` on executors."""

import multiprocessing
import pickle
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from sklearn.base import clone

from clamber import SymbolicRegressor, _islands

X = np.random.default_rng(3).uniform(1, 3, (150, 3))
# The noise keeps a search from ending early.
Y = X[:, 0] * np.sin(X[:, 1]) + X[:, 2] + np.random.default_rng(4).normal(0, 0.02, 150)


def fit(executor, **parameters):
    usual = {"generations": 50, "population": 512, "random_state": 0, "n_tasks": 3}
    return SymbolicRegressor(executor=executor, **usual | parameters).fit(X, Y)


@pytest.fixture(scope="module")
def on_threads():
    with ThreadPoolExecutor(2) as executor:
        return fit(executor)


def test_threads_find_the_law(on_threads):
    assert on_threads.score(X, Y) > 0.99
    assert on_threads.n_iter_ == 50


def test_processes_give_the_same_model(on_threads):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert fit(executor).model_ == on_threads.model_


def test_a_dask_cluster_gives_the_same_model(on_threads):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        assert fit(client.get_executor()).model_ == on_threads.model_


def test_tasks_differ_and_exchange_formulas(monkeypatch):
    calls, advance = [], _islands._advance

    def watched(job, group, migrants, *limits):
        calls.append(migrants)
        return advance(job, group, migrants, *limits)

    monkeypatch.setattr(_islands, "_advance", watched)
    with ThreadPoolExecutor(1) as executor:
        fit(executor)
    assert [len(set(migrants)) for migrants in calls] == [0] * 3 + [2] * 6


def test_a_time_limit_ends_the_search():
    with ThreadPoolExecutor(2) as executor:
        assert fit(executor, generations=None, max_time=0.2).n_iter_ >= 1


def test_clones_share_the_executor_and_pickles_drop_it(on_threads):
    assert clone(on_threads).executor is on_threads.executor
    copy = pickle.loads(pickle.dumps(on_threads))
    assert (copy.executor, copy.model_) == (None, on_threads.model_)


def test_a_workers_error_reaches_the_caller():
    with ThreadPoolExecutor(2) as executor, pytest.raises(ValueError, match="no such"):
        fit(executor, device="no such")


def test_an_interrupted_fit_frees_its_threads():
    started = []

    class Interrupted(ThreadPoolExecutor):
        def submit(self, *task):
            if started:
                raise KeyboardInterrupt
            started.append(super().submit(*task))
            while not started[0].running():
                time.sleep(0.01)
            return started[0]

    with Interrupted(1) as executor, pytest.raises(KeyboardInterrupt):
        fit(executor, generations=100_000)
    assert started[0].result().generations < 10_000
