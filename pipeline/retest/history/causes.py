"""Why a study has to be run."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from retest.history.estimates import failed_analyses
from retest.history.fingerprint import differences
from retest.history.runs import StoredRun, checksums_of, read_results
from retest.render.results_json import RESULTS
from retest.results.formatting import listing
from retest.results.report import Run


def causes_to_run(folder: Path, runs: Sequence[StoredRun], run: Run, *, force: bool) -> list[str]:
    """Empty if the latest stored run stands. Refuses a folder that a newer format was written to."""
    if not runs or not runs[0].made(RESULTS, checksums_of(folder / RESULTS)):
        read_results(folder / RESULTS)
    if not runs:
        return ["This is the first run."]
    latest = runs[0]
    causes: list[str] = []
    if latest.results:
        causes += differences(latest.results["run"], asdict(run))
        if failed := failed_analyses(latest.results):
            causes.append(f"The last run failed in {listing(list(failed))}.")
    if not latest.results or not latest.is_whole():
        causes.append(f"The files of run {latest.number} are incomplete or altered.")
    return causes or (["Nothing changed, but the run was forced."] if force else [])
