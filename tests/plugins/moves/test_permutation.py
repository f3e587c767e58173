from itertools import permutations

import numpy as np
import pytest

from metaopt import Permutation, Space
from metaopt_plugins.moves.permutation import OrderCrossover, Reorder
from tests.plugins.bench import Bench

TOUR = Space({"tour": Permutation(range(6))})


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
