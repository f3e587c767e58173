"""The checks of an audit: from the runs on its probes to verdicts."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats
from metaopt.study.analysis.statistics import ALPHA, duel, holm
from metaopt.study.execute.trial import Record

Runs = Mapping[str, Mapping[str, list[Record]]]  # by group of probes, and by name within it

SOLVED = 1e-8  # smaller errors count as this
CENTRE_RATIO = 10  # Kudela's threshold
ROTATION_RATIO = 3
LEAST_DISTANCE = 0.05  # from the uniform distribution; a smaller one is harmless, however certain
STRICT = 0.001  # the level at which a test accuses


class Finding(NamedTuple):
    holds: bool | None  # None if it could not be tested
    verdict: str
    evidence: dict[str, Any]


def errors(records: list[Record]) -> Floats:
    return np.maximum([record["value"] for record in records], SOLVED)


def positions(runs: Runs) -> Floats:
    """Where each run on the random objective ended."""
    return np.array([list(record["solution"].values()) for records in runs["noise"].values() for record in records])


def _ratio(numerators: list[Floats], denominators: list[Floats]) -> tuple[float, float, float]:
    """The geometric mean over functions and runs, with its 95% interval. One stuck run cannot decide it."""
    logs = np.log(np.divide(numerators, denominators)).mean(axis=0)
    margin = stats.t.ppf(1 - ALPHA / 2, len(logs) - 1) * stats.sem(logs)
    ratio, low, high = np.exp(logs.mean() + np.array([0, -margin, margin])).tolist()
    return ratio, low, high


def centre_bias(runs: Runs) -> Finding:
    shifted, centred = ([errors(each) for each in runs[group].values()] for group in ("shifted", "centred"))
    ratio, low, high = _ratio(shifted, centred)
    each = {name: _ratio([a], [b])[0] for name, a, b in zip(runs["shifted"], shifted, centred, strict=True)}
    is_biased = ratio > CENTRE_RATIO and low > 1
    verdict = (
        f"{'Biased towards the centre' if is_biased else 'No centre bias'}: with the optimum moved off the centre, "
        f"its errors are {ratio:.3g} times as large (95% interval {low:.3g} to {high:.3g}; "
        f"the limit is {CENTRE_RATIO})."
    )
    return Finding(is_biased, verdict, {"ratio": ratio, "interval": [low, high], "ratios": each})


def structural_bias(runs: Runs) -> Finding:
    """Kononova et al. 2015: on a random objective, an impartial optimizer ends anywhere."""
    offsets = positions(runs) - 0.5
    test = stats.kstest(offsets.ravel() + 0.5, "uniform")
    outwards = np.abs(offsets).mean() - 0.25
    is_lopsided = abs(offsets.mean()) > abs(outwards) or np.abs(offsets.mean(axis=0)).mean() > 0.25
    towards = "a corner" if is_lopsided else "the bounds" if outwards > 0 else "the centre"
    is_biased = bool(test.pvalue < STRICT and test.statistic > LEAST_DISTANCE)
    verdict = (
        f"Structurally biased: on a random objective it drifts towards {towards}"
        if is_biased
        else "No structural bias: on a random objective it ends anywhere"
    ) + f" (distance from uniform {test.statistic:.3f}, p = {test.pvalue:.2g})."
    evidence = {"distance": test.statistic, "p": test.pvalue, "towards": towards if is_biased else None}
    return Finding(is_biased, verdict, evidence)


def rotation_dependence(runs: Runs) -> Finding:
    aligned, rotated = map(errors, runs["rotation"].values())
    (ratio, low, high), p = _ratio([rotated], [aligned]), duel(aligned, rotated).p
    depends = p < 10 * STRICT and max(ratio, 1 / ratio) > ROTATION_RATIO
    verdict = (
        f"{'Depends on the axes' if depends else 'No dependence on rotation is shown'}: on a rotated ellipsoid, "
        f"its errors are {ratio:.3g} times as large (95% interval {low:.3g} to {high:.3g})."
    )
    return Finding(depends, verdict, {"ratio": ratio, "interval": [low, high], "p": p})


def label_dependence(runs: Runs) -> Finding:
    samples = {name: errors(records) for name, records in runs["labels"].items()}
    p = float(stats.kruskal(*samples.values()).pvalue) if np.ptp(list(samples.values())) else 1.0
    medians = {name: float(np.median(sample).round(6)) for name, sample in samples.items()}
    verdict = (
        f"{'Depends on the order of labels' if p < STRICT else 'No dependence on the order of labels'}: listed in "
        f"{len(samples)} orders, they give median errors from {min(medians.values()):g} to {max(medians.values()):g} "
        f"(p = {p:.2g})."
    )
    return Finding(p < STRICT, verdict, {"medians": medians, "p": p})


def against_random_search(runs: Runs) -> Finding:
    duels = {name: duel(errors(records), errors(runs["baseline"][name])) for name, records in runs["shifted"].items()}
    p = dict(zip(duels, holm(np.array([each.p for each in duels.values()])).tolist(), strict=True))
    won = [name for name in duels if p[name] < ALPHA and duels[name].first_leads]
    lost = [name for name in duels if p[name] < ALPHA and name not in won]
    beats = 2 * len(won) > len(duels)
    verdict = (
        f"{'Beats' if beats else 'Does not beat'} random search: it is better on {len(won)} of {len(duels)} shifted "
        f"functions, and worse on {len(lost) or 'none'}."
    )
    return Finding(beats, verdict, {"better_on": won, "worse_on": lost, "p": p})


class Check(NamedTuple):
    title: str
    groups: tuple[str, ...]  # of the probes that it needs
    judge: Callable[[Runs], Finding]


CHECKS = {
    "centre_biased": Check("Centre bias", ("centred", "shifted"), centre_bias),
    "structurally_biased": Check("Structural bias", ("noise",), structural_bias),
    "depends_on_rotation": Check("Rotation", ("rotation",), rotation_dependence),
    "depends_on_label_order": Check("Order of labels", ("labels",), label_dependence),
    "beats_random_search": Check("Random search", ("shifted", "baseline"), against_random_search),
}
