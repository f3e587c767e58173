"""Test an optimizer for bias towards a place and for hidden dependences, and against random search."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from metaopt.cli.terminal import positive, quiet_stdout, whole
from metaopt.storage.folder import Folder

MOST_WORKERS = 8


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("optimizer", help="a name, pymoo:NAME, or a YAML file that holds a recipe")
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: one under runs/)")
    parser.add_argument("--json", action="store_true", help="print the findings as one JSON object")
    parser.add_argument("--workers", type=positive, metavar="N", help="processes (default: one per core, up to 8)")
    parser.add_argument("--seed", type=whole, default=0, help="another one gives an independent audit")
    parser.add_argument("--seconds", type=positive, default=35, help="for the runs; a slow optimizer gets fewer")


def main(arguments: Namespace) -> int:
    import loky

    from metaopt.study.audit.auditing import audit, read_audited
    from metaopt.study.report.files import slug

    with quiet_stdout():
        optimizer = read_audited(arguments.optimizer)
        folder = Folder(arguments.out) if arguments.out else Folder.new(f"audit-{slug(Path(arguments.optimizer).stem)}")
        workers = arguments.workers or min(loky.cpu_count(), MOST_WORKERS)
        result = audit(optimizer, folder.path, workers=workers, seed=arguments.seed, seconds=arguments.seconds)
    print(json.dumps(result.as_dict()) if arguments.json else result, flush=True)
    print(f"Report: {folder.path / 'report.html'}", file=sys.stderr if arguments.json else sys.stdout)
    return 0
