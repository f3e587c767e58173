"""The libraries that hold the suites are extras."""

from importlib import import_module
from typing import Any

from metaopt import InputError


def import_extra(module: str, extra: str, user: str) -> Any:
    """`module`, or an error that says which `extra` the problem `user` needs."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{user} needs the package {module}; install metaopt's extra `{extra}`") from None
