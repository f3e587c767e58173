"""Calling a program for each candidate, and reading its answer."""

import json
import math
import os
import shutil
import sys
import tempfile
import warnings
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metaopt import (
    Floats,
    FunctionProblem,
    InputError,
    Problem,
    Scores,
    Values,
    keep_finished,
    output_columns,
)
from metaopt_problems.own.call import CallFailed, Streams, call
from metaopt_problems.own.declared import Objective
from metaopt_problems.own.functions import function_at
from metaopt_problems.own.named_files import OutputWatch, is_script
from metaopt_problems.own.template import Template, filled
from metaopt_problems.own.workplace import Workplace, choose_workplace

MOST_KEPT_FAILURES = 100


class Calling(NamedTuple):
    """How a program is called, and what it answers."""

    command: list[str]
    directory: Path
    timeout: float
    paths: set[Path]  # that the command names
    template: Template | None
    constraints: int  # printed after the objectives, if the outputs have no names


class ProgramProblem(Problem):
    """Calls a program once for each row."""

    rowwise = True

    def __init__(self, calling: Calling, spec: Objective) -> None:
        self.calling = calling
        self.space = spec.space()
        self.output_goals = goals = spec.goals()
        self.direction = goals.direction if goals else spec.direction
        self.repeats = spec.repeats
        self.constrained = bool(calling.constraints or spec.limits)
        self._checks = FunctionProblem(float, self.space, preconditions=[*map(function_at, spec.preconditions)])
        self._watch = OutputWatch(calling.paths, calling.directory)
        self._template = calling.template
        self._failures: Path | None = None
        self._has_answered = False

    def use_folder(self, folder: Path) -> None:
        self._failures = folder / "failures"

    def check_preconditions(self, values: Values) -> Floats | None:
        return self._checks.check_preconditions(values)

    @cached_property
    def _workplace(self) -> Workplace:
        return choose_workplace(self.calling.directory)

    def __getstate__(self) -> dict[str, Any]:
        """A copy that is sent to a worker chooses a workplace of its own."""
        return {key: value for key, value in vars(self).items() if key != "_workplace"}

    def evaluate(self, values: Values) -> Scores:
        """What each call printed, or NaN and the cause of its failure."""
        answers: list[Any] = []
        errors: list[str] = []
        try:
            for row in values:
                answer, error = self._answer(self.space.solution(row))
                answers.append(answer)
                errors.append(error and f"{self.calling.command[0]} failed: {error}")
                if error and answer is not None and not self._has_answered:  # most likely, every call would
                    raise InputError(error)
                if error:
                    warnings.warn(errors[-1], stacklevel=1)
        except BaseException as cause:
            if answers:
                keep_finished(cause, self._scores(answers, errors))
            raise
        return self._scores(answers, errors)

    def _answer(self, solution: dict[str, Any]) -> tuple[Any, str]:
        """The numbers or named outputs of one call, and why it failed. Unfit outputs come with both."""
        calling = self.calling
        streams = Streams()
        given = json.dumps(solution)
        answer: Any = {}
        with self._watch, self._template.copy(solution) if self._template else self._workplace.folder() as folder:
            words = [filled(self._path_from(folder, word), solution) for word in calling.command]
            try:
                line = call([executable(words[0], folder), *words[1:]], folder, given, calling.timeout, streams)
                if not self.output_goals and not line.startswith("{"):
                    answer = _read_numbers(line, self.objectives + calling.constraints)
                else:
                    answer = _read_outputs(line)
                    self._check(answer)
            except CallFailed as failure:
                return None, f"{failure}{self._keep(folder, given, streams)}"
            except InputError as fault:
                return answer, f"{fault}{self._keep(folder, given, streams)}"
        self._has_answered = True
        return answer, ""

    def _check(self, outputs: dict[str, Any]) -> None:
        goals = self.output_goals
        if goals is None:
            raise InputError(f"it printed the outputs {', '.join(outputs)}; say which to `minimize` or `maximize`")
        goals.check(outputs)
        if blank := [name for name in goals.names if outputs[name] is None or math.isnan(outputs[name])]:
            raise CallFailed(f"it printed no number for {blank[0]}")

    def _keep(self, folder: Path, given: str, streams: Streams) -> str:
        """Keep what a failed call got and printed, with its copy of the template, and say where."""
        if self._failures is None:
            return ""
        with suppress(OSError):
            self._failures.mkdir(exist_ok=True)
            number = len(list(self._failures.iterdir())) + 1
            if number <= MOST_KEPT_FAILURES:
                kept = Path(tempfile.mkdtemp(prefix=f"{number:03}-", dir=self._failures))
                if self._template:
                    shutil.copytree(folder, kept, symlinks=True, dirs_exist_ok=True)
                (kept / "stdin.json").write_text(given, encoding="utf-8")
                (kept / "stdout.txt").write_bytes(streams.stdout)
                (kept / "stderr.txt").write_bytes(streams.stderr)
                return f" (see {kept})"
        return ""

    def _scores(self, answers: list[Any], errors: list[str]) -> Scores:
        if self.output_goals:
            return self.output_goals.scores_of_calls([answer or {} for answer in answers], errors)
        failed = [math.nan] * (self.objectives + self.calling.constraints)
        numbers = np.array([failed if error else answer for answer, error in zip(answers, errors, strict=True)])
        outputs = output_columns([answer if isinstance(answer, dict) else {} for answer in answers])
        objectives, constraints = np.hsplit(numbers, [self.objectives])
        return Scores(objectives, constraints if self.constrained else None, outputs=outputs, errors=errors)

    def _path_from(self, folder: Path, word: str) -> str:
        """A word of the command for a call that runs in `folder`."""
        path = Path(word)
        directory = self.calling.directory
        if self._template:  # a file beside the config stays within reach
            is_outside = (directory / word).is_file() and not (folder / word).exists()
            return str(directory / word) if is_outside else word
        if path.is_relative_to(directory) and path.is_file() and is_script(path):  # it may write beside itself
            return str(folder / path.relative_to(directory))
        return word


def executable(program: str, folder: Path) -> str:
    """A bare name is looked up on the PATH. Any other is spelt out, as Windows would not look for it in `folder`."""
    if program == "python" and not shutil.which(program):  # many systems have only python3
        return sys.executable
    if sys.platform == "win32":
        return shutil.which(folder / program) or shutil.which(program) or program
    return str(folder / program) if os.sep in program else program


def _read_outputs(line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(outputs := json.loads(line), dict):
            return outputs
    raise InputError(f'its last line must be a JSON object, such as {{"mass": 3.1}}, but it is "{line[:200]}"')


def _read_numbers(line: str, count: int) -> list[float]:
    try:
        numbers = [float(word) for word in line.split()]
    except ValueError:
        raise CallFailed(f'its last line is not only numbers: "{line[:200]}"') from None
    if len(numbers) != count:
        raise CallFailed(f"its last line has {len(numbers)} numbers, not {count}")
    if any(map(math.isnan, numbers)):
        raise CallFailed("it printed NaN")
    return numbers
