from itertools import combinations, permutations, product

import numpy as np
import pytest

from metaopt import Permutation, Space, minimize
from metaopt_plugins.walks import order_kernels as kernels

N = 7
COUNTED = {
    kernels.NEIGHBOURS: lambda order: [
        min(pair) * N + max(pair) for pair in zip(np.roll(order, 1), order, strict=True)
    ],
    kernels.SUCCESSORS: lambda order: np.roll(order, 1) * N + order,
    kernels.PRECEDENCE: lambda order: [b * N + a for a, b in combinations(order, 2) if a > b],
    kernels.PLACES: lambda order: order * N + np.arange(N),
}


@pytest.mark.parametrize("view", COUNTED)
def test_the_terms_of_every_move_are_the_change_in_what_the_view_counts(view):
    order = np.random.default_rng(0).permutation(N)
    terms, signs = np.empty(N * N + 9, np.intp), np.empty(N * N + 9)
    for kind, (source, target) in product(range(3), permutations(range(N), 2)):
        moved = order[[kernels.origin(kind, source, target, place) for place in range(N)]]
        count = kernels.features(view, order, kind, source, target, terms, signs)
        after, before = (np.bincount(np.array(COUNTED[view](each), int), minlength=N * N) for each in (moved, order))
        assert np.bincount(terms[1:count], signs[1:count], N * N).tolist() == (after - before).tolist()


def test_auto_finds_the_shortest_round_trip_of_a_black_box():
    places = np.exp(2j * np.pi * np.random.default_rng(0).random(20))  # on a circle, so the best goes round it

    def length(order):
        return np.abs(places[order] - np.roll(places[order], 1)).sum()

    result = minimize(lambda x: length(x["order"]), Space({"order": Permutation(range(20))}), evaluations=3000, seed=1)
    assert (result.optimizer, result.value) == ("screened-annealing", pytest.approx(length(np.angle(places).argsort())))
