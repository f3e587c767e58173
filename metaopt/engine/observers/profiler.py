"""What each operator costs, and what it finds."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any

from metaopt.core.arrays import Floats
from metaopt.core.population import Population
from metaopt.core.scores import Scores
from metaopt.engine.observer import Observer


@dataclass(slots=True)
class Account:
    evaluations: int = 0
    improvements: int = 0
    seconds: float = 0.0


class Profiler(Observer):
    """Books evaluations, improvements and time to the operator whose turn it is."""

    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}
        self._current = Account()
        self._since = perf_counter()

    def account(self, operator: str) -> Account:
        return self._accounts.setdefault(operator, Account())

    def turn_to(self, account: Account) -> None:
        now = perf_counter()
        self._current.seconds += now - self._since
        self._current = account
        self._since = now

    def skip(self) -> None:
        """Book the time since the last turn to nobody."""
        self._since = perf_counter()

    def search_ended(self, population: Population, measure: Callable[[Floats], Population]) -> None:
        self.turn_to(Account())

    def evaluated(self, genes: Floats, scores: Scores) -> None:
        self._current.evaluations += len(genes)

    def improved(self, best: Population, spent: float) -> None:
        self._current.improvements += 1

    def improvements(self) -> dict[str, int]:
        """The new best values so far, by the operators that have found any."""
        return {name: account.improvements for name, account in self._accounts.items() if account.improvements and name}

    def totals(self) -> dict[str, dict[str, float]]:
        """The accounts by operator."""
        return {name: asdict(account) for name, account in self._accounts.items() if name}

    def snapshot(self) -> dict[str, Any]:
        return {"accounts": self.totals()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._accounts = {name: Account(**totals) for name, totals in snapshot["accounts"].items()}
