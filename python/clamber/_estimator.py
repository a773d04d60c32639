"""What the scikit-learn estimators share."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from . import _frames
from ._arrays import on_host_as_is
from ._devices import is_portable
from ._screening import screened


def host_numbers(**arguments: Any) -> list[Any]:
    """The arguments on the host, unless scikit-learn's conversion would change them."""
    _frames.refuse_reordered_rows(**arguments)
    values = [on_host_as_is(it) for it in arguments.values()]
    for name, value in zip(arguments, values, strict=True):
        for part in screened(value, name):
            part.refuse_rounded()
    return values


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An estimator with a `device`, which clones share and pickles may leave out."""

    def _fitted_columns(self, X: Any, dtype: Any = np.float64) -> Any:
        """`X` as an array, with its columns in the order of the fit's `_labels`."""
        inputs = validate_data(self, *host_numbers(X=X), dtype=dtype, reset=False)
        # scikit-learn compares only labels that are strings.
        order = _frames.column_order(X, "X", getattr(self, "_labels", None))
        return inputs if order is None else inputs[:, order]

    def _shared(self) -> dict[str, Any]:
        """The parameters that can be neither copied nor stored."""
        return {} if is_portable(self.device) else {"device": self.device}

    def __sklearn_clone__(self) -> Any:
        portable = object.__new__(type(self))
        portable.__dict__.update(vars(self) | dict.fromkeys(self._shared()))
        return BaseEstimator.__sklearn_clone__(portable).set_params(**self._shared())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(self._shared())

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle lacks the parameters that later releases add.
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            it.name: it.default for it in parameters if it.default is not it.empty
        }
        self.__dict__.update(defaults | state)
