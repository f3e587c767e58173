"""What a study shows, in sentences. Every claim rests on a pairwise test that survived Holm's correction."""

from collections.abc import Iterable

import numpy as np

from metaopt.study.analysis.statistics import ALPHA, duel
from metaopt.study.analysis.tables import Tables


def listed(names: Iterable[str], most: int = 6) -> str:
    *others, last = names = list(names)
    if len(names) > most:
        others, last = names[: most - 1], f"{len(names) - most + 1} more"
    return f"{', '.join(others)} and {last}" if others else last


def _wins(comparison: Tables) -> set[tuple[str, str, str]]:
    """The problem, winner and loser of each decided test."""
    decided = comparison.pairs.dropna(subset="winner")[["problem", "first", "second", "winner"]]
    return {(problem, won, first if won == second else second) for problem, first, second, won in decided.to_numpy()}


def overall(comparison: Tables) -> tuple[str | None, str]:
    """The study's winner, if it has one, and the sentence that says so."""
    labels, test = comparison.ranks["optimizer"].tolist(), comparison.friedman
    if len(labels) == 1:
        return None, f"{labels[0]} is the only optimizer, so nothing is compared."
    if not (beats := {(winner, loser) for _, winner, loser in _wins(comparison)}):
        return None, "No winner: the tests show no difference between the optimizers."
    leader, *rivals = labels
    them = rivals[0] if len(rivals) == 1 else "every other optimizer"
    if all((leader, rival) in beats for rival in rivals):
        if not any((rival, leader) in beats for rival in rivals):
            is_sweep = comparison.ranks["wins"][0] == len(rivals) * len(comparison.outcomes)
            where = "" if not test else " on every problem" if is_sweep else " on some problem, and never loses"
            return leader, f"{leader} is the best: it beats {them}{where}."
        if test and test.p < ALPHA and np.diff(np.sort(test.mean_ranks))[0] > test.critical_difference:
            return leader, f"{leader} is the best overall: across the problems it ranks clearly ahead of {them}."
    reasons = []
    if lost := [rival for rival in rivals if (rival, leader) in beats]:
        reasons.append(f"loses to {listed(lost)}" + " on some problem" * bool(test))
    if tied := [rival for rival in rivals if not beats & {(leader, rival), (rival, leader)}]:
        reasons.append(f"the tests do not separate it from {listed(tied)}")
    return None, f"No single winner: {leader} ranks first, but {', and '.join(reasons)}."


def findings(comparison: Tables) -> list[str]:
    """The main sentence, and one for each problem, or in an ablation for each part."""
    wins = _wins(comparison)
    if comparison.is_ablation:
        return _parts(comparison, wins)
    lines = [overall(comparison)[1]]
    for outcomes in comparison.outcomes if comparison.friedman else ():
        problem = outcomes.problem.label
        leader, *rivals = (comparison.labels[row] for row in np.argsort(outcomes.places, kind="stable"))
        tied = [rival for rival in rivals if (problem, leader, rival) not in wins]
        if not any(name == problem for name, _, _ in wins):
            lines.append(f"{problem}: no difference is shown.")
        elif tied:
            lines.append(f"{problem}: the tests do not separate {listed([leader, *tied])} at the top.")
        else:
            lines.append(f"{problem}: {leader} beats {rivals[0] if len(rivals) == 1 else 'all others'}.")
    return lines


def _parts(comparison: Tables, wins: set[tuple[str, str, str]]) -> list[str]:
    problems, lines, kinds = [problem.label for problem in comparison.plan.problems], [], []
    for variant in comparison.plan.optimizers:
        if (whole := variant.ablates) is None:
            continue
        worse = [problem for problem in problems if (problem, whole, variant.label) in wins]
        better = [problem for problem in problems if (problem, variant.label, whole) in wins]
        effects = [
            f"{word} on {'every problem' if 1 < len(where) == len(problems) else listed(where)}"
            for word, where in (("worse", worse), ("better", better))
            if where
        ]
        lines.append(f"{variant.label}: {'; '.join(effects) or 'no difference is shown'}.")
        kinds.append((bool(worse), bool(better)))
    words = {(True, False): "helpful", (False, True): "harmful", (True, True): "helpful in places, harmful in others"}
    words[False, False] = "without a shown effect"
    tally = "; ".join(f"{kinds.count(kind)} {word}" for kind, word in words.items() if kind in kinds)
    wholes = listed(dict.fromkeys(each.ablates for each in comparison.plan.optimizers if each.ablates))
    return [f"The parts of {wholes}, taken out one at a time: {tally}.", *lines]


def cautions(comparison: Tables) -> list[str]:
    """What a reader must know before trusting the findings."""
    summary, plan, lines = comparison.summary, comparison.plan, []
    for status, what in (("failed", "failed"), ("infeasible", "found no feasible solution")):
        if count := summary[status].sum():
            who = listed(summary["optimizer"][summary[status] > 0].unique())
            lines.append(f"{count:,} of {summary['runs'].sum():,} runs {what} ({who}); they rank last.")
    if len(plan.optimizers) > 1:
        uneven = summary[summary["problem"].isin([each.label for each in plan.problems if each.counts_generations])]
        if (spent := uneven["evaluations"].dropna()).nunique() > 1:
            lines.append(
                f"The budget counts generations, so optimizers spent from {spent.min():,.0f} to {spent.max():,.0f} "
                "evaluations. A budget in evaluations is fairer."
            )
        ramp, tests = np.arange(len(plan.seeds), dtype=float), len(comparison.pairs)
        blind = [each.label for each in plan.problems if duel(-1 - ramp, ramp, each.paired).p * tests >= ALPHA]
        if blind and comparison.pairs["winner"][comparison.pairs["problem"].isin(blind)].isna().all():
            lines.append(f"With {len(ramp)} seeds, even a clear difference may not pass the tests; add seeds.")
    return lines
