"""The `elm` problem's model as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from metaopt import Floats, Problem, Result, run
from metaopt_problems.elm.predictor import Predictor, solve_each
from metaopt_problems.elm.samples import Samples
from metaopt_problems.elm.tuning import Method


class _ELM(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        optimizer: Any = "auto",
        budget: Any = None,
        tune: str = "relevance",
        neurons: int | None = None,
        fitness: str = "marginal-likelihood",
        blend: bool | None = None,
        random_state: Any = None,
    ) -> None:
        self.optimizer = optimizer
        self.budget = budget
        self.tune = tune
        self.neurons = neurons
        self.fitness = fitness
        self.blend = blend
        self.random_state = random_state

    def _fit(self, x: Floats, targets: list[tuple[Floats, int]], groups: Any) -> None:
        """Tune and fit a predictor for each target, given with its number of classes."""
        method = Method.model_validate({name: getattr(self, name) for name in Method.model_fields})
        # Without a state, scikit-learn would hand over numpy's global one, which metaopt leaves alone.
        entropy = None if self.random_state is None else check_random_state(self.random_state).randint(2**31)
        rng = np.random.default_rng(entropy)
        if groups is not None:
            check_consistent_length(x, groups)
            groups = np.unique(column_or_1d(groups).astype(str), return_inverse=True)[1]
        names = tuple(getattr(self, "feature_names_in_", [f"x{index}" for index in range(x.shape[1])]))
        self.results_: list[Result] = []

        def solve(problem: Problem) -> Result:
            config = {"problem": problem, "optimizer": self.optimizer, "budget": self.budget}
            self.results_.append(run(config | {"seed": int(rng.integers(2**32))}))
            return self.results_[-1]

        self.predictors_ = []
        for y, classes in targets:
            samples = method.prepared(Samples(names, np.zeros(len(names), np.intp), x, y, classes, groups))
            tuned = solve_each(method.tunings(samples, int(rng.integers(2**32))), solve)
            self.predictors_.append(Predictor.fit(tuned, samples))

    def _inputs(self, x: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, x, reset=False, dtype=float))

    def _shaped(self, columns: Any) -> Any:
        """One column for each target, in the shape of the `y` that was fitted."""
        if self._is_flat:
            return columns[0]
        is_mixed = len({column.dtype.kind for column in columns}) > 1  # numpy would turn all of them into text
        return np.column_stack([column.astype(object) if is_mixed else column for column in columns])

    def _columns(self, x: Any, y: Any, **checks: Any) -> tuple[Floats, Any]:
        x, y = validate_data(self, x, y, dtype=float, multi_output=True, ensure_min_samples=2, **checks)
        self._is_flat = y.ndim == 1
        return x, y.reshape(len(y), -1).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class ELMRegressor(RegressorMixin, _ELM):  # type: ignore[misc]
    """An extreme learning machine for one or several numeric targets, tuned by any recipe.

    Args:
        optimizer: As a config writes it, such as `{"name": "alo", "population": 80}`.
        budget: For each search, as a config writes it, such as `{"generations": 90}`.
        tune: "relevance" tunes a number for each input; "weights" tunes every weight and bias.
        neurons: In the hidden layer; by default 1000 for "relevance" and 30 for "weights".
        fitness: "marginal-likelihood", or with `tune="weights"` also "training-error".
        blend: Whether to add networks in log-log space and for fine detail; by default, for "relevance".
        random_state: A seed or a `RandomState`.

    After `fit`, `results_` holds the result of each search.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune and fit. With `groups`, predictions and intervals are those for rows of a new group."""
        x, columns = self._columns(X, y, y_numeric=True)
        self._fit(x, [(column.astype(float), 0) for column in columns], groups)
        return self

    def predict(self, X: Any) -> Any:
        """The targets for each row of `X`, shaped like the `y` that was fitted."""
        x = self._inputs(X)
        return self._shaped([predictor.predict(x) for predictor in self.predictors_])

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Any, Any]:
        """The lower and upper limits within which a share `level` of new measurements fall."""
        x = self._inputs(X)
        _, lower, upper = zip(*(predictor.interval(x, level) for predictor in self.predictors_), strict=True)
        return self._shaped(lower), self._shaped(upper)


class ELMClassifier(ClassifierMixin, _ELM):  # type: ignore[misc]
    """An extreme learning machine for classes, with one output per class. Its parameters are `ELMRegressor`'s.

    With several targets, `classes_` and `predict_proba` give a list with one entry for each.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune and fit. With `groups`, the probabilities are calibrated for rows of a new group."""
        x, columns = self._columns(X, _with_own_types(y))
        columns = [np.array(column.tolist()) if column.dtype == object else column for column in columns]
        for column in columns:
            check_classification_targets(column)
        self._labels, indices = zip(*(np.unique(column, return_inverse=True) for column in columns), strict=True)
        if min(map(len, self._labels)) < 2:
            raise ValueError("a target has only one class, so there is nothing to tell apart")
        self._is_flat = len(columns) == 1
        self.classes_ = self._labels[0] if self._is_flat else list(self._labels)
        self._fit(x, [(index.astype(float), index.max() + 1) for index in indices], groups)
        return self

    def predict(self, X: Any) -> Any:
        """The likeliest class of each target, for each row of `X`."""
        x = self._inputs(X)
        pairs = zip(self._labels, self.predictors_, strict=True)
        return self._shaped([labels[predictor.predict(x).astype(np.intp)] for labels, predictor in pairs])

    def predict_proba(self, X: Any) -> Any:
        """A row for each row of `X`, and a column for each of `classes_`."""
        x = self._inputs(X)
        probabilities = [predictor.probabilities(x) for predictor in self.predictors_]
        return probabilities[0] if self._is_flat else probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows in which every target is predicted right."""
        check_is_fitted(self)
        if self._is_flat:
            return float(super().score(X, y, sample_weight))
        predicted = self.predict(X)
        labels = np.asarray(y, dtype=object)
        if labels.shape != predicted.shape:
            raise ValueError(f"y has shape {labels.shape}, but the predictions for X have {predicted.shape}")
        return float(np.average((predicted == labels).all(axis=1), weights=sample_weight))


def _with_own_types(y: Any) -> Any:
    """Rows such as ["long", 2] as objects, where numpy would make text of the numbers."""
    is_nested_list = isinstance(y, list | tuple) and np.ndim(y) == 2
    return np.array(y, dtype=object) if is_nested_list else y
