"""Running an audit: its probes, round by round, within the time that it has."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from metaopt.config.loading import is_recipe_file, read_recipe_file
from metaopt.core.component import plain_errors
from metaopt.core.errors import InputError, unknown
from metaopt.core.recipe import Optimizer, read_optimizer
from metaopt.storage.folder import Folder
from metaopt.study.audit.checks import CHECKS, Runs
from metaopt.study.audit.probes import Group, Probes, probes_for, run_probe
from metaopt.study.audit.result import ROUNDS, Audit
from metaopt.study.execute.journal import as_record
from metaopt.study.execute.pools import Pool, open_pool
from metaopt.study.execute.progress import with_progress
from metaopt.study.execute.record import RunRecord

FEWEST_ROUNDS = 6
SECONDS = 35
PILOT_EFFORT = 0.1
LEAST_EFFORT = 1 / 32
SAFETY = 1.3  # on the time that the pilot runs foretell


def audit(
    optimizer: str | Path | dict[str, Any] | Optimizer,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    seed: int = 0,
    seconds: float = SECONDS,
    checks: Sequence[str] = tuple(CHECKS),
) -> Audit:
    """Test whether an optimizer owes its results to where the optimum lies, or to how a problem is written.

    Args:
        optimizer: A name, a recipe, or the path of a YAML file that holds one.
        out: A new folder for audit.json and report.html; without it, nothing is written.
        workers: The number of local processes; without it, the runs happen in this one.
        seed: Another one gives an independent audit.
        seconds: About the most that the runs may take. A slow optimizer gets fewer seeds, then fewer evaluations.
        checks: Which to make, of "centre_biased", "corner_biased", "structurally_biased", "depends_on_rotation",
            "depends_on_label_order" and "beats_random_search".

    Returns:
        The findings. Printed, it gives their verdicts; `as_dict()` gives the evidence too.

    Raises:
        InputError: If the optimizer can run none of the checks.

    Example:
        >>> audit("de", checks=["depends_on_rotation"]).as_dict()["depends_on_rotation"]
        True
    """
    deadline = monotonic() + seconds
    audited = read_audited(optimizer)
    if isinstance(checks, str) or not checks:
        raise InputError(f"give checks as a list of one or more of {', '.join(CHECKS)}")
    if strays := [name for name in checks if name not in CHECKS]:
        raise unknown("there is no check", strays[0], CHECKS)
    groups = {group for name in checks for group in CHECKS[name].groups}
    probes = {key: probe for key, probe in probes_for(audited).items() if key[0] in groups}
    folder = None if out is None else Folder(out)
    if folder:
        with folder.locked():
            folder.begin("audit", {"optimizer": audited.dump(), "seed": seed}, [])
    with open_pool(probes, workers) as pool:
        effort = _affordable_effort(pool, probes, deadline)
        runs, rounds = _run_rounds(pool, probes, effort, seed, deadline)
    findings = {name: CHECKS[name].finding(runs, effort) for name in checks}
    if not any(finding.was_tested for finding in findings.values()):
        raise InputError(f"{audited.name} cannot be audited: {findings[checks[0]].evidence['error']}")
    result = Audit(audited.name, findings, rounds, effort, runs)
    if folder:
        from metaopt.study.audit.page import write_audit_report  # matplotlib, which only a folder needs

        write_audit_report(result, audited, folder)
    return result


def read_audited(optimizer: Any) -> Optimizer:
    """A name, a recipe, or the path of a YAML file that holds one."""
    if is_recipe_file(optimizer):
        return read_recipe_file(Path(optimizer).expanduser())
    with plain_errors():
        return read_optimizer(optimizer)


def _affordable_effort(pool: Pool, probes: Probes, deadline: float) -> float:
    """All, a half, a quarter...: the most with which the fewest rounds end in time."""
    # More than the workers, since the first run on each pays for imports.
    jobs = [(next(iter(probes)), PILOT_EFFORT, seed) for seed in range(2 * pool.capacity + 1)]
    pilots = [as_record(outcome) for _, outcome in pool.map(run_probe, jobs)]
    pace = min((run.seconds / run.evaluations for run in pilots if run.seconds and run.evaluations), default=0)
    per_round = sum(probe.evaluations for (group, _), probe in probes.items() if group != "baseline")
    needed = SAFETY * pace * per_round * FEWEST_ROUNDS / pool.capacity
    left = max(deadline - monotonic(), 1e-3)
    halvings = math.ceil(math.log2(max(needed / left, 1)))
    return max(0.5**halvings, LEAST_EFFORT)


def _run_rounds(pool: Pool, probes: Probes, effort: float, seed: int, deadline: float) -> tuple[Runs, int]:
    """Every probe once per round, each with a seed of its own; and the number of rounds."""
    runs: dict[Group, dict[str, list[RunRecord]]] = defaultdict(dict)
    for group, name in probes:
        runs[group][name] = []
    seeds = np.random.default_rng(seed).integers(2**32, size=(ROUNDS, len(probes))).tolist()
    started = monotonic()
    for done, round_seeds in enumerate(with_progress(seeds, ROUNDS, "seed"), start=1):
        jobs = [(key, effort, each) for key, each in zip(probes, round_seeds, strict=True)]
        for ((group, name), _, _), outcome in pool.map(run_probe, jobs):
            runs[group][name].append(as_record(outcome))
        round_seconds = (monotonic() - started) / done
        if done >= FEWEST_ROUNDS and monotonic() + round_seconds > deadline:
            break
    return runs, done
