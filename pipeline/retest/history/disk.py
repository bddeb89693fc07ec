"""One process at a time writes to an output folder, and each file reaches its place whole or not at all."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from retest.errors import RefusalError
from retest.history.runs import RUNS

PRIVATE = ".retest"


@contextmanager
def locked(folder: Path, progress: Callable[[str], None]) -> Iterator[None]:
    """The system frees the lock when its process dies. If nothing gets stored, nothing is left behind."""
    private = folder / PRIVATE
    lock = FileLock(private / "lock")
    made = [path for path in (private, *private.parents) if not os.path.lexists(path)]
    try:
        with writing(folder):
            private.mkdir(parents=True, exist_ok=True)
            _acquire(lock, lambda: progress(f"Waiting for another run that writes to {folder}"))
        _clear_staging(folder)
        yield
    finally:
        with suppress(OSError):
            if made and lock.is_locked and not (folder / RUNS).exists():
                for name in ("owner", "lock"):
                    (private / name).unlink(missing_ok=True)
        lock.release()
        for path in made:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def staged(folder: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    """A folder of these files, safely on the disk and out of sight, from which to rename them."""
    # The name is new each time, since a virus scanner can keep an earlier folder from being cleared.
    staging = folder / PRIVATE / "staging" / os.urandom(4).hex()
    try:
        staging.mkdir(parents=True)
        for name, content in files.items():
            with (staging / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        yield staging
    finally:
        _clear_staging(folder)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RefusalError(
            f"{folder} cannot be written: {error.strerror}. Earlier output is untouched. "
            "Check the folder's permissions and the free space on its disk."
        ) from None


def _acquire(lock: FileLock, waiting: Callable[[], None]) -> None:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        waiting()
        lock.acquire()


def _clear_staging(folder: Path) -> None:
    shutil.rmtree(folder / PRIVATE / "staging", ignore_errors=True)
