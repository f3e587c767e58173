"""An external program as a problem."""

import json
import math
import os
import re
import shlex
import shutil
import sys
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, ValidationInfo, field_validator, model_validator

from metaopt import InputError, Problem, Scores, Values, locate, unknown
from metaopt_problems.own.call import CallFailed, call
from metaopt_problems.own.declared import Declared
from metaopt_problems.own.named_files import OutputWatch, inputs, is_script, named_paths
from metaopt_problems.own.workplace import Workplace, choose_workplace

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")


class Program(Declared):
    """An external program, run without a shell once per candidate.

    It gets the candidate as JSON on standard input, and wherever an argument holds {name}. The last line that it
    prints holds the value of each objective and then of each constraint. If it fails, times out or prints anything
    else, the cause is recorded, and the candidate ranks last. Each worker runs it in a copy of its directory.
    """

    command: list[str] = Field(min_length=1, description="The program and its arguments.")
    directory: Path = Field(Path(), validate_default=True, description="Where it runs; by default beside the config.")
    timeout: float = Field(600, gt=0, description="Seconds after which it is killed.")
    constraints: int = Field(0, ge=0, description="How many further numbers it prints, which must be at most 0.")

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: Any) -> Any:
        if not isinstance(command, str):
            return command
        return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)

    @field_validator("directory")
    @classmethod
    def _beside_config(cls, directory: Path, info: ValidationInfo) -> Path:
        base = Path((info.context or {}).get("base", "."))
        found = (base / directory.expanduser()).resolve()
        if not found.is_dir():
            raise InputError(f"there is no folder {found}")
        return found

    @model_validator(mode="after")
    def _locate_inputs(self, info: ValidationInfo) -> Self:
        for file in inputs(self.paths, self.directory):
            locate(file, info)  # so that resuming notices a change
        return self

    @cached_property
    def paths(self) -> set[Path]:
        """What the command names, also by a label, as `{solver}.sh` does, or through a script."""
        words = list(self.command)
        for name, declaration in self.variables.items():
            labels = declaration.categorical or declaration.ordered or [declaration.fixed]
            holders = [word for word in self.command if f"{{{name}}}" in word]
            words += [word.replace(f"{{{name}}}", str(label)) for word in holders for label in labels]
        return named_paths(words, self.directory)

    def build(self, rng: Generator) -> Problem:
        """The problem, if the program exists and the command names only declared variables."""
        for name in PLACEHOLDER.findall(" ".join(self.command)):
            if name not in self.variables:
                raise unknown("the command names no variable", name, self.variables, ("command",))
        if not shutil.which(_executable(self.command[0], self.directory)):
            raise InputError(f'the program "{self.command[0]}" was not found, or is not executable', ("command",))
        return ProgramProblem(self)


class ProgramProblem(Problem):
    """Calls the program of `spec` once for each row."""

    rowwise = True

    def __init__(self, spec: Program) -> None:
        self.spec = spec
        self.space = spec.space()
        self.direction = spec.direction
        self.repeats = spec.repeats
        self.constrained = spec.constraints > 0
        self._watch = OutputWatch(spec.paths, spec.directory)

    @cached_property
    def _workplace(self) -> Workplace:
        return choose_workplace(self.spec.directory)

    def __getstate__(self) -> dict[str, Any]:
        """A copy that is sent to a worker chooses a workplace of its own."""
        return {key: value for key, value in vars(self).items() if key != "_workplace"}

    def evaluate(self, values: Values) -> Scores:
        """The numbers that each call printed, or NaN and the cause of its failure."""
        numbers = np.full((len(values), self.objectives + self.spec.constraints), np.nan)
        errors = [""] * len(values)
        for index, row in enumerate(values):
            try:
                numbers[index] = _read_numbers(self._last_line(self.space.solution(row)), numbers.shape[1])
            except CallFailed as failure:
                errors[index] = f"{self.spec.command[0]} failed: {failure}"
                warnings.warn(errors[index], stacklevel=1)
        objectives, constraints = np.hsplit(numbers, [self.objectives])
        return Scores(objectives, constraints if self.constrained else None, errors=errors)

    def _last_line(self, solution: dict[str, Any]) -> str:
        spec = self.spec
        with self._watch, self._workplace.folder() as folder:
            words = [_filled(self._script_in(folder, word), solution) for word in spec.command]
            command = [_executable(words[0], folder), *words[1:]]
            return call(command, folder, json.dumps(solution), spec.timeout)

    def _script_in(self, folder: Path, word: str) -> str:
        """A script named by its full path may write beside itself, so a worker runs its own copy of it."""
        path = Path(word)
        if path.is_relative_to(self.spec.directory) and path.is_file() and is_script(path):
            return str(folder / path.relative_to(self.spec.directory))
        return word


def _executable(program: str, folder: Path) -> str:
    """A bare name is looked up on the PATH. Any other is spelt out, as Windows would not look for it in `folder`."""
    if sys.platform == "win32":
        return shutil.which(folder / program) or shutil.which(program) or program
    return str(folder / program) if os.sep in program else program


def _filled(word: str, solution: dict[str, Any]) -> str:
    def text(placeholder: re.Match[str]) -> str:
        value = solution[placeholder[1]]
        return ",".join(map(str, value)) if isinstance(value, list) else str(value)

    return PLACEHOLDER.sub(text, word)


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
