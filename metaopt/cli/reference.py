"""Write the reference pages of all that is installed, and a JSON Schema for completing configs in editors."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from metaopt.config.reference import KINDS, page
from metaopt.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="gets recipes.md, problems.md, operators.md and schema.json"
    )


def main(arguments: Namespace) -> int:
    from metaopt.config.schema import config_schema
    from metaopt.study.plan.config import StudyConfig

    folder = arguments.folder.expanduser()
    files = {f"{kind}s.md": page(kind) for kind in KINDS} | {"schema.json": json.dumps(config_schema(StudyConfig))}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}") from None
    print(f"Wrote {', '.join(files)} in {folder}")
    return 0
