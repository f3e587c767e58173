"""The network, drawn with its evidence and its explanation, and the posteriors."""

from collections import deque
from collections.abc import Container, Iterable, Mapping
from itertools import chain, combinations, islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle

from metaopt import Ints
from metaopt_problems.mpe.network import Network

MOST_DRAWN = 60
MOST_BARS = 20
MOST_LETTERS = 15
LETTER_WIDTH = 0.014  # as a share of a bar
SWEEPS = 8
INCHES = (1.35, 0.62)  # between layers, and within one
BOX = (0.72, 0.52)  # as shares of those
LEGEND_INCHES = 0.35
OBSERVED: dict[str, Any] = {"facecolor": "#1f4e8c", "edgecolor": "#1f4e8c"}
ARROW: dict[str, Any] = {"mutation_scale": 8, "shrinkA": 0, "shrinkB": 0, "color": "#8a8f98", "lw": 0.6}
EXPLAINED: dict[str, Any] = {"facecolor": "#eef3f9", "edgecolor": "#7d97b8"}
LABEL: dict[str, Any] = {"ha": "center", "va": "center", "size": 7, "parse_math": False}

type Arc = tuple[int, int]
type Point = tuple[float, float]


def network_figure(network: Network, evidence: Mapping[Any, Any], solution: Mapping[Any, Any]) -> dict[str, Figure]:
    """One figure, by caption. Of a large network it shows the part around the evidence."""
    observed = [network.index[str(name)] for name in evidence]
    states = {network.index[str(name)]: state for name, state in {**evidence, **solution}.items()}
    distances = _nearest(network, observed if len(states) == len(network.names) else list(states)[::-1])
    arcs = _arcs(network, distances)
    layers = distances if network.depths is None else _pulled_forward(network.depths, distances, arcs)
    places = _places(layers, arcs)

    figure, axes = _canvas(list(places.values()))
    for variable, place in places.items():
        lines = [str(network.names[variable]), str(states.get(variable, "any" if solution else "?"))]
        _draw_box(axes, place, lines, is_observed=variable in observed)
    for start, end in sorted(arcs):
        _draw_arc(axes, places[start], places[end], is_directed=network.depths is not None)
    keys = [Patch(label="evidence", **OBSERVED), Patch(label="explanation", **EXPLAINED)]
    figure.legend(handles=keys, loc="upper center", ncols=2, frameon=False, fontsize=8)
    part = f" ({len(places)} of {len(network.names):,} variables)" if len(places) < len(network.names) else ""
    return {f"The network with its evidence and explanation{part}": figure}


def posterior_figure(posterior: Mapping[Any, Any], evidence: Mapping[Any, Any], solution: Any) -> dict[str, Figure]:
    """One figure, by caption: a bar for each unobserved variable, from the least certain reported state on."""
    chances = {
        name: {str(state): chance for state, chance in states.items()}
        for name, states in posterior.items()
        if isinstance(evidence.get(name, []), list | Mapping)
    }
    names = sorted(chances, key=lambda name: chances[name][str(solution[name])])[:MOST_BARS]
    if not names:
        return {}
    figure = Figure((7, 0.9 + 0.24 * len(names)), layout="constrained")
    axes = figure.subplots()
    for row, name in enumerate(names):
        reported = str(solution[name])
        others = sorted(chances[name].keys() - {reported}, key=lambda state: (-chances[name][state], state))
        left = 0.0
        for state in [reported, *others[:MOST_BARS]]:
            chance = chances[name][state]
            axes.barh(row, chance, left=left, linewidth=0.5, **(OBSERVED if state == reported else EXPLAINED))
            label = f"{_shortened(state)} {chance:.2f}"
            if chance > LETTER_WIDTH * len(label):
                colour = "white" if state == reported else "black"
                axes.text(left + chance / 2, row, label, color=colour, **LABEL)
            left += chance
    labels = [f"{_shortened(str(name))} = {_shortened(str(solution[name]))}" for name in names]
    axes.set_yticks(range(len(names)), labels, size=7, parse_math=False)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="probability given the evidence")
    axes.grid(visible=False)
    part = f" (the {len(names)} least certain of {len(chances):,})" if len(names) < len(chances) else ""
    return {f"The posterior of each variable, with the reported state dark{part}": figure}


def _shortened(text: str) -> str:
    return text if len(text) <= MOST_LETTERS else text[: MOST_LETTERS - 1] + "…"


def _canvas(places: list[Point]) -> tuple[Figure, Axes]:
    low = np.min(places, axis=0) - 0.5
    high = np.max(places, axis=0) + 0.5
    high[0] = max(high[0], low[0] + 2)  # room for the legend
    width, height = (high - low) * INCHES
    figure = Figure((width, height + LEGEND_INCHES))
    axes = figure.add_axes((0, 0, 1, height / (height + LEGEND_INCHES)))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    return figure, axes


def _draw_box(axes: Axes, place: Point, lines: list[str], is_observed: bool) -> None:
    x, y = place
    label = "\n".join(map(_shortened, lines))
    style = OBSERVED if is_observed else EXPLAINED
    colour = "white" if is_observed else "black"
    axes.add_patch(Rectangle((x - BOX[0] / 2, y - BOX[1] / 2), *BOX, linewidth=0.7, zorder=2, **style))
    axes.text(x, y, label, color=colour, **LABEL)


def _draw_arc(axes: Axes, start: Point, end: Point, is_directed: bool) -> None:
    (x0, y0), (x1, y1) = sorted([start, end])
    half_box = BOX[0] / 2
    if x0 == x1:  # within one layer, it curves from one right edge to the other
        tip = x1 + half_box
        bend = 0.5 / (y1 - y0)
    else:
        tip = x1 - half_box
        passes_through_boxes = x1 - x0 > 1 and abs(y1 - y0) < 1
        bend = 0.4 / (x1 - x0) if passes_through_boxes else 0.0
    style: dict[str, Any] = ARROW | {"arrowstyle": "-|>" if is_directed else "-", "connectionstyle": f"arc3,rad={bend}"}
    axes.add_patch(FancyArrowPatch((x0 + half_box, y0), (tip, y1), **style))


def _arcs(network: Network, drawn: Container[int]) -> set[Arc]:
    """From parents to children, or in a Markov network between all that share a table."""
    arcs = set()
    for scope in network.scopes:
        pairs = combinations([variable for variable in scope if variable in drawn], 2)
        arcs |= {(start, end) for start, end in pairs if network.depths is None or end == scope[-1]}
    return arcs


def _nearest(network: Network, observed: list[int]) -> dict[int, int]:
    """The variables to draw, each with its distance from where a breadth-first search began."""
    scopes_of: dict[int, list[list[int]]] = {}
    for scope in network.scopes:
        for variable in scope:
            scopes_of.setdefault(variable, []).append(scope)
    distances: dict[int, int] = {}
    for seeds in chain([observed[: MOST_DRAWN // 6]], ([variable] for variable in range(len(network.names)))):
        queue = deque((seed, 0) for seed in seeds)
        while queue and len(distances) < MOST_DRAWN:
            variable, distance = queue.popleft()
            if variable not in distances:
                distances[variable] = distance
                around = chain.from_iterable(scopes_of.get(variable, ()))
                queue.extend((other, distance + 1) for other in islice(around, 10 * MOST_DRAWN))
    return distances


def _pulled_forward(depths: Ints, variables: Iterable[int], arcs: set[Arc]) -> dict[int, int]:
    """A layer for each variable: its depth, or just before its first child, which shortens the arcs."""
    layers = {variable: int(depths[variable]) for variable in variables}
    for variable in sorted(layers, key=layers.__getitem__, reverse=True):
        layers[variable] = min((layers[end] - 1 for start, end in arcs if start == variable), default=layers[variable])
    return layers


def _places(layers: Mapping[int, int], arcs: Iterable[Arc]) -> dict[int, Point]:
    """A column for each layer, in which each variable sits near the mean height of its neighbours."""
    columns = [[variable for variable in layers if layers[variable] == layer] for layer in sorted(set(layers.values()))]
    neighbours = {variable: [variable] for variable in layers}
    for start, end in arcs:
        neighbours[start].append(end)
        neighbours[end].append(start)
    places = dict.fromkeys(layers, (0.0, 0.0))
    tallest = max(map(len, columns))
    for _ in range(SWEEPS):
        for x, column in enumerate(columns):
            column.sort(key=lambda variable: np.mean([places[other][1] for other in neighbours[variable]]))
            spacing = min(2.0, (tallest - 1) / max(1, len(column) - 1))
            places |= {variable: (x, (row - (len(column) - 1) / 2) * spacing) for row, variable in enumerate(column)}
    return places
