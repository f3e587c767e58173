"""Two and three objectives in unlike scales: ZDT, DTLZ and WFG, and problems whose optima are off centre and walls."""

from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league import trade_offs as t
from tests.benchmarks.league.peers import bridged
from tests.benchmarks.league.rules import ProblemClass

CLASS = ProblemClass(
    "Fronts",
    budget=5000,
    tuning=[
        t.public("zdt1", 2, 30),
        t.public("zdt4", 2, 10),
        t.public("dtlz1", 3, 7),
        t.public("wfg1", 2, 10),
        t.public("wfg2", 3, 12),
        t.public("wfg4", 2, 12),
        t.public("wfg6", 3, 12),
        t.public("wfg9", 2, 10),
        t.planted(t.convex, f.absolute, 2, 15, weight=0.05),
        t.planted(t.concave, f.sphere, 3, 12, bias=4),
        t.planted(t.broken, f.rastrigin, 2, 8),
        t.planted(t.flat, f.mild_ellipsoid, 3, 10, weight=0.01, block=None),
        t.planted(t.concave, f.sphere, 2, 10, bend=1.5),
        t.planted(t.inverted, f.sphere, 3, 12, integers=5),
        t.bowls(2, 10, 30),
        t.walled(2, 8),
    ],
    kept_back=[
        t.public("zdt3", 2, 20),
        t.public("zdt6", 2, 10),
        t.public("dtlz7", 3, 15),
        t.public("wfg3", 2, 14),
        t.public("wfg5", 3, 12),
        t.public("wfg7", 2, 16),
        t.public("wfg8", 3, 10),
        t.planted(t.flat, f.ackley, 3, 9),
        t.planted(t.concave, f.levy, 2, 12, bias=3, integers=4),
        t.planted(t.convex, f.partial_sums, 2, 12, weight=0.03, block=4),
        t.planted(t.inverted, f.different_powers, 3, 10, bend=1),
        t.bowls(3, 8, 10, power=0.5),
        t.walled(3, 10),
    ],
    peers=[bridged("pymoo:SMSEMOA"), bridged("pymoo:NSGA2"), bridged("pymoo:NSGA3")],
)
