"""Symbolic regression as a scikit-learn estimator."""

from __future__ import annotations

import json
import math
import numbers
import re
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _frames, _native
from ._arrays import whole_number
from ._devices import Selector
from ._estimator import Estimator, host_numbers
from ._islands import Job, Settings, search_on
from ._table import Floats, Table, weighted_rows

_USUAL_GENERATIONS = 200
# Above every limit of the search, which refuses with its own numbers.
_HUGE = 2**62


def _count(value: Any, name: str) -> int:
    return min(whole_number(value, name, least=1), _HUGE)


def _optional_count(value: Any, name: str) -> int | None:
    return None if value is None else _count(value, name)


def _weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(rows, sample_weight)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, for {rows} rows")
    if weights.min() < 0:
        raise ValueError("sample_weight has a negative weight")
    if weights.max() == 0:
        raise ValueError("every weight in sample_weight is zero")
    return weights


class SymbolicRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Finds short formulas that predict a target, by genetic programming on a device.

    Parameters
    ----------
    generations : int, optional
        When to stop. The default is 200, or no limit if there is a `max_time`.
        A search also stops once it has an exact fit.
    max_time : float, optional
        The most seconds to search for. The result then depends on the machine's speed.
    operators : list of str, optional
        Some of + - * / ^ sin cos exp log sqrt square tanh abs. The default is all.
        Whatever these are, a formula may be scaled and shifted.
    loss : {"squared", "absolute"}, default="squared"
        The error whose mean is minimised.
    max_size : int, default=60
        The most operators, variables and constants in a formula, up to 250.
    population : int, optional
        The formulas bred in each generation. The default suits the device.
    islands : int, optional
        How many islands share the population.
    validation_fraction : float, default=0.15
        The share of the rows that is held out to choose among the formulas.
    random_state : int or RandomState, optional
        With an integer and no `max_time`, a device gives the same result each time.
    device : int, str or pyopencl.CommandQueue, optional
        Where to search. Predictions need no device.
    executor : concurrent.futures.Executor, optional
        Runs the islands as `n_tasks` tasks, which exchange their best formulas about
        ten times. Clones share the executor, and pickles leave it out.
    n_tasks : int, default=4
        With an executor, how many tasks there are. Each has the full `population`.

    Attributes
    ----------
    model_ : str
        The model as versioned JSON, which `clamber predict` reads.
    n_iter_ : int
        The generations that were run.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of str
        Their names, if `X` had any. Otherwise formulas call them x0, x1 and so on.
    """

    # Pickles name this module, so it must be one that every release has.
    __module__ = "clamber"

    def __init__(
        self,
        *,
        generations: int | None = None,
        max_time: float | None = None,
        operators: Sequence[str] | None = None,
        loss: str = "squared",
        max_size: int = 60,
        population: int | None = None,
        islands: int | None = None,
        validation_fraction: float = 0.15,
        random_state: int | np.random.RandomState | None = None,
        device: Selector = None,
        executor: Executor | None = None,
        n_tasks: int = 4,
    ) -> None:
        self.generations = generations
        self.max_time = max_time
        self.operators = operators
        self.loss = loss
        self.max_size = max_size
        self.population = population
        self.islands = islands
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.device = device
        self.executor = executor
        self.n_tasks = n_tasks

    def _limits(self) -> tuple[int, float]:
        generations = _optional_count(self.generations, "generations")
        seconds: Any = self.max_time
        if seconds is None:
            return generations or _USUAL_GENERATIONS, math.inf
        is_number = isinstance(seconds, numbers.Real) and not isinstance(
            seconds, np.timedelta64
        )
        if not (is_number and 0 < float(seconds) < math.inf):
            raise ValueError(f"max_time must be some seconds above 0, not {seconds!r}")
        return generations or _HUGE, float(seconds)

    def _settings(self) -> Settings:
        seed: Any = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        operators = self.operators
        if isinstance(operators, str):
            operators = re.findall(r"[^\s,]+", operators)
        share: Any = self.validation_fraction
        if not (isinstance(share, numbers.Real) and 0 <= float(share) < 1):
            raise ValueError(
                f"validation_fraction must be from 0 to below 1: {share!r}"
            )
        if self.loss not in ("squared", "absolute"):
            raise ValueError(f'loss must be "squared" or "absolute", not {self.loss!r}')
        return Settings(
            seed=whole_number(seed, "random_state", least=0) % 2**64,
            operators=None if operators is None else [str(it) for it in operators],
            loss=self.loss,
            max_size=_count(self.max_size, "max_size"),
            population=_optional_count(self.population, "population"),
            islands=_optional_count(self.islands, "islands"),
            validation_share=float(share),
        )

    def _table(self, X: Any, y: Any, sample_weight: Any) -> Table:
        target_name = getattr(y, "name", None)
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self._labels = _frames.column_labels(X)
        numbered = [f"x{column}" for column in range(inputs.shape[1])]
        return Table(
            list(getattr(self, "feature_names_in_", numbered)),
            target_name if isinstance(target_name, str) else "y",
            *weighted_rows(inputs, target, _weights(sample_weight, len(target))),
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> SymbolicRegressor:
        """Searches for formulas over the columns of `X` that predict `y`.

        `sample_weight` weights each row's error.
        After Ctrl-C the estimator has the best so far, unless it ran on an executor.
        """
        # The columns are about to change, so a failed fit must not leave an old model.
        self.__dict__.pop("model_", None)
        limits, settings = self._limits(), self._settings()
        table = self._table(*host_numbers(X=X, y=y, sample_weight=sample_weight))
        job = Job(table, settings, self.device)
        if table.is_trivial():
            constant = table.best_constant(self.loss)
            self.model_ = _native.constant_model(table, settings, constant)
            self.n_iter_ = 0
        elif self.executor is not None:
            if isinstance(self.executor, type) or not hasattr(self.executor, "submit"):
                raise TypeError(
                    f"executor must be an object with a submit method: {self.executor!r}"
                )
            tasks = _count(self.n_tasks, "n_tasks")
            self.model_, self.n_iter_ = search_on(self.executor, tasks, job, *limits)
        else:
            search = job.start()
            try:
                search.advance(*limits)
            finally:
                if search.generations:
                    self.model_, self.n_iter_ = search.model(), search.generations
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _model(self) -> _native.Model:
        check_is_fitted(self)
        return _native.Model(self.model_)

    def _entry(self, index: int | None) -> tuple[_native.Model, int]:
        model = self._model()
        if index is None:
            return model, model.best_index
        if not -len(model) <= index < len(model):
            raise IndexError(
                f"index is {index}, but the front has {len(model)} entries"
            )
        return model, index % len(model)

    def predict(self, X: Any, index: int | None = None) -> NDArray[np.float64]:
        """The values of the best formula, or of entry `index` of `front_`.

        Where a formula has no value, as for the root of a negative number, it is NaN.
        """
        model, index = self._entry(index)
        inputs = self._fitted_columns(X)
        used = {
            at: np.require(inputs[:, at], None, ["C", "A"]) for at in model.reads(index)
        }
        return model.predict(index, used, len(inputs))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of the best formula."""
        return float(
            super().score(*host_numbers(X=X, y=y, sample_weight=sample_weight))
        )

    @property
    def best_index_(self) -> int:
        """Which entry of `front_` the held-out rows chose."""
        return self._model().best_index

    @property
    def formula_(self) -> str:
        """The best formula, as a Python expression."""
        return self.export("python")

    @property
    def front_(self) -> list[dict[str, Any]]:
        """The best formula of each size, from the smallest; a DataFrame can show it.

        Each has `formula`, `size`, `train_r2` and `validation_r2`, which may be None.
        """
        check_is_fitted(self)
        return [
            {
                "formula": entry["formula"],
                "size": len(entry["nodes"]),
                "train_r2": entry["train"]["r2"],
                "validation_r2": entry["validation"] and entry["validation"]["r2"],
            }
            for entry in json.loads(self._model().to_json())["front"]
        ]

    def export(self, notation: str, index: int | None = None) -> str:
        """A formula in "python", "latex", "c" or "opencl"."""
        model, index = self._entry(index)
        return model.export(index, notation)

    def sympy(self, index: int | None = None) -> Any:
        """A formula as a SymPy expression, whose symbols have the columns' names."""
        import sympy

        model, index = self._entry(index)
        symbols = {symbol: sympy.Symbol(name) for symbol, name in model.symbols}
        return sympy.sympify(model.export(index, "python"), locals=symbols)

    def _shared(self) -> dict[str, Any]:
        return super()._shared() | {"executor": self.executor}
