from itertools import product

import numpy as np
import pytest

from metaopt_problems.suites.ioh_suites import Pbo


@pytest.mark.parametrize("variant", range(1, 26))
def test_an_optimum_that_is_claimed_is_the_best_of_all_points(variant):
    claims = 0
    boards = {21: (4, 9), 23: (4, 9, 16)}
    for dimension, instance in product(boards.get(variant, (4, 7, 10)), (1, 2)):
        problem = Pbo(variant=variant, dimension=dimension, instance=instance).build(None)
        if problem.optimum is not None:
            claims += 1
            points = np.array(list(product((0, 1), repeat=dimension)))
            assert problem.optimum == pytest.approx(problem.evaluate(points).max())
    assert bool(claims) == (variant not in (18, 25))  # of which no optimum is known
