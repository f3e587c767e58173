import numpy as np
import pytest

from metaopt.study.audit.drift import drift_of


def with_one_wall(uniform):
    uniform[:, 7] **= 0.1
    return uniform


@pytest.mark.parametrize(
    ("bend", "where"),
    [
        (lambda u: u, None),
        (lambda u: u**2, "the lower corner"),
        (lambda u: u**0.7, "the upper corner"),
        (with_one_wall, "the upper wall of x7"),
        (lambda u: 0.3 + 0.4 * u, "the centre"),
        (lambda u: 0.2 + 0.2 * u, "a point off the centre"),
        (lambda u: np.sin(np.pi * u / 2) ** 2, "the bounds"),
    ],
)
def test_the_place_is_named(bend, where):
    assert drift_of(bend(np.random.default_rng(0).random((80, 30)))).where == where


def test_drifts_in_opposite_directions_do_not_cancel():
    halves = np.random.default_rng(0).random((80, 30)) / 2 + np.resize([0, 0.5], 30)  # uniform, taken together
    assert drift_of(halves).towards == "a corner"
