"""Posteriors as a result shows them."""

from collections.abc import Iterable, Sequence
from typing import Any

from metaopt import Result, csv_text
from metaopt_problems.mpe.network import Network

MOST_LISTED = 12  # variables, and states of each
MOST_DOUBTS = 5
TIE = 1e-9

type Posterior = dict[Any, dict[Any, float]]
"""By variable and state, the probability given the evidence."""


def by_name(network: Network, variables: Iterable[int], chances: Iterable[Sequence[float]]) -> Posterior:
    """The probabilities of some variables' states, under their names."""
    return {
        network.names[variable]: dict(zip(network.states[variable], row, strict=True))
        for variable, row in zip(variables, chances, strict=True)
    }


def add_posteriors(result: Result, posterior: Posterior, is_query: bool) -> None:
    """Put the posteriors into a result, and point out each reported state that is not its variable's likeliest."""
    assert result.solution is not None
    reported = {name: posterior[name][state] for name, state in result.solution.items()}
    unlikely = [name for name in reported if reported[name] < max(posterior[name].values()) - TIE]
    unlikely.sort(key=reported.__getitem__)
    result.details["posterior"] = posterior
    result.details["unlikely"] = unlikely
    rows = ([name, state, chance] for name, states in posterior.items() for state, chance in states.items())
    result.files["posteriors.csv"] = csv_text(["variable", "state", "probability"], rows)

    if is_query:
        for name in list(posterior)[:MOST_LISTED]:
            listed = ", ".join(f"{state} {posterior[name][state]:.3g}" for state in _likeliest(posterior[name]))
            result.notes.append(f"The posterior of {name}: {listed}.")
    for name in unlikely[:MOST_DOUBTS]:
        rival = _likeliest(posterior[name])[0]
        result.notes.append(
            f"{name} = {result.solution[name]} is unlikely by itself: "
            f"its posterior is {reported[name]:.3g}, and that of {rival} is {posterior[name][rival]:.3g}."
        )
    if len(unlikely) > MOST_DOUBTS:
        result.notes.append(f"The same holds for {len(unlikely) - MOST_DOUBTS:,} more; posteriors.csv has them all.")
    if unlikely and not is_query:
        result.notes.append("An explanation fixes every variable. For a diagnosis of a few, list them under `query`.")


def _likeliest(chances: dict[Any, float]) -> list[Any]:
    return sorted(chances, key=chances.__getitem__, reverse=True)[:MOST_LISTED]
