"""One study's run, as an exit status and the text to print."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from retest.cli.console import BELOW_CRITERION, DONE, FAILED, REFUSED, showing_progress
from retest.errors import RefusalError
from retest.history.estimates import shortfalls
from retest.history.outcome import Outcome
from retest.render.text import Styled
from retest.results.formatting import count, listing
from retest.stages import run_study

MOST_ALERTS = 10


@dataclass(frozen=True)
class Request:
    study: Path
    out: Path | None
    data: Path | None
    force: bool
    strict: bool
    quiet: bool


@dataclass(frozen=True)
class Ending:
    study: Path
    status: int
    text: str
    findings: Sequence[Styled] = ()


def attempt(request: Request, *, show_progress: bool = False) -> Ending:
    """Raises nothing, so that one bad study does not stop the rest."""
    try:
        with showing_progress() if show_progress else nullcontext(lambda _: None) as progress:
            outcome = run_study(
                request.study, request.out, request.data, force=request.force, progress=progress
            )
        return _ending(request, outcome)
    except RefusalError as refusal:
        text = str(refusal)
    except MemoryError:
        text = "There is not enough memory for this study. Export only the columns that it uses."
    except Exception as error:
        text = (
            f"retest stopped on a fault of its own ({type(error).__name__}: {error}). "
            "No earlier run is lost. retest.run() in Python shows where it happened."
        )
    return Ending(request.study, REFUSED, text)


def _ending(request: Request, outcome: Outcome) -> Ending:
    failures = outcome.failures()
    below = shortfalls(outcome.results) if request.strict else []
    alerts = [*_first(below), *outcome.publication.kept]
    first_page = []
    if request.quiet:
        lines = [*failures, *_first(outcome.flips()), *alerts]
    elif outcome.report:
        from retest.render.terminal import findings

        first_page = list(findings(outcome.report))
        lines = [*alerts, *_stored(outcome)]
    else:
        lines = [*_first(outcome.flips()), *alerts, *_unchanged(outcome)]
    status = FAILED if failures else BELOW_CRITERION if below else DONE
    return Ending(request.study, status, "\n".join(lines), first_page)


def _first(alerts: list[str]) -> list[str]:
    more = alerts[MOST_ALERTS:]
    return [*alerts[:MOST_ALERTS], f"And {count(len(more))} more: see the report."] if more else alerts


def _stored(outcome: Outcome) -> Iterator[str]:
    yield f"{' '.join(outcome.causes)} Run {outcome.publication.run.number} is stored, and its files are:"
    yield from (f"  {path}" for path in outcome.publication.files)


def _unchanged(outcome: Outcome) -> Iterator[str]:
    publication = outcome.publication
    yield f"Unchanged since run {publication.run.number}, so nothing was run. --force runs it anyway."
    if publication.written:
        yield f"Restored from that run: {listing(publication.written)}."
    yield from (f"  {path}" for path in publication.files)
