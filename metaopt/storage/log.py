"""An append-only file of packed arrays that a crash cannot spoil."""

import struct
import warnings
import zlib
from pathlib import Path
from time import perf_counter
from typing import Any

from metaopt.storage.arrays import pack_arrays, unpack_arrays
from metaopt.storage.files import write_atomically

HEADER = struct.Struct("<QI")  # the length and the checksum of a frame
FLUSH_SECONDS = 0.05


class Log:
    """Entries go to disk at once, unless they come so fast that several can share a frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._waiting: list[Any] = []
        self._flushed = perf_counter()

    def read(self) -> list[Any]:
        """The entries on disk. A last frame that a crash cut short is dropped from the file."""
        content = self.path.read_bytes() if self.path.exists() else b""
        entries = []
        start = 0
        while start + HEADER.size <= len(content):
            length, checksum = HEADER.unpack_from(content, start)
            packed = content[start + HEADER.size : start + HEADER.size + length]
            if not packed or zlib.crc32(packed) != checksum:
                break
            entries += unpack_arrays(packed)
            start += HEADER.size + length
        if start < len(content):
            write_atomically(self.path, content[:start])
        return entries

    def append(self, entry: Any) -> None:
        self._waiting.append(entry)

    @property
    def is_due(self) -> bool:
        return perf_counter() - self._flushed >= FLUSH_SECONDS

    def flush(self) -> None:
        if self._waiting:
            entries, self._waiting = self._waiting, []
            try:
                with self.path.open("ab") as file:
                    file.write(frame(entries))
            except OSError as error:
                warn_unsaved(error)
        self._flushed = perf_counter()

    def clear(self) -> None:
        self._waiting = []
        self.path.unlink(missing_ok=True)


def frame(entries: list[Any]) -> bytes:
    packed = pack_arrays(entries)
    return HEADER.pack(len(packed), zlib.crc32(packed)) + packed


def warn_unsaved(error: OSError) -> None:
    warnings.warn(f"the run goes on, but its checkpoint cannot be saved: {error.strerror}", stacklevel=1)
