"""The checks of an audit: from the runs on its probes to verdicts."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats
from metaopt.study.analysis.duels import duel
from metaopt.study.analysis.statistics import holm
from metaopt.study.audit.drift import LEVEL, drift_of
from metaopt.study.audit.probes import Group
from metaopt.study.execute.record import RunRecord
from metaopt.study.plan.stored import ALPHA

type Runs = Mapping[Group, Mapping[str, list[RunRecord]]]  # by group of probes, and by name within it

SOLVED = 1e-8  # smaller errors count as this
PLACE_RATIO = 10  # Kudela's threshold
ROTATION_RATIO = 3
ROTATION_LEVEL = 0.01  # which the fewest rounds can still reach


class Finding(NamedTuple):
    """The outcome of one check."""

    holds: bool | None  # None if it could not be tested, or not for long enough
    verdict: str
    evidence: dict[str, Any]

    @property
    def was_tested(self) -> bool:
        """Whether the optimizer could run the check's experiments."""
        return "error" not in self.evidence


class Ratio(NamedTuple):
    """How many times as large some errors are as others, with its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, numerators: Floats, denominators: Floats) -> Ratio:
        """The geometric mean over runs, and over functions if each has a row. One stuck run cannot decide it."""
        logs = np.atleast_2d(np.log(numerators / denominators)).mean(axis=0)
        margin = stats.t.ppf(1 - ALPHA / 2, len(logs) - 1) * stats.sem(logs)
        return cls(*np.exp([logs.mean(), logs.mean() - margin, logs.mean() + margin]).tolist())

    @property
    def shows_gain(self) -> bool:
        """Whether one place of the optimum is clearly worth more than another."""
        return self.mean > PLACE_RATIO and self.low > 1

    @property
    def evidence(self) -> dict[str, Any]:
        """As a finding holds it."""
        return {"ratio": self.mean, "interval": [self.low, self.high]}

    def __str__(self) -> str:
        return f"{self.mean:.3g} times as large (95% interval {self.low:.3g} to {self.high:.3g})"


def errors(runs: Runs, group: Group) -> dict[str, Floats]:
    """The final errors on each of a group's probes."""
    values = {name: np.array([record.value for record in records]) for name, records in runs[group].items()}
    return {name: np.maximum(value, SOLVED) for name, value in values.items()}


def positions(runs: Runs) -> Floats:
    """Where each run on the random objective ended."""
    solutions = [record.solution for records in runs["noise"].values() for record in records]
    return np.array([list(solution.values()) for solution in solutions if solution])


def centre_bias(runs: Runs) -> Finding:
    """Kudela 2023: does it gain from an optimum at the centre?"""
    shifted = errors(runs, "shifted")
    centred = errors(runs, "centred")
    ratio = Ratio.of(np.array(list(shifted.values())), np.array(list(centred.values())))
    by_function = {name: Ratio.of(shifted[name], centred[name]).mean for name in shifted}
    claim = "Biased towards the centre" if ratio.shows_gain else "No centre bias"
    verdict = f"{claim}: with the optimum moved off the centre, its errors are {ratio}; the limit is {PLACE_RATIO}."
    return Finding(ratio.shows_gain, verdict, ratio.evidence | {"ratios": by_function})


def corner_bias(runs: Runs) -> Finding:
    """Does it gain from an optimum near the lower or the upper corner, or at any other place to which it drifts?"""
    at = errors(runs, "places")
    gains = {
        "the lower corner": Ratio.of(at["upper corner"], at["lower corner"]),
        "the upper corner": Ratio.of(at["lower corner"], at["upper corner"]),
    }
    if not any(gain.shows_gain for gain in gains.values()):
        drift = drift_of(positions(runs))
        where = drift.where if drift.towards in ("a corner", "a wall", "a point") else None
        gains[where or "the place where it drifts"] = Ratio.of(at["opposite"], at["where it drifts"])
    place = max(gains, key=lambda place: (gains[place].shows_gain, gains[place].mean))
    gain = gains[place]
    if gain.shows_gain:
        verdict = f"Biased towards {place}: with the optimum opposite that place, its errors are {gain}"
    else:
        verdict = f"No corner bias: with the optimum opposite its best place, its errors are {gain}"
    evidence = gain.evidence | {"where": place if gain.shows_gain else None}
    return Finding(gain.shows_gain, f"{verdict}; the limit is {PLACE_RATIO}.", evidence)


def structural_bias(runs: Runs) -> Finding:
    """Does it prefer some places, though all are equally good?"""
    drift = drift_of(positions(runs))
    if drift.where:
        claim = f"Structurally biased: on a random objective it drifts towards {drift.where}"
    else:
        claim = "No structural bias: on a random objective it ends anywhere"
    verdict = f"{claim} (distance from uniform {drift.distance:.3f}, p = {drift.p:.2g})."
    return Finding(drift.where is not None, verdict, drift._asdict())


def rotation_dependence(runs: Runs) -> Finding:
    """Does it matter whether the valleys lie along the axes?"""
    aligned, rotated = errors(runs, "rotation").values()
    ratio = Ratio.of(rotated, aligned)
    p = duel(aligned, rotated).p
    depends = p < ROTATION_LEVEL and max(ratio.mean, 1 / ratio.mean) > ROTATION_RATIO
    claim = "Depends on the axes" if depends else "No dependence on rotation is shown"
    return Finding(depends, f"{claim}: on a rotated ellipsoid, its errors are {ratio}.", ratio.evidence | {"p": p})


def label_dependence(runs: Runs) -> Finding:
    """Does it matter in which order a categorical variable lists its labels?"""
    samples = errors(runs, "labels")
    p = float(stats.kruskal(*samples.values()).pvalue) if np.ptp(list(samples.values())) else 1.0
    medians = {name: float(np.median(sample).round(6)) for name, sample in samples.items()}
    claim = "Depends on the order of labels" if p < LEVEL else "No dependence on the order of labels"
    verdict = (
        f"{claim}: listed in {len(samples)} orders, they give median errors "
        f"from {min(medians.values()):g} to {max(medians.values()):g} (p = {p:.2g})."
    )
    return Finding(p < LEVEL, verdict, {"medians": medians, "p": p})


def against_random_search(runs: Runs) -> Finding:
    """Is it better than independent draws on most of the shifted functions?"""
    baseline = errors(runs, "baseline")
    duels = {name: duel(own, baseline[name]) for name, own in errors(runs, "shifted").items()}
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
    """A question, and the probes that answer it."""

    title: str
    groups: tuple[Group, ...]
    judge: Callable[[Runs], Finding]

    def finding(self, runs: Runs, effort: float) -> Finding:
        """Nothing is claimed if any of its runs has no answer, or if they were too short to show the trait."""
        records = [record for group in self.groups for records in runs[group].values() for record in records]
        if faults := [record.error or "no answer" for record in records if record.status != "ok"]:
            return Finding(None, f"{self.title} could not be tested: {faults[0]}", {"error": faults[0]})
        finding = self.judge(runs)
        if finding.holds or effort == 1 or self._rules_out_gain(finding, effort):
            return finding
        seen = finding.verdict.partition(": ")[2]
        return Finding(None, f"{self.title} is not settled by such short runs: {seen}", finding.evidence)

    def _rules_out_gain(self, finding: Finding, effort: float) -> bool:
        """A gain from the place of the optimum compounds over a run, so a short one foretells it."""
        return self.judge in (centre_bias, corner_bias) and finding.evidence["ratio"] < PLACE_RATIO**effort


CHECKS = {
    "centre_biased": Check("Centre bias", ("centred", "shifted"), centre_bias),
    "corner_biased": Check("Corner bias", ("places", "noise"), corner_bias),
    "structurally_biased": Check("Structural bias", ("noise",), structural_bias),
    "depends_on_rotation": Check("Rotation", ("rotation",), rotation_dependence),
    "depends_on_label_order": Check("Order of labels", ("labels",), label_dependence),
    "beats_random_search": Check("The lead over random search", ("shifted", "baseline"), against_random_search),
}
