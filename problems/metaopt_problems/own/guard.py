"""Ends a process's programs and removes its temporary folders when it dies, even by SIGKILL.

This file is also the script of the guard: a small process that reads from a pipe what there is to clean up, and does
so when the pipe closes. It imports only the standard library, so that it starts at once.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import IO

type Leftover = int | str
"""The process id of a program that leads a session, or the path of a folder."""


def start() -> None:
    """Have the guard ready, so that no time passes between starting a program and telling it."""
    _pipe(os.getpid())


def watch(leftover: Leftover) -> None:
    """Have `leftover` cleaned up if this process dies."""
    _tell("watch", leftover)


def clean_up(leftover: Leftover) -> None:
    """Kill a program with its children, or remove a folder, now."""
    _remove(leftover)
    _tell("forget", leftover)


def _tell(verb: str, leftover: Leftover) -> None:
    with suppress(OSError):  # a run is worth more than its guard
        _pipe(os.getpid()).write(json.dumps([verb, leftover]).encode() + b"\n")


@cache
def _pipe(owner: int) -> IO[bytes]:
    """The pipe to the guard of the process `owner`. A forked process gets a guard of its own."""
    reading, writing = os.pipe()
    launcher = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    os.close(reading)
    if sys.platform != "win32":
        launcher.wait()
    return os.fdopen(writing, "wb", buffering=0, closefd=False)


def _remove(leftover: Leftover) -> None:
    if isinstance(leftover, str):
        shutil.rmtree(leftover, ignore_errors=True)
    elif sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leftover)], capture_output=True, check=False)
    else:
        for group in {leftover, *_groups_in_session(leftover)}:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)


def _groups_in_session(session: int) -> set[int]:
    """Launchers such as `timeout` and `mpirun` make process groups of their own. Only Linux lists them cheaply."""
    groups = set()
    if sys.platform == "linux":
        for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(OSError):
                if os.getsid(pid) == session:
                    groups.add(os.getpgid(pid))
    return groups


def _stand_guard() -> None:
    if sys.platform != "win32" and os.fork():
        return  # the guard is now nobody's child, so it outlives a pool that kills a worker with all its children
    leftovers: set[Leftover] = set()
    for verb, leftover in map(json.loads, sys.stdin):
        if verb == "watch":
            leftovers.add(leftover)
        else:
            leftovers.discard(leftover)
    for leftover in sorted(leftovers, key=lambda each: isinstance(each, str)):  # programs before their folders
        _remove(leftover)


if __name__ == "__main__":
    _stand_guard()
