"""A data file, held as bytes so that what is fingerprinted is what is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retest.data.limits import MAX_FILE_BYTES
from retest.errors import Problem, RefusalError, near_name


@dataclass(frozen=True)
class DataFile:
    """`name` holds no folder: it goes into reports. A DataFrame stands in for a file as its `frame`."""

    name: str
    content: bytes
    frame: Any = None


def file_name(path: Path) -> str:
    """The name for a report. A byte that is no text, as from an old zip file, becomes a question mark."""
    return path.name.encode(errors="replace").decode()


def load_file(path: Path) -> DataFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _refusal(
                f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**30} GB. "
                "Export only the columns that the study uses."
            )
        return DataFile(file_name(path), path.read_bytes())
    except FileNotFoundError:
        hint = near_name(path.name, (other.name for other in path.parent.glob("*")))
        raise _refusal(f"there is no file {path}.{hint or ' Check its name and its folder.'}") from None
    except OSError as error:
        raise _refusal(f"{path} cannot be read: {error.strerror}.") from None


def _refusal(text: str) -> RefusalError:
    return RefusalError(Problem(text, ("data", "path")))
