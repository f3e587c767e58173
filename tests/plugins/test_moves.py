from itertools import permutations

import numpy as np
import pytest

import metaopt
from metaopt import Categorical, InputError, Integer, Permutation, Real, Space, minimize
from metaopt_plugins.moves.cma import Rates
from metaopt_plugins.moves.differential import Differential, Shade, binomial_crossover
from metaopt_plugins.moves.genetic import Crossover, Mutation, Tournament
from metaopt_plugins.moves.permutation import OrderCrossover, Reorder
from metaopt_plugins.moves.swarm import Swarm
from metaopt_plugins.starts.opposition import Opposition
from metaopt_plugins.starts.sampling import LatinHypercube, Sobol
from metaopt_plugins.starts.warm import WarmStart
from tests.plugins.bench import Bench

CUBE, TOUR = Space.box([(0, 1)] * 3), Space({"tour": Permutation(range(6))})


@pytest.mark.parametrize("start", [LatinHypercube(), Sobol()])
def test_a_stratified_start_puts_one_individual_in_each_slice(start):
    slices = np.sort((Bench(CUBE).apply(start, 16).genes * 16).astype(int), axis=0)
    assert slices.T.tolist() == [list(range(16))] * 3


def test_opposition_keeps_the_better_half():
    assert Bench(CUBE).apply(Opposition(), [[0.875] * 3, [0.25] * 3]).genes[:, 0].tolist() == [0.125, 0.25]


def test_a_warm_start_comes_first_and_must_lie_in_the_space():
    space = Space({"n": Integer(1, 9), "c": Categorical("xyz")})
    bench = Bench(space)
    rows = bench.values(bench.apply(WarmStart(points=[{"n": 7, "c": "z"}, [2, "y"]]), 5))
    assert (len(rows), rows[:2].tolist()) == (5, [[7, 2], [2, 1]])
    with pytest.raises(InputError, match="n must be a whole number from 1 to 9"):
        minimize(len, space, {"name": "ga", "start": WarmStart(points=[[10, "x"]])})


@pytest.mark.parametrize("base", ["rand", "best"])
def test_a_differential_mutant_is_a_base_plus_the_scaled_difference_of_two_others(base):
    genes = np.random.default_rng(0).uniform(0.4, 0.6, (6, 3))
    for row, mutant in enumerate(Bench(CUBE).apply(Differential(base=base, scale=0.7, crossover=1), genes).genes):
        trios = permutations(np.delete(genes, row, axis=0), 3)
        best = genes[genes.sum(axis=1).argmin()]
        assert any(np.allclose(mutant, (best if base == "best" else a) + 0.7 * (b - c)) for a, b, c in trios)


@pytest.mark.parametrize("rate", [0, 0.3])
def test_binomial_crossover_takes_its_share_and_at_least_one(rate):
    taken = binomial_crossover(np.zeros((3000, 10)), np.ones((3000, 10)), rate, np.random.default_rng(0)).sum(axis=1)
    assert (taken.min(), taken.mean()) == (1, pytest.approx(1 + 9 * rate, abs=0.1))


def test_shade_remembers_beaten_parents_and_learns_a_low_rate_where_variables_are_separable():
    bench = Bench(Space.box([(-5, 4)] * 15), lambda x: (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1))
    population = bench.start(40)
    for _ in range(250):
        trials = bench.apply(Shade(), population)
        population = population.replaced(trials.beats(population), trials)
    (state,) = (state for state in bench.engine.states.values() if "means" in state)
    assert len(state["archive"]) == round(2.6 * 40)
    assert state["means"][1].mean() < 0.25


def test_a_particle_keeps_its_momentum_and_is_pulled_by_half_of_each_weight_on_average():
    bench = Bench(CUBE)
    genes = np.vstack([[0.1] * 3, np.full((3000, 3), 0.5)])
    own = {
        "best_genes": np.minimum(genes, 0.4),
        "best_cost": np.minimum(genes, 0.4).sum(axis=1),
        "best_violation": np.zeros(3001),
    }
    swarm = bench.start(genes).remember(velocity=np.full(genes.shape, 0.1), **own)
    moved = bench.apply(Swarm(inertia=0.5, cognitive=2, social=0.5), swarm)
    assert moved.memory["velocity"][1:].mean() == pytest.approx(0.5 * 0.1 - 1 * 0.1 - 0.25 * 0.4, abs=0.003)


def test_in_a_ring_a_particle_follows_only_its_neighbours():
    genes = np.array([0.1, 0.5, 0.4, 0.6, 0.7, 0.8])[:, None].repeat(3, axis=1)
    moved = Bench(CUBE).apply(Swarm(neighbours="ring", social=1), genes).genes
    assert (moved != genes).any(axis=1).tolist() == [False, True, False, True, True, True]


def test_a_tournament_of_two_picks_by_linear_rank():
    winners = Bench(CUBE).apply(Tournament(), np.linspace(0, 1, 6000)[:, None].repeat(3, axis=1)).genes[:, 0]
    assert np.histogram(winners, 3)[0] / 6000 == pytest.approx([5 / 9, 3 / 9, 1 / 9], abs=0.02)


def test_simulated_binary_crossover_keeps_the_mean_and_spreads_as_deb_says():
    bench = Bench(Space({"x": Real(0, 1), "c": Categorical(range(100))}))
    first, second = np.split(
        bench.apply(Crossover(rate=1, eta=4), np.repeat([[0.495] * 2, [0.505] * 2], 8000, axis=0)).genes, 2
    )
    assert first + second == pytest.approx(1)
    spread = np.abs(first - second)[first[:, 0] != 0.495, 0] / 0.01
    assert len(spread) == pytest.approx(4000, rel=0.05)
    assert [(spread < 0.8).mean(), (spread > 1.5).mean()] == pytest.approx([0.8**5 / 2, 1.5**-5 / 2], abs=0.02)
    assert set(first[:, 1].round(9)) == {0.495, 0.505}


def test_mutation_changes_one_gene_or_its_rate():
    bench = Bench(CUBE)
    before = bench.start(2000)
    assert set((bench.apply(Mutation(), before).genes != before.genes).sum(axis=1)) == {1}
    assert (bench.apply(Mutation(rate=0.2), before).genes != before.genes).mean() == pytest.approx(0.2, abs=0.02)


def neighbours(tour, move):
    for i, j in permutations(range(len(tour)), 2):
        other = list(tour)
        if move == "swap":
            other[i], other[j] = other[j], other[i]
        elif move == "insert":
            other.insert(j, other.pop(i))
        else:
            other[min(i, j) : max(i, j) + 1] = other[min(i, j) : max(i, j) + 1][::-1]
        yield tuple(other)


@pytest.mark.parametrize("move", ["reverse", "insert", "swap"])
def test_a_permutation_move_reaches_exactly_its_neighbourhood(move):
    bench = Bench(TOUR)
    before = bench.start(np.tile([0.5, 0.1, 0.9, 0.3, 0.7, 0.2], (600, 1)))
    reached = set(map(tuple, bench.values(bench.apply(Reorder(move=move), before))))
    assert reached == set(neighbours(bench.values(before)[0], move))


def test_order_crossover_keeps_a_stretch_and_orders_the_rest_like_the_mate():
    bench = Bench(TOUR)
    parents = bench.start(100)
    tours, children = bench.values(parents).tolist(), bench.values(bench.apply(OrderCrossover(), parents)).tolist()
    for tour, mate, child in zip(tours, tours[1:] + tours[:1], children, strict=True):
        rests = {(i, j): [city for city in mate if city not in tour[i:j]] for i in range(6) for j in range(i + 1, 7)}
        assert child in [rest[:i] + tour[i:j] + rest[i:] for (i, j), rest in rests.items()]
    assert children != tours


def test_the_cma_weights_are_those_of_pycma():
    import cma

    theirs = cma.CMAEvolutionStrategy([0] * 10, 1, {"verbose": -9, "seed": np.nan}).sp
    ours = Rates(10, 10, False)
    assert ours.weights[:5] == pytest.approx(theirs.weights[:5])
    assert (ours.mu_eff, ours.c_1, ours.c_mu, ours.c_c) == pytest.approx(
        (theirs.weights.mueff, theirs.c1, theirs.cmu, theirs.cc)
    )


def solved(problem, optimizer, evaluations):
    return metaopt.run({"problem": problem, "optimizer": optimizer, "budget": {"evaluations": evaluations}, "seed": 0})


TURNED = {"name": "ellipsoid", "rotate": True}


@pytest.mark.parametrize(
    ("problem", "optimizer", "evaluations"),
    [
        (TURNED, "cma-es", 6000),
        (TURNED, {"name": "cma-es", "rehearsals": 4}, 2000),
        ("ellipsoid", {"name": "cma-es", "full_up_to": 0}, 4000),
        (TURNED, {"population": 5, "steps": "quasi-newton"}, 1500),
        ({"name": "sphere", "dimension": 300}, {"population": 5, "steps": "quasi-newton"}, 6000),
        ("rastrigin", {"population": 5, "steps": "coordinate-search"}, 1500),
        (
            {"name": "sphere", "dimension": 150},
            {"population": 1, "steps": {"name": "coordinate-search", "points": 10}},
            2000,
        ),
        ("rastrigin", "l-shade", 100_000),
        ("ackley", "de", 40_000),
        ("sphere", "pso", 15_000),
        ("rosenbrock", "auto", 5000),
        ("rastrigin", "auto", 5000),
    ],
)
def test_each_method_solves_what_it_is_for(problem, optimizer, evaluations):
    assert solved(problem, optimizer, evaluations).value < 1e-7


@pytest.mark.parametrize("optimizer", ["auto", "ga", "sa"])
def test_cities_on_a_circle_are_visited_in_turn(optimizer):
    angles = np.random.default_rng(0).permutation(14) * 2 * np.pi / 14
    cities = {str(city): (np.cos(angle), np.sin(angle)) for city, angle in enumerate(angles)}
    assert solved({"name": "tsp", "cities": cities}, optimizer, 12_000).value == pytest.approx(28 * np.sin(np.pi / 14))


@pytest.mark.parametrize(
    ("steps", "share"),
    [(["tournament", "crossover", "mutation"], 0.97), (["antlion-walk"], 0.6), (["antenna-search", "detection"], 0.9)],
)
def test_any_moves_serve_several_objectives_under_nondominated_selection(steps, share):
    from pymoo.indicators.hv import HV

    recipe = {"population": 60, "steps": {"name": "keep-nondominated", "steps": steps}}
    result = solved({"name": "pymoo:zdt1", "options": {"n_var": 6}}, recipe, 12_000)
    front = np.array([entry["value"] for entry in result.front])
    assert HV(ref_point=[1, 1])(front) > share * 2 / 3
    assert result.value == pytest.approx(HV(ref_point=result.details["reference_point"])(front))


def test_auto_says_what_it_picked_and_goes_by_the_problems_shape():
    problems = ["sphere", "pbo:1", "pymoo:g1", "pymoo:zdt1", {"name": "tsp", "cities": {"a": (0, 0), "b": (1, 1)}}]
    results = [solved(problem, "auto", 50) for problem in problems]
    assert len({result.optimizer for result in results}) == 5
    assert all(result.notes[0].startswith(f"auto picked {result.optimizer}: ") for result in results)
