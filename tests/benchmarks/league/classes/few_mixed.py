"""4 to 7 log, real, integer and categorical variables in 60 evaluations, as when a model's settings are tuned."""

import numpy as np

from metaopt import Categorical, Integer, Real, Space
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.classes import few_evaluations as few
from tests.benchmarks.league.peers import bridged
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets

TARGETS = log_targets(3e-1, 1e-4)


def planted(function, kinds: str, shift: float, block: int | None = None) -> Task:
    """`kinds` has a letter per variable: l for log, r for real, i for integer, or a digit for so many categories.

    Each category but the best adds to the cost, and moves the best numbers by about `shift`.
    """

    def build(seed):
        rng = np.random.default_rng([seed, *kinds.encode()])
        numeric = [at for at, kind in enumerate(kinds) if not kind.isdigit()]
        is_log = np.array([kinds[at] == "l" for at in numeric])
        is_integer = np.array([kinds[at] == "i" for at in numeric])
        most = rng.choice([8, 12, 40], len(numeric))
        best = rng.uniform(1, 4, len(numeric)) * rng.choice((-1, 1), len(numeric))
        best = np.where(is_integer, np.rint((best + 5) / 10 * most) / most * 10 - 5, best)
        matrix = f.rotation(len(numeric), rng, block)
        typical = np.median(function((rng.uniform(-5, 5, (200, len(numeric))) - best) @ matrix))

        variables = {f"x{at}": Real(1e-5, 1, log=True) if kind == "l" else Real(-5, 5) for at, kind in enumerate(kinds)}
        variables |= {f"x{at}": Integer(0, int(top)) for at, top in zip(numeric, most, strict=True) if kinds[at] == "i"}
        effects = {}
        for at in set(range(len(kinds))) - set(numeric):
            count = int(kinds[at])
            variables[f"x{at}"] = Categorical("abcdefghi"[:count])
            is_worse = rng.permutation(count) > 0
            moves = shift * rng.normal(size=(count, len(numeric))) * is_worse[:, None]
            effects[at] = typical * rng.uniform(0.03, 0.5, count) * is_worse, moves

        def cost(values):
            x = values[:, numeric].astype(float)
            x[:, is_log] = 2 * np.log10(x[:, is_log]) + 5
            x = np.where(is_integer, x / most * 10 - 5, x)
            extra = 0
            for at, (prices, moves) in effects.items():
                extra = extra + prices[values[:, at].astype(int)]
                x = x - moves[values[:, at].astype(int)]
            return function((x - best) @ matrix) + extra

        return f.Formula(cost, Space(variables))

    return Task(f"{function.__name__}, {kinds}", build, TARGETS, few.gap_by_typical)


CLASS = ProblemClass(
    "Few, mixed",
    budget=60,
    tuning=[
        planted(f.sphere, "lri4", 1),
        planted(f.sphere, "llrii35", 0.5),
        planted(few.log_cosh, "lrii3", 1),
        planted(few.saturating, "llr43", 0.7),
        planted(few.exponential, "lrri6", 0, block=1),
        planted(f.absolute, "lri32", 0.5, block=1),
        planted(few.wavy, "lri3", 0.5, block=1),
        planted(f.mild_ellipsoid, "lrii", 0),
        planted(few.hyperbola, "iii44", 1),
    ],
    kept_back=[
        planted(f.partial_sums, "lrri5", 1, block=1),
        planted(few.hyperbola, "llii24", 0.5),
        planted(few.banana, "lri4", 1),
        planted(few.quartic, "lrrii33", 0.5),
        planted(f.different_powers, "lli7", 0.3, block=1),
        planted(f.levy, "lri23", 0.5, block=1),
        planted(few.saturating, "rr345", 1.5),
        planted(f.sector, "lrii3", 0.5, block=1),
    ],
    peers=[bridged("optuna:TPE")],
    seeds=3,
)
