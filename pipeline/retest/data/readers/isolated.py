"""Reads an SPSS or Stata file in a process of its own, since a damaged one can crash the C library."""

import faulthandler
import os
import pickle
import subprocess
import sys
from typing import Any

from retest.data.file import DataFile
from retest.data.raw import RawTable, Wanted
from retest.errors import RefusalError

# Forking costs nothing, but Windows cannot, and it is not safe on macOS.
FORKS = sys.platform == "linux"

_CHILD = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import answer; sys.stdout.buffer.write(answer(pickle.load(sys.stdin.buffer)))"
)


def read_isolated(file: DataFile, suffix: str, wanted: Wanted | None, encoding: str | None) -> RawTable:
    request = file, suffix, wanted, encoding
    reply = _forked(request) if FORKS else _spawned(request)
    outcome: RawTable | Exception = pickle.loads(reply) if reply else damaged(file, suffix)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def damaged(file: DataFile, suffix: str) -> RefusalError:
    return RefusalError(f"{file.name} is cut short, damaged or not a {suffix} file. Copy or export it again.")


def answer(request: tuple[Any, ...]) -> bytes:
    """The table, or the error that the parent is to raise."""
    try:
        from retest.data.readers.labelled import read_labelled

        return pickle.dumps(read_labelled(*request))
    except Exception as error:
        return pickle.dumps(error)


def _forked(request: tuple[Any, ...]) -> bytes:
    import retest.data.readers.labelled  # noqa: F401  # Loaded once, and not in each child.

    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            faulthandler.disable()
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(answer(request))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        reply = pipe.read()
    return b"" if os.waitpid(child, 0)[1] else reply


def _spawned(request: tuple[Any, ...]) -> bytes:
    """Not by multiprocessing, which would run the user's script again."""
    sent = pickle.dumps(sys.path) + pickle.dumps(request)
    ended = subprocess.run([sys.executable, "-P", "-c", _CHILD], input=sent, capture_output=True, check=False)
    return b"" if ended.returncode else ended.stdout
