"""The `mpe` problem as a config names it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from numpy.random import Generator
from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo

from metaopt import InputError, Problem, ProblemSpec, Result, locate, unknown
from metaopt_problems.mpe.diagnosis import ask
from metaopt_problems.mpe.evidence import Evidence, named_evidence, named_query
from metaopt_problems.mpe.files import STANDARD, decoded, load_network, located, read_bytes
from metaopt_problems.mpe.formats.uai import read_evid, read_query
from metaopt_problems.mpe.formats.with_pgmpy import from_pgmpy
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.question import Question
from metaopt_problems.own.declared import as_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _network(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, Network) or hasattr(value, "get_cpds") or hasattr(value, "get_factors"):
        return value
    if not isinstance(value, str | PathLike):
        raise InputError("network is a standard name, a file or a pgmpy model")
    if isinstance(value, str) and value.lower() in STANDARD:
        return value.lower()
    try:
        return locate(str(value), info)
    except InputError:
        if str(value).isalnum():
            raise unknown("there is no file or standard network", value, STANDARD) from None
        raise


def _evidence(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _as_text(entry) for name, entry in value.items()}
    if not isinstance(value, str | PathLike):
        raise InputError("evidence is a mapping such as {HISTORY: TRUE}, or a .evid file")
    if Path(value).suffix.lower() in (".csv", ".tsv", ".xls", ".xlsx"):
        raise InputError("a table with one case in each row goes under `cases`, not `evidence`")
    return locate(str(value), info)


def _as_text(entry: Any) -> Any:
    """An entry of the evidence with its states as text, which a stored config can hold whatever their types."""
    if isinstance(entry, Mapping):
        return {_as_text(key): _as_text(item) for key, item in entry.items()}
    if isinstance(entry, list):
        return [_as_text(item) for item in entry]
    if isinstance(entry, set | frozenset):
        return sorted(map(_as_text, entry), key=str)
    return entry if isinstance(entry, bool) else str(entry)


def _query(value: Any, info: ValidationInfo) -> Any:
    if value is None:
        return None
    if isinstance(value, PathLike) or str(value).lower().endswith((".query", ".query.gz")):
        return locate(str(value), info)
    if isinstance(value, Mapping):
        raise InputError("query lists variables, without states, such as [DISCONNECT, INTUBATION]")
    names = _as_text(list(value) if isinstance(value, tuple) else value)
    if names == []:
        raise InputError("query names no variable; leave it out to explain them all")
    return as_list(names)


def _table(value: Any, info: ValidationInfo) -> Any:
    return locate(str(value), info) if isinstance(value, str | PathLike) else value


Texts = Annotated[list[str], BeforeValidator(as_list)]


class Mpe(ProblemSpec):
    """Find the most probable explanation of evidence in a discrete Bayesian or Markov network.

    The value is log10 of the joint probability, evidence included. With no optimizer named, the answer is exact when
    the tables of variable elimination fit into memory, and the best found otherwise; `details` says which.
    With `query`, the answer is the most probable states of those variables, whatever the others are.
    """

    network: Annotated[Any, PlainValidator(_network)] = Field(
        description="One of the 24 standard names, such as alarm; a BIF, XMLBIF, UAI, Hugin, GeNIe or Netica file, "
        "plain or gzipped; from Python also a pgmpy model.",
        examples=["asia", "alarm"],
    )
    evidence: Annotated[Any, PlainValidator(_evidence)] = Field(
        {},
        description="By variable name, its observed state, a list of possible states, {not: states} or "
        "{likelihood: {state: number}}; or a UAI .evid file.",
    )
    query: Annotated[Any, PlainValidator(_query)] = Field(
        None,
        description="The variables to explain, or a UAI .query file. The others are summed out (marginal MAP).",
    )
    cases: Annotated[Any, PlainValidator(_table)] = Field(
        None,
        description="A table (CSV, Excel or a DataFrame) with a column per variable and a case per row; a blank is "
        "unobserved. Each case adds to `evidence`, and has a budget of its own.",
    )
    carry: Texts = Field([], description="Columns of `cases` that are no variables, such as an id, to copy along.")
    missing: Texts = Field([], description="What else stands for unobserved in `cases`, such as a question mark.")
    sheet: str | int | None = Field(None, description="Of `cases`; left out, the first that holds variables.")
    encoding: str | None = Field(None, description="Of `cases`, if it is neither Unicode nor Windows-1252.")

    @cached_property
    def model(self) -> Network:
        """The network, read once."""
        try:
            if isinstance(self.network, str | Path):
                return load_network(self.network)
            return self.network if isinstance(self.network, Network) else from_pgmpy(self.network)
        except InputError as error:
            raise InputError(str(error), ("network",)) from None

    @cached_property
    def problem(self) -> Question:
        """The problem, made once, since no seed changes it."""
        samples = self._samples()
        query = self._query_variables()
        if len(samples) > 1:
            if self.cases is not None:
                raise InputError(f"{self.evidence} holds several samples, so there can be no `cases` too", ("cases",))
            from metaopt_problems.mpe.cases import Case, Cases

            cases = [Case({"sample": number}, sample) for number, sample in enumerate(samples, 1)]
            return Cases(self.model, cases, query).first_question()
        if self.cases is None:
            return ask(self.model, samples[0], query)
        return self._table_of_cases(samples[0], query)

    def _query_variables(self) -> list[int] | None:
        if not isinstance(self.query, Path):
            return self.query and named_query(self.model, self.query)
        with located(self.query):
            return read_query(decoded(read_bytes(self.query)), self.model)

    def _samples(self) -> Sequence[Evidence]:
        network = self.model
        if not isinstance(self.evidence, Path):
            return [named_evidence(network, self.evidence)]
        with located(self.evidence):
            return read_evid(decoded(read_bytes(self.evidence)), network)

    def _table_of_cases(self, shared: Evidence, query: list[int] | None) -> Question:
        from metaopt_problems.mpe.cases import Cases, read_cases
        from metaopt_problems.table import read_table

        network = self.model
        options: dict[str, Any] = {"sheet": self.sheet, "encoding": self.encoding, "expected": list(network.index)}
        try:
            table = read_table(self.cases, header=True, measured=False, **options)
            cases = read_cases(network, table, self.carry, self.missing, shared)
        except InputError as error:
            raise InputError(str(error), ("cases",)) from None
        return Cases(network, cases, query, table.notes).first_question()

    def build(self, rng: Generator) -> Problem:
        return self.problem

    def figures(self, result: Result) -> dict[str, Figure]:
        from metaopt_problems.mpe.figure import network_figure, posterior_figure

        evidence = result.details.get("evidence", {})
        solution = result.solution or {}
        posteriors = posterior_figure(result.details.get("posterior", {}), evidence, solution)
        return network_figure(self.model, evidence, solution) | posteriors
