"""The built-in commands."""

from metaopt.config.hooks import hookimpl

COMMANDS = [
    "init", "run", "resume", "suggest", "compare", "report", "audit", "ablate", "tune",
    "list", "describe", "reference", "new-plugin", "check",
]  # fmt: skip


@hookimpl
def metaopt_commands() -> dict[str, str]:
    return {name: f"{__name__}.{name.replace('-', '_')}" for name in COMMANDS}
