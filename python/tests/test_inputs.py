"""Masks, missing values, times, large integers and labels, in every function."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

import clamber
from clamber import SymbolicRegressor

X = np.random.default_rng(2).uniform(1, 3, (4, 2))
Y = X[:, 0] * X[:, 1]
DAYS = pd.date_range("2020-01-01", periods=4)


def beside(column):
    """A table of four rows, with `column` as its second."""
    if np.ma.isMaskedArray(column):
        return np.ma.column_stack([X[:, 0], column])
    if isinstance(column, list):
        return [[0.5, value] for value in column]
    return pd.DataFrame({0: X[:, 0], 1: column})


def constant():
    return SymbolicRegressor().fit(X, np.ones(4))


IN_DOUBLES = {
    "sum of a table": lambda it: clamber.sum(beside(it)),
    "points": lambda it: clamber.KnnIndex(beside(it)),
    "queries": lambda it: clamber.KnnIndex(X).query(beside(it)),
    "fit X": lambda it: SymbolicRegressor().fit(beside(it), Y),
    "fit y": lambda it: SymbolicRegressor().fit(X, it),
    "fit weights": lambda it: SymbolicRegressor().fit(X, Y, it),
    "predict": lambda it: constant().predict(beside(it)),
    "score X": lambda it: constant().score(beside(it), Y),
    "score y": lambda it: constant().score(X, it),
    "score weights": lambda it: constant().score(X, Y, it),
}
CALLS = IN_DOUBLES | {
    "sum": clamber.sum,
    "scan": clamber.scan,
    "sort": clamber.sort,
    "argsort": clamber.argsort,
    "top_k": lambda it: clamber.top_k(it, 1),
    "edges": lambda it: clamber.Graph.from_edges(beside(it), 9),
    "ids": lambda it: clamber.Graph.from_adjacency([[-1]] * 4, it),
    "source": lambda it: clamber.bfs(np.eye(9), it),
}
UNFIT = [
    ("masked", np.ma.masked_equal([1, 2, 3, 4], 2)),
    ("masked", [1.0, np.ma.masked, 3.0, 4.0]),
    ("missing", pd.Series([1, None, 3, 4], dtype="Int64")),
    ("missing", pd.array([1, None, 3, 4], dtype="Float64")),
    ("missing", pd.Series([True, None, True, True], dtype="boolean")),
    ("missing", pd.Categorical([1, None, 3, 4])),
    ("missing", [1, pd.NA, 3, 4]),
    ("unit", DAYS.to_numpy()),
    ("unit", np.arange(4).astype("m8[ns]")),
    ("unit", pd.Series(DAYS.tz_localize("UTC"))),
    ("unit", pd.Series(DAYS.to_period())),
    ("unit", pd.Categorical(DAYS)),
    ("unit", list(DAYS.date)),
    ("unit", [np.timedelta64(1, "ns")] * 4),
    ("text", pd.Categorical(["1", "2", "01", "3"])),
]


@pytest.mark.filterwarnings("ignore:.*converting a masked element")
@pytest.mark.parametrize("call", CALLS)
def test_what_is_no_number_is_refused(call):
    for cause, column in UNFIT:
        with pytest.raises(TypeError, match=cause):
            CALLS[call](column)


@pytest.mark.parametrize("call", IN_DOUBLES)
def test_integers_that_a_double_would_round_are_refused(call):
    values = [1, 2**53 + 1, 3, 4]
    for column in [
        values,
        np.array(values),
        np.array(values, np.uint64),
        np.array(values, object),
        pd.Series(values, dtype="Int64"),
        pd.Categorical(values),
    ]:
        with pytest.raises(ValueError, match=str(2**53 + 1)):
            IN_DOUBLES[call](column)


def test_large_integers_stay_exact_where_they_can():
    values = pd.Series([2**53 + 1, 2**53], dtype="Int64")
    assert clamber.sort(values).tolist() == [2**53, 2**53 + 1]
    assert clamber.sum(pd.DataFrame({"a": values, "b": [True, False]})) == 2**54 + 2
    assert constant().predict([[2**60, 1]]) == [1]


def test_masks_in_a_list_of_rows_and_records_are_refused():
    rows = list(np.ma.masked_greater(X, 2))
    for call in [clamber.KnnIndex, constant().predict]:
        with pytest.raises(TypeError, match="masked"):
            call(rows)
        with pytest.raises(TypeError, match="structured"):
            call(np.zeros((4, 2), [("x", float)]))


def test_booleans_and_categories_of_numbers_are_their_values(rng):
    frame = pd.DataFrame({"a": rng.random(40), "b": rng.random(40) < 0.5})
    frame["c"] = pd.Categorical(rng.choice([30, 10, 20], 40), [30, 10, 20])
    y, plain = frame.a > 0.4, frame.astype(float)
    model = SymbolicRegressor(generations=3, random_state=0)
    wanted = model.fit(plain, y.astype(float)).model_, model.score(plain, y + 0.0)
    for inputs in [frame, frame.convert_dtypes()]:
        assert (model.fit(inputs, y).model_, model.score(inputs, y)) == wanted
    masked = np.ma.array(y, mask=False)
    assert model.fit(frame, masked).score(frame, masked) == wanted[1]


def test_a_categorical_with_its_own_order_is_not_sorted_by_value():
    assert clamber.sort(pd.Categorical([3, 1], ordered=True)).tolist() == [1, 3]
    with pytest.raises(TypeError, match="order of its own"):
        clamber.sort(pd.Categorical([3, 1], [3, 1], ordered=True))


@pytest.mark.parametrize("labels", [["x", "y", "z"], [0, 1, 2], [7, 5, 6]])
def test_queries_are_matched_by_name(rng, labels):
    points, queries = (pd.DataFrame(rng.random((30, 3)), columns=labels) for _ in "pq")
    index, wanted = clamber.KnnIndex(points), KDTree(points).query(queries)[1]
    turned = queries.iloc[:, [1, 2, 0]]
    for same in [queries, turned, turned.rename(columns=str), queries.to_numpy()]:
        assert_array_equal(index.query(same)[1], wanted)
    assert index.query(turned.iloc[4])[1] == wanted[4]
    with pytest.raises(ValueError, match="another order"):
        index.query([queries.iloc[0], turned.iloc[4]])
    for other in [turned.set_axis([1, 2, 9], axis=1), queries.iloc[:, [0, 1, 1]]]:
        with pytest.raises(ValueError, match="matched by name"):
            index.query(other)


def test_repeated_and_absent_names_go_by_position_if_nothing_disagrees():
    points = pd.DataFrame(np.eye(3), columns=["a", "a", "b"])
    index = clamber.KnnIndex(points)
    for queries in [points, pd.DataFrame(np.eye(3))]:
        assert index.query(queries)[1].tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="matched by name"):
        index.query(points.iloc[:, ::-1])
    with pytest.raises(ValueError, match="'a'|`a`"):
        SymbolicRegressor().fit(points, [1, 2, 4])


def test_predictions_follow_labels_that_are_not_text(rng):
    frame = pd.DataFrame(rng.uniform(1, 2, (50, 2)), columns=[2020, 2021])
    y = frame[2020] / frame[2021]
    model = SymbolicRegressor(generations=20, random_state=0).fit(frame, y)
    assert_allclose(model.predict(frame[[2021, 2020]]), y, 1e-6)
    with pytest.raises(ValueError, match="matched by name"):
        model.predict(frame.set_axis([2021, 2022], axis=1))


def test_rows_in_another_order_are_refused():
    frame, y = pd.DataFrame(X), pd.Series(Y)
    for call in [SymbolicRegressor().fit, constant().score]:
        with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
            call(frame, y[::-1])
        with pytest.raises(ValueError, match=r"sample_weight\.loc\[y\.index\]"):
            call(X, y, y[::-1])
    # As after reset_index on one of them.
    assert constant().score(frame, y.set_axis([9, 2, 7, 4])) == constant().score(X, Y)
