"""Running a tuning: the search, the final among its best, and the comparison that judges the winner."""

import warnings
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from itertools import count, islice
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
from metaopt.study.analysis.duels import sign_test
from metaopt.study.analysis.wording import listed
from metaopt.study.comparing import Study
from metaopt.study.execute.journal import Journal
from metaopt.study.execute.pools import Pool, open_pool
from metaopt.study.execute.progress import with_progress
from metaopt.study.plan.begun import adopt_keys, is_unchanged
from metaopt.study.plan.config import TuneSettings
from metaopt.study.plan.entries import Contender
from metaopt.study.plan.grid import recipe_text
from metaopt.study.plan.stored import Plan
from metaopt.study.report.files import frame_csv, write_files
from metaopt.study.report.folders import HELD_OUT, TUNED
from metaopt.study.tune.candidates import Candidates
from metaopt.study.tune.parameters import Parameters
from metaopt.study.tune.scoring import Scorer

FIRST_SEED = 1_000_001
ORIGINAL_SEEDS = 5  # at least, for the spread of the original recipe
FINALISTS = 5
FINAL_SEEDS = 8


@dataclass
class Tuned:
    """The recipe that tuning found, and what it is worth.

    Attributes:
        recipe: The winner.
        improved: Whether it beats the original on one held-out problem or across them, and loses on none.
        verdict: The same in sentences, with any cautions.
        held_out: The study in which it met the original.
        candidates: All that were tried, with their `score`: below 0 is better than the original.
    """

    recipe: Recipe
    improved: bool
    verdict: list[str]
    held_out: Comparison
    candidates: pd.DataFrame

    def __repr__(self) -> str:
        return "\n".join([recipe_text(self.recipe), *self.verdict])


def tune(
    study: ConfigSource, out: str | Path | None = None, *, workers: int | None = None, cluster: str | None = None
) -> Tuned:
    """Search the parameters of a study's first optimizer, and judge the winner on unseen problems and seeds.

    Args:
        study: The path of a YAML file, or a dict, as `compare` takes it. Its key `tune` may hold `only`, `ranges`,
            `alternatives`, `held_out`, `candidates`, `repeats`, `tuner` and `seed`.
        out: A folder for tuned.yaml, the runs and the final comparison; without it, nothing is written. If it holds
            this tuning, only what is missing is run.
        workers: The number of local processes; without it, the runs happen in this one.
        cluster: The address of a Dask scheduler, in place of `workers`.

    Returns:
        The winning `recipe`, whether it `improved` on the original, the `verdict` in sentences, the `held_out`
        comparison, and the table of all `candidates`.

    Example:
        >>> study = {"problems": ["sphere", "ackley"], "optimizers": ["de"], "budget": {"evaluations": 1000}}
        >>> tuned = tune(study | {"tune": {"only": ["population", "scale"], "candidates": 40}})
        >>> metaopt.minimize(objective, bounds, tuned.recipe)
    """
    return Tuning(Study.read(study)).execute(None if out is None else Folder(out), workers, cluster)


class Tuning:
    """The tuning of a study's first optimizer, checked. Any others only take part in the final comparison."""

    def __init__(self, study: Study) -> None:
        self.study = study
        if any(problem.counts_generations for problem in study.grid.plan.problems):
            warnings.warn("under a budget in generations a larger population is free, so it is not tuned", stacklevel=1)
        self._set_up()

    def _set_up(self) -> None:
        study = self.study
        self.grid = study.grid
        self.settings = self.grid.config.tune or TuneSettings()
        labels = [case.label for case in self.grid.config.problems]
        may_resize = not any(problem.counts_generations for problem in self.grid.plan.problems)
        with study.loaded.document.blame("tune"):
            self.held_out = labels[1::2] if self.settings.held_out is None else self.settings.held_out
            if strays := [label for label in self.held_out if label not in labels]:
                raise unknown("no problem has the label", strays[0], labels, ("held_out",))
            self.rows = [row for row, label in enumerate(labels) if label not in self.held_out]
            if not self.rows:
                raise InputError("every problem is held out; leave one to tune on", ("held_out",))
            parameters = Parameters(self.grid.sole_recipe(0), self.settings, may_resize, self.grid.has_prior)
            self._check_alternatives()
        self.candidates = Candidates(self.grid, parameters)

    def _check_alternatives(self) -> None:
        """One that cannot serve a problem would only fail there, perhaps first in the final comparison."""
        operators = [operator for others in self.settings.alternatives.values() for operator in others]
        if not operators:
            return
        operators += [inner for operator in operators for inner in operator.operators()]
        for case in self.grid.config.problems:
            problem = case.problem.build(stream(0, DATA))
            for operator in operators:
                if reason := operator.refusal(problem):
                    raise InputError(f"on {case.label}: {operator.name} {reason}", ("alternatives",))

    def execute(
        self, folder: Folder | None, workers: int | None = None, cluster: str | None = None, retry: bool = False
    ) -> Tuned:
        """In a folder where it was begun, the same search is made again from the runs that are stored.

        With `retry`, those that failed are done again, which may lead to another winner.
        """
        with folder.locked() if folder else nullcontext():
            if folder:
                self._take_up(folder)
            guard = self.study.inputs(folder) if folder else nullcontext()
            with open_pool(self.candidates, workers, cluster) as pool, guard as inputs:
                journal = Journal(folder.path, inputs.note_now_and_then) if folder and inputs else Journal()
                if retry:
                    journal.forget_failures()
                recipe, candidates = self._search(pool, journal)
            held_out = Folder(folder.path / HELD_OUT) if folder else None
            comparison = self._judging(recipe).execute(held_out, workers, cluster, retry)
            improved, verdict = self._verdict(comparison)
            tuned = Tuned(recipe, improved, verdict, comparison, candidates)
            if folder:
                write_files(folder.path, [("candidates.csv", frame_csv(candidates)), (TUNED, self._run_config(tuned))])
        return tuned

    def _take_up(self, folder: Folder) -> None:
        if not folder.is_begun:
            folder.begin("tuning", self.grid.config.dump(), self.study.loaded.files, plan=asdict(self.grid.plan))
            return
        manifest = folder.manifest()
        if manifest["kind"] != "tuning" or not is_unchanged(folder, self.grid.config):
            raise InputError(f"{folder.path} was begun with another config; choose another folder")
        folder.check_files()
        self.study.go_on_as_begun(folder)
        self._set_up()
        if "plan" in manifest:
            adopt_keys(folder, self.grid, Plan.read(manifest["plan"]))

    def _search(self, pool: Pool, journal: Journal) -> tuple[Recipe, pd.DataFrame]:
        """The best recipe, and the table of all that were tried."""
        settings = self.settings
        judging_seeds = set(self.grid.plan.seeds)
        unseen = (seed for seed in count(FIRST_SEED) if seed not in judging_seeds)
        seeds = list(islice(unseen, max(settings.repeats, ORIGINAL_SEEDS)))
        final_seeds = list(islice(unseen, FINAL_SEEDS))
        scorer = Scorer(self.candidates, self.rows, seeds, settings.repeats, pool, journal)
        bar = with_progress(count(), settings.candidates, "recipe")

        def advance(_: object) -> None:
            while next(bar) < len(scorer.tried):
                pass

        Search(scorer, settings.tuner, Budget(evaluations=settings.candidates), settings.seed).run(callback=advance)
        # The best of many is partly the luckiest, so the leaders meet again on fresh seeds.
        best_first = sorted(scorer.tried, key=lambda candidate: scorer.tried[candidate])
        finalists = list(islice(filter(self.candidates.recipe, best_first), FINALISTS))
        if not finalists:
            raise InputError("the operators took none of the values that were tried; narrow the ranges")
        winner = finalists[scorer.scores(finalists, final_seeds).argmin()]
        recipe = self.candidates.parameters.recipe_at(dict(winner)).replace(name="tuned", about="")
        table = pd.DataFrame([{"score": score} | dict(candidate) for candidate, score in scorer.tried.items()])
        return recipe, table

    def _judging(self, recipe: Recipe) -> Study:
        """The study in which the winner meets the original. It takes the place of an earlier winner's."""
        config = self.grid.config
        original, *others = config.optimizers
        contenders = [original, Contender(label=f"{original.label} tuned", optimizer=recipe), *others]
        cases = [case for case in config.problems if case.label in self.held_out] or config.problems
        judging = config.replace(problems=cases, optimizers=contenders, tune=None)
        return Study(replace(self.study.loaded, config=judging), may_shrink=True)

    def _verdict(self, comparison: Comparison) -> tuple[bool, list[str]]:
        """Whether the winner is an improvement, and the sentences that say so."""
        original, tuned = comparison.labels[:2]
        pairs = comparison.pairs
        duels = pairs[(pairs["first"] == original) & (pairs["second"] == tuned)]
        won = duels["problem"][duels["winner"] == tuned].tolist()
        lost = duels["problem"][duels["winner"] == original].tolist()
        p, tuned_leads = sign_test(comparison.places[:, 1], comparison.places[:, 0])
        is_ahead_overall = tuned_leads and p < comparison.strict_alpha
        if won and lost:
            finding = f"The tuned recipe is better than {original} on {listed(won)}, but worse on {listed(lost)}."
        elif won:
            finding = f"The tuned recipe beats {original} on {listed(won)}, and loses nowhere."
        elif lost:
            finding = f"Keep {original}: the tuned recipe is worse on {listed(lost)}."
        elif is_ahead_overall:
            finding = f"The tuned recipe beats {original} across the problems, and loses nowhere."
        else:
            finding = f"Keep {original}: the tuned recipe is not shown to be better."
        seen = listed(self.grid.plan.problems[row].label for row in self.rows)
        judged = f"on {listed(self.held_out)}, " if self.held_out else ""
        lines = [finding, f"It was tuned on {seen}, and judged {judged}with {len(comparison.plan.seeds)} unseen seeds."]
        if not self.held_out:
            lines.append("No problem was held out, so this says nothing about other problems.")
        return bool(won or is_ahead_overall) and not lost, lines + comparison.cautions

    def _run_config(self, tuned: Tuned) -> str:
        """A config for `metaopt run`, which `metaopt audit` and a study's list of optimizers take too."""
        config = self.grid.config
        problem = config.problems[0].problem
        written: dict[str, Any] = {}
        if config.plugins:
            written["plugins"] = list(map(str, config.plugins))
        written["problem"] = {"name": problem.name} | brief(problem)
        written["optimizer"] = {"name": "tuned", "about": tuned.verdict[0]} | brief(tuned.recipe)
        written["budget"] = brief(self.grid.budgets[0])
        return yaml_text(written)
