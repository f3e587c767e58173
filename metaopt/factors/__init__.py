"""Factor graphs and their exact solution, for problems whose objective is a sum of small tables.

The modules `compiler` and `reduction` are public too. They import numba, so nothing here imports them at first.
"""

from metaopt.factors.batch import UNOBSERVED, Batch
from metaopt.factors.buckets import Buckets, remaining_graph
from metaopt.factors.domains import Domains
from metaopt.factors.elimination import Elimination
from metaopt.factors.graph import Factored, FactorGraph, Incidence, spans, starts
from metaopt.factors.lookup import Lookup
from metaopt.factors.ordering import MEMORY_MB, Plan, plan, plan_in_order
from metaopt.factors.prior import AncestralPrior
from metaopt.factors.summation import Summation

__all__ = [
    "MEMORY_MB", "UNOBSERVED", "AncestralPrior", "Batch", "Buckets", "Domains", "Elimination", "FactorGraph",
    "Factored", "Incidence", "Lookup", "Plan", "Summation", "plan", "plan_in_order", "remaining_graph", "spans",
    "starts",
]  # fmt: skip
