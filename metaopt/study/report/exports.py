"""A study's results for other programs: CSV, LaTeX and IOHanalyzer."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metaopt.storage.files import csv_text

if TYPE_CHECKING:
    import pandas as pd

    from metaopt.study.analysis.comparison import Comparison
    from metaopt.study.analysis.outcomes import Outcomes

Files = Iterator[tuple[str, str | bytes]]  # by their path in the folder

NOTHING = "\N{EN DASH}"
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}
)


def slug(label: str) -> str:
    """A label as part of a file name."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:50] or "unnamed"


def number(value: float | None, digits: int = 5) -> str:
    if value is None or math.isnan(value):
        return NOTHING
    if 1000 <= abs(value) < 1e9 and (value % 1 == 0 or abs(value) >= 10 ** (digits - 1)):
        return f"{value:,.0f}"
    return f"{value + 0.0:.{max(2, digits - 2) if abs(value) < 0.01 else digits}g}"


def digits_to_tell_apart(values: Iterable[float]) -> int:
    """Five, or more where large values differ only in their tails."""
    known = [value for value in values if math.isfinite(value)]
    spread, size = (max(known) - min(known), max(map(abs, known))) if known else (0, 0)
    return max(5, 3 + int(math.log10(size / spread))) if spread > 1e-11 * size else 5


def frame_csv(frame: pd.DataFrame) -> str:
    return csv_text(frame.columns, frame.astype(object).where(frame.notna(), None).itertuples(index=False))


def csv_files(comparison: Comparison) -> Files:
    for name in ("runs", "summary", "pairs", "ranks", "operators"):
        yield f"{name}.csv", frame_csv(getattr(comparison, name))


def latex_files(comparison: Comparison) -> Files:
    """Tabulars for booktabs, to be set in a table with the author's own caption."""
    winners = comparison.pairs.dropna(subset="winner").value_counts(["problem", "winner"])
    for count, (problem, block) in enumerate(comparison.summary.groupby("problem", sort=False), start=1):
        digits, rows = digits_to_tell_apart(block["median"]), []
        for row in block.itertuples():
            is_best = winners.get((problem, row.optimizer)) == len(comparison.labels) - 1
            levels = [_math(value, digits) for value in (row.median, row.mean, row.std, row.best, row.worst)]
            success = "--" if math.isnan(row.success) else f"{row.success * 100:.0f}\\%"
            name = f"\\textbf{{{_text(row.optimizer)}}}" if is_best else _text(row.optimizer)
            rows.append([name, *levels, success, str(row.infeasible + row.failed), _math(row.evaluations)])
        header = ["Optimizer", "Median", "Mean", "SD", "Best", "Worst", "Success", "No answer", "Evaluations"]
        yield f"tables/summary-{count}-{slug(problem)}.tex", _tabular(header, rows, 1)
    rows = [
        [_text(row.optimizer), f"{row.mean_rank:.2f}", str(row.wins), str(row.losses)]
        for row in comparison.ranks.itertuples()
    ]
    yield "tables/ranks.tex", _tabular(["Optimizer", "Mean rank", "Tests won", "Tests lost"], rows, 1)
    rows = [
        [*map(_text, (row.problem, row.first, row.second)), f"{row.effect:.2f}", _math(row.p_holm, 2)]
        for row in comparison.pairs.itertuples()
    ]
    yield "tables/pairs.tex", _tabular(["Problem", "First", "Second", "Effect", "$p$ (Holm)"], rows, 3)


def _text(label: str) -> str:
    return " ".join(label.split()).translate(LATEX_ESCAPES)


def _math(value: float, digits: int = 5) -> str:
    if not math.isfinite(value):
        return "--"
    mantissa, _, exponent = number(value, digits).replace(",", "{,}").partition("e")
    return f"${mantissa} \\times 10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"


def _tabular(header: Sequence[str], rows: Iterable[Sequence[str]], names: int) -> str:
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    opening = f"\\begin{{tabular}}{{{'l' * names}{'r' * (len(header) - names)}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def ioh_files(comparison: Comparison) -> Files:
    """IOHexperimenter's layout: a folder per optimizer, and in it a description and a table per problem."""
    for count, outcomes in enumerate(comparison.outcomes, start=1):
        problem = outcomes.problem
        name = f"f{count}_{slug(problem.label)}"
        path = f"data_{name}/IOHprofiler_f{count}_DIM{problem.dimension}.dat"
        for row, label in enumerate(comparison.labels):
            blocks, runs = zip(*_ioh_runs(outcomes, row, comparison.plan.seeds), strict=True)
            description = {
                "version": "0.3.18",  # of the format's writer, by which readers pick their parser
                "suite": "metaopt",
                "function_id": count,
                "function_name": problem.label,
                "maximization": outcomes.sign < 0,
                "algorithm": {"name": label, "info": comparison.plan.optimizers[row].about},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": [{"dimension": problem.dimension, "path": path, "runs": runs}],
            }
            yield f"ioh/{row + 1}-{slug(label)}/IOHprofiler_{name}.json", json.dumps(description)
            yield f"ioh/{row + 1}-{slug(label)}/{path}", "".join(blocks)


def _ioh_runs(outcomes: Outcomes, row: int, seeds: Sequence[int]) -> Iterator[tuple[str, dict[str, Any]]]:
    worst = outcomes.sign * float(np.finfo(float).max)  # the format has no word for a run without an answer
    # Readers find a run by its first evaluation, of which only the batch's best is known: all get the worst of those.
    firsts = [run["history"][0, 2] for runs in outcomes.records for run in runs if len(run["history"])]
    opening = 0.0 if outcomes.is_front else float(max(firsts, key=lambda value: outcomes.sign * value, default=worst))
    for column, (seed, history) in enumerate(zip(seeds, outcomes.histories(row), strict=True)):
        spent = math.ceil(np.nan_to_num(outcomes.spent[row, column], nan=1))
        value = float(np.nan_to_num(outcomes.values[row, column], nan=worst))
        marks = {} if outcomes.is_front else {math.ceil(at): best for at, _, best in history.tolist()}
        found, marks = max(marks, default=spent), {1: worst if value == worst else opening} | marks | {spent: value}
        lines = "".join(f"{at} {best!r}\n" for at, best in marks.items())
        best = {"evals": found, "y": value, "x": []}
        yield f"evaluations raw_y\n{lines}", {"instance": seed, "evals": spent, "best": best}
