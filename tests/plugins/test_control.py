import numpy as np
import pytest

import metaopt
from metaopt import InputError, Operator, Schedule, Space, minimize, run
from metaopt_plugins.control.adaptive import Adaptive
from metaopt_plugins.control.islands import Islands
from metaopt_plugins.control.phases import Phases
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.sequence import Every, OnBest, Sometimes
from metaopt_plugins.control.shrink import Shrink
from metaopt_plugins.moves.genetic import Mutation
from metaopt_plugins.selection.annealing import Anneal
from metaopt_plugins.selection.elite import Elite
from metaopt_plugins.selection.noise import ReEvaluate
from metaopt_plugins.selection.survival import KeepBest, KeepBetter
from tests.plugins.bench import Bench

LINE = Space.box([(0, 1)])
CALLS = []


class Log(Operator):
    tag: str = ""
    level: float = 0
    moves: bool = True

    def step(self, population, context):
        context.state["calls"] = context.state.get("calls", 0) + 1
        CALLS.append(
            {
                "tag": self.tag,
                "generation": context.generation,
                "size": len(population),
                "level": self.level,
                "genes": population.genes[:, 0].tolist(),
                "calls": context.state["calls"],
            }
        )
        return Mutation().step(population, context) if self.moves else population


class Go(Operator):
    to: list[float]

    def step(self, population, context):
        return population.moved(np.array(self.to)[:, None])


def logged(key, steps, population=8, function=lambda x: x[0], **budget):
    CALLS.clear()
    minimize(function, [(0, 1)], {"population": population, "steps": steps}, seed=0, **budget)
    return [call[key] for call in CALLS]


def after(operator, genes, **options):
    return Bench(LINE, **options).apply(operator, np.array(genes)[:, None]).genes[:, 0].tolist()


def test_selection_worked_by_hand():
    parents, children = [0.1, 0.2, 0.9], Go(to=[0.3, 0.1, 0.8])
    assert after(KeepBetter(steps=children), parents) == [0.1, 0.1, 0.8]
    assert after(KeepBest(steps=children), parents) == [0.1, 0.2, 0.3]  # without the copy of 0.1
    rounded = {"function": lambda x: (x[:, 0] * 2).round()}
    assert after(KeepBest(steps=children, copies="costs"), parents, **rounded) == [0.1, 0.3, 0.8]


def test_the_epsilon_level_forgives_small_violations_only_early():
    def violated(x):
        return -x[:, 0], x[:, 0]

    parents, step = [0.2, 0.5, 0.6, 0.7, 0.8], KeepBetter(relax=0.5, steps=Go(to=[0.4, 0.55, 0.6, 0.7, 0.8]))
    assert after(step, parents, function=violated)[:2] == [0.4, 0.5]
    assert after(step, parents, function=violated, progress=0.5)[:2] == [0.2, 0.5]


def test_annealing_accepts_with_the_metropolis_probability():
    accepted = np.array(after(Anneal(temperature=2, steps=Go(to=[0.6] * 4000)), [0.5] * 4000)) == 0.6
    assert accepted.mean() == pytest.approx(np.exp(-1 / 2), abs=0.025)


def test_re_evaluation_averages_all_repeats_and_the_elite_comes_back():
    draws = iter([3.0, 6.0, 12.0, 50.0])
    bench = Bench(LINE, lambda x: np.array([next(draws)]))
    assert bench.apply(ReEvaluate(), bench.apply(ReEvaluate(), [[0.5]])).cost == pytest.approx([7])
    assert bench.apply(Elite(), [[0.9]]).genes.tolist() == [[0.5]]


def test_every_and_sometimes():
    assert logged("generation", Every(generations=3, steps=Log()), generations=10) == [3, 6, 9]
    assert len(logged("tag", Sometimes(probability=0.25, steps=Log()), generations=800)) == pytest.approx(200, abs=40)


def test_on_best_touches_only_the_best():
    assert after(OnBest(count=2, steps=Go(to=[0.01, 0.02])), [0.9, 0.1, 0.5, 0.3]) == [0.01, 0.02, 0.5, 0.9]


def test_phases_follow_their_shares_and_an_idle_one_ends_early():
    phases = Phases(shares=(3, 5, 2), steps=[Log(tag="a"), Log(tag="b"), Log(tag="c")])
    assert "".join(logged("tag", phases, evaluations=8 * 10)) == "aabbbbbcc"  # the start took the first tenth
    assert "".join(logged("tag", Phases(steps=[Log(tag="a", moves=False), Log(tag="b")]), generations=6)) == "abbbbb"
    with pytest.raises(ValueError, match="one share per step"):
        Phases(shares=(1,), steps=[Log(), Log()])


def test_a_restart_grows_the_population_and_forgets_state():
    restart = Restart(largest=20, steps=Log())
    assert logged("size", restart, function=lambda x: 1, generations=10) == [8] * 3 + [16] * 3 + [20] * 4
    assert logged("calls", restart, function=lambda x: 1, generations=7) == [1, 2, 3, 1, 2, 3, 1]
    assert logged("size", Restart(patience=4, steps=Log(moves=False)), generations=6) == [8] * 5 + [16]


def test_a_population_shrinks_linearly():
    assert logged("size", [Shrink(final=2), Log()], population=10, generations=5) == [10, 8, 6, 4, 2]


def test_islands_keep_apart_until_the_best_migrate():
    assert logged("calls", Islands(count=2, steps=Log()), generations=2) == [1, 1, 2, 2]
    genes = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert after(Islands(count=3, interval=2, steps=[]), genes, progress=0.01) == genes
    assert after(Islands(count=3, interval=2, steps=[]), genes, progress=0.02) == [0.1, 0.5, 0.3, 0.1, 0.5, 0.3]


def test_the_adaptive_choice_favours_the_step_that_helps():
    @metaopt.operator
    def descend(population, context):
        return population.moved(population.genes * 0.99)

    assert 5 < len(logged("tag", Adaptive(steps=[descend, Log(moves=False)]), generations=300)) < 60


def test_any_number_can_follow_a_schedule():
    assert logged("level", Log(level=Schedule(start=0, end=8)), generations=4) == [2, 4, 6, 8]
    assert logged("level", Log(level={"start": 1, "end": 16, "shape": "geometric"}), generations=4) == [2, 4, 8, 16]
    assert logged("size", OnBest(count={"start": 1, "end": 5}, steps=Log()), generations=4) == [2, 3, 4, 5]
    with pytest.raises(InputError, match="one sign"):
        logged("tag", {"name": "swarm", "inertia": {"start": 1, "end": 0, "shape": "geometric"}})


@pytest.mark.parametrize(
    ("name", "key", "start", "end"),
    [("alo", "length", 64, 256), ("l-shade", "history", 2, 10), ("islands", "count", 8, 1)],
)
def test_a_schedule_may_change_a_size(name, key, start, end):
    def value(setting):
        entry = {"name": name, key: setting}
        recipe = (
            {"steps": entry | {"steps": {"name": "keep-better", "steps": "differential"}}} if key == "count" else entry
        )
        return run({"problem": "sphere", "optimizer": recipe, "budget": {"evaluations": 3000}, "seed": 1}).value

    assert value({"start": start, "end": end}) not in (value(start), value(end))
