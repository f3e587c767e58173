"""Evidence: what is known about some variables, from the names in a config to the numbers of a network."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from metaopt import InputError, unknown
from metaopt_problems.mpe.network import Likelihood, Network

type Finding = int | Likelihood
"""The number of a variable's observed state, or a likelihood for each of its states, which is 0 for an excluded one."""
type Evidence = Mapping[int, Finding]

TRUTH = {True: ("true", "yes"), False: ("false", "no")}


def observed_states(evidence: Evidence) -> dict[int, int]:
    """The part of the evidence that fixes a variable's state."""
    return {variable: finding for variable, finding in evidence.items() if not isinstance(finding, tuple)}


def likelihoods(evidence: Evidence) -> dict[int, Likelihood]:
    """The part of the evidence that leaves a variable's state open."""
    return {variable: finding for variable, finding in evidence.items() if isinstance(finding, tuple)}


def find_variable(network: Network, name: Any) -> int:
    """The number of the variable that a user means by `name`."""
    if str(name) in network.index:
        return network.index[str(name)]
    return _position(name, list(network.index), "the network has no variable")


def find_state(network: Network, variable: int, state: Any) -> int:
    """The number of the state that a user means by `state`."""
    states = [str(known) for known in network.states[variable]]
    return _position(state, states, f"{network.names[variable]} has no state")


def _position(name: Any, names: Sequence[str], what: str) -> int:
    """Where a name stands among `names`: as typed, or in any letter case or form of a number that leaves no doubt."""
    if str(name) in names:
        return names.index(str(name))
    spellings = TRUTH[name] if isinstance(name, bool) else (str(name).strip().casefold(),)
    matches = [index for index, known in enumerate(names) if known.casefold() in spellings]
    if not matches:
        matches = [index for index, known in enumerate(names) if _number(known) == _number(str(name))]
    if len(matches) != 1:
        raise unknown(what, name, names)
    return matches[0]


def _number(text: str) -> float:
    """NaN, which equals nothing, for a text that is no number. `float` alone would read the state 0_5 as 5."""
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def named_evidence(network: Network, entries: Mapping[Any, Any]) -> Evidence:
    """The evidence in a config: for each variable a state, a list of states, `{not: ...}` or `{likelihood: ...}`."""
    evidence: dict[int, Finding] = {}
    for name, entry in entries.items():
        try:
            variable = find_variable(network, name)
            if variable in evidence:
                raise InputError(f"{network.names[variable]} is observed twice")
            evidence[variable] = _finding(network, variable, entry)
        except InputError as error:
            raise InputError(str(error), ("evidence", name)) from None
    return evidence


def named_query(network: Network, names: Sequence[Any]) -> list[int]:
    """The variables of a `query` in a config."""
    query: dict[int, None] = {}
    for name in names:
        try:
            variable = find_variable(network, name)
        except InputError as error:
            raise InputError(str(error), ("query",)) from None
        if variable in query:
            raise InputError(f"{network.names[variable]} is in the query twice", ("query",))
        query[variable] = None
    return list(query)


def _finding(network: Network, variable: int, entry: Any) -> Finding:
    name = network.names[variable]
    states = range(len(network.states[variable]))
    if isinstance(entry, list):
        allowed = _listed(network, variable, entry)
    elif not isinstance(entry, Mapping):
        return find_state(network, variable, entry)
    elif list(entry) == ["not"]:
        allowed = set(states) - _listed(network, variable, entry["not"])
    elif list(entry) == ["likelihood"]:
        return _likelihood(network, variable, entry["likelihood"])
    else:
        raise InputError(f"the evidence on {name} is a state, a list of states, {{not: ...}} or {{likelihood: ...}}")
    if not allowed:
        raise InputError(f"the evidence on {name} leaves it no state")
    return allowed.pop() if len(allowed) == 1 else tuple(float(state in allowed) for state in states)


def _listed(network: Network, variable: int, states: Any) -> set[int]:
    return {find_state(network, variable, state) for state in (states if isinstance(states, list) else [states])}


def _likelihood(network: Network, variable: int, entry: Any) -> Likelihood:
    name = network.names[variable]
    if not isinstance(entry, Mapping):
        raise InputError(f"the likelihood of {name} maps each of its states to a number")
    weights: dict[int, float] = {}
    for label, given in entry.items():
        state = find_state(network, variable, label)
        weight = _number(str(given))
        if state in weights:
            raise InputError(f'the likelihood of {name} has the state "{label}" twice')
        if not 0 <= weight < math.inf:
            raise InputError(f'the likelihood of {name} = {label} must be a number of 0 or more, not "{given}"')
        weights[state] = weight
    for state, label in enumerate(network.states[variable]):
        if state not in weights:
            raise InputError(f'the likelihood of {name} lacks the state "{label}"; a 0 excludes it')
    if not any(weights.values()):
        raise InputError(f"the evidence on {name} leaves it no state")
    return tuple(weights[state] for state in sorted(weights))


def as_entry(network: Network, variable: int, finding: Finding) -> Any:
    """A finding as a config would write it."""
    states = network.states[variable]
    if not isinstance(finding, tuple):
        return states[finding]
    if set(finding) <= {0, 1}:
        return [state for state, weight in zip(states, finding, strict=True) if weight]
    return {"likelihood": dict(zip(states, finding, strict=True))}


def in_words(network: Network, variable: int, finding: Finding) -> str:
    """The states that a finding allows, such as `BP = LOW or NORMAL`."""
    allowed = [state for state, weight in enumerate(finding) if weight] if isinstance(finding, tuple) else [finding]
    return f"{network.names[variable]} = {' or '.join(str(network.states[variable][state]) for state in allowed)}"
