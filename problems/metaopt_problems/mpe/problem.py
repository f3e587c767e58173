"""The search for the most probable explanation of one set of evidence."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from metaopt import Budget, Coding, Floats, Problem, Result, Solve, Space, Values, csv_text
from metaopt.factors import MEMORY_MB, AncestralPrior, FactorGraph, plan
from metaopt_problems.mpe.evidence import Evidence, as_entry, in_words, likelihoods, observed_states
from metaopt_problems.mpe.formats.uai import result_text
from metaopt_problems.mpe.inference import Inference, Intractable, consistent_domains
from metaopt_problems.mpe.network import Network

EVALUATIONS_PER_VARIABLE = 10_000
MOST_LOOKUPS = 500_000_000  # a few seconds
MOST_PLANNED = 5000  # variables
OVERTIME = 0.02  # the share of a time budget that concluding may add
MOST_NAMED = 12


class Explanation(Problem):
    """Maximises log10 of the joint probability.

    `evidence` gives variables, by number, the number of their observed state or a tuple of likelihoods.
    A candidate of probability zero is infeasible, and its violation is the number of tables that give it a zero.
    """

    direction = "maximize"
    constrained = True

    def __init__(self, network: Network, evidence: Evidence | None = None) -> None:
        self.network = network
        self.evidence = evidence or {}
        self.weighted = network.weighted(likelihoods(self.evidence))
        self.lookup = self.weighted.lookup
        variables = dict(zip(network.names, network.variables, strict=True))
        observed = observed_states(self.evidence)
        self.space = Space(variables, {network.names[at]: network.states[at][observed[at]] for at in observed})
        if network.depths is not None:
            self.ideal = float(sum(math.log10(max(weights)) for weights in likelihoods(self.evidence).values()))
        self._log10_evidence: float | None = None

    def evaluate(self, values: Values) -> tuple[Floats, Floats]:
        costs, zeros = self.lookup(values)
        return 0.0 - costs, zeros  # where -costs would give a certain explanation the value -0.0

    def prior(self, space: Space) -> Coding | None:
        network = self.weighted
        return None if network.depths is None else AncestralPrior(network.graph, network.weights, network.depths, space)

    def factor_graph(self) -> FactorGraph:
        """The costs, -log10 of the tables' weights, with the likelihoods of the evidence."""
        return self.weighted.graph

    @cached_property
    def suggested_budget(self) -> Budget:  # type: ignore[override]
        """In proportion to the network, and always enough for an exact solution that fits into memory."""
        graph = self.factor_graph()
        per_evaluation = max(1, graph.factor_count)
        candidates = math.prod(self.space.states[:64].tolist())
        evaluations = min(EVALUATIONS_PER_VARIABLE * self.space.dimension, 50 * candidates)
        lookups = max(min(evaluations * per_evaluation, MOST_LOOKUPS), 50 * len(graph.costs))
        # Each stored cell of 8 bytes is visited once per state, which spares most networks the planning.
        if lookups < MEMORY_MB * 1e6 / 8 * graph.sizes.max() and self.space.dimension < MOST_PLANNED:
            domains = consistent_domains(self.network, self.evidence)
            exact = plan(domains.restrict(graph), MEMORY_MB * 1e6) if domains else None
            lookups = max(lookups, 2 * exact.cells if exact else 0)
        return Budget(evaluations=round(lookups // per_evaluation + 1000, -2))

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
            self._add_bound(result, result.value)
            self._add_probability(result, result.value, inference)
            rows = ([rank, entry["value"], *entry["solution"].values()] for rank, entry in enumerate(result.top, 1))
            result.files["explanations.csv"] = csv_text(["rank", "log10_probability", *network.index], rows)
            result.files["result.MPE"] = result_text([result.x.tolist()])
        result.notes += network.notes

    def _add_bound(self, result: Result, value: float) -> None:
        details = result.details
        if "upper_bound" not in details:
            details["upper_bound"] = -float(self.factor_graph().minima().sum())
            details["proved_optimal"] = not self.space.dimension or value >= details["upper_bound"]
        if details["proved_optimal"]:
            details["upper_bound"] = value
            result.notes.append("This explanation is proved optimal.")
        else:
            details["upper_bound"] = max(details["upper_bound"], value)
            gap = details["upper_bound"] - value
            result.notes.append(
                f"This is the best explanation found, not proved optimal; none is better by more than {gap:.4g}."
            )
        if len(result.top) > 1:
            quality = "exactly the best" if details.setdefault("top_exact", False) else "the best found"
            result.notes.append(f"The {len(result.top)} listed are {quality}.")

    def _add_probability(self, result: Result, value: float, inference: Inference) -> None:
        if self._log10_evidence is None:
            with suppress(Intractable):
                self._log10_evidence = inference.log10_probability(self.evidence)
        what = "product of the tables" if self.network.depths is None else "joint probability"
        line = f"The value is log10 of the {what}, {_power_of_ten(value)}."
        if self._log10_evidence is not None:
            conditional = min(0.0, value - self._log10_evidence)
            result.details["log10_evidence"] = self._log10_evidence
            result.details["probability_given_evidence"] = 10**conditional
            if self.evidence or self.network.depths is None:
                line += f" Given the evidence, the explanation has probability {_power_of_ten(conditional)}."
        result.notes.append(line)

    def _explain_failure(self, result: Result, inference: Inference) -> None:
        conflict = inference.conflict(self.evidence, is_proved=result.details.get("upper_bound") == -np.inf)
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
