"""`suggest` on a stranger's problem."""

import numpy as np
import pytest

import metaopt
from metaopt import Evaluations, Experiment, InputError, Problem, Scores, Space


class Oven(Problem):
    space = Space.box([(0, 10)])
    direction = "maximize"

    def experiment(self):
        values = np.array([[0.0], [2.0], [5.0], [9.0], [10.0]])
        return Experiment(Evaluations(self.space, values, Scores(-((values[:, 0] - 7) ** 2))))


def test_any_problem_with_an_experiment_gets_suggestions():
    assert metaopt.suggest({"problem": Oven()}, 1).to_dict("list") == {"x0": [pytest.approx(7, abs=0.3)]}


@pytest.mark.parametrize(
    ("problem", "count", "message"),
    [("sphere", 1, "keeps no trials"), (Oven(), 0, "from 1 to 100"), (Oven(), 101, "to 100")],
)
def test_bad_input(problem, count, message):
    with pytest.raises(InputError, match=message):
        metaopt.suggest({"problem": problem}, count)
