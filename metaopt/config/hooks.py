"""The hooks that a plugin may implement.

A plugin is a module in the entry point group `metaopt`. Each hook returns names with import strings, such as
`{"recombine": "my_plugin.moves:Recombine"}`, so that nothing is imported until it is used.
"""

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("metaopt")
hookimpl = pluggy.HookimplMarker("metaopt")


@hookspec
def metaopt_operators() -> Mapping[str, str]:
    """Subclasses of `Operator`."""
    return {}


@hookspec
def metaopt_recipes() -> Mapping[str, str]:
    """Instances of `Recipe`, or of another `Optimizer`."""
    return {}


@hookspec
def metaopt_problems() -> Mapping[str, str]:
    """Subclasses of `ProblemSpec`."""
    return {}


@hookspec
def metaopt_commands() -> Mapping[str, str]:
    """Modules with a docstring, `arguments(parser)`, and `main(arguments)`, which returns the exit status."""
    return {}


@hookspec
def metaopt_readers() -> Mapping[str, str]:
    """Functions that read files for the core. The one named `table` reads `x0`."""
    return {}
