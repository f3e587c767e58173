"""The sections through a model, and their figures."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from metaopt.api.runs import Run
from metaopt_problems.surfaces.figures import result_figures
from metaopt_problems.surfaces.sections import Axis, Surface


def test_the_map_is_of_the_two_numbers_that_matter_most_and_shows_limits_and_cuts():
    def predict(points):
        a, b, tool, c = points.T
        return {"y": (3 * a + 0.1 * b + 9 * tool + c)[:, None] + [0, -1, 1]}

    axes = [Axis("a", 0, 1), Axis("b", 0, 1), Axis("tool", 0, 1, ["$x$", "new"]), Axis("c", 0, 2)]
    surface = Surface(axes, predict, "interval", np.array([[0.2, 0, 1, 1.5]]), ["y"], {"y": (None, 2)})
    sections = json.loads(json.dumps(surface.sections(np.zeros(4), is_answer=True)))
    effects, plane = result_figures(SimpleNamespace(front=[], details={"surfaces": [sections]})).values()
    assert [each.get_xlabel() for each in effects.axes] == ["a", "b", "tool", "c"]
    assert effects.axes[3].lines[1].get_xydata()[-1].tolist() == [2, 2]
    drawn = plane.axes[0]
    assert (drawn.get_xlabel(), drawn.get_ylabel()) == ("a", "c")
    assert drawn.lines[0].get_xydata().tolist() == [[0.2, 1.5]]
    assert drawn.collections[1].get_paths()[0].vertices @ [3, 1] == pytest.approx(2)


@pytest.mark.parametrize("name", ["trials", "elm", "surrogate"])
def test_each_problem_draws_its_own_model(name):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 2, (20, 3)), columns=["f", "Vc", "ap"]).eval("F = 100 * f * ap")
    elm = {"data": table, "target": "F", "cross_validation": 0, "neurons": 20}
    goals = {"minimize": "F", "maximize": "f"}
    keys = {
        "elm": elm,
        "surrogate": {"models": elm} | goals,
        "trials": {"data": table, "variables": {"f": [1, 2], "Vc": [1, 2], "ap": [1, 2]}} | goals,
    }
    search = {"optimizer": "cma-es" if name == "elm" else "nsga2", "budget": {"evaluations": 200}, "seed": 1}
    run = Run({"problem": {"name": name} | keys[name]} | search)
    result = run.search.run()
    captions = list(run.config.problem.figures(result))
    assert captions[1].startswith("Each setting's effect on F") and captions[2].startswith("F over")
    assert ("trade-off" in captions[0]) == (name != "elm")
    plane = result.details["surfaces"][0]["map"]
    assert sorted(plane["settings"]) == ["ap", "f"] and len(plane["cuts"]) == 20
    across, up = (np.linspace(*ends, 21) for ends in plane["ranges"])
    assert np.array(plane["outputs"]["F"]) == pytest.approx(100 * np.outer(up, across), rel=0.05)
