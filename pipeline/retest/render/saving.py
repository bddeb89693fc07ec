"""A file reaches its place whole or not at all."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from retest.errors import RefusalError

# In seconds, about three in all.
PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


def move(source: Path, target: Path) -> None:
    """On Windows a virus scanner or a sync client holds a new file for a moment, and renames are denied."""
    for pause in PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`.

    It lies in the same folder, because on Windows a file keeps the rights of the folder it was made in.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".retest-{os.urandom(6).hex()}{path.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(exist_ok=False)
        with suppress(OSError):  # Most files are new, and some disks have no modes.
            draft.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # A network drive may only now say that it is full.
        move(draft, target)
    except OSError as error:
        raise RefusalError(
            f"{path} cannot be written: {error.strerror}. Close it if it is open, check the free space on "
            "its disk, or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
