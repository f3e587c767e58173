"""Generated networks: small ones for brute force, and large ones of the families in the UAI competitions."""

from itertools import product

import numpy as np
from hypothesis import strategies as st

from metaopt.testing import networks
from metaopt_problems.mpe import Explanation, Network
from metaopt_problems.mpe.network import depths_of


def network(sizes, scopes, tables, directed=False):
    names = [str(variable) for variable in range(len(sizes))]
    labels = {size: tuple(map(str, range(size))) for size in set(sizes)}
    weights = np.concatenate([np.empty(0), *map(np.ravel, tables)])
    depths = depths_of(names, scopes, [None] * len(sizes)) if directed else None
    return Network(names, [labels[size] for size in sizes], scopes, weights, depths)


def small_problems(directed=None):
    return networks(directed).map(
        lambda net: Explanation(network(net.sizes, net.scopes, net.tables, net.directed), net.evidence)
    )


def weights_at(net, states):
    """Each table's entry for one assignment, by a plain loop."""
    weights, start = [], 0
    for scope in net.scopes:
        cell, cells = 0, 1
        for variable in scope:
            cell, cells = cell * len(net.states[variable]) + states[variable], cells * len(net.states[variable])
        weights.append(net.weights[start + cell])
        start += cells
    return np.array(weights)


@st.composite
def uncertain_problems(draw):
    problem = draw(small_problems())
    evidence = dict(problem.evidence)
    for variable, states in enumerate(problem.network.states):
        if variable not in evidence and draw(st.booleans()):
            evidence[variable] = draw(st.tuples(*[st.sampled_from([0.0, 0.3, 1.0, 4.0])] * len(states)).filter(any))
    return Explanation(problem.network, evidence)


def weight(net, evidence, states):
    total = weights_at(net, states).prod()
    for variable, finding in evidence.items():
        total *= finding[states[variable]] if isinstance(finding, tuple) else finding == states[variable]
    return total


def brute_force(net, evidence):
    """log10 of the weight of every possible assignment that agrees with the evidence, best first."""
    choices = [[evidence[at]] if at in evidence else range(len(states)) for at, states in enumerate(net.states)]
    weights = (weights_at(net, states) for states in product(*choices))
    return sorted((np.log10(entries).sum() for entries in weights if entries.all()), reverse=True)


def ising_grid(side, strength, seed, wrap=False):
    """A spin glass with couplings up to `strength` and fields up to 1."""
    rng, at = np.random.default_rng(seed), np.arange(side * side).reshape(side, side)
    ends = side if wrap else side - 1
    pairs = [np.stack([grid[:ends].ravel(), np.roll(grid, -1, 0)[:ends].ravel()], 1) for grid in (at, at.T)]
    pairs = np.vstack(pairs).tolist()
    fields = np.exp(rng.uniform(-1, 1, (side * side, 1)) * [1, -1])
    couplings = np.exp(rng.uniform(-strength, strength, (len(pairs), 1)) * [1, -1, -1, 1])
    return Explanation(network([2] * side**2, [[spin] for spin in range(side**2)] + pairs, [fields, couplings]))


def deterministic_grid(side, share, seed, observed=20):
    """A Bayesian network with parents above and to the left, in which `share` of the rows are 0 or 1."""
    rng, scopes, tables = np.random.default_rng(seed), [], []
    for at in range(side * side):
        scopes.append([at - side] * (at >= side) + [at - 1] * (at % side > 0) + [at])
        chance = rng.random(2 ** (len(scopes[-1]) - 1))
        chance = np.where(rng.random(len(chance)) < share, chance.round(), chance)
        tables.append(np.stack([chance, 1 - chance], 1))
    return _with_sampled_evidence(network([2] * side**2, scopes, tables, True), observed, rng)


def noisy_or(diseases, findings, seed, causes=30):
    """Two layers with every finding present, each as a chain of noisy ORs over its causes."""
    rng, evidence = np.random.default_rng(seed), {}
    scopes = [[disease] for disease in range(diseases)]
    tables = [[1 - chance, chance] for chance in 10 ** rng.uniform(-4, -1.5, diseases)]
    for _ in range(findings):
        scopes.append([len(scopes)])
        tables.append([1 - 1e-5, 1e-5])
        for cause in rng.choice(diseases, causes, replace=False).tolist():
            chance = rng.uniform(0.02, 0.9)
            scopes.append([len(scopes) - 1, cause, len(scopes)])
            tables.append([1, 0, 1 - chance, chance, 0, 1, 0, 1])
        evidence[len(scopes) - 1] = 1
    return Explanation(network([2] * len(scopes), scopes, tables, True), evidence)


def chain(length, seed):
    rng = np.random.default_rng(seed)
    tables = [rng.dirichlet([1, 1]), rng.dirichlet([1, 1], 2 * (length - 1))]
    return Explanation(network([2] * length, [[0]] + [[at - 1, at] for at in range(1, length)], tables, True))


def uai_text(net, kind="MARKOV"):
    lines = [kind, len(net.names), " ".join(str(len(states)) for states in net.states), len(net.scopes)]
    lines += [" ".join(map(str, [len(scope), *scope])) for scope in net.scopes]
    lines += [f"{len(table)}\n{' '.join(map(repr, table.tolist()))}" for table in net.tables()[: len(net.scopes)]]
    return "\n".join(map(str, lines)) + "\n"


def _with_sampled_evidence(net, count, rng):
    space = Explanation(net).space
    sample = Explanation(net).prior(space).decode(rng.random((1, space.dimension)))[0]
    return Explanation(net, {at: int(sample[at]) for at in rng.choice(len(sample), count, replace=False).tolist()})


def bif_text(net):
    lines = ["network generated {", "}"]
    for name, states in zip(net.names, net.states, strict=True):
        lines += [f"variable {name} {{", f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};", "}"]
    for (*parents, child), table in zip(net.scopes, net.tables(), strict=True):
        given = " | " * bool(parents) + ", ".join(net.names[parent] for parent in parents)
        lines.append(f"probability ( {net.names[child]}{given} ) {{")
        rows = table.reshape(-1, len(net.states[child])).tolist()
        for states, row in zip(product(*(net.states[parent] for parent in parents)), rows, strict=True):
            lines.append(f"  {'(' + ', '.join(states) + ')' if parents else 'table'} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"
