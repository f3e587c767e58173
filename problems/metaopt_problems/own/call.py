"""One call of an external program, bounded in time and memory."""

import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import IO

from metaopt_problems.own import guard

KEPT_BYTES = 2**20  # of the end of each stream
WAKE_SECONDS = 0.2  # on Windows, Ctrl-C does not end an untimed wait


class CallFailed(Exception):
    """A program gave no answer. The message says why."""


@dataclass
class Streams:
    """The ends of what a program printed."""

    stdout: bytes = b""
    stderr: bytes = b""


def call(command: list[str], folder: Path, given: str, timeout: float, streams: Streams) -> str:
    """Run `command` in `folder` with `given` on its standard input, and return the last line that it printed.

    The call is over when the program itself ends. Whatever it left running is killed then. What it printed is left in
    `streams`.

    Raises:
        CallFailed: If it cannot be started, takes more than `timeout` seconds, or ends with a status other than 0.
    """
    guard.start()
    process = _start(command, folder, given)
    try:
        guard.watch(process.pid)
        output = _Tail(process.stdout)
        errors = _Tail(process.stderr)
        has_ended = _wait(process, timeout)
    finally:
        guard.clean_up(process.pid)
    streams.stdout = output.kept()
    streams.stderr = errors.kept()
    if not has_ended:
        raise CallFailed(f"it took more than {timeout:g} s")
    if status := process.returncode:
        ending = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
        last_words = _last_line(streams.stderr) or _last_line(streams.stdout)
        raise CallFailed(f"{ending}; {last_words[:200]}" if last_words else ending)
    return _last_line(streams.stdout)


def _start(command: list[str], folder: Path, given: str) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile() as stdin:  # a pipe could fill up if the program does not read it
        stdin.write(given.encode())
        stdin.seek(0)
        try:
            return subprocess.Popen(
                command,
                bufsize=0,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise CallFailed(f"it could not be started: {error}") from None


def _wait(process: subprocess.Popen[bytes], timeout: float) -> bool:
    """Whether the process ends in time. `process.wait(timeout)` would poll, and notice up to 50 ms late."""
    deadline = time.monotonic() + timeout
    waiter = Thread(target=process.wait, daemon=True)
    waiter.start()
    while waiter.is_alive() and time.monotonic() < deadline:
        waiter.join(min(WAKE_SECONDS, deadline - time.monotonic()))
    return not waiter.is_alive()


class _Tail:
    """Drains a pipe in the background, and keeps only its end."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        self._kept = bytearray()
        self._reader = Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(2**16):
                self._kept += chunk
                del self._kept[:-KEPT_BYTES]

    def kept(self) -> bytes:
        self._reader.join(2)  # the pipe stays open if a child has escaped from the session
        return bytes(self._kept)


def _last_line(printed: bytes) -> str:
    lines = printed.strip().splitlines()
    return lines[-1].decode(errors="replace") if lines else ""
