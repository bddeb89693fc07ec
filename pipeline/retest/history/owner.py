"""Which study an output folder belongs to."""

import os
import sys
from pathlib import Path

from retest.data.file import file_name
from retest.errors import RefusalError
from retest.history.disk import PRIVATE, staged
from retest.history.fingerprint import sha256
from retest.history.runs import content_of, readable, stored_runs
from retest.render.saving import move
from retest.study.file import StudyFile
from retest.study.sources import Sources, title_of

_OWNER = Path(PRIVATE, "owner")


def check_folder(folder: Path, sources: Sources) -> None:
    check_owner(folder, sources.study)
    for path in sources.data_paths:
        if path.name.casefold() == "report.xlsx" and path.parent.samefile(folder):
            raise RefusalError(
                f"The data file {path} stands where the report is written. Rename it, or choose another "
                "output folder."
            )


def check_owner(folder: Path, study: StudyFile) -> None:
    """A damaged record names no file, like that of a study that was moved."""
    recorded = (content_of(folder / _OWNER) or b"").decode(sys.getfilesystemencoding(), "surrogateescape")
    if not recorded:
        return
    owner = Path(os.path.normpath(folder.resolve() / recorded))
    is_there = os.path.isfile(owner)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
    if not (owner.samefile(study.path) if is_there else _was_moved(folder, study)):
        raise RefusalError(
            f"The output folder {folder} belongs to another study, {owner}. Give {study.path.name} a folder "
            f"of its own with 'output:' or --out. If it is the same study, delete {folder / _OWNER}."
        )


def claim(folder: Path, study: StudyFile) -> None:
    """The record is the way from the folder to the study file, so it holds when both move together."""
    path, start = study.path.resolve(), folder.resolve()
    way = Path(os.path.relpath(path, start)) if path.drive == start.drive else path
    record = os.fsencode(way.as_posix())
    if content_of(folder / _OWNER) != record:
        with staged(folder, {_OWNER.name: record}) as staging:
            move(staging / _OWNER.name, folder / _OWNER)


def _was_moved(folder: Path, study: StudyFile) -> bool:
    """Whether this is the study file that is no longer where it was."""
    latest = next(readable(stored_runs(folder)), None)
    if latest is None:
        return True
    stored = latest["run"]["study"]
    same_names = (stored["name"], latest["title"]) == (file_name(study.path), title_of(study))
    return same_names or stored["sha256"] == sha256(study.content)
