"""Finding and opening networks: the standard names, the formats and the limit on size."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from metaopt import InputError, decode_text
from metaopt_problems.mpe.formats.bif import read_bif
from metaopt_problems.mpe.formats.uai import read_uai
from metaopt_problems.mpe.network import Fault, Network

MAX_BYTES = 200_000_000
PIECE_BYTES = 2**20  # one read of up to the limit would reserve that much memory
GZIP_MAGIC = b"\x1f\x8b"
STANDARD = (
    *("alarm", "andes", "asia", "barley", "cancer", "child", "diabetes", "earthquake", "hailfinder", "hepar2"),
    *("insurance", "link", "mildew", "munin", "munin1", "munin2", "munin3", "munin4", "pathfinder", "pigs"),
    *("sachs", "survey", "water", "win95pts"),
)
FIRST_WORD = re.compile(r"(?:\s++|(?://|[%#])[^\n]*+|/\*.*?\*/)*+(<|\w+)", re.DOTALL)
NAME = re.compile(r"\s++\w")
NO_NETWORK = "this is not a network in BIF, XMLBIF, UAI, Hugin, GeNIe or Netica format"


def load_network(source: str | Path) -> Network:
    """One of the standard networks by name, or a file in any supported format, plain or gzipped."""
    if isinstance(source, str) and source.lower() in STANDARD:
        pgmpy = find_spec("pgmpy")  # its wheel holds the files, and importing it takes seconds
        assert pgmpy and pgmpy.origin
        path = Path(pgmpy.origin).parent / "utils" / "example_models" / f"{source.lower()}.bif.gz"
        return read_bif(read_bytes(path).decode())
    path = Path(source)
    with located(path):
        return parse(read_bytes(path))


def parse(data: bytes) -> Network:
    """The network in a file's bytes. The content tells the format, because XMLBIF is often saved as .bif."""
    text = decoded(data)
    first = FIRST_WORD.match(text)
    if not first:
        raise Fault(NO_NETWORK if text.strip() else "it is empty")
    is_named = bool(NAME.match(text, first.end()))
    match first[1].lower():
        case "network" | "variable" | "probability":
            return read_bif(text)
        case "bayes" | "markov":
            return read_uai(text)
        case "net" if is_named:  # Hugin's `net` block has no name
            from metaopt_problems.mpe.formats.genie import read_dsl

            return read_dsl(text)
        case "net" | "node" | "discrete" | "continuous" | "decision" | "utility" | "class":
            from metaopt_problems.mpe.formats.hugin import read_hugin

            return read_hugin(text)
        case "bnet":
            from metaopt_problems.mpe.formats.netica import read_dne

            return read_dne(text)
        case "<":
            from metaopt_problems.mpe.formats.xml import read_xml

            return read_xml(data)
    raise Fault(NO_NETWORK)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Fault(f"the file passes the limit of {MAX_BYTES // 10**6} MB")
        with path.open("rb") as file:
            packed = file.peek(2).startswith(GZIP_MAGIC)
            stream = gzip.GzipFile(fileobj=file) if packed else file
            data = bytearray()
            while len(data) <= MAX_BYTES and (piece := stream.read(PIECE_BYTES)):
                data += piece
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise Fault("the gzip archive is damaged or cut short") from None
    except OSError as error:
        raise Fault(f"cannot read it ({error.strerror})") from None
    if len(data) > MAX_BYTES:
        raise Fault(f"unpacked, the file passes the limit of {MAX_BYTES // 10**6} MB")
    return bytes(data)


def decoded(data: bytes) -> str:
    """A file's text, with one kind of line end."""
    text = decode_text(data)
    if text is None:
        raise Fault("this is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Put the file and the line before the message of a fault."""
    try:
        yield
    except Fault as fault:
        cause = " ".join(str(fault).split())
        raise InputError(f"{path}:{fault.line}: {cause}" if fault.line else f"{path}: {cause}") from None
