"""HTML pages that stand alone."""

import base64
import shlex
from functools import cache
from typing import Any

import jinja2

from metaopt.storage.folder import Folder
from metaopt.study.analysis.wording import digits_to_tell_apart, number


def page(template: str, **values: Any) -> str:
    """One of the templates, filled in. Every value is escaped."""
    return _templates().get_template(f"{template}.html").render(values)


def folder_page(template: str, folder: Folder, **values: Any) -> str:
    """A page that is named after its folder, and ends with the config and the versions that made it."""
    name = folder.path.resolve().name
    config = folder.config.read_text(encoding="utf-8")
    return page(template, title=name, path=shlex.quote(name), manifest=folder.manifest(), config=config, **values)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("metaopt.study.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "digits": digits_to_tell_apart, "base64": _base64}
    return templates


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
