"""Getting the kernels for factor graphs ready."""

from functools import cache

import numpy as np

from metaopt.factors import FactorGraph
from metaopt_plugins.compiler import announcing_compilation
from metaopt_plugins.factored import eliminating, mixing, searching


@cache
def prepare() -> None:
    """Load or compile every kernel, by running it on a tiny graph."""
    graph, states = FactorGraph.of([2], [[0]], [[0.0, 1.0]]), np.zeros(1, np.intp)
    with announcing_compilation():
        _, _, trail, _ = eliminating.eliminate(graph, 2, False)
        eliminating.complete(trail, states)
        eliminating.merge_covered(graph, graph.incidence())
        mixing.between(graph, states, states)
        searching.diffuse(graph, graph.incidence(), states)
        searching.walk(graph, graph.incidence(), states, np.zeros(2), (1.0, 1.0, 1.0), 1, 0, 1, 1.0)
