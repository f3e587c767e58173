"""Writing YAML that reads back as it was written."""

from typing import Any

import yaml

from metaopt.core.component import Unquoted, literal


class _Dumper(yaml.CSafeDumper):
    """Quotes all text that `literal` would read as something else."""


def _represent_text(dumper: Any, text: str) -> yaml.Node:
    is_plain = isinstance(literal(Unquoted(text)), str)
    node: yaml.Node = dumper.represent_scalar("tag:yaml.org,2002:str", str(text), None if is_plain else "'")
    return node


_Dumper.add_multi_representer(str, _represent_text)
_Dumper.add_representer(str, _represent_text)


def yaml_text(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
