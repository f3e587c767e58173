import pytest

import metaopt
from metaopt import InputError, Schedule, run
from metaopt_plugins.control.adaptive import Adaptive
from metaopt_plugins.control.islands import Islands
from metaopt_plugins.control.phases import Phases
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.sequence import Every, OnBest, Sometimes
from metaopt_plugins.control.shrink import Shrink
from tests.plugins.helpers import Go, Log, after, logged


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


def test_a_patient_phase_outlasts_its_share_until_it_stops_gaining():
    def tags(patience):
        falling = iter([*range(0, -12, -1), *[0] * 99])  # for the start and eleven generations
        steps = {"name": "phases", "patience": patience, "steps": [Log(tag="a"), Log(tag="b")], "shares": [1, 3]}
        return "".join(logged("tag", steps, 1, lambda x: next(falling), generations=20))

    assert tags(0) == "a" * 4 + "b" * 16
    assert tags(3) == "a" * 14 + "b" * 6


def test_a_fresh_start_happens_once_and_shrinking_can_end_early():
    steps = [{"name": "fresh-start", "size": 10}, {"name": "shrink", "final": 2, "until": 0.5}, Log()]
    assert logged("size", steps, generations=10) == [10, 8, 6, 4, 2, 2, 2, 2, 2, 2]


def test_with_a_power_the_population_falls_fast_at_first():
    steps = [{"name": "shrink", "final": 2, "power": 2}, Log()]
    assert logged("size", steps, population=18, generations=5) == [18, 11, 6, 3, 2]
