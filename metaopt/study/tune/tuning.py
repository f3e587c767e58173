"""Tuning: a search over a recipe's parameters, judged on seeds and problems that it has not seen."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from metaopt.api.search import Search
from metaopt.config.loading import ConfigSource
from metaopt.config.reference import brief
from metaopt.core.budget import Budget
from metaopt.core.errors import InputError, unknown
from metaopt.core.recipe import Recipe
from metaopt.engine.seeds import DATA, stream
from metaopt.storage.folder import Folder
from metaopt.storage.yaml_text import yaml_text
from metaopt.study.analysis.comparison import Comparison
from metaopt.study.analysis.verdict import cautions, listed
from metaopt.study.comparing import Study
from metaopt.study.execute.journal import JOURNAL, Journal, with_progress
from metaopt.study.execute.pools import Pool, open_pool
from metaopt.study.plan.config import TuneSettings
from metaopt.study.plan.entries import Contender
from metaopt.study.plan.grid import Grid
from metaopt.study.plan.parts import sole_recipe
from metaopt.study.report.exports import frame_csv
from metaopt.study.report.folders import HELD_OUT
from metaopt.study.report.pages import write_files
from metaopt.study.tune.candidates import Trials
from metaopt.study.tune.parameters import Knobs
from metaopt.study.tune.scoring import Scorer

FINALISTS, FINAL_SEEDS = 5, 8


@dataclass
class Tuned:
    """The recipe that tuning found, and what it is worth."""

    recipe: Recipe
    improved: bool  # whether it beats the original on a held-out problem, and loses on none
    verdict: list[str]
    held_out: Comparison
    candidates: pd.DataFrame  # all that were tried, with their `score`: below 0 is better than the original


class Tuning:
    """The tuning of a study's first optimizer, checked. Any others only take part in the final comparison."""

    def __init__(self, study: Study) -> None:
        self.study, grid = study, study.grid
        self.settings = settings = grid.config.tune or TuneSettings()
        labels = [case.label for case in grid.config.problems]
        may_resize = not any(problem.counts_generations for problem in grid.plan.problems)
        if not may_resize:
            warnings.warn("under a budget in generations a larger population is free, so it is not tuned", stacklevel=1)
        with study.loaded.document.blame("tune"):
            self.held_out = labels[1::2] if settings.held_out is None else settings.held_out
            if strays := [label for label in self.held_out if label not in labels]:
                raise unknown("no problem has the label", strays[0], labels, ("held_out",))
            self.rows = [row for row, label in enumerate(labels) if label not in self.held_out]
            if not self.rows:
                raise InputError("every problem is held out; leave one to tune on", ("held_out",))
            knobs = Knobs(sole_recipe(grid, 0), settings, may_resize, grid.has_prior)
            _check_alternatives(settings, grid)
        self.trials = Trials(grid, knobs, settings.repeats)

    def execute(self, folder: Folder | None, workers: int | None = None, cluster: str | None = None) -> Tuned:
        """In a folder where it was begun, the same search is made again from the runs that are stored."""
        with folder.locked() if folder else nullcontext():
            with open_pool(self.trials, workers, cluster) as pool:
                if folder:
                    self._record_in(folder)
                recipe, candidates = self._search(pool, Journal(folder.path / JOURNAL if folder else None))
            comparison = self._judging(recipe).execute(folder and Folder(folder.path / HELD_OUT), workers, cluster)
            improved, verdict = self._verdict(comparison)
            tuned = Tuned(recipe, improved, verdict, comparison, candidates)
            if folder:
                files = {"candidates.csv": frame_csv(candidates), "tuned.yaml": self._run_config(tuned)}
                write_files(folder.path, files.items())
        return tuned

    def _record_in(self, folder: Folder) -> None:
        config = self.study.grid.config.dump()
        if not folder.is_begun:
            folder.begin("tuning", config, self.study.loaded.files)
        elif (folder.manifest()["kind"], folder.manifest()["config"]) != ("tuning", config):
            raise InputError(f"{folder.path} was begun with another config; choose another folder")
        folder.check_files()

    def _search(self, pool: Pool, journal: Journal) -> tuple[Recipe, pd.DataFrame]:
        settings, judging = self.settings, set(self.study.grid.plan.seeds)
        unseen = (seed for seed in count(1_000_001) if seed not in judging)
        seeds, final_seeds = ([next(unseen) for _ in range(n)] for n in (max(settings.repeats, 5), FINAL_SEEDS))
        scorer = Scorer(self.trials, self.rows, seeds, pool, journal)
        bar = with_progress(count(), settings.candidates, "recipe")

        def advance(_: object) -> None:
            while next(bar) < len(scorer.tried):
                pass

        Search(scorer, settings.tuner, Budget(evaluations=settings.candidates), settings.seed).run(callback=advance)
        # The best of many is partly the luckiest, so the leaders meet again on fresh seeds.
        ranked = [setting for setting in sorted(scorer.tried, key=scorer.tried.__getitem__) if self.trials.key(setting)]
        if not (finalists := ranked[:FINALISTS]):
            raise InputError("the operators took none of the values that were tried; narrow the ranges")
        winner = finalists[scorer.scores(finalists, final_seeds).argmin()]
        table = pd.DataFrame([{"score": score} | dict(setting) for setting, score in scorer.tried.items()])
        return self.trials.knobs.recipe_at(dict(winner)).replace(name="tuned", about=""), table

    def _judging(self, recipe: Recipe) -> Study:
        config = self.study.grid.config
        original, *others = config.optimizers
        contenders = [original, Contender(label=f"{original.label} tuned", optimizer=recipe), *others]
        cases = [case for case in config.problems if case.label in self.held_out] or config.problems
        judging = config.replace(problems=cases, optimizers=contenders, tune=None)
        return Study(replace(self.study.loaded, config=judging))

    def _verdict(self, comparison: Comparison) -> tuple[bool, list[str]]:
        original, tuned, *_ = comparison.labels
        duels = comparison.pairs[(comparison.pairs["first"] == original) & (comparison.pairs["second"] == tuned)]
        won, lost = (duels["problem"][duels["winner"] == label].tolist() for label in (tuned, original))
        if won and lost:
            finding = f"The tuned recipe is better than {original} on {listed(won)}, but worse on {listed(lost)}."
        elif won:
            finding = f"The tuned recipe beats {original} on {listed(won)}, and loses nowhere."
        elif lost:
            finding = f"Keep {original}: the tuned recipe is worse on {listed(lost)}."
        else:
            finding = f"Keep {original}: the tuned recipe is not shown to be better."
        seen = listed(self.study.grid.plan.problems[row].label for row in self.rows)
        judged = f"on {listed(self.held_out)}, " if self.held_out else ""
        lines = [finding, f"It was tuned on {seen}, and judged {judged}with {len(comparison.plan.seeds)} unseen seeds."]
        if not self.held_out:
            lines.append("No problem was held out, so this says nothing about other problems.")
        return bool(won and not lost), lines + cautions(comparison)

    def _run_config(self, tuned: Tuned) -> str:
        """A config for `metaopt run`, which `metaopt audit` and a study's list of optimizers take too."""
        grid = self.study.grid
        case, written = grid.config.problems[0], dict[str, Any]()
        if grid.config.plugins:
            written["plugins"] = list(map(str, grid.config.plugins))
        written["problem"] = {"name": case.problem.name} | brief(case.problem)
        written["optimizer"] = {"name": "tuned", "about": tuned.verdict[0]} | brief(tuned.recipe)
        return yaml_text(written | {"budget": brief(grid.budgets[0])})


def _check_alternatives(settings: TuneSettings, grid: Grid) -> None:
    operators = [operator for others in settings.alternatives.values() for operator in others]
    for case in grid.config.problems if operators else ():
        problem = case.problem.build(stream(0, DATA))
        for operator in operators:
            if reason := operator.refusal(problem):
                raise InputError(f"on {case.label}: {operator.name} {reason}", ("alternatives",))


def tune(
    study: ConfigSource, out: str | Path | None = None, *, workers: int | None = None, cluster: str | None = None
) -> Tuned:
    """Tune the first optimizer of a study, as its `tune` section says. The other arguments are as for `compare`."""
    return Tuning(Study.read(study)).execute(None if out is None else Folder(out), workers, cluster)
