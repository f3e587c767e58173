"""An external program as a problem."""

import shlex
import shutil
import sys
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from numpy.random import Generator
from pydantic import Field, ValidationInfo, field_validator, model_validator

from metaopt import (
    InputError,
    Problem,
    locate,
    unknown,
)
from metaopt_problems.own.declared import Names, Objective
from metaopt_problems.own.named_files import inputs, named_paths
from metaopt_problems.own.program_problem import Calling, ProgramProblem, executable
from metaopt_problems.own.template import PLACEHOLDER, Template, files_in


class Program(Objective):
    """An external program, run without a shell once per candidate.

    It gets the candidate as JSON on standard input, and wherever an argument or a file of its template holds {name}.
    The last line that it prints is a JSON object of named outputs, or the value of each objective and then of each
    constraint. If it fails, times out or prints anything else, the cause is recorded, and the candidate ranks last.
    """

    command: list[str] = Field(min_length=1, description="The program and its arguments.")
    directory: Path = Field(Path(), validate_default=True, description="Where it runs; by default beside the config.")
    timeout: float = Field(600, gt=0, description="Seconds after which it is killed.")
    constraints: int = Field(0, ge=0, description="How many further numbers it prints, which must be at most 0.")
    template: Path | None = Field(None, description="A folder that is copied for each call, which runs in the copy.")
    fill: Names = Field(
        [], description="The template's files in which {name} is filled in; left out, all that have one."
    )

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: Any) -> Any:
        if not isinstance(command, str):
            return command
        return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)

    @field_validator("directory", "template")
    @classmethod
    def _beside_config(cls, directory: Path | None, info: ValidationInfo) -> Path | None:
        if directory is None:
            return None
        base = Path((info.context or {}).get("base", "."))
        found = (base / directory.expanduser()).resolve()
        if not found.is_dir():
            raise InputError(f"there is no folder {found}")
        return found

    @model_validator(mode="after")
    def _locate_inputs(self, info: ValidationInfo) -> Self:
        if self.fill and not self.template:
            raise InputError("fill lists files of a template; name that folder as `template`", ("fill",))
        if self.template and self.directory.is_relative_to(self.template):
            raise InputError("the template must be a folder of its own, such as case/", ("template",))
        if self.constraints and self.goals():
            raise InputError("with named outputs, state the constraints as `limits`", ("constraints",))
        for file in [*inputs(self.paths, self.directory), *(files_in(self.template) if self.template else ())]:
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
        in_template = named_paths(words, self.template) if self.template else set()
        return named_paths(words, self.directory) | in_template

    def build(self, rng: Generator) -> Problem:
        """The problem, if the program exists and the command names only declared variables."""
        for name, form in PLACEHOLDER.findall(" ".join(self.command)):
            if name not in self.variables and not form:
                raise unknown("the command names no variable", name, self.variables, ("command",))
        if not any(shutil.which(executable(self.command[0], each)) for each in (self.template, self.directory) if each):
            raise InputError(f'the program "{self.command[0]}" was not found, or is not executable', ("command",))
        space = self.space()
        template = Template(self.template, self.fill, space.solution(space.template)) if self.template else None
        calling = Calling(self.command, self.directory, self.timeout, self.paths, template, self.constraints)
        return ProgramProblem(calling, self)
