"""The `retest` command. Each command imports the heavy libraries only when it runs."""

import gc
import os
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer

from retest.cli.check import check
from retest.cli.console import prepare_streams, say
from retest.cli.example import example
from retest.cli.history import diff, history
from retest.cli.init import init
from retest.cli.open import open_page
from retest.cli.plan import plan
from retest.cli.reshape import reshape
from retest.cli.run import run
from retest.cli.schedule import schedule
from retest.cli.schema import schema
from retest.cli.verify import verify
from retest.study.exports import matches

app = typer.Typer(
    help="Reliability of repeated survey measures, from an export to a consultation report.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command("open")(open_page)
for command in (plan, init, check, run, verify, reshape, history, diff, schedule, example, schema):
    app.command()(command)


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"retest {version('retest')}", stdout=True)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_say_version, help="Print the version.")] = False,
) -> None:
    """What comes before a command."""


def main() -> None:
    # A run makes millions of cells and rows that stay alive, which the collector would keep rescanning.
    gc.set_threshold(200_000)
    prepare_streams()
    app(list(expanded(sys.argv[1:])) if sys.platform == "win32" else sys.argv[1:])


def expanded(words: list[str]) -> Iterator[str]:
    """Windows leaves ~ and patterns to the program. Typer would also expand --data's, and %NAME% and [1]."""
    for before, word in pairwise(["", *words]):
        path = os.path.expanduser(word) if word[:2] in ("~", "~/", "~\\") else word  # noqa: PTH111 (keeps text)
        is_pattern = before != "--data" and {"*", "?"} & set(path)
        found = matches(Path(), path) if is_pattern else []
        yield from [str(each) for each in found] or [path]
