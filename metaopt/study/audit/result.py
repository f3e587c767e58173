"""What an audit found."""

from dataclasses import dataclass
from typing import Any

from metaopt.core.result import Displayed, strict
from metaopt.study.audit.checks import Finding, Runs

ROUNDS = 20  # seeds of each probe, if time allows


@dataclass
class Audit(Displayed):
    """What `audit` found.

    Attributes:
        optimizer: Its name.
        findings: By the name of each check: whether it `holds` (None if unsettled), its `verdict` and its `evidence`.
        seeds: The runs of each experiment. A slow optimizer gets fewer.
        effort: The share of the usual evaluations. A very slow optimizer gets less than 1.
        runs: The records on which the findings rest.
    """

    optimizer: str
    findings: dict[str, Finding]
    seeds: int
    effort: float
    runs: Runs

    @property
    def basis(self) -> str:
        """The optimizer, and how thoroughly it was examined."""
        cut = f" and 1/{1 / self.effort:.0f} of the usual evaluations" if self.effort < 1 else ""
        reason = " to stay within the time; more --seconds make it surer" if cut or self.seeds < ROUNDS else ""
        return f"{self.optimizer}, with {self.seeds} seeds{cut}{reason}"

    def as_dict(self) -> dict[str, Any]:
        """Strict JSON data: true, false or null for each check, and then the verdicts and the evidence."""
        data = {"optimizer": self.optimizer, "seeds": self.seeds, "effort": self.effort}
        data |= {name: finding.holds for name, finding in self.findings.items()}
        data["verdicts"] = {name: finding.verdict for name, finding in self.findings.items()}
        data["evidence"] = strict({name: finding.evidence for name, finding in self.findings.items()})
        return data

    def __repr__(self) -> str:
        return "\n".join([f"Audit of {self.basis}", *(f"  {finding.verdict}" for finding in self.findings.values())])
