"""The known fronts, against the objectives of points that are known to be optimal."""

import moocore
import numpy as np
import pytest
from pymoo.problems import get_problem
from pymoo.problems.multi.zdt import ZDT1

from metaopt_problems.pymoo_problems import FromPymoo


def assert_is_front(front, optimal, tolerance):
    optimal = moocore.filter_dominated(optimal)
    assert moocore.igd_plus(optimal, front) < tolerance  # none of it is out of reach
    assert moocore.igd_plus(front, optimal) < tolerance  # and none is missing


@pytest.mark.parametrize(
    ("name", "objectives", "distance"),
    [("zdt3", 2, 0), ("zdt6", 2, 0), ("dtlz1", 3, 0.5), ("dtlz2", 4, 0.5), ("dtlz5", 3, 0.5), ("dtlz7", 3, 0)],
)
def test_zdt_and_dtlz(name, objectives, distance):
    original = get_problem(name) if "zdt" in name else get_problem(name, n_var=8, n_obj=objectives)
    x = np.full((5000, original.n_var), float(distance))
    x[:, : objectives - 1] = np.random.default_rng(0).random((len(x), objectives - 1))
    assert_is_front(FromPymoo(original).true_front(), original.evaluate(x), 0.003 * 3 ** (objectives - 2))


@pytest.mark.parametrize(("name", "objectives"), [("wfg1", 3), ("wfg2", 2), ("wfg2", 3), ("wfg3", 2), ("wfg4", 3)])
def test_wfg(name, objectives):
    original = get_problem(name, n_var=6, n_obj=objectives)
    positions = np.random.default_rng(0).random((5000, objectives - 1)).repeat(4 // (objectives - 1), axis=1)
    if name == "wfg1":
        positions **= 50  # undoes its bias
    x = np.hstack([positions, np.full((len(positions), 2), 0.35)]) * original.xu
    optimal = original.evaluate(x)
    if name == "wfg1":  # the bias blows the rounding of 0.35 up to a distance that all points share
        optimal -= optimal.min(axis=0)
    assert_is_front(FromPymoo(original).true_front(), optimal, 0.003 * 15 ** (objectives - 2))


def test_ten_objectives_have_points_inside_the_front():
    front = FromPymoo(get_problem("dtlz2", n_var=12, n_obj=10)).true_front()
    assert np.linalg.norm(front, axis=1) == pytest.approx(1)
    assert (front > 0.01).all(axis=1).any()


def test_an_unknown_front_is_not_guessed_or_downloaded():
    class Moved(ZDT1):
        pass

    for original in (Moved(), get_problem("kursawe"), get_problem("g1"), get_problem("dtlz5", n_obj=5)):
        assert FromPymoo(original).true_front() is None
