"""`retest init`."""

from pathlib import Path
from typing import Annotated

import typer

from retest.cli.console import refusing_plainly, say
from retest.errors import RefusalError


def init(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="The export, or one export per occasion, in order."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="STUDY", help="The new study file. Beside the data, unless given."
        ),
    ] = None,
) -> None:
    """Draft a commented study file from an export. Never overwrites."""
    from retest.study.draft import draft_study

    study = output or data[0].parent / f"{data[0].stem}.yaml"
    with refusing_plainly():
        if study.exists():
            raise RefusalError(f"{study} exists, and is left as it is. Choose another name with -o STUDY.")
        draft = draft_study(data, study.parent)
        _write_new(study, draft.text)
    shown = f'"{study}"' if " " in str(study) else study
    say(f"{draft.summary}\n\nWrote {study}. Next: retest run {shown}")


def _write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise RefusalError(
            f"{path} cannot be written: {error.strerror}. Choose another place with -o STUDY."
        ) from None
