"""Making the files at the top of the output folder those of the latest run.

A file there is replaced or removed only if a stored run holds the same contents. Any other is kept aside.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from retest.errors import RefusalError
from retest.history.disk import staged, writing
from retest.history.owner import claim
from retest.history.runs import STUDY, StoredRun, checksums_of
from retest.render.results_json import RESULTS
from retest.render.saving import move
from retest.study.file import StudyFile


@dataclass(frozen=True)
class Publication:
    """`files` are the outputs of `run`, of which those named in `written` were missing or out of date.

    `kept` tells where each of the user's files that was in the way has gone.
    """

    run: StoredRun
    files: Sequence[Path]
    written: Sequence[str]
    kept: Sequence[str]


def publish(folder: Path, runs: Sequence[StoredRun], study: StudyFile) -> Publication:
    """Takes up where a killed or failed attempt stopped, and writes nothing if all is in place."""
    latest = runs[0]
    outputs = [name for name in latest.checksums if name != STUDY]
    due = [name for name in outputs if not latest.made(name, checksums_of(folder / name))]
    with writing(folder):
        claim(folder, study)
        kept = _put_in_place(folder, due, runs) if due else []
    return Publication(latest, [folder / name for name in outputs], due, kept)


def _put_in_place(folder: Path, due: list[str], runs: Sequence[StoredRun]) -> list[str]:
    latest = runs[0]
    dropped = list(_dropped_reports(folder, runs)) if RESULTS in due else []
    kept = []
    with staged(folder, {name: (latest.path / name).read_bytes() for name in due}) as staging:
        for name in sorted(due + dropped, key=_turn):
            target = folder / name
            try:
                if os.path.lexists(target) and not _is_stored(target, runs):
                    kept.append(_keep_aside(target))
                if name in due:
                    move(staging / name, target)
                elif os.path.lexists(target):
                    move(target, staging / name)
            except PermissionError:
                raise RefusalError(
                    *kept,
                    f"{target} cannot be replaced. Close it if it is open in Excel or another program, or "
                    f"check the folder's permissions, and run again. The run is kept in {latest.path}.",
                ) from None
    return kept


def _turn(name: str) -> tuple[bool, bool]:
    """What Excel or Word may hold open goes first, so that it stops the rest. results.json marks the end."""
    return name == RESULTS, name.endswith(".html")


def _dropped_reports(folder: Path, runs: Sequence[StoredRun]) -> Iterator[str]:
    """Reports in formats that the study no longer asks for, which would pass for current."""
    latest, *earlier = runs
    for path in folder.glob("report.*"):
        was_output = any(path.name in run.checksums for run in earlier[:1])
        if path.name not in latest.checksums and (was_output or _is_stored(path, earlier)):
            yield path.name


def _is_stored(path: Path, runs: Sequence[StoredRun]) -> bool:
    checksums = list(checksums_of(path))
    return any(run.made(path.name, checksums) and run.is_intact(path.name) for run in runs)


def _keep_aside(path: Path) -> str:
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    move(path, aside)
    return f"{path} was edited or is not from a stored run, so it is kept as {aside.name}."
