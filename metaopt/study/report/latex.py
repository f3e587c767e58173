"""A study's tables for a paper: tabulars for booktabs, to be set with the author's own caption."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.wording import USUAL_DIGITS, digits_to_tell_apart, number
from metaopt.study.report.files import Files, slug

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}
)


def latex_files(tables: Tables) -> Files:
    """A summary per problem, the ranks and the pairwise tests."""
    wins = tables.pairs.dropna(subset="winner").value_counts(["problem", "winner"])
    best = dict(wins.index[wins == len(tables.labels) - 1].tolist())
    for count, (problem, block) in enumerate(tables.summary.groupby("problem", sort=False), start=1):
        yield f"tables/summary-{count}-{slug(problem)}.tex", _summary(block, best.get(problem))
    yield "tables/ranks.tex", _ranks(tables.ranks)
    yield "tables/pairs.tex", _pairs(tables.pairs)


def _summary(block: pd.DataFrame, best: str | None) -> str:
    digits = digits_to_tell_apart(block["median"])
    rows = []
    for row in block.itertuples():
        name = f"\\textbf{{{_text(row.optimizer)}}}" if row.optimizer == best else _text(row.optimizer)
        levels = [_math(value, digits) for value in (row.median, row.mean, row.std, row.best, row.worst)]
        success = "--" if math.isnan(row.success) else f"{row.success * 100:.0f}\\%"
        rows.append([name, *levels, success, str(row.infeasible + row.failed), _math(row.evaluations)])
    header = ["Optimizer", "Median", "Mean", "SD", "Best", "Worst", "Success", "No answer", "Evaluations"]
    return _tabular(header, rows, text_columns=1)


def _ranks(ranks: pd.DataFrame) -> str:
    rows = [
        [_text(row.optimizer), f"{row.mean_rank:.2f}", str(row.wins), str(row.losses)] for row in ranks.itertuples()
    ]
    return _tabular(["Optimizer", "Mean rank", "Tests won", "Tests lost"], rows, text_columns=1)


def _pairs(pairs: pd.DataFrame) -> str:
    rows = [
        [_text(row.problem), _text(row.first), _text(row.second), f"{row.effect:.2f}", _math(row.p_holm, 2)]
        for row in pairs.itertuples()
    ]
    return _tabular(["Problem", "First", "Second", "Effect", "$p$ (Holm)"], rows, text_columns=3)


def _text(label: str) -> str:
    return " ".join(label.split()).translate(ESCAPES)


def _math(value: float, digits: int = USUAL_DIGITS) -> str:
    if math.isnan(value):
        return "--"
    mantissa, _, exponent = number(value, digits).replace(",", "{,}").replace("inf", r"\infty").partition("e")
    return f"${mantissa} \\times 10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"


def _tabular(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    alignment = "l" * text_columns + "r" * (len(header) - text_columns)
    opening = f"\\begin{{tabular}}{{{alignment}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])
