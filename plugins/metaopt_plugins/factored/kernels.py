"""The compiled loops of the search, in one place. Importing this module loads them, or the first time compiles them."""

import numpy as np

from metaopt.factors import FactorGraph
from metaopt.factors.reduction import Reduced, complete, merge_covered, reduce
from metaopt_plugins.factored.diffusing import diffuse
from metaopt_plugins.factored.mixing import between
from metaopt_plugins.factored.walking import Guidance, walk

__all__ = ["Guidance", "Reduced", "between", "complete", "diffuse", "merge_covered", "reduce", "walk"]


def _run_each_once() -> None:
    graph = FactorGraph.of([2], [[0]], [[0.0, 1.0]])
    states = np.zeros(1, np.intp)
    reduced, _ = reduce(graph, 2, False)
    complete(reduced, states)
    merge_covered(graph, graph.incidence())
    between(graph, states, states)
    diffuse(graph, graph.incidence(), states)
    walk(graph, graph.incidence(), states, np.zeros(2), Guidance(1.0, 1.0, 1.0, 1), 0, 1, 1.0)


_run_each_once()
