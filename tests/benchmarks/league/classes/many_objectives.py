"""Five objectives in unlike scales: DTLZ and WFG, and problems whose optima are off centre and walls."""

from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league import trade_offs as t
from tests.benchmarks.league.peers import bridged
from tests.benchmarks.league.rules import ProblemClass

CLASS = ProblemClass(
    "Many objectives",
    budget=10_000,
    tuning=[
        t.public("dtlz1", 5, 9),
        t.public("dtlz4", 5, 14),
        t.public("wfg1", 5, 14),
        t.public("wfg4", 5, 16),
        t.public("wfg6", 5, 16),
        t.planted(t.concave, f.sphere, 5, 14),
        t.planted(t.flat, f.rastrigin, 5, 9),
        t.planted(t.inverted, f.mild_ellipsoid, 5, 12, weight=0.01, block=None),
        t.planted(t.convex, f.sphere, 5, 12, bend=1.5),
        t.bowls(5, 10, 10),
    ],
    kept_back=[
        t.public("dtlz2", 5, 14),
        t.public("dtlz3", 5, 10),
        t.public("dtlz7", 5, 14),
        t.public("wfg2", 5, 16),
        t.public("wfg7", 5, 18),
        t.public("wfg9", 5, 14),
        t.planted(t.flat, f.ackley, 5, 12),
        t.planted(t.concave, f.partial_sums, 5, 14, weight=0.03, block=5, bias=3),
        t.planted(t.inverted, f.levy, 5, 12, integers=4),
        t.walled(5, 10),
    ],
    peers=[bridged("pymoo:NSGA3"), bridged("pymoo:RVEA"), bridged("pymoo:NSGA2")],
    seeds=3,
)
