"""Python files that a config names: plugins for a quick experiment, and objectives."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from metaopt.core import catalog
from metaopt.core.errors import InputError
from metaopt.core.operator import Operator
from metaopt.core.problem import ProblemSpec
from metaopt.core.recipe import Optimizer
from metaopt.storage.sources import with_local_imports

_folders: set[str] = set()  # that were added to Python's path
_neighbours: dict[str, tuple[Path, bytes]] = {}  # the modules that local files have imported, with their sources


def import_file(path: Path) -> ModuleType:
    """Run a .py file as a module. What it defines travels to workers by value, so they need not see the file.

    It may import the files beside it. It runs again only if it or one of those has changed.
    """
    import cloudpickle

    sources = {file: file.read_bytes() for file in with_local_imports([path])}
    name = f"_metaopt_local_{hashlib.sha256(b''.join([bytes(path), *sources.values()])).hexdigest()[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    _put_first(path.parent, sources)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(importlib.util.decode_source(path.read_bytes()), path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        raise InputError(f"{path} cannot be imported: {error!r}") from error
    cloudpickle.register_pickle_by_value(module)
    return module


def _put_first(folder: Path, sources: dict[Path, bytes]) -> None:
    """Let imports find the `sources` in `folder`, not an earlier config's namesakes or an earlier state of them."""
    earlier = [index for index, entry in enumerate(sys.path) if entry in _folders]
    sys.path.insert(min(earlier, default=len(sys.path)), str(folder))
    _folders.add(str(folder))
    importlib.invalidate_caches()
    for file, source in sources.items():
        if file.is_relative_to(folder):
            name = ".".join(file.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
            if _neighbours.get(name, (file, source)) != (file, source):
                sys.modules.pop(name, None)
            _neighbours[name] = file, source


def load_plugin(path: Path) -> None:
    """Register the operators, problems and recipes that a file defines, as `my-move` for `MyMove` or `my_move`."""
    module = import_file(path)
    for attribute, value in vars(module).items():
        kind: catalog.Kind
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
        offers = catalog.claims()[kind].setdefault(catalog.kebab_case(attribute), {})
        for plugin in [plugin for plugin, target in offers.items() if target.startswith("_metaopt_local_")]:
            del offers[plugin]  # an earlier config's file gives way; an installed plugin does not
        offers[str(path)] = f"{module.__name__}:{attribute}"
