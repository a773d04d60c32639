"""`SymbolicRegressor` in one process."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from clamber import SymbolicRegressor


@parametrize_with_checks([SymbolicRegressor(generations=10, population=256)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_scikit_learns_check_of_column_names():
    estimator = SymbolicRegressor(generations=2)
    check_dataframe_column_names_consistency("SymbolicRegressor", estimator)


@pytest.fixture(scope="module")
def frame():
    values = np.random.default_rng(1).uniform(1, 3, (200, 4))
    return pd.DataFrame(
        values, columns=["mass (kg)", "lambda", "__import__('os')", "E"]
    )


def law(frame):
    return 0.5 * frame["mass (kg)"] * frame["lambda"] ** 2 + frame["E"]


@pytest.fixture(scope="module")
def fitted(frame):
    return SymbolicRegressor(random_state=0).fit(frame, law(frame))


def test_it_recovers_a_law_over_the_columns_names(fitted, frame):
    assert_allclose(fitted.predict(frame * 2), law(frame * 2), rtol=1e-6)
    symbols = {name: sympy.Symbol(name) for name in frame}
    assert sympy.nsimplify(fitted.sympy() - law(symbols), tolerance=1e-6).equals(0)


def test_each_entry_of_the_front_predicts_as_its_sympy_does(fitted, frame):
    sizes = [entry["size"] for entry in fitted.front_]
    assert sizes == sorted(set(sizes))
    assert fitted.front_[fitted.best_index_]["formula"] == fitted.formula_
    symbols = [sympy.Symbol(name) for name in frame]
    for index in range(len(sizes)):
        function = sympy.lambdify(symbols, fitted.sympy(index), dummify=True)
        assert_allclose(fitted.predict(frame, index), function(*frame.to_numpy().T))


def test_a_pickle_predicts_without_a_driver(fitted, frame, workdir):
    (workdir.path / "model.pickle").write_bytes(pickle.dumps((fitted, frame)))
    script = """
        import pickle
        model, frame = pickle.load(open("model.pickle", "rb"))
        print(model.predict(frame).tolist())
        assert "libOpenCL" not in open("/proc/self/maps").read()
    """
    assert workdir.python(script).strip() == str(fitted.predict(frame).tolist())


def test_the_command_reads_the_model(fitted, frame, workdir):
    workdir.write("model.json", fitted.model_)
    frame.to_csv(workdir.path / "rows.csv", index=False)
    workdir.run("clamber", "predict", "model.json", "rows.csv", "-o", "out.csv")
    assert_allclose(pd.read_csv(workdir.path / "out.csv").iloc[:, -1], law(frame), 1e-6)


def test_a_pickle_of_the_first_release_opens():
    stored = Path(__file__).with_name("stored") / "regressor-1.pickle"
    model = pickle.loads(stored.read_bytes())
    rows = pd.DataFrame({"width": [2.0, 10.0], "height (m)": [3.0, 0.5]})
    assert_allclose(model.predict(rows), [7, 6])
    assert model.get_params() == SymbolicRegressor(random_state=0).get_params()


def test_a_seed_repeats_a_search(rng):
    X, y = rng.random((60, 2)), rng.random(60)
    models = [
        SymbolicRegressor(generations=5, random_state=seed).fit(X, y).model_
        for seed in (1, 1, 2)
    ]
    assert models[0] == models[1] != models[2]


def test_it_works_in_a_pipeline_and_on_a_queue(frame, queue):
    estimator = SymbolicRegressor(generations=40, random_state=0, device=queue)
    pipeline = make_pipeline(StandardScaler(), estimator)
    assert cross_val_score(pipeline, frame, law(frame), cv=2).min() > 0.9
    assert clone(estimator).device is queue
    assert pickle.loads(pickle.dumps(estimator)).device is None


def test_rows_without_weight_are_ignored(rng):
    X = rng.random((80, 1))
    is_sound = np.arange(80) % 4 > 0
    y = np.where(is_sound, 3 * X[:, 0], 100)
    model = SymbolicRegressor(random_state=0).fit(X, y, is_sound)
    assert_allclose(model.predict([[2.0]]), [6])


def test_copies_of_a_row_never_judge_its_fit(rng):
    X, y = np.repeat(np.arange(20.0), 10)[:, None], np.repeat(rng.random(20), 10)
    model = SymbolicRegressor(generations=30, random_state=0).fit(X, y)
    assert max(entry["validation_r2"] for entry in model.front_) < 0.5
    assert SymbolicRegressor().fit(X[:20], y[:20]).n_iter_ == 0


@pytest.mark.parametrize(("loss", "constant"), [("squared", 4), ("absolute", 2)])
def test_constant_inputs_give_the_best_constant(loss, constant):
    model = SymbolicRegressor(loss=loss).fit(np.ones((3, 2)), [1, 2, 9])
    assert_array_equal(model.predict([[5, 5]]), [constant])


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"operators": ["sinh"]}, "sinh"),
        ({"loss": "huber"}, "huber"),
        ({"max_size": 10**30}, "250"),
        ({"population": 10**30}, "population"),
        ({"generations": 0}, "generations"),
        ({"max_time": -1}, "max_time"),
        ({"validation_fraction": 1}, "validation_fraction"),
        ({"device": "no such"}, "no such"),
    ],
)
def test_refusals_leave_no_model(frame, fitted, parameters, cause):
    estimator = pickle.loads(pickle.dumps(fitted)).set_params(**parameters)
    with pytest.raises(ValueError, match=cause):
        estimator.fit(frame, law(frame))
    with pytest.raises(NotFittedError):
        estimator.predict(frame)


def test_pyopencl_arrays_give_what_numpys_do(rng, up):
    X = rng.random((50, 2))
    y, model = X[:, 0] ** 3, SymbolicRegressor(generations=3, random_state=0)
    wanted = model.fit(X, y).predict(X)
    assert_array_equal(model.fit(up(X), up(y)).predict(up(X)), wanted)
