"""Extreme learning machines, tuned by any recipe: the `elm` problem, and scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metaopt_problems.elm.estimators import ELMClassifier, ELMRegressor

__all__ = ["ELMClassifier", "ELMRegressor"]


def __getattr__(name: str) -> Any:
    """Import the estimators on first use, since scikit-learn takes longer to import than a run takes."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators"), name)
