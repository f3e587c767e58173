import numpy as np
import pandas as pd
import pytest


def laws(frame):
    return frame.assign(
        Ra=(0.3 + 40 * frame.f**2) * (1 + np.log(frame.Vc / 220) ** 2) * np.where(frame["insert"] == "A", 1, 0.8),
        time=1000 / (frame.Vc * frame.f),
    )


@pytest.fixture
def truth():
    return laws


@pytest.fixture
def cuts():
    """Twenty cuts with 2% of noise."""
    rng = np.random.default_rng(0)
    settings = {
        "Vc": rng.integers(30, 61, 20) * 5,
        "f": rng.integers(5, 21, 20) / 100,
        "insert": np.resize(["A", "B"], 20),
    }
    frame = laws(pd.DataFrame(settings))
    frame[["Ra", "time"]] = (frame[["Ra", "time"]] * rng.lognormal(0, 0.02, (20, 2))).round(3)
    return frame


@pytest.fixture
def config():
    def of(data, **keys):
        variables = {"Vc": [150, 300], "f": {"real": [0.05, 0.2], "step": 0.01}, "insert": {"categorical": ["A", "B"]}}
        problem = {"name": "trials", "data": data, "variables": variables, "minimize": "Ra"}
        return {"problem": problem | {"limits": {"time": {"max": 40}}} | keys, "seed": 1}

    return of
