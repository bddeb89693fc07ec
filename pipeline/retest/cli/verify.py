"""`retest verify`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from retest.cli.console import DONE, FAILED, StudyPath, refusing_plainly, say, showing_progress

if TYPE_CHECKING:
    from retest.results.report import Report


def verify(study: StudyPath) -> None:
    """Recompute a study's numbers with statsmodels and pingouin, and compare them. Writes nothing."""
    from retest.stages import verify_study

    with refusing_plainly(), showing_progress() as progress:
        report = verify_study(study, progress)
    faults = list(_faults(report))
    say("\n".join([*_account(report), *faults]), stdout=True)
    raise typer.Exit(FAILED if faults else DONE)


def _account(report: "Report") -> Iterator[str]:
    from retest.results.formatting import count

    assert report.verification
    reasons: dict[str, list[str]] = {}
    for row in report.verification.table("not_compared").rows:
        line = f"  {row['analysis']}, {row['table']} ({count(row['numbers'])}): {row['what']}"
        reasons.setdefault(row["reason"], []).append(line)
    for reason, lines in reasons.items():
        yield from (f"Not compared. {reason}", *lines)
    yield f"\n{report.verification.findings[0].text}"


def _faults(report: "Report") -> Iterator[str]:
    from retest.verification.section import disagreement

    assert report.verification
    for row in report.verification.table("checks").where(agrees=False).rows:
        yield f"  {row['analysis']}: {disagreement(row)}"
    for name, section in report.analyses.items():
        yield from (f"  {name}: {note.text}" for note in section.notes if note.code == "failed")
