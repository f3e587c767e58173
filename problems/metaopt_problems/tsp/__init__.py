"""The travelling salesman problem."""

from metaopt_problems.tsp.spec import Tsp

__all__ = ["Tsp"]
