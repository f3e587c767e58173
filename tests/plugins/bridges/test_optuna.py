import numpy as np
import pytest

from metaopt import Categorical, Fixed, InputError, Integer, Ordered, Permutation, Real, Space, minimize
from metaopt_plugins.bridges import optuna as bridge

optuna = pytest.importorskip("optuna")

SPACE = Space(
    {
        "constant": Fixed(3),
        "rate": Real(1e-6, 1, log=True),
        "layers": Integer(2, 9),
        "kind": Categorical("abc"),
        "size": Ordered(["small", "large"]),
        "order": Permutation("xy"),
        "share": Real(-4, 4),
    }
)


def cost(v):
    return (np.log10(v["rate"]) + 4) ** 2 + abs(v["layers"] - 7) + (v["kind"] != "b") + v["share"] ** 2 / 4


@pytest.fixture
def studies(monkeypatch):
    made = []
    create = optuna.create_study
    monkeypatch.setattr(optuna, "create_study", lambda **options: made.append(create(**options)) or made[-1])
    return made


@pytest.mark.parametrize("name", [name for name in bridge.SAMPLERS if name != "GP"])
def test_a_sampler_keeps_our_budget_follows_the_seed_and_prints_nothing(name, capfd, recwarn):
    def path(seed):
        seen = []
        optimizer = {"name": f"optuna:{name}", "trials": 3, "options": {"population_size": 6} if "NSGA" in name else {}}
        minimize(lambda v: seen.append(v) or cost(v), SPACE, optimizer, evaluations=20, seed=seed)
        return seen

    first = path(0)
    assert len(first) == 20 and first == path(0) and first[1:] != path(1)[1:]
    assert not any(capfd.readouterr()) and not recwarn


def test_a_sampler_sees_integers_categories_and_log_scales_as_such(studies):
    seen = []
    minimize(lambda v: seen.append(v) or cost(v), SPACE, "optuna:TPE", evaluations=15, seed=0)
    trials = studies[0].trials[:14]
    kinds = optuna.distributions
    assert list(trials[0].distributions.values())[:4] == [
        kinds.FloatDistribution(1e-6, 1, log=True),
        kinds.IntDistribution(2, 9),
        kinds.CategoricalDistribution([0, 1, 2]),
        kinds.IntDistribution(0, 1),
    ]
    for trial, point in zip(trials, seen, strict=False):
        assert (trial.params["gene0"], trial.params["gene1"]) == (pytest.approx(point["rate"]), point["layers"])
        assert trial.value == cost(point)


def test_tpe_learns_and_avoids_failures():
    def median(name):
        results = [
            minimize(lambda v: np.nan if v["share"] > 1 else cost(v), SPACE, name, evaluations=60, seed=seed)
            for seed in range(3)
        ]
        return np.median([(result.value, result.failed) for result in results], axis=0)

    assert (median("optuna:TPE") < median("optuna:Random") / 1.5).all()


def test_a_sampler_gets_each_constraint_and_several_objectives(studies):
    limits = {"constraints": [lambda x: x[0] - 0.5, lambda x: -x[1]], "equalities": lambda x: x[0] - x[1]}
    minimize(tuple, [(0, 1)] * 2, "optuna:TPE", objectives=2, tolerance=0.2, evaluations=6, seed=0, **limits)
    for trial in studies[0].trials[:5]:
        x, y = trial.values
        assert list(trial.constraints.values()) == pytest.approx([x - 0.5, -y, abs(x - y) - 0.2])


@pytest.mark.parametrize(
    ("optimizer", "message"),
    [
        ("optuna:tpe", 'did you mean "TPE"'),
        ({"name": "optuna:TPE", "options": {"n_startup_trial": 3}}, 'did you mean "n_startup_trials"'),
        ({"name": "optuna:NSGAII", "options": {"population_size": 1}}, "refuses its options"),
    ],
)
def test_mistakes_are_refused(optimizer, message):
    with pytest.raises(InputError, match=message):
        minimize(cost, SPACE, optimizer, evaluations=10)


def test_without_optuna_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(bridge, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install optuna"):
        minimize(cost, SPACE, "optuna:TPE", evaluations=10)
