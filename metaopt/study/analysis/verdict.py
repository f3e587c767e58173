"""What a study shows, in sentences.

A claim about one problem rests on a pairwise test that survived Holm's correction. In a large study none may be able
to, however clear the data. So a claim about the whole study may also rest on evidence at a stricter level.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import stats

from metaopt.study.analysis.duels import sign_test
from metaopt.study.analysis.statistics import holm
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.wording import listed

WORTH_OF_PART = {  # by whether the recipe is worse without it somewhere, and whether it is better
    (True, False): "helpful",
    (False, True): "harmful",
    (True, True): "helpful in places, harmful in others",
    (False, False): "without a shown effect",
}


class Headline(NamedTuple):
    """The study's winner, if it has one, and the sentence that says so."""

    winner: str | None
    sentence: str


class Win(NamedTuple):
    """A pairwise test that survived Holm's correction."""

    problem: str
    winner: str
    loser: str


def findings(tables: Tables) -> list[str]:
    """The main sentence, and one for each problem, or in an ablation for each part."""
    if tables.is_ablation:
        return _parts(tables)
    return [headline(tables).sentence, *(_problems(tables) if tables.friedman else ())]


def headline(tables: Tables) -> Headline:
    """The winner is the optimizer that ranks first, if it is shown to be ahead of each other one."""
    leader, *rivals = tables.ranks["optimizer"].tolist()
    if not rivals:
        return Headline(None, f"{leader} is the only optimizer, so nothing is compared.")
    wins = _wins(tables)
    beaten = Counter(win.loser for win in wins if win.winner == leader)
    lost_to = {win.winner for win in wins if win.loser == leader}
    them = rivals[0] if len(rivals) == 1 else "every other optimizer"
    if len(beaten) == len(rivals) and not lost_to:
        if not tables.friedman:
            where = ""
        elif beaten.total() == len(rivals) * len(tables.outcomes):
            where = " on every problem"
        else:
            where = " on some problem, and never loses"
        return Headline(leader, f"{leader} is the best: it beats {them}{where}.")

    outdone = (beaten.keys() - lost_to) | _outdone_on_every_problem(tables, leader)
    places = dict(zip(tables.labels, tables.places.T, strict=True))
    for rival in rivals:
        p, is_ahead = sign_test(places[leader], places[rival])
        if is_ahead and p < (tables.plan.alpha if rival in beaten else tables.strict_alpha):
            outdone.add(rival)
    if len(outdone) == len(rivals):
        if not tables.friedman:
            below = f"{tables.strict_alpha:g}"
            return Headline(leader, f"{leader} is the best: it is ahead of {them}, each time with p below {below}.")
        return Headline(leader, f"{leader} is the best overall: across the problems it ranks clearly ahead of {them}.")
    if not wins and not _differ_somehow(tables):
        return Headline(None, "No winner: the tests show no difference between the optimizers.")

    reasons = []
    if stronger := [rival for rival in rivals if rival in lost_to]:
        reasons.append(f"loses to {listed(stronger)}{' on some problem' if tables.friedman else ''}")
    if level := [rival for rival in rivals if rival not in outdone and rival not in lost_to]:
        reasons.append(f"the tests do not separate it from {listed(level)}")
    return Headline(None, f"No single winner: {leader} ranks first, but {', and '.join(reasons)}.")


def _wins(tables: Tables) -> set[Win]:
    decided = tables.pairs.dropna(subset="winner")[["problem", "first", "second", "winner"]].to_numpy()
    return {Win(problem, winner, first if winner == second else second) for problem, first, second, winner in decided}


def _outdone_on_every_problem(tables: Tables, leader: str) -> set[str]:
    """A claim that needs all of its tests to pass is no likelier to be false than one, so they need no correction."""
    won = tables.duels[(tables.duels["ahead"] == leader) & (tables.duels["p"] < tables.strict_alpha)]
    counts = Counter([*won["first"], *won["second"]])
    return {label for label, count in counts.items() if label != leader and count == len(tables.outcomes)}


def _differ_somehow(tables: Tables) -> bool:
    """One test of all the optimizers together: Friedman's, or on a single problem Kruskal and Wallis's."""
    if tables.friedman:
        return tables.friedman.p < tables.strict_alpha
    scores = tables.outcomes[0].scores
    return bool(len(np.unique(scores)) > 1 and stats.kruskal(*scores).pvalue < tables.strict_alpha)


def _problems(tables: Tables) -> list[str]:
    wins = _wins(tables)
    decided = {win.problem for win in wins}
    lines = []
    for outcomes in tables.outcomes:
        problem = outcomes.problem.label
        leader, *rivals = (tables.labels[row] for row in outcomes.best_first)
        level = [rival for rival in rivals if Win(problem, leader, rival) not in wins]
        if problem not in decided:
            lines.append(f"{problem}: no difference is shown.")
        elif level:
            lines.append(f"{problem}: the tests do not separate {listed([leader, *level])} at the top.")
        else:
            lines.append(f"{problem}: {leader} beats {rivals[0] if len(rivals) == 1 else 'all others'}.")
    return lines


def _parts(tables: Tables) -> list[str]:
    wins = _wins(tables)
    problems = [problem.label for problem in tables.plan.problems]
    wholes = {variant.label: variant.ablates for variant in tables.plan.optimizers if variant.ablates}
    places = dict(zip(tables.labels, tables.places.T, strict=True))
    trends = [sign_test(places[whole], places[variant]) for variant, whole in wholes.items()]
    is_steady = holm(np.array([p for p, _ in trends])) < tables.strict_alpha

    def where(winner: str, loser: str, has_trend: bool) -> str:
        won = [problem for problem in problems if Win(problem, winner, loser) in wins]
        if not won:
            return "across the problems" if has_trend else ""
        return "on every problem" if 1 < len(won) == len(problems) else f"on {listed(won)}"

    lines = []
    worths = Counter[str]()
    for (variant, whole), (_, whole_leads), steady in zip(wholes.items(), trends, is_steady, strict=True):
        worse = where(whole, variant, steady and whole_leads)
        better = where(variant, whole, steady and not whole_leads)
        effects = [f"{word} {place}" for word, place in (("worse", worse), ("better", better)) if place]
        lines.append(f"{variant}: {'; '.join(effects) or 'no difference is shown'}.")
        worths[WORTH_OF_PART[bool(worse), bool(better)]] += 1
    tally = "; ".join(f"{worths[worth]} {worth}" for worth in WORTH_OF_PART.values() if worths[worth])
    return [f"The parts of {listed(dict.fromkeys(wholes.values()))}, taken out one at a time: {tally}.", *lines]
