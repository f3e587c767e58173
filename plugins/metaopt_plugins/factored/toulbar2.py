"""One call of toulbar2 (Hurley et al. 2016) on a factor graph."""

import json
import math
import os
import selectors
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from metaopt import Ints
from metaopt.factors import FactorGraph

PROGRAM = Path(__file__).with_name("toulbar2_process.py")
STEPS = 1e12  # toulbar2 counts in whole numbers, so costs are rounded down to this fraction of the upper bound


class SolverError(Exception):
    """toulbar2 is missing, or has failed."""


class Outcome(NamedTuple):
    """What a call has shown."""

    states: Ints | None  # the best assignment that it found below the upper bound
    bound: float  # no assignment costs less
    tolerance: float | None  # if the search is complete, by how much rounding may keep the bound below the optimum
    backtracks: int


def installation() -> Path:
    """The folder that holds pytoulbar2."""
    spec = find_spec("pytoulbar2")
    if spec is None or spec.origin is None:
        raise SolverError("pytoulbar2 is not installed")
    origin = Path(spec.origin)
    return origin.parents[1] if spec.submodule_search_locations else origin.parent


def branch_and_bound(graph: FactorGraph, upper_bound: float, backtracks: int, seconds: float = math.inf) -> Outcome:
    """Search for the best assignment that costs less than `upper_bound`. No cost may be negative."""
    deadline = perf_counter() + seconds
    if upper_bound <= 0:
        return Outcome(None, 0.0, 0.0, 0)
    step = upper_bound / STEPS
    costs = (np.minimum(graph.costs, 2 * upper_bound) / step).astype(np.int64)
    # Rounding takes less than a step from each table. So whatever ties with the upper bound is excluded too.
    ceiling = int(STEPS) - graph.factor_count
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder, "problem.cfn")
        problem.write_text(_cfn_text(graph, costs, ceiling))
        answer = _run(problem, backtracks, deadline)
    if answer is None:
        return Outcome(None, 0.0, None, 0)

    states = None
    if answer["states"] is not None:
        states = np.array(answer["states"], np.intp)
        ceiling = int(costs[graph.cells(states[None])].sum())
    is_complete = answer["bound"] >= ceiling
    tolerance = graph.factor_count * step if is_complete else None
    return Outcome(states, min(answer["bound"], ceiling) * step, tolerance, answer["backtracks"])


def _cfn_text(graph: FactorGraph, costs: Ints, ceiling: int) -> str:
    cells = np.minimum(costs, ceiling).tolist()
    bounds = graph.table_starts.tolist()
    functions = {
        f"f{table}": {"scope": scope, "costs": cells[bounds[table] : bounds[table + 1]]}
        for table, scope in enumerate(graph.scope_lists())
    }
    variables = {f"v{variable}": size for variable, size in enumerate(graph.sizes.tolist())}
    header = {"name": "graph", "mustbe": f"<{ceiling}"}
    return json.dumps({"problem": header, "variables": variables, "functions": functions})


def _run(problem: Path, backtracks: int, deadline: float) -> dict[str, Any] | None:
    """What the program reports; None if the deadline came before it had anything."""
    command = [sys.executable, "-I", "-S", *map(str, [PROGRAM, installation(), problem, backtracks])]
    pipe = subprocess.PIPE
    # In a process group of its own, it does not hear Ctrl-C. Leaving the block closes its input, and so ends it.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, process_group=0) as child:
        output = _read_until(child.stdout, deadline)
        is_late = perf_counter() >= deadline
        output += child.communicate()[0]
    last_line = output.decode(errors="replace").strip().rpartition("\n")[2]
    if last_line.startswith('{"states"') and last_line.endswith("}"):
        return dict(json.loads(last_line))
    if is_late:
        return None
    raise SolverError(f"toulbar2 failed ({last_line or 'it crashed'})")


def _read_until(stream: Any, deadline: float) -> bytes:
    """What a pipe gives before it closes or the deadline comes."""
    output = b""
    with selectors.DefaultSelector() as selector:
        selector.register(stream, selectors.EVENT_READ)
        while (left := deadline - perf_counter()) > 0:
            if selector.select(min(left, 60)):
                if not (piece := os.read(stream.fileno(), 2**16)):
                    break
                output += piece
    return output
