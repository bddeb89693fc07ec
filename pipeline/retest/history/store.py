"""Adding a run to the output folder, and deleting those past the retention."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from retest.history.disk import staged, writing
from retest.history.owner import claim
from retest.history.runs import CHECKSUMS, RUNS, STUDY, StoredRun, checksum_list, stored_runs
from retest.render.saving import move
from retest.study.file import StudyFile


def store_run(folder: Path, run_id: str, outputs: Mapping[str, bytes], study: StudyFile) -> None:
    """The run appears by one rename, so every folder in runs/ is complete."""
    files = {**outputs, STUDY: study.content}
    with writing(folder):
        claim(folder, study)
        with staged(folder, files | {CHECKSUMS: checksum_list(files)}) as staging:
            (folder / RUNS).mkdir(exist_ok=True)
            move(staging, folder / RUNS / run_id)


def prune_runs(folder: Path, keep: int | None) -> None:
    """A run that the user has edited or added a file to is spared."""
    for run in stored_runs(folder)[keep:] if keep else []:
        # A run that cannot be deleted now, as when a report of it is open, is tried again next time.
        with suppress(OSError), staged(folder, {}) as staging:
            if run.is_whole() and not _has_other_files(run):
                run.path.rename(staging / run.id)


def _has_other_files(run: StoredRun) -> bool:
    own = {*run.checksums, CHECKSUMS, ".DS_Store", "Thumbs.db"}
    return any(path.name not in own for path in run.path.iterdir())
