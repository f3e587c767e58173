"""Audits are quick, and their verdicts do not hang on the seed."""

import time
from pathlib import Path

import pytest

import metaopt
from metaopt.cli.main import main
from metaopt.config.local_plugins import load_plugin

EXAMPLE = Path(__file__).parents[2] / "examples" / "centre-biased.yaml"
CORNER = {"name": "corner", "steps": [{"name": "keep-better", "steps": ["differential", {"name": "pull", "point": 1}]}]}


@pytest.mark.parametrize(
    ("optimizer", "check", "expected"),
    [
        (EXAMPLE, "centre_biased", True),
        (CORNER, "structurally_biased", True),
        *((name, "centre_biased", False) for name in ("alo", "de", "random-search")),
        ("pso", "corner_biased", False),
        ("cma-es", "depends_on_rotation", False),
        ("de", "depends_on_rotation", True),
    ],
    ids=["example", "corner", "alo", "de", "random-search", "pso", "cma-es-rotated", "de-rotated"],
)
def test_twenty_independent_audits_agree(optimizer, check, expected):
    load_plugin(EXAMPLE.with_name("centre_pull.py"))
    findings = [metaopt.audit(optimizer, seed=seed, checks=[check]).findings[check] for seed in range(20)]
    sizes = [finding.evidence.get("ratio") or finding.evidence["distance"] for finding in findings]
    print(f"\n{check} in {sum(finding.holds for finding in findings)} of 20: {min(sizes):.3g} to {max(sizes):.3g}")
    assert all(finding.holds == expected for finding in findings)


@pytest.mark.parametrize("name", ["auto", "cma-es", "pymoo:GA", "pymoo:NelderMead"])
def test_an_audit_takes_under_a_minute(name, tmp_path):
    started = time.perf_counter()
    assert main(["audit", name, "--out", str(tmp_path)]) == 0
    seconds = time.perf_counter() - started
    print(f"{seconds:.0f} s")
    assert seconds < 60
