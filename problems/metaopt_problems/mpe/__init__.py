"""The most probable explanation of evidence in a discrete Bayesian or Markov network."""

from metaopt_problems.mpe.files import load_network
from metaopt_problems.mpe.formats.with_pgmpy import from_pgmpy, to_pgmpy
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.problem import Explanation

__all__ = ["Explanation", "Network", "from_pgmpy", "load_network", "to_pgmpy"]
