"""Write the reference pages of all that is installed, and a JSON Schema for completing configs in editors."""

import importlib
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from metaopt.config.reference import KINDS, page
from metaopt.core.errors import InputError

MODULES = ("metaopt", "metaopt.factors")  # not metaopt.testing, which needs an extra


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="gets recipes.md, problems.md, operators.md, api.md and schema.json"
    )


def main(arguments: Namespace) -> int:
    from metaopt.config.api_reference import api_page
    from metaopt.config.schema import config_schema
    from metaopt.study.plan.config import StudyConfig

    folder = arguments.folder.expanduser()
    files = {f"{kind}s.md": page(kind) for kind in KINDS} | {"schema.json": json.dumps(config_schema(StudyConfig))}
    files["api.md"] = api_page({module: _public(module) for module in MODULES})
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}") from None
    print(f"Wrote {', '.join(files)} in {folder}")
    return 0


def _public(name: str) -> dict[str, Any]:
    module = importlib.import_module(name)
    return {key: getattr(module, key) for key in dir(module) if not key.startswith("_")}
