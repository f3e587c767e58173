"""An external program as a problem."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field, ValidationInfo, field_validator

from metaopt import InputError, Problem, Scores, Values, locate, unknown
from metaopt_problems.declared import Declared

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")


class Program(Declared):
    """An external program, run without a shell once per candidate.

    It gets the candidate as JSON on standard input, and wherever an argument holds {name}. The last line that it
    prints holds the value of each objective and then of each constraint. If it fails, times out or prints anything
    else, that is recorded, and the candidate ranks last.
    """

    command: list[str] = Field(min_length=1, description="The program and its arguments.")
    directory: Path = Field(Path(), validate_default=True, description="Where it runs; by default beside the config.")
    timeout: float = Field(600, gt=0, description="Seconds after which it is killed.")
    constraints: int = Field(0, ge=0, description="How many further numbers it prints, which must be at most 0.")

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: Any, info: ValidationInfo) -> Any:
        words = shlex.split(command) if isinstance(command, str) else command
        for word in words if isinstance(words, list) else ():
            with suppress(InputError, OSError):
                locate(str(word), info)  # so that a resume notices a changed script
        return words

    @field_validator("directory")
    @classmethod
    def _beside_config(cls, directory: Path, info: ValidationInfo) -> Path:
        if not (found := (Path((info.context or {}).get("base", ".")) / directory.expanduser()).resolve()).is_dir():
            raise InputError(f"there is no folder {found}")
        return found

    def build(self, rng: Generator) -> Problem:
        for name in PLACEHOLDER.findall(" ".join(self.command)):
            if name not in self.variables:
                raise unknown("the command names no variable", name, self.variables, ("command",))
        program = self.command[0]
        if not shutil.which(program if Path(program).name == program else self.directory / program):
            raise InputError(f'the program "{program}" was not found, or is not executable', ("command",))
        return ProgramProblem(self)


class ProgramProblem(Problem):
    rowwise = True

    def __init__(self, spec: Program) -> None:
        self.spec, self.space, self.direction = spec, spec.space(), spec.direction
        self.repeats, self.constrained = spec.repeats, spec.constraints > 0

    def evaluate(self, values: Values) -> Scores:
        numbers = np.array([self._numbers(self.space.solution(row)) for row in values])
        return Scores(numbers[:, : self.objectives], numbers[:, self.objectives :])

    def _numbers(self, solution: dict[str, Any]) -> list[float]:
        count = self.objectives + self.spec.constraints
        try:
            last_line = self._output(solution).strip().rpartition("\n")[2]
            if len(numbers := [float(word) for word in last_line.split()]) != count:
                raise ValueError(f"its last line has {len(numbers)} numbers, not {count}")
        except (OSError, ValueError) as error:
            warnings.warn(f"{self.spec.command[0]} failed: {error}", stacklevel=1)
            return [np.nan] * count
        return numbers

    def _output(self, solution: dict[str, Any]) -> str:
        command = [PLACEHOLDER.sub(lambda match: _word(solution[match[1]]), word) for word in self.spec.command]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=self.spec.directory,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(json.dumps(solution), self.spec.timeout)
            except subprocess.TimeoutExpired:
                raise TimeoutError(f"it took more than {self.spec.timeout:g} s") from None
            finally:
                if process.returncode is None:  # with its children, where the system allows
                    os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        if process.returncode:
            raise ValueError(f"exit status {process.returncode}; " + errors.strip().rpartition("\n")[2][:200])
        return output


def _word(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
