"""Reading a large CSV file, beside pandas."""

import time

import numpy as np
import pandas as pd
import pytest

from metaopt_problems.table import read_table

ROWS = 100_000


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}], ids=["commas", "semicolons"])
@pytest.mark.parametrize("labels", [False, True], ids=["numbers", "with labels"])
def test_a_hundred_thousand_rows(tmp_path, options, labels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{place}": rng.lognormal(place / 2, 1, ROWS).round(place % 3 + 2) for place in range(10)})
    if labels:
        frame = frame.assign(x0=rng.choice(["new", "worn"], ROWS), x1=frame.x1.mask(rng.random(ROWS) < 0.01))
    frame.to_csv(tmp_path / "large.csv", index=False, **options)

    def ours():
        table = read_table(tmp_path / "large.csv")
        return [table.column(name).values for name in table.names]

    np.testing.assert_array_equal(ours()[1:], frame.iloc[:, 1:].T)
    best = {}
    for name, read in [("ours", ours), ("pandas", lambda: pd.read_csv(tmp_path / "large.csv", **options))] * 3:
        started = time.process_time()
        read()
        best[name] = min(best.get(name, np.inf), time.process_time() - started)
    print(f"\n{best['ours']:.3f} s, pandas {best['pandas']:.3f} s: {best['ours'] / best['pandas']:.1f} times")
    assert best["ours"] <= 8 * best["pandas"]
