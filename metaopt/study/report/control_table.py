"""The comparison with the control, laid out once for LaTeX and for pages."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from metaopt.study.analysis.control import TOTALS, AgainstControl
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.wording import NOTHING, digits_to_tell_apart, listed, number

ERROR_DIGITS = 3
MOST_DIGITS = 8


class Figures(NamedTuple):
    """One optimizer on one problem."""

    mean: str
    sd: str
    sign: str  # empty for the control
    is_best: bool


class Totals(NamedTuple):
    """One optimizer on all problems."""

    signs: str
    mean_rank: str
    p_holm: float
    sign: str


class ControlTable(NamedTuple):
    """A column per optimizer, the control first, and a row per problem."""

    suffix: str  # of its files
    labels: list[str]
    rows: dict[str, list[Figures]]
    totals: list[Totals]
    has_post_hoc: bool
    note: str  # what the figures are, and which correction applies to which


def control_tables(tables: Tables) -> Iterator[ControlTable]:
    """That of the values, and that of IGD+ if some problem has a true front."""
    for suffix, against in tables.against_control.items():
        labels = against.control_first
        blocks = dict(list(against.by_problem.set_index("optimizer").groupby("problem", sort=False)))
        rows = {each.problem.label: _row(each, blocks[each.problem.label].loc[labels]) for each in against.problems}
        totals = list(map(_totals, against.overall.set_index("optimizer").loc[labels].to_dict("records")))
        yield ControlTable(suffix, labels, rows, totals, against.friedman is not None, _note(against))


def _row(outcomes: Outcomes, block: Any) -> list[Figures]:
    means = block["mean_error" if outcomes.counts_errors else "mean"]
    leaders = means[block["rank"] <= 2]
    digits = min(max(digits_to_tell_apart(means), digits_to_tell_apart(leaders) - 1), MOST_DIGITS)
    if outcomes.counts_errors:
        digits = ERROR_DIGITS
    best = block["rank"].min()
    return [
        Figures(
            mean=_scientific(mean, digits),
            sd=f"({row.no_answer} unsolved)" if row.no_answer else _scientific(row.sd, ERROR_DIGITS),
            sign=_sign(row.sign),
            is_best=row.rank == best and not row.no_answer,
        )
        for mean, row in zip(means, block.itertuples(), strict=True)
    ]


def _totals(row: dict[str, Any]) -> Totals:
    signs = "" if row["wins"] is None else "/".join(str(row[total]) for total in TOTALS)
    return Totals(signs, f"{row['mean_rank']:.2f}", row["p_holm"], _sign(row["sign"]))


def _sign(sign: object) -> str:
    return sign if isinstance(sign, str) else ""


def _scientific(value: float, digits: int) -> str:
    return NOTHING if math.isnan(value) else f"{value + 0.0:.{digits - 1}E}"


def _note(against: AgainstControl) -> str:
    problems = against.problems
    by_measure: dict[str, list[str]] = {}
    for each in problems:
        by_measure.setdefault("error" if each.counts_errors else each.measure, []).append(each.problem.label)
    usual, *others = sorted(by_measure, key=lambda measure: -len(by_measure[measure]))
    exceptions = "; ".join(f"on {listed(by_measure[measure])}, of the {measure}" for measure in others)
    measures = f"{usual} ({exceptions})" if others else usual
    runs = problems[0].values.shape[1]
    sentences = [f"Mean and standard deviation of the {measures} over {runs:,} runs; the best mean is bold."]
    if precisions := sorted({each.problem.precision for each in problems if each.counts_errors}):
        sentences.append(f"Errors below {' or '.join(f'{each:g}' for each in precisions)} count as 0.")
    if len(against.labels) > 1:
        kinds = dict.fromkeys("signed-rank" if each.problem.paired else "rank-sum" for each in problems)
        sentences.append(
            f"+, = and -: {against.control} is better, level or worse, by Wilcoxon's two-sided {' or '.join(kinds)} "
            f"test at {against.alpha:g}, each on its own and without correction."
        )
    if against.friedman:
        test = "sign" if len(against.labels) == 2 else "Friedman"
        sentences.append(
            f"Ranks are those of the means ({test} test: p = {number(against.friedman.p, 4)}). The last row tests each "
            f"mean rank against that of {against.control}, with Holm's correction over the rivals."
        )
    return " ".join(sentences)
