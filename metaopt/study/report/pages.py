"""HTML pages that stand alone, and the files that go with them."""

import base64
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from metaopt.core.errors import InputError
from metaopt.storage.files import write_atomically
from metaopt.study.report.exports import digits_to_tell_apart, number


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "digits": digits_to_tell_apart, "base64": _base64}
    return templates


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def page(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def write_files(folder: Path, files: Iterable[tuple[str, str | bytes]]) -> None:
    try:
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, content)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}") from None
