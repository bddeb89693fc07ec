"""`retest run`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retest.cli.console import REFUSED, Out, gravest, refusing_plainly, say
from retest.errors import RefusalError
from retest.render.text import for_terminal

if TYPE_CHECKING:
    from retest.cli.attempt import Ending


def run(
    studies: Annotated[list[Path], typer.Argument(metavar="STUDY...", help="One or more study files.")],
    out: Out = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read this file in place of the study's data.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Run even if nothing has changed.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 3 if an estimate is below its criterion.")
    ] = False,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="How many studies to run at a time.")] = 1,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only what needs attention.")] = False,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also add what is printed to this file, with the time."),
    ] = None,
) -> None:
    """Run studies and write their reports. A study that has not changed is skipped."""
    from retest.cli.attempt import Request, attempt

    with refusing_plainly():
        if out and len(studies) > 1:
            raise RefusalError(
                "--out is the folder of one study. Leave it out, or give each study its own 'output:'."
            )
        if data and len(studies) > 1 and any(study.suffix == data.suffix for study in studies):
            raise RefusalError(
                f"--data got only {data}, since the shell expanded its pattern. Put the pattern in quotes."
            )
    requests = [Request(study, out, data, force, strict, quiet) for study in dict.fromkeys(studies)]
    if min(jobs, len(requests)) > 1:
        from retest.cli.parallel import side_by_side

        endings = side_by_side(requests, jobs)
    else:
        endings = (attempt(request, show_progress=not quiet) for request in requests)
    statuses = []
    for ending in endings:
        if ending.text:
            name, end = (f"{ending.study}:\n", "\n") if len(requests) > 1 or quiet else ("", "")
            say(name, *ending.findings, ending.text, end)
            if log and not _logged(log, ending):
                statuses.append(REFUSED)
        statuses.append(ending.status)
    raise typer.Exit(gravest(statuses))


def _logged(log: Path, ending: "Ending") -> bool:
    heading = f"{datetime.now():%Y-%m-%d %H:%M} {ending.study}, status {ending.status}:\n"
    entry = "".join([heading, *(text for text, _ in ending.findings), ending.text, "\n\n"])
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(for_terminal(entry))
    except OSError as error:
        say(f"The log {log} cannot be written: {error.strerror}. Name another file with --log.")
        return False
    return True
