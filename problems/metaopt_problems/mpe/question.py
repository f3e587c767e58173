"""What every question to a network shares: its evidence, and all that is reported beside the answer."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from metaopt import Coding, Floats, Problem, Result, Solve, Space, csv_text
from metaopt.factors import AncestralPrior, FactorGraph
from metaopt_problems.mpe.evidence import Evidence, as_entry, in_words, likelihoods, observed_states
from metaopt_problems.mpe.formats.uai import result_file
from metaopt_problems.mpe.inference import Inference, Intractable
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.posteriors import add_posteriors, by_name

OVERTIME = 0.02  # the share of a time budget that concluding may add
MOST_NAMED = 12
MOST_POSTERIORS = 2000  # variables, without a query
ROUNDING = 1e-12


class Question(Problem):
    """Which states of the `query` variables, or without one of all, are the most probable together with the evidence?

    The value is log10 of that probability. `evidence` gives variables, by number, the number of their observed state
    or a tuple of likelihoods. A candidate of probability zero is infeasible.
    """

    direction = "maximize"
    constrained = True

    def __init__(
        self, network: Network, evidence: Evidence, query: Sequence[int] | None, with_posteriors: bool = True
    ) -> None:
        self.network = network
        self.evidence = evidence
        self.query = query
        self.reported = range(len(network.names)) if query is None else query
        observed = observed_states(evidence)
        variables = {network.names[at]: network.variables[at] for at in self.reported}
        fixed = {network.names[at]: network.states[at][observed[at]] for at in self.reported if at in observed}
        self.space = Space(variables, fixed)
        if network.depths is not None:
            self.ideal = float(sum(math.log10(max(weights)) for weights in likelihoods(evidence).values()))
        self._with_posteriors = with_posteriors
        self._log10_evidence: float | None = None
        self._posteriors: list[Floats] | None = None
        self._is_inferred = False
        self._sequel: Callable[[Result, Solve], None] | None = None

    def follow_with(self, sequel: Callable[[Result, Solve], None]) -> None:
        """Let `sequel` go on from where `conclude` ends."""
        self._sequel = sequel

    def prior(self, space: Space) -> Coding | None:
        """Each variable by itself, from its `plausible_states`."""
        self._infer(Inference(self.network))
        if self._posteriors is None:
            return None
        sizes = [len(posterior) for posterior in self._posteriors]
        weights = np.concatenate(self.plausible_states(self._posteriors))
        layout = FactorGraph.of(sizes, [[variable] for variable in range(len(sizes))], [np.zeros(len(weights))])
        return AncestralPrior(layout, weights, np.zeros(len(sizes), np.intp), space)

    def plausible_states(self, posteriors: list[Floats]) -> list[Floats]:
        """For each variable, the chances with which a start draws its states."""
        return posteriors

    def plain_bound(self) -> float:
        """A value that no candidate passes, known without a search: none is likelier than any one of its states."""
        if self._log10_evidence is None or self._posteriors is None:
            return self.ideal if self.ideal is not None and self.network.is_normalised else math.inf
        return self._log10_evidence + math.log10(min(posterior.max() for posterior in self._posteriors))

    def conclude(self, result: Result, solve: Solve) -> None:
        network = self.network
        result.details.setdefault("proved_optimal", False)
        result.details["evidence"] = {
            network.names[variable]: as_entry(network, variable, finding) for variable, finding in self.evidence.items()
        }
        inference = Inference(network, max(result.seconds_left, 0) + OVERTIME * result.seconds)
        if result.value is None:
            self._explain_failure(result, inference)
        else:
            self._infer(inference)
            self._add_bound(result, result.value)
            self._add_probabilities(result, result.value)
            rows = ([rank, entry["value"], *entry["solution"].values()] for rank, entry in enumerate(result.top, 1))
            header = ["rank", "log10_probability", *map(str, self.space.variables)]
            result.files["explanations.csv"] = csv_text(header, rows)
            result.files |= result_file([result.x.tolist()], self.query)
        result.notes += network.notes
        if self._sequel:
            self._sequel(result, solve)

    def _infer(self, inference: Inference) -> None:
        """Find the probability of the evidence and the posteriors, once for all the runs of a study."""
        if self._is_inferred:
            return
        is_wanted = self._with_posteriors and (self.query or len(self.reported) <= MOST_POSTERIORS)
        with suppress(Intractable):
            if self.network.is_normalised or not is_wanted:  # a smaller sum, which may fit where the other does not
                self._log10_evidence = inference.log10_probability(self.evidence)
            if is_wanted:
                posteriors, total = inference.posteriors(self.evidence, self.reported)
                self._posteriors = posteriors if total > -math.inf else None
                self._log10_evidence = total if self._log10_evidence is None else self._log10_evidence
        self._is_inferred = self._posteriors is not None or inference.deadline == math.inf

    def _add_bound(self, result: Result, value: float) -> None:
        details = result.details
        if result.stopped_by == "exhausted":
            details["proved_optimal"] = details["top_exact"] = True
        elif "upper_bound" not in details:
            details["upper_bound"] = self.plain_bound()
            details["proved_optimal"] = value >= details["upper_bound"] - ROUNDING
        details["upper_bound"] = value if details["proved_optimal"] else max(details["upper_bound"], value)
        gap = details["gap"] = details["upper_bound"] - value
        if details["proved_optimal"]:
            tolerance = details.get("proof_tolerance")
            within = f" by toulbar2, to within {tolerance:.1g} of its value" if tolerance is not None else ""
            result.notes.append(f"This explanation is proved optimal{within}.")
        else:
            limit = f"; none is better by more than {gap:.4g}" if gap < math.inf else ""
            result.notes.append(f"This is the best explanation found, not proved optimal{limit}.")
        if len(result.top) > 1:
            quality = "exactly the best" if details.setdefault("top_exact", False) else "the best found"
            result.notes.append(f"The {len(result.top)} listed are {quality}.")

    def _add_probabilities(self, result: Result, value: float) -> None:
        is_markov = self.network.depths is None
        what = "product of the tables" if is_markov else "joint probability"
        summed = " summed over the other variables," if self.query else ""
        line = f"The value is log10 of the {what},{summed} {_power_of_ten(value)}."
        if self._log10_evidence is not None:
            conditional = min(0.0, value - self._log10_evidence)
            result.details["log10_evidence"] = self._log10_evidence
            result.details["probability_given_evidence"] = 10**conditional
            if self.evidence or is_markov:
                line += f" Given the evidence, the explanation has probability {_power_of_ten(conditional)}."
            if self.evidence and not is_markov:
                line += f" The evidence has probability {_power_of_ten(self._log10_evidence)}."
        result.notes.append(line)
        if self._posteriors is not None:
            posterior = by_name(self.network, self.reported, [chances.tolist() for chances in self._posteriors])
            add_posteriors(result, posterior, is_query=self.query is not None)
        elif self._with_posteriors:
            advice = "" if self.query else " A `query` of a few variables may have them."
            result.notes.append(f"Posteriors would take too much time or memory.{advice}")

    def _explain_failure(self, result: Result, inference: Inference) -> None:
        is_proved = result.details.get("upper_bound") == -math.inf or result.stopped_by == "exhausted"
        conflict = inference.conflict(self.evidence, is_proved)
        result.details["impossible"] = conflict is not None
        if conflict is None:
            return
        result.details["conflict"] = [self.network.names[variable] for variable in conflict]
        listed = ", ".join(in_words(self.network, at, self.evidence[at]) for at in conflict[:MOST_NAMED])
        more = f" and {len(conflict) - MOST_NAMED:,} more" if len(conflict) > MOST_NAMED else ""
        result.notes.append(
            f"The evidence is impossible: the network gives probability zero to {listed}{more}."
            if conflict
            else "The network is impossible: its tables give zero to every assignment, whatever the evidence."
        )


def _power_of_ten(exponent: float) -> str:
    return f"{10**exponent:.4g}" if abs(exponent) < 300 else f"10^{exponent:.6g}"
