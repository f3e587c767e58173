import numpy as np

from metaopt import minimize


def run(noise):
    rng = np.random.default_rng(0)
    sizes = []

    def bowl(x):
        sizes.append(len(x))
        return ((x - 2) ** 2).sum(axis=1) + noise * rng.normal(size=len(x))

    result = minimize(bowl, [(-5, 5)] * 4, vectorized=True, repeats=10, evaluations=2000, seed=1)
    return ((result.x - 2) ** 2).sum(), sizes[1:-1]


def test_the_population_grows_only_under_noise():
    assert max(run(noise=1)[1]) > 1.5 * max(run(noise=0)[1][:30])


def test_the_answer_is_far_more_precise_than_the_noise():
    assert run(noise=1)[0] < 0.02
