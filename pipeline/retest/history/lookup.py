"""The stored runs of a study, listed or compared."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from retest.errors import RefusalError
from retest.history.changes import REPEATED_LOOKS, describe_changes
from retest.history.changes.sentences import run_label
from retest.history.estimates import (
    failed_analyses,
    followed,
    people_read,
    shortfalls,
    stored_changes,
    without_tables,
)
from retest.history.fingerprint import differences
from retest.history.owner import check_owner
from retest.history.runs import StoredRun, readable, stored_runs
from retest.render.results_json import Results
from retest.results.formatting import counted, listing
from retest.results.report import Note, Section
from retest.results.tables import Column, Kind, Row, Table
from retest.study.file import read_study_file
from retest.study.sources import output_folder

MOST_RUNS_ACROSS = 6
HISTORY = Table(
    "runs",
    "Stored runs",
    (Column("run", "Run"),),
    (
        Column("time", "Time"),
        Column("people", "People", Kind.COUNT),
        Column("below", "Below criterion", Kind.COUNT),
        Column("changes", "What changed"),
    ),
)


def runs_of(path: Path, out: Path | None) -> list[StoredRun]:
    study = read_study_file(path)
    folder = output_folder(study, out)
    check_owner(folder, study)
    if runs := stored_runs(folder):
        return runs
    raise RefusalError(f"{folder} holds no stored run. Run the study first, or name its folder with --out.")


def describe_history(runs: Sequence[StoredRun]) -> Section:
    notes = [Note("repeated_looks", REPEATED_LOOKS)] if len(runs) > 1 else []
    tables = [HISTORY.fill(_history_rows(runs)), _across_runs(runs)]
    return Section(f"Runs in {runs[0].path.parent}", tables=[t for t in tables if t.rows], notes=notes)


def describe_difference(runs: Sequence[StoredRun], first: str | None, second: str | None) -> Section:
    """From `first` to `second`: by default, from the run before the latest to the latest."""
    after = _find(runs, second or runs[0].id)
    changes = describe_changes(after, [_find(runs, first)] if first else islice(readable(runs[1:]), 1))
    if changes is None:
        raise RefusalError("There is only one readable run, so there is nothing to compare it with.")
    return changes


def _find(runs: Sequence[StoredRun], name: str) -> Results:
    for run in runs:
        if name == run.id or name.lstrip("0") == str(run.number):
            if run.results is None:
                raise RefusalError(f"The results in {run.path} are incomplete or altered. Name another run.")
            return run.results
    numbers = [str(run.number) for run in runs]
    raise RefusalError(f"There is no run '{name}'. The stored runs are {listing(numbers)}.")


def _across_runs(runs: Sequence[StoredRun]) -> Table:
    shown = [*map(without_tables, islice(readable(runs), MOST_RUNS_ACROSS))][::-1]
    labels = [run_label(results) for results in shown]
    columns = tuple(Column(label, label, Kind.NUMBER) for label in labels)
    return Table("headlines", "Headline estimates", (Column("subject", "Estimate"),), columns).fill(
        {"subject": name}
        | {label: each.get("estimate") for label, each in zip(labels, findings, strict=True)}
        for name, findings in (followed(shown) if shown else {}).items()
    )


def _history_rows(runs: Sequence[StoredRun]) -> Iterator[Row]:
    before = None
    for run in reversed(runs):
        results = run.read()
        if results is None:
            yield {"run": run.number, "changes": "Its results are incomplete or altered."}
            continue
        yield {
            "run": run.number,
            "time": results["run"]["time"][:16].replace("T", " "),
            "people": people_read(results),
            "below": len(shortfalls(results)),
            "changes": " ".join(_summary(before, results)),
        }
        before = results


def _summary(before: Results | None, after: Results) -> Iterator[str]:
    if changed := stored_changes(after, "conclusions"):
        yield f"{counted(len(changed), 'conclusion')} changed."
    if flips := stored_changes(after, "verdicts"):
        yield f"{counted(len(flips), 'verdict')} flipped."
    if before:
        yield from list(differences(before["run"], after["run"])) or ["The inputs are the same."]
    if failed := failed_analyses(after):
        yield f"It failed in {listing(list(failed))}."
