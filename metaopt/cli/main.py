"""The `metaopt` command: finds the subcommand, and turns errors into exit statuses."""

import argparse
import io
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from metaopt.core import catalog
from metaopt.core.errors import InputError

FAILED, BAD_INPUT, INFEASIBLE, INTERRUPTED = 1, 2, 3, 130


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would write a pipe in a code page that lacks most letters
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
        try:
            arguments = _parser(words[0] if words else "").parse_args(words or ["--help"])
            return int(arguments.command.main(arguments))
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            return BAD_INPUT
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            return INTERRUPTED
        except BrokenPipeError:
            return FAILED
        except Exception:
            traceback.print_exc()
            return FAILED


def _parser(wanted: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="metaopt", description="Any optimizer on any problem.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    if wanted and not wanted.startswith("-"):
        found = {wanted: catalog.load("command", wanted)}
    else:
        parser.add_argument("--version", action="version", version=f"metaopt {version('metaopt-framework')}")
        found = catalog.load_all("command")
    for name, module in found.items():
        command = commands.add_parser(name, help=catalog.summary(module), description=module.__doc__)
        command.set_defaults(command=module)
        module.arguments(command)
    return parser
