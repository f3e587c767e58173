"""Errors on held-out rows, beside those of simpler models on the same splits."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaopt import Floats
from metaopt_problems.elm.network import Scaling
from metaopt_problems.elm.predictor import Predictor, Tuned
from metaopt_problems.elm.samples import Samples
from metaopt_problems.elm.tuning import PAPER_NEURONS, Method
from metaopt_problems.threads import one_thread

LEVEL = 0.95
MOST_BASELINE_ROWS = 10_000  # an SVM's time grows faster than the square of its rows
LABELS = {
    "tuned": "tuned ELM",
    "untuned": "untuned ELM",
    "mean": "mean predictor",
    "majority": "commonest class",
    "plain_elm": "plain ELM",
    "bp": "BP network",
    "svm": "SVM",
}
HEADINGS = {"rmse": "RMSE", "mae": "MAE", "mape": "MAPE %", "error_rate": "wrong %"}

type Errors = dict[str, dict[str, float | None]]
"""For each model, its error by each measure."""


@dataclass(frozen=True)
class Trial:
    """What each model predicted for rows that it had not seen."""

    measured: Floats
    predicted: dict[str, Floats]
    limits: Floats | None  # the tuned model's intervals, as two columns; none for classes

    @classmethod
    def run(cls, tuned: Tuned, train: Samples, test: Samples, baselines: bool, seed: int) -> Trial:
        """Fit the tuned model and its rivals to `train`, and predict `test`."""
        predictor = Predictor.fit(tuned, train)
        tuning, _ = tuned[0]
        with one_thread():
            untuned = _decide(tuning.network(tuning.untuned, train).outputs(test.x))
            others = _paper_baselines(train, test, seed) if baselines else {}
        if train.classes:
            commonest = np.full(len(test), float(np.bincount(train.y.astype(np.intp)).argmax()))
            predicted = {"tuned": predictor.predict(test.x), "untuned": untuned, "majority": commonest}
            return cls(test.y, predicted | others, None)
        centre, *limits = predictor.interval(test.x, LEVEL)
        mean = np.full(len(test), train.y.mean())
        return cls(test.y, {"tuned": centre, "untuned": untuned, "mean": mean} | others, np.column_stack(limits))

    @classmethod
    def pooled(cls, trials: list[Trial]) -> Trial:
        """One trial with the rows of all."""
        predicted = {name: np.concatenate([trial.predicted[name] for trial in trials]) for name in trials[0].predicted}
        limits = [trial.limits for trial in trials if trial.limits is not None]
        measured = np.concatenate([trial.measured for trial in trials])
        return cls(measured, predicted, np.vstack(limits) if limits else None)

    def errors(self) -> Errors:
        """The errors of each model, and the coverage of the tuned one's intervals."""
        if self.limits is None:
            return {
                name: {"error_rate": 100 * float((each != self.measured).mean())}
                for name, each in self.predicted.items()
            }
        errors = {name: regression_errors(self.measured, each) for name, each in self.predicted.items()}
        lower, upper = self.limits.T
        errors["tuned"]["coverage"] = float(((lower <= self.measured) & (self.measured <= upper)).mean())
        return errors


def regression_errors(measured: Floats, predicted: Floats) -> dict[str, float | None]:
    """Eq. 18. A percentage of zero does not exist, so MAPE is None if a measurement is zero."""
    error = np.abs(predicted - measured)
    mape = 100 * float((error / np.abs(measured)).mean()) if measured.all() else None
    return {"rmse": float(np.sqrt(np.square(error).mean())), "mae": float(error.mean()), "mape": mape}


def cross_validated(trials: list[Trial]) -> Errors:
    """The errors over all folds, with the standard deviation of the first measure between folds as `spread`."""
    errors = Trial.pooled(trials).errors()
    by_fold = [trial.errors() for trial in trials]
    for name, measures in errors.items():
        measures["spread"] = float(np.std([_headline(fold[name]) for fold in by_fold], ddof=1))
    return errors


def unbeaten(errors: Errors) -> list[str]:
    """The models that did at least as well as the tuned one."""
    return [name for name in errors if name != "tuned" and _headline(errors[name]) <= _headline(errors["tuned"])]


def error_lines(title: str, errors: Errors) -> list[str]:
    """A small table, and the plain truth about it."""
    measures = [measure for measure in HEADINGS if errors["tuned"].get(measure) is not None]
    lines = [title, " " * 18 + "".join(f"{HEADINGS[measure]:>11}" for measure in measures)]
    for name, own in errors.items():
        spread = f"   ({HEADINGS[measures[0]]} varies by {own['spread']:.3g} between folds)" if "spread" in own else ""
        lines.append(f"  {LABELS[name]:16}" + "".join(f"{own[measure]:11.4g}" for measure in measures) + spread)
    rivals = unbeaten(errors)
    if rivals:
        lines.append(f"  Tuning did not beat the {' or the '.join(LABELS[name] for name in rivals)} here.")
    return lines


def _headline(measures: dict[str, float | None]) -> float:
    return next(iter(measures.values())) or 0.0


def _decide(outputs: Floats) -> Floats:
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs.argmax(axis=1).astype(float)


def _paper_baselines(train: Samples, test: Samples, seed: int) -> dict[str, Floats]:
    """Table 2's rivals: a random ELM of 30 neurons with the pseudo-inverse, a BP network and an SVM."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.svm import SVC, SVR

    train = train.without_group_input()
    x = test.without_group_input().x
    (plain,) = Method(tune="weights", fitness="training-error").tunings(train, seed)
    predicted = {"plain_elm": _decide(plain.network(plain.untuned, train).outputs(x))}
    train = train[np.random.default_rng(seed).permutation(len(train))[:MOST_BASELINE_ROWS]]
    scaling = Scaling.learn(train, log=False)
    bp: dict[str, Any] = {
        "hidden_layer_sizes": (PAPER_NEURONS,),
        "activation": "logistic",
        "solver": "lbfgs",
        "random_state": seed,
    }
    is_choice = train.classes and np.ptp(train.y)
    models = {"bp": MLPClassifier(**bp), "svm": SVC()} if is_choice else {"bp": MLPRegressor(**bp), "svm": SVR()}
    targets = train.y if train.classes else scaling.targets(train.y)
    for name, model in models.items():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            outputs = model.fit(scaling.inputs(train.x), targets).predict(scaling.inputs(x))
        predicted[name] = outputs.round() if train.classes else scaling.outputs(outputs)
    return predicted
