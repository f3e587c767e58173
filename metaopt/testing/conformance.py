"""Finds what there is to check, and runs each named check under hypothesis."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from unittest import SkipTest

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from metaopt.config.loading import RunConfig, load_config
from metaopt.config.local_plugins import load_plugin
from metaopt.config.reference import KINDS
from metaopt.core import catalog
from metaopt.core.component import Component
from metaopt.core.errors import unknown
from metaopt.core.operator import Operator
from metaopt.core.problem import Problem, ProblemSpec, read_problem
from metaopt.core.recipe import Optimizer, read_optimizer
from metaopt.testing.problem_checks import PROBLEM_CHECKS, Batch
from metaopt.testing.search_checks import SEARCH_CHECKS, one_individual, one_variable
from metaopt.testing.strategies import problems, seeds
from metaopt.testing.trial import Jitter, Trial


class ConformanceError(AssertionError):
    """A check failed. The message gives the fault, the smallest case that shows it, and how to mend it."""


@dataclass(frozen=True)
class Check:
    """One named check of one component; call it. It raises `unittest.SkipTest` if it cannot make the component."""

    title: str  # of the component
    subject: Any
    rule: Callable[[Any], None]
    examples: int

    @property
    def name(self) -> str:
        return catalog.kebab_case(self.rule.__name__)

    def __str__(self) -> str:
        return f"{self.title}: {self.name}"

    def __call__(self) -> None:
        tried: list[Trial | Batch] = []

        @settings(
            max_examples=self.examples,
            deadline=None,
            derandomize=True,
            report_multiple_bugs=False,
            verbosity=Verbosity.quiet,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
        )
        @given(_cases(self.subject))
        def holds(case: Trial | Batch) -> None:
            tried[:] = [case]
            self.rule(case)

        try:
            holds()
        except Unsatisfiable:
            raise SkipTest("it refuses every problem that this check generates") from None
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            crash = f"it raised {error!r} at {frame.filename}:{frame.lineno}"
            fault = str(error).partition("\n")[0] if isinstance(error, AssertionError) else crash
            is_foreseen = isinstance(error, AssertionError) or self.rule in (one_individual, one_variable)
            remedy = self.rule.__doc__ if is_foreseen else "This is a crash, whatever the check; start from that error."
            report = f"{self}: {fault}\n  Smallest case: {tried[0] if tried else 'none'}\n  To mend: {remedy}"
            raise ConformanceError(report) from error


def checks(subject: Any = None, examples: int = 25) -> list[Check]:
    """The checks of a plugin, operator, recipe or problem, or with None of everything that is installed.

    `subject` is a name, a class, an object, a plugin's .py file, or a config, whose problem and optimizer are checked.
    """
    return [
        Check(title, component, rule, examples)
        for title, component in _components(subject).items()
        for rule in (PROBLEM_CHECKS if _is(component, ProblemSpec) else SEARCH_CHECKS)
    ]


def _is(component: Any, kind: type) -> bool:
    return isinstance(component, kind) or (isinstance(component, type) and issubclass(component, kind))


def _components(subject: Any) -> dict[str, Any]:
    if isinstance(subject, Problem):
        return {type(subject).__name__: read_problem(subject)}
    if isinstance(subject, Component | type):
        return {subject.__name__ if isinstance(subject, type) else getattr(subject, "name", ""): subject}
    if subject is not None and Path(subject).suffix in (".yaml", ".yml"):
        config = load_config(RunConfig, subject).config
        return {f"problem {config.problem.name}": config.problem, f"recipe {config.optimizer.name}": config.optimizer}
    if subject is not None and Path(subject).suffix == ".py" and Path(subject).is_file():
        load_plugin(path := Path(subject).resolve())
        subject = str(path)
    claims = [(kind, name, plugins) for kind in KINDS for name, plugins in sorted(catalog.claims()[kind].items())]
    # A plugin answers to its entry point's name and to its distribution's.
    aliases = [
        {name, *plugins, *(part for plugin in plugins for part in plugin.split(":"))} for _, name, plugins in claims
    ]
    found = {
        f"{kind} {name}": catalog.load(kind, name)
        for (kind, name, _), names in zip(claims, aliases, strict=True)
        if subject is None or subject in names
    }
    readers: dict[catalog.Kind, Callable[[Any], Any]] = {"recipe": read_optimizer, "problem": read_problem}
    for kind, read in readers.items():  # a member of a family, such as pymoo:DE or pymoo:zdt1
        if not found and subject.partition(":")[0] in catalog.names(kind):
            with suppress(ValueError):
                found = {f"{kind} {subject}": read(subject)}
    if not found:
        raise unknown("no plugin, operator, recipe or problem is named", subject, set().union(*aliases), hint_only=True)
    return found


def _cases(subject: Any) -> st.SearchStrategy[Trial | Batch]:
    made: st.SearchStrategy[Any] = _instances(subject) if isinstance(subject, type) else st.just(subject)
    if _is(subject, Operator) or _is(subject, Optimizer):
        return st.builds(
            Trial, made, problems(), st.sampled_from([4, 2, 9, 20]), st.sampled_from([103, 1, 17, 250]), seeds
        )
    return st.builds(Batch, made, st.integers(1, 8), seeds)


def _instances(kind: type[Component]) -> st.SearchStrategy[Component]:
    """The class with its defaults, with its fields' `examples`, and with each choice of its switches."""
    required: dict[str, st.SearchStrategy[Any]] = {}
    optional: dict[str, st.SearchStrategy[Any]] = {}
    for name, field in kind.model_fields.items():
        group = required if field.is_required() else optional
        if field.examples:
            required[field.alias or name] = st.sampled_from(field.examples)
        elif field.annotation == tuple[Operator, ...]:
            group[field.alias or name] = st.sampled_from([[Jitter()], [Jitter(), Jitter()]])
        elif field.annotation is bool or get_origin(field.annotation) is Literal:
            group[field.alias or name] = st.sampled_from(get_args(field.annotation) or (False, True))
        elif field.is_required():
            raise SkipTest(f"it needs `{name}`: check a config that uses it, or give the field `examples`")
    return st.fixed_dictionaries(required, optional=optional).map(kind.model_validate)
