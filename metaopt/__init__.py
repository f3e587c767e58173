"""Metaheuristics as short recipes of small operators: any optimizer on any problem.

Everything that a plugin may use is named here, in `metaopt.factors` or in `metaopt.models`.
"""

import pkgutil
from typing import TYPE_CHECKING

from metaopt.api.ask_tell import AskTell
from metaopt.api.decorator import operator
from metaopt.api.function_problem import FunctionProblem
from metaopt.api.minimize import maximize, minimize
from metaopt.api.proposals import propose
from metaopt.api.runs import run
from metaopt.api.search import Interrupted, Search
from metaopt.api.suggest import Experiment, Sheet, Suggestions, suggest
from metaopt.config.hooks import hookimpl
from metaopt.config.local_plugins import import_file
from metaopt.config.registry import installed_offers
from metaopt.core import catalog
from metaopt.core.arrays import Bools, Floats, Ints
from metaopt.core.budget import Budget
from metaopt.core.component import Component, InputFile, literal, locate
from metaopt.core.context import Context
from metaopt.core.errors import InputError, unknown
from metaopt.core.evaluations import Evaluations
from metaopt.core.goals import Direction, Goals, Limit
from metaopt.core.operator import Operator, Schedule, Steps
from metaopt.core.population import Population
from metaopt.core.problem import Problem, ProblemSpec, Solve, keep_finished, score
from metaopt.core.recipe import Optimizer, Recipe, Size
from metaopt.core.result import Displayed, Result
from metaopt.core.scores import Scores, output_columns
from metaopt.core.space import Coding, Space, Values
from metaopt.core.variables import Categorical, Fixed, Integer, Ordered, Permutation, Real, Variable
from metaopt.engine.observers.callback import Status
from metaopt.storage.arrays import pack_arrays, unpack_arrays
from metaopt.storage.files import csv_text, decode_text, write_atomically
from metaopt.storage.folder import Folder

catalog.add_source(installed_offers)
Displayed.presenter = "metaopt.study.presenter"

if TYPE_CHECKING:
    from metaopt.study.ablation import ablate as ablate
    from metaopt.study.analysis.comparison import Comparison as Comparison
    from metaopt.study.audit.auditing import audit as audit
    from metaopt.study.audit.result import Audit as Audit
    from metaopt.study.comparing import compare as compare
    from metaopt.study.report.folders import report as report
    from metaopt.study.tune.tuning import Tuned as Tuned
    from metaopt.study.tune.tuning import tune as tune
else:
    _STUDY_MODULES = {
        "ablate": "ablation", "audit": "audit.auditing", "Comparison": "analysis.comparison",
        "Audit": "audit.result", "Tuned": "tune.tuning", "report": "report.folders",
        "compare": "comparing", "tune": "tune.tuning",
    }  # fmt: skip

    def __getattr__(name: str) -> object:
        """Studies need pandas and scipy, so they are imported on first use."""
        if name not in _STUDY_MODULES:
            raise AttributeError(f"module 'metaopt' has no attribute {name!r}")
        return pkgutil.resolve_name(f"metaopt.study.{_STUDY_MODULES[name]}:{name}")

    def __dir__() -> list[str]:
        """For completion in a notebook, and for `help`."""
        return [*__all__, *_STUDY_MODULES]


__all__ = [
    "AskTell",
    "Bools",
    "Budget",
    "Categorical",
    "Coding",
    "Component",
    "Context",
    "Direction",
    "Evaluations",
    "Experiment",
    "Fixed",
    "Floats",
    "Folder",
    "FunctionProblem",
    "Goals",
    "InputError",
    "InputFile",
    "Integer",
    "Interrupted",
    "Ints",
    "Limit",
    "Operator",
    "Optimizer",
    "Ordered",
    "Permutation",
    "Population",
    "Problem",
    "ProblemSpec",
    "Real",
    "Recipe",
    "Result",
    "Schedule",
    "Scores",
    "Search",
    "Sheet",
    "Size",
    "Solve",
    "Space",
    "Status",
    "Steps",
    "Suggestions",
    "Values",
    "Variable",
    "csv_text",
    "decode_text",
    "hookimpl",
    "import_file",
    "keep_finished",
    "literal",
    "locate",
    "maximize",
    "minimize",
    "operator",
    "output_columns",
    "pack_arrays",
    "propose",
    "run",
    "score",
    "suggest",
    "unknown",
    "unpack_arrays",
    "write_atomically",
]
