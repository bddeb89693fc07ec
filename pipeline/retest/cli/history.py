"""`retest history` and `retest diff`. Both only read."""

from typing import TYPE_CHECKING, Annotated

import typer

from retest.cli.console import Out, StudyPath, refusing_plainly, say

if TYPE_CHECKING:
    from retest.results.report import Section


def history(study: StudyPath, out: Out = None) -> None:
    """List the stored runs of a study, with what changed in each."""
    from retest.history.lookup import describe_history, runs_of

    with refusing_plainly():
        _print(describe_history(runs_of(study, out)))


def diff(
    study: StudyPath,
    first: Annotated[
        str | None,
        typer.Argument(metavar="RUN", help="The run to compare from. The last but one, unless given."),
    ] = None,
    second: Annotated[
        str | None, typer.Argument(metavar="RUN", help="The run to compare to. The latest, unless given.")
    ] = None,
    out: Out = None,
) -> None:
    """Say what changed between two stored runs, named by their numbers."""
    from retest.history.lookup import describe_difference, runs_of

    with refusing_plainly():
        _print(describe_difference(runs_of(study, out), first, second))


def _print(section: "Section") -> None:
    from retest.cli.sections import section_text

    say(*section_text(section), stdout=True)
