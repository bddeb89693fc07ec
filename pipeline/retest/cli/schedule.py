"""`retest schedule`."""

import sys
from datetime import datetime, time
from typing import Annotated

import typer

from retest.cli.console import Out, StudyPath, refusing_plainly, say
from retest.cli.schedulers import ENTRIES, Every, Job, Scheduler
from retest.errors import RefusalError

_NATIVE = {"win32": Scheduler.WINDOWS, "darwin": Scheduler.LAUNCHD}.get(sys.platform, Scheduler.CRON)


def schedule(
    study: StudyPath,
    every: Annotated[
        Every, typer.Option(help="How often to look for changes. Weeks start on Monday.")
    ] = Every.DAY,
    at: Annotated[
        str,
        typer.Option(metavar="HH:MM", help="The local time. Hourly runs take its minutes."),
    ] = "06:00",
    scheduler: Annotated[Scheduler, typer.Option("--for", help="The scheduler that will run it.")] = _NATIVE,
    out: Out = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Alert when an estimate is below its criterion.")
    ] = False,
) -> None:
    """Print the entry that runs a study from Task Scheduler, launchd, cron or systemd. Installs nothing."""
    from retest.study.file import read_study_file

    # -P keeps a file such as random.py in the scheduler's folder from being imported.
    command = [sys.executable, "-P", "-m", "retest", "run", str(study.absolute()), "--quiet"]
    command += ["--out", str(out.absolute())] if out else []
    command += ["--strict"] if strict else []
    with refusing_plainly():
        read_study_file(study)
        entry, instruction = ENTRIES[scheduler](Job(study.absolute(), command, every, _time(at)))
        _check_encoding(entry)
    say(entry, stdout=True)
    say(f"\n{instruction}")


def _check_encoding(entry: str) -> None:
    """A stand-in for a letter would make it the path of another file."""
    try:
        entry.encode(sys.stdout.encoding)
    except UnicodeEncodeError as error:
        raise RefusalError(
            f"The entry has a path with '{entry[error.start]}', which output in {sys.stdout.encoding} cannot "
            "hold. Print it in the terminal and copy it from there."
        ) from None


def _time(text: str) -> time:
    try:
        return datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise RefusalError(f"--at {text} is not a time of day. Write it as 06:00 or 18:30.") from None
