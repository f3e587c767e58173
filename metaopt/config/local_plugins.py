"""Python files that a config names: plugins for a quick experiment, and objectives."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from metaopt.config import registry
from metaopt.core.errors import InputError
from metaopt.core.operator import Operator
from metaopt.core.problem import ProblemSpec
from metaopt.core.recipe import Optimizer


def import_file(path: Path) -> ModuleType:
    """Run a .py file as a module. What it defines travels to workers by value, so they need not see the file."""
    import cloudpickle

    source = path.read_bytes()
    name = f"_metaopt_local_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        sys.path.append(str(path.parent))  # for its imports of neighbouring files
        try:
            exec(compile(importlib.util.decode_source(source), path, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"{path} cannot be imported: {error!r}") from error
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name]


def load_plugin(path: Path) -> None:
    """Register the operators, problems and recipes that a file defines, as `my-move` for `MyMove` or `my_move`."""
    module = import_file(path)
    for attribute, value in vars(module).items():
        kind: registry.Kind
        if isinstance(value, Optimizer):
            kind = "recipe"
        elif (
            isinstance(value, type)
            and value.__module__ == module.__name__
            and issubclass(value, Operator | ProblemSpec)
        ):
            kind = "operator" if issubclass(value, Operator) else "problem"
        else:
            continue
        offers = registry.claims()[kind].setdefault(registry.kebab_case(attribute), {})
        for plugin in [plugin for plugin, target in offers.items() if target.startswith("_metaopt_local_")]:
            del offers[plugin]  # an earlier config's file gives way; an installed plugin does not
        offers[str(path)] = f"{module.__name__}:{attribute}"
