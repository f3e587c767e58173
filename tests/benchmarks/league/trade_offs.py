"""Problems with several objectives and a known front, scored by IGD+ in units of the front's extent."""

from collections.abc import Callable

import moocore
import numpy as np
from pymoo.problems import get_problem
from scipy.stats import qmc

from metaopt import Floats, Integer, Problem, Real, Scores, Space, Values, score
from metaopt_problems.pymoo_problems import FromPymoo
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.rules import Task, log_targets


def igd_plus(problem: Problem, answer: Values) -> float:
    scores = score(problem, answer)
    found = scores.objectives[scores.violation == 0]
    front = problem.true_front()
    extent = np.ptp(front, axis=0)
    return moocore.igd_plus(found / extent, front / extent) if len(found) else np.inf


def _task(name: str, build: Callable[[int], Problem], objectives: int) -> Task:
    hardest = {2: 1e-4, 3: 1e-3}.get(objectives, 1e-2)  # a little beyond what a few thousand points can cover
    return Task(f"{name}, {objectives} objectives", build, log_targets(1, hardest), igd_plus)


class TradeOff(Problem):
    """A function of a matrix of values, with its objectives in unlike `scales`."""

    def __init__(self, function: Callable[[Values], Scores], space: Space, front: Floats, scales: Floats) -> None:
        self.function = function
        self.space = space
        self.front = front
        self.scales = scales
        self.direction = ("minimize",) * len(scales)
        sample = function(space.decode(np.full((1, space.dimension), 0.5)))
        self.constrained = sample.constraints is not None or sample.equalities is not None

    def evaluate(self, values: Values) -> Scores:
        scores = self.function(values)
        return Scores((scores.objectives + 1) * self.scales, scores.constraints, scores.equalities)

    def true_front(self) -> Floats:
        return (self.front + 1) * self.scales


def _scales(objectives: int, rng: np.random.Generator) -> Floats:
    return 10 ** rng.uniform(-2, 3, objectives)


def public(name: str, objectives: int, variables: int) -> Task:
    """A problem of ZDT, DTLZ or WFG as it is published, but for the scales."""
    original = FromPymoo(get_problem(name, n_var=variables, **({} if "zdt" in name else {"n_obj": objectives})))

    def build(seed):
        scales = _scales(objectives, np.random.default_rng(seed))
        return TradeOff(original.evaluate, original.space, original.true_front(), scales)

    return _task(name, build, objectives)


def _products(rising: Floats, falling: Floats) -> Floats:
    ones = np.ones((len(rising), 1))
    return np.hstack([ones, rising.cumprod(axis=1)]) * np.hstack([falling, ones])


def flat(t):
    return _products(t, 1 - t)


def concave(t):
    return _products(np.cos(t * np.pi / 2), np.sin(t * np.pi / 2))


def convex(t):
    return flat(t) ** 2


def inverted(t):
    return 1 - concave(t)


def broken(t):
    return np.column_stack([t, 2 - (t * (1 + np.sin(3 * np.pi * t))).mean(axis=1)])


def _positions(objectives: int) -> Floats:
    return qmc.Sobol(objectives - 1, scramble=False).random(4096)


def planted(
    shape: Callable,
    distance: Callable,
    objectives: int,
    variables: int,
    weight: float = 0.1,
    block: int | None = 1,
    bend: float = 0,
    bias: float = 1,
    integers: int = 0,
) -> Task:
    """As in DTLZ, some variables give the place on the `shape`, and a function of the others the `distance` from it.

    Their best values lie off the centre and the walls, and change along the front by `bend`. They are rotated in
    blocks. `bias` crowds the places to one side.
    """
    others = variables - objectives + 1

    def build(seed):
        rng = np.random.default_rng([seed, objectives, variables])
        optimum = rng.uniform(1, 3, others) * rng.choice((-1, 1), others)
        optimum[:integers] = optimum[:integers].round()
        matrix = f.rotation(others, rng, block)
        waves = rng.normal(0, 3 / np.sqrt(objectives - 1), (objectives - 1, others))
        phases = rng.uniform(0, 2 * np.pi, others)
        order = rng.permutation(variables)

        def function(x):
            rest, place = np.split(x[:, order], [others], axis=1)
            t = ((place + 5) / 10) ** bias
            g = weight * distance((rest - optimum - bend * np.sin(t @ waves + phases)) @ matrix)[:, None]
            return Scores(shape(t) * (1 + g) + 0.1 * g)

        kinds = {f"x{at}": Integer(-5, 5) if at in order[:integers] else Real(-5, 5) for at in range(variables)}
        front = moocore.filter_dominated(shape(_positions(objectives)))
        return TradeOff(function, Space(kinds), front, _scales(objectives, rng))

    traits = {"rotated": block != 1, "bent": bend, "biased": bias != 1, "mixed": integers}
    name = " ".join([shape.__name__, distance.__name__, *(trait for trait, has in traits.items() if has)])
    return _task(f"{name} {variables}", build, objectives)


def bowls(objectives: int, variables: int, condition: float, power: float = 1) -> Task:
    """Each objective is a rotated ellipsoid of its own, as in bbob-biobj, so every variable moves along the front."""

    def build(seed):
        rng = np.random.default_rng([seed, objectives, variables])
        centres = rng.uniform(-3, 3, (objectives, variables))
        axes = np.array([f.rotation(variables, rng) * condition ** np.linspace(0, 0.5, variables) for _ in centres])
        hessians = axes @ axes.mT

        def function(x):
            return Scores((((x - centres[:, None]) @ axes) ** 2).sum(axis=2).T ** power)

        weights = flat(_positions(objectives)) ** 2
        pulls = weights @ np.matvec(hessians, centres)
        optimal = np.linalg.solve(np.tensordot(weights, hessians, 1), pulls[..., None])[..., 0]
        return TradeOff(
            function, Space.box([(-5, 5)] * variables), function(optimal).objectives, _scales(objectives, rng)
        )

    return _task(f"bowls of condition {condition:g} {variables}", build, objectives)


def walled(objectives: int, variables: int, equality: bool = False) -> Task:
    """The objectives are the first variables, and a constraint keeps them outside a ball that the others inflate."""

    def build(seed):
        rng = np.random.default_rng([seed, objectives, variables])
        optimum = rng.uniform(0.3, 0.6, variables - objectives) + 0.8 * rng.integers(2, size=variables - objectives)

        def function(x):
            gap = 1 + f.sphere(x[:, objectives:] - optimum) - f.sphere(x[:, :objectives])
            return Scores(x[:, :objectives], **{"equalities" if equality else "constraints": gap[:, None]})

        front = concave(_positions(objectives))
        return TradeOff(function, Space.box([(0, 2)] * variables), front, _scales(objectives, rng))

    return _task(f"{'on' if equality else 'outside'} a ball {variables}", build, objectives)
