"""pgmpy's models, in and out."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from metaopt_problems.mpe.formats.builder import Builder, dynamic, first_bad_weight, unsupported
from metaopt_problems.mpe.network import Fault, Network


def from_pgmpy(model: Any) -> Network:
    """The network of a pgmpy DiscreteBayesianNetwork or DiscreteMarkovNetwork. Names and states keep their types."""
    from pgmpy.models import DiscreteMarkovNetwork, DynamicBayesianNetwork

    if isinstance(model, DynamicBayesianNetwork):
        raise dynamic(str(next((node.node for node in model.nodes()), "the model")))
    is_markov = isinstance(model, DiscreteMarkovNetwork)
    if not is_markov and not hasattr(model, "get_cpds"):
        raise Fault(f"a {type(model).__name__} is not supported; give a discrete Bayesian or Markov network")
    factors = model.get_factors() if is_markov else model.get_cpds()
    states = _states(model, factors)

    # Configs and tables of cases give names as text, so the builder checks that the texts differ too.
    builder = Builder()
    for node, labels in states.items():
        builder.variable(str(node), [str(label) for label in labels])
    network = _markov_network(builder, factors) if is_markov else _bayesian_network(builder, model)
    return replace(network, names=list(states), states=list(states.values()))


def _states(model: Any, factors: list[Any]) -> dict[Any, tuple[Any, ...]]:
    """The states of each node, in the model's order of nodes."""
    states: dict[Any, tuple[Any, ...]] = {}
    for factor in factors:
        if not hasattr(factor, "cardinality"):
            raise unsupported(str(factor.variables[0]), "continuous")
        for node in factor.variables:
            labels = tuple(factor.state_names[node])
            if states.setdefault(node, labels) != labels:
                raise Fault(f"the tables disagree about the states of {node}, or about their order")
    for node in model.nodes():
        if node not in states:
            raise Fault(f"{node} has no table")
    return {node: states[node] for node in model.nodes()}


def _markov_network(builder: Builder, factors: list[Any]) -> Network:
    scopes = [[builder.index[str(node)] for node in factor.variables] for factor in factors]
    weights = np.concatenate([np.empty(0), *(np.ravel(factor.values) for factor in factors)])
    if bad := first_bad_weight(weights):
        raise Fault(f"a factor holds {bad[1]}")
    return Network(builder.names, builder.states, scopes, weights)


def _bayesian_network(builder: Builder, model: Any) -> Network:
    for cpd in model.get_cpds():
        child, *parents = cpd.variables
        if set(parents) != set(model.get_parents(child)):
            raise Fault(f"the table of {child} has other parents than the arcs give it")
        family = builder.family(str(child), [str(parent) for parent in parents])
        builder.table(family, np.moveaxis(np.asarray(cpd.values), 0, -1).ravel())
    return builder.network()


def to_pgmpy(network: Network) -> Any:
    """The network as a pgmpy DiscreteBayesianNetwork, or DiscreteMarkovNetwork if it has no arcs' directions."""
    from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork

    model = DiscreteMarkovNetwork() if network.depths is None else DiscreteBayesianNetwork()
    model.add_nodes_from(network.names)
    for scope, table in zip(network.scopes, network.tables(), strict=False):
        states = {network.names[variable]: list(network.states[variable]) for variable in scope}
        names = list(states)
        sizes = [len(labels) for labels in states.values()]
        if network.depths is None:
            model.add_edges_from(combinations(names, 2))
            model.add_factors(DiscreteFactor(names, sizes, table, state_names=states))
        else:
            model.add_edges_from([(parent, names[-1]) for parent in names[:-1]])
            columns = table.reshape(-1, sizes[-1]).T
            model.add_cpds(TabularCPD(names[-1], sizes[-1], columns, names[:-1], sizes[:-1], state_names=states))
    return model
