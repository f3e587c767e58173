"""Finding the installed plugins, and the names that they offer."""

import warnings
from collections.abc import Iterator
from importlib.metadata import entry_points

import pluggy

from metaopt.config import hooks
from metaopt.core.catalog import KINDS, Offer, PluginWarning


def installed_offers() -> Iterator[Offer]:
    """What the plugins in the entry point group `metaopt` offer. A broken one gives a warning and is left out."""
    for point in entry_points(group="metaopt"):
        plugin = f"{point.dist.name if point.dist else point.module}:{point.name}"
        try:
            yield from _offers(point.load(), plugin)
        except (Exception, SystemExit) as error:
            warnings.warn(f"the plugin {plugin} is broken and was left out: {error!r}", PluginWarning, stacklevel=2)


def _offers(module: object, plugin: str) -> list[Offer]:
    manager = pluggy.PluginManager("metaopt")  # one each, because one faulty hook aborts a manager's whole call
    manager.add_hookspecs(hooks)
    manager.register(module, plugin)
    manager.check_pending()
    return [
        Offer(kind, str(name), plugin, str(target))
        for kind in KINDS
        for table in getattr(manager.hook, f"metaopt_{kind}s")()
        for name, target in table.items()
    ]
