"""A front that is too large is thinned, and keeps its promises."""

import moocore
import numpy as np
import pytest

from metaopt import minimize
from metaopt.storage import checkpoint

MOST = 200


class Sphere:
    """Objectives whose front is part of the unit sphere. It crashes once, at the given call."""

    def __init__(self, objectives, crash=None):
        self.objectives, self.crash, self.seen = objectives, crash, []

    def __call__(self, x):
        if len(self.seen) == self.crash:
            self.crash = None
            raise ZeroDivisionError
        direction = x[:, 1:] + 0.01
        self.seen.append(direction / np.linalg.norm(direction, axis=1, keepdims=True) * (1 + x[:, :1] ** 2))
        return self.seen[-1]

    def front(self, seed=1, **options):
        bounds = [(0, 1)] * (1 + self.objectives)
        options |= {"objectives": self.objectives, "vectorized": True, "generations": 80, "seed": seed}
        return np.array([entry["value"] for entry in minimize(self, bounds, **options).front])


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr("metaopt.engine.front.MOST_POINTS", MOST)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_a_thinned_front_is_small_undominated_and_covers_the_whole(objectives, seed):
    sphere = Sphere(objectives)
    front, whole = sphere.front(seed), moocore.filter_dominated(np.vstack(sphere.seen))
    assert MOST / 20 < len(front) <= MOST < len(whole)
    assert set(map(tuple, front)) <= set(map(tuple, whole))
    assert front.min(axis=0).tolist() == whole.min(axis=0).tolist()
    assert moocore.epsilon_additive(front, ref=whole) < {2: 0.03, 3: 0.2, 5: 0.5}[objectives]


def test_checkpoints_and_a_crash_do_not_change_a_thinned_front(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SNAPSHOT_SECONDS", 0)
    fragile = Sphere(3, crash=50)
    with pytest.raises(ZeroDivisionError):
        fragile.front(out=tmp_path)
    np.testing.assert_array_equal(fragile.front(out=tmp_path, resume=True), Sphere(3).front())
