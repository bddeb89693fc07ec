"""What the commands share: the one place that prints, and the exit status."""

import codecs
import io
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retest.errors import RefusalError
from retest.render.text import Styled, for_terminal

if TYPE_CHECKING:
    from rich.status import Status

DONE = 0
FAILED = 1
REFUSED = 2
BELOW_CRITERION = 3

_PLAIN_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "×": "x", "≤": "<=", "≥": ">=", "…": "...", "’": "'", "²": "2"}
    | {"α": "alpha", "κ": "kappa", "χ": "chi", "ρ": "rho", "σ": "sigma", "ω": "omega"}
)

StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="The study file.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The output folder, in place of the study's 'output:' or STUDY-report."),
]


def gravest(statuses: Iterable[int]) -> int:
    """No results is worse than some, and that is worse than poor ones."""
    return max(statuses, key=(DONE, BELOW_CRITERION, FAILED, REFUSED).index)


def say(*pieces: str | Styled, stdout: bool = False) -> None:
    """Prints a message, or with `stdout` what was asked for. No control character in it gets through."""
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    safe = [(for_terminal(text), style) for text, style in styled]
    if any(style for _, style in safe):
        from rich.console import Console
        from rich.text import Text

        Console(stderr=not stdout).print(Text.assemble(*safe), soft_wrap=True)
    else:
        typer.echo("".join(text for text, _ in safe), err=not stdout)


def prepare_streams() -> None:
    """Redirected output on Windows is in a code page, which lacks even the minus sign."""
    codecs.register_error("plainly", _plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plainly")
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    # After a full disk, each file that a workbook left open prints a traceback when it is freed.
    sys.unraisablehook = lambda _: None


def _plainly(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


@contextmanager
def refusing_plainly() -> Iterator[None]:
    try:
        yield
    except RefusalError as refusal:
        say(str(refusal))
        raise typer.Exit(REFUSED) from None


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A terminal gets a spinner, which starts with the first step. A log gets a line for each step."""
    with ExitStack() as stack:

        @cache
        def spinner() -> "Status":
            from rich.console import Console

            return stack.enter_context(Console(stderr=True).status(""))

        def spin(step: str) -> None:
            from rich.text import Text

            spinner().update(Text(for_terminal(step)))

        yield spin if sys.stderr.isatty() else say
