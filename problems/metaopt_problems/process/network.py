"""Eq. 21: the Bayesian network of settings and quality, learned with pgmpy."""

import math

import numpy as np

from metaopt import Bools, Floats, InputError, Ints
from metaopt_problems.process.levels import Levels

MOST_COMBINATIONS = 200_000


class Network:
    """Every setting is a parent of quality; the edges among the settings are learned.

    Left to itself, structure learning often gives quality one parent or none, and the other settings then drop out.
    """

    def __init__(self, settings: list[Levels], good: Bools) -> None:
        import pandas as pd
        from pgmpy.causal_discovery import HillClimbSearch
        from pgmpy.models import DiscreteBayesianNetwork
        from pgmpy.parameter_estimator import DiscreteBayesianEstimator

        counts = [len(setting.values) for setting in settings]
        if math.prod(counts) > MOST_COMBINATIONS:
            message = f"quality's table would have more than {MOST_COMBINATIONS:,} rows; use fewer settings or bins"
            raise InputError(message, ("objective",))
        # Nodes are numbered, because pgmpy breaks ties in the order of a set, which for text varies between runs.
        frame = pd.DataFrame(dict(enumerate(setting.of_run for setting in settings)))
        quality = len(settings)
        edges = []
        if len(good) > 1:
            search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
            edges = sorted(search.fit(frame).causal_graph_.edges())
        edges += [(setting, quality) for setting in range(quality)]
        frame[quality] = good.astype(int)
        states = {node: list(range(count)) for node, count in enumerate([*counts, 2])}
        model = DiscreteBayesianNetwork(edges).fit(frame, DiscreteBayesianEstimator(states, equivalent_sample_size=1))

        names = [setting.name for setting in settings] + ["quality"]
        self.edges = [[names[parent], names[child]] for parent, child in edges]
        self._tables = [(list(table.variables), table.values) for table in model.get_cpds()]

    def joint(self, levels: Ints) -> Floats:
        """Eq. 20: P(good, settings) for each row of levels."""
        states = np.column_stack([levels, np.ones(len(levels), np.intp)])
        return np.asarray(np.prod([table[tuple(states[:, nodes].T)] for nodes, table in self._tables], axis=0))
