"""Five seconds of `auto` on generated cities, against LKH's tour. The seconds are CPU time, on one core."""

import time

import numpy as np
import pytest

import metaopt

SECONDS = 5
SIDE = 1_000_000  # so that rounding the distances hardly matters


def uniform(count, rng):
    return rng.integers(SIDE, size=(count, 2))


def clustered(count, rng):
    """As in the DIMACS challenge: normal clouds around uniform centres."""
    centres = uniform(max(5, count // 100), rng)
    return (rng.choice(centres, count) + rng.normal(0, SIDE / count**0.5, (count, 2))).astype(int)


def lkh_length(places):
    elkai = pytest.importorskip("elkai")
    peer = elkai.Coordinates2D(dict(enumerate(map(tuple, places.tolist()))))
    closed = places[peer.solve_tsp(runs=10 if len(places) <= 100 else 1)]
    return np.floor(np.linalg.norm(np.diff(closed, axis=0), axis=1) + 0.5).sum()


def our_length(places, file, seed=0):
    header = f"TYPE: TSP\nDIMENSION: {len(places)}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    file.write_text(header + "".join(f"{city} {x} {y}\n" for city, (x, y) in enumerate(places, 1)))
    config = {"problem": {"name": "tsp", "data": file}, "seed": seed}
    metaopt.run(config | {"budget": {"generations": 1}})  # compiling is off the clock, as under `seconds`
    deadline = time.process_time() + SECONDS
    return metaopt.run(config | {"budget": {"seconds": 600}}, callback=lambda _: time.process_time() > deadline).value


@pytest.mark.parametrize("layout", [uniform, clustered])
@pytest.mark.parametrize(("count", "allowed"), [(50, 0), (100, 0), (1000, 0.01), (3000, 0.015)])
def test_five_seconds_come_close_to_lkh(layout, count, allowed, tmp_path):
    places = layout(count, np.random.default_rng(count))
    started = time.process_time()
    reference = lkh_length(places)
    peer_seconds = time.process_time() - started
    excess = our_length(places, tmp_path / "cities.tsp") / reference - 1
    print(f"\n{count} {layout.__name__} cities: {excess:+.2%} against LKH, which took {peer_seconds:.1f} s")
    assert excess <= allowed
