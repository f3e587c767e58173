"""An audit: does an optimizer owe its results to where the optimum lies, or to how a problem is written?"""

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
from metaopt.study.audit.checks import CHECKS, Check, Finding, Runs
from metaopt.study.audit.probes import Probes, probes_for, run_probe
from metaopt.study.audit.result import ROUNDS, Audit
from metaopt.study.execute.journal import with_progress
from metaopt.study.execute.pools import Lost, Pool, open_pool
from metaopt.study.execute.trial import Record, failure

FEWEST_ROUNDS = 6
SECONDS = 35
PILOT_EFFORT = 0.1
LEAST_EFFORT = 1 / 32


def read_audited(optimizer: Any) -> Optimizer:
    """A name, a recipe, or the path of a YAML file that holds one."""
    if is_recipe_file(optimizer):
        return read_recipe_file(Path(optimizer).expanduser())
    with plain_errors():
        return read_optimizer(optimizer)


def audit(
    optimizer: Any,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    seed: int = 0,
    seconds: float = SECONDS,
    checks: Sequence[str] = tuple(CHECKS),
) -> Audit:
    """Examine an optimizer, in about `seconds` at most. With `out`, a new folder, write a report with a figure."""
    deadline, audited = monotonic() + seconds, read_audited(optimizer)
    if strays := [name for name in checks if name not in CHECKS]:
        raise unknown("there is no check", strays[0], CHECKS)
    groups, every_probe = {group for name in checks for group in CHECKS[name].groups}, probes_for(audited)
    probes = {key: probe for key, probe in every_probe.items() if key[0] in groups}
    folder = None if out is None else Folder(out)
    if folder:
        with folder.locked():
            folder.begin("audit", {"optimizer": audited.dump(), "seed": seed}, [])
    with open_pool(probes, workers) as pool:
        effort = _affordable_effort(pool, probes, deadline)
        runs, rounds = _run_rounds(pool, probes, effort, seed, deadline)
    findings = {name: _judged(CHECKS[name], runs) for name in checks}
    if all(finding.holds is None for finding in findings.values()):
        raise InputError(f"{audited.name} cannot be audited: {findings[checks[0]].evidence['error']}")
    result = Audit(audited.name, findings, rounds, effort)
    if folder:
        from metaopt.study.audit.page import write_audit_report

        write_audit_report(result, audited, runs, folder)
    return result


def _affordable_effort(pool: Pool, probes: Probes, deadline: float) -> float:
    """All, a half, a quarter...: the most with which the fewest rounds end in time."""
    # More than the workers, since the first run on each pays for imports.
    jobs = [(next(iter(probes)), PILOT_EFFORT, seed) for seed in range(2 * pool.capacity + 1)]
    pilots = [record for _, record in pool.map(run_probe, jobs) if not isinstance(record, Lost)]
    pace = min((run["seconds"] / run["evaluations"] for run in pilots if run["evaluations"]), default=0)
    evaluations = sum(probe.evaluations for (group, _), probe in probes.items() if group != "baseline")
    needed = 1.3 * pace * evaluations * FEWEST_ROUNDS / pool.capacity / max(deadline - monotonic(), 1e-3)
    return max(0.5 ** math.ceil(math.log2(max(needed, 1))), LEAST_EFFORT)


def _run_rounds(pool: Pool, probes: Probes, effort: float, seed: int, deadline: float) -> tuple[Runs, int]:
    """Every probe once per round, each with a seed of its own."""
    runs: dict[str, dict[str, list[Record]]] = defaultdict(dict)
    for group, name in probes:
        runs[group][name] = []
    started, seeds = monotonic(), np.random.default_rng(seed).integers(2**32, size=(ROUNDS, len(probes))).tolist()
    for done, round_seeds in enumerate(with_progress(seeds, ROUNDS, "seed"), start=1):
        jobs = [(key, effort, each) for key, each in zip(probes, round_seeds, strict=True)]
        for ((group, name), *_), record in pool.map(run_probe, jobs):
            runs[group][name].append(failure("its process died") if isinstance(record, Lost) else record)
        if done >= FEWEST_ROUNDS and monotonic() + (monotonic() - started) / done > deadline:
            break
    return runs, done


def _judged(check: Check, runs: Runs) -> Finding:
    records = [record for group in check.groups for records in runs[group].values() for record in records]
    if fault := next((record.get("error", "no answer") for record in records if record["status"] != "ok"), None):
        return Finding(None, f"{check.title} could not be tested: {fault}", {"error": fault})
    return check.judge(runs)
