"""A study's tables for a paper: tabulars for booktabs, to be set with the author's own caption."""

import math
import textwrap
from collections.abc import Iterable, Sequence

import pandas as pd

from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.wording import NOTHING, USUAL_DIGITS, digits_to_tell_apart, number
from metaopt.study.report.control_table import ControlTable, Figures, control_tables
from metaopt.study.report.files import Files, slug

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}
)
# What fits on a page. A larger comparison is cut into several tabulars.
MOST_OPTIMIZERS = 6  # one fewer if a name is wider than its figures
FIGURE_WIDTH = 10  # characters
MOST_PROBLEMS = 30
HEADING_WIDTH = 15
PROBLEM_WIDTH = 24


def latex_files(tables: Tables) -> Files:
    """The comparison with the control, a summary per problem, the ranks and the pairwise tests."""
    for table in control_tables(tables):
        yield f"tables/comparison{table.suffix}.tex", _comparison(table)
    wins = tables.pairs.dropna(subset="winner").value_counts(["problem", "winner"])
    best = dict(wins.index[wins == len(tables.labels) - 1].tolist())
    for count, (problem, block) in enumerate(tables.summary.groupby("problem", sort=False), start=1):
        yield f"tables/summary-{count}-{slug(problem)}.tex", _summary(block, best.get(problem))
    yield "tables/ranks.tex", _ranks(tables.ranks)
    yield "tables/pairs.tex", _pairs(tables.pairs)


def _comparison(table: ControlTable) -> str:
    has_wide_names = max(map(len, table.labels)) > FIGURE_WIDTH
    tabulars = [
        _comparison_part(table, problems, columns)
        for columns in _cut(range(len(table.labels)), MOST_OPTIMIZERS - has_wide_names)
        for problems in _cut(list(table.rows), MOST_PROBLEMS)
    ]
    note = _text(table.note).replace("+, = and -:", "$+$, $=$ and $-$:")
    opening = r"\begingroup\scriptsize\setlength{\tabcolsep}{4pt}"
    parts = [f"\\noindent{tabular}\\par\\smallskip" for tabular in tabulars]
    return "\n".join([opening, *parts, f"\\noindent {note}\\par", r"\endgroup", ""])


def _cut[Item](items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """Into the fewest parts, of about one size."""
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _comparison_part(table: ControlTable, problems: Sequence[str], columns: Sequence[int]) -> str:
    rows = []
    for problem in problems:
        figures = [table.rows[problem][column] for column in columns]
        first, *rest = _wrapped(problem, PROBLEM_WIDTH)
        rows.append([first, "Mean", *map(_mean, figures)])
        rows.append([_stacked(rest), "SD", *(_signed(_figure(each.sd), "") for each in figures)])
    footer = []
    if problems[-1] == list(table.rows)[-1]:
        totals = [table.totals[column] for column in columns]
        footer.append(["$+$/$=$/$-$", "", *(_signed(each.signs, "") for each in totals)])
        footer.append(["Mean rank", "", *(_signed(each.mean_rank, "") for each in totals)])
        if table.has_post_hoc:
            footer.append(["$p$ (Holm)", "", *(_signed(_math(each.p_holm, 3), each.sign) for each in totals)])
    headings = [_signed(_stacked(_wrapped(table.labels[column], HEADING_WIDTH), "r"), "") for column in columns]
    return _tabular(["Problem", "", *headings], rows, text_columns=2, footer=footer)


def _mean(figures: Figures) -> str:
    mean = _figure(figures.mean)
    return _signed(f"\\textbf{{{mean}}}" if figures.is_best else mean, figures.sign)


def _figure(text: str) -> str:
    return "--" if text == NOTHING else text.replace("-", "--")


def _signed(cell: str, sign: str) -> str:
    """Every cell has room for a sign, so that the digits line up."""
    return cell + (f" ${sign}$" if sign else r" \phantom{$+$}")


def _wrapped(label: str, width: int) -> list[str]:
    return [_text(line) for line in textwrap.wrap(label.replace("(", " ("), width)] or [""]


def _stacked(lines: list[str], side: str = "l") -> str:
    return f"\\shortstack[{side}]{{{r'\\'.join(lines)}}}" if len(lines) > 1 else "".join(lines)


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


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabular(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int, footer: Iterable[Sequence[str]] = ()
) -> str:
    head, *body = map(_line, (header, *rows))
    if ending := list(map(_line, footer)):
        body += [r"\midrule", *ending]
    alignment = "l" * text_columns + "r" * (len(header) - text_columns)
    opening = f"\\begin{{tabular}}{{{alignment}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])
