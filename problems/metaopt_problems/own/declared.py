"""What a config declares about an objective of the user's own."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from metaopt import (
    Categorical,
    Component,
    Direction,
    Fixed,
    Goals,
    InputError,
    Integer,
    Limit,
    Ordered,
    Permutation,
    ProblemSpec,
    Real,
    Space,
    Variable,
    literal,
)
from metaopt_problems.own.functions import Reference

Literally = BeforeValidator(literal)
LABELLED = {"ordered": Ordered, "categorical": Categorical, "permutation": Permutation, "fixed": Fixed}


class Declaration(Component):
    """One variable, by exactly one of its kinds. `[low, high]` alone is a real one."""

    real: tuple[float, float] | None = Field(None, description="Bounds.")
    log: Annotated[tuple[float, float] | bool | None, Literally] = Field(
        None, description="Bounds of a real variable on a logarithmic scale; or true, beside real or integer."
    )
    step: float | None = Field(None, description="Beside real: its values are low, low + step, and so on.")
    integer: Annotated[tuple[int, int] | None, Literally] = Field(None, description="Bounds, both included.")
    ordered: Annotated[list[Any] | None, Literally] = Field(None, description="Values whose neighbours are alike.")
    categorical: Annotated[list[Any] | None, Literally] = Field(None, description="Values in no order.")
    permutation: Annotated[list[Any] | None, Literally] = Field(None, description="Items to put in order.")
    fixed: Annotated[Any, Literally] = Field(None, description="A constant.")

    def variable(self) -> Variable:
        """The variable that is declared."""
        kinds = [(kind, value) for kind, value in self if value is not None and kind != "step"]
        kinds = [(kind, value) for kind, value in kinds if kind != "log" or isinstance(value, tuple)]
        match kinds:
            case [("real" | "log", (low, high))]:
                return Real(low, high, log=bool(self.log), step=self.step)
            case [_] if self.step is not None:
                raise InputError("a step goes with real, as in {real: [5, 50], step: 0.5}")
            case [("integer", (low, high))]:
                return Integer(low, high, log=bool(self.log))
            case [(kind, values)] if not self.log:
                return LABELLED[kind](values)
        raise InputError(f"a variable needs exactly one of real, log, integer, {', '.join(LABELLED)}")


def pair_is_real(entry: Any) -> Any:
    """Lets a config write a real variable as its bounds alone."""
    return {"real": entry} if isinstance(entry, list | tuple) else entry


def as_list(entry: Any) -> Any:
    """Lets a config write a list of one entry as the entry alone."""
    return entry if isinstance(entry, list | tuple) else [entry]


class Declared(ProblemSpec):
    """The variables, directions and noise of an objective that cannot state them itself."""

    variables: dict[str, Annotated[Declaration, BeforeValidator(pair_is_real)]] = Field(
        description="By name: [low, high], or one of real, log, integer, ordered, categorical, permutation and fixed."
    )
    direction: Annotated[tuple[Direction, ...], BeforeValidator(as_list)] = Field(
        ("minimize",), min_length=1, description="minimize or maximize; a list for several objectives."
    )
    repeats: int = Field(1, ge=1, description="Above 1, the objective is noisy, and the result is a mean of so many.")

    def space(self) -> Space:
        """The space of the declared variables."""
        variables = {}
        for name, declaration in self.variables.items():
            try:
                variables[name] = declaration.variable()
            except InputError as error:
                raise InputError(f"{name}: {error}", ("variables", name)) from None
        return Space(variables)


Names = Annotated[list[str], BeforeValidator(as_list)]
References = Annotated[list[Reference], BeforeValidator(as_list)]


class Objective(Declared):
    """An objective of the user's own, which may give named outputs."""

    minimize: Names = Field([], description="The named outputs to minimize, in place of `direction`.")
    maximize: Names = Field([], description="The named outputs to maximize.")
    limits: dict[str, Limit] = Field({}, description="For named outputs, min, max or both.")
    preconditions: References = Field(
        [], description="Cheap functions, as file.py:name, that must be at most 0; who breaks one is not evaluated."
    )

    def goals(self, tolerance: float = 1e-4) -> Goals | None:
        """None if the objective gives plain numbers."""
        if not (self.minimize or self.maximize or self.limits):
            return None
        if self.direction != ("minimize",):
            raise InputError("minimize and maximize say the direction of named outputs; remove it", ("direction",))
        return Goals.of(self.minimize, self.maximize, self.limits, tolerance)
