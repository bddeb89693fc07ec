"""`retest init`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from retest.cli.console import refusing_plainly, say
from retest.errors import RefusalError
from retest.render.saving import written_whole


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
        _check_free(study)
        _check_names(data, study)
        draft = draft_study(data, study.parent)
        with written_whole(study) as file:
            file.write_text(draft.text, encoding="utf-8")
            _check_free(study)  # Drafting from a large export takes a while.
    shown = f'"{study}"' if " " in str(study) else study
    say(f"{draft.summary}\n\nWrote {study}. Next: retest run {shown}")


def _check_free(study: Path) -> None:
    if os.path.lexists(study):
        raise RefusalError(f"{study} exists, and is left as it is. Choose another name with -o STUDY.")


def _check_names(data: list[Path], study: Path) -> None:
    """The study file spells out the way from its folder to the data."""
    for path in data:
        for name in {*path.parent.resolve().parts, path.name} - set(study.parent.resolve().parts):
            if name.encode(errors="replace").decode() != name:
                raise RefusalError(
                    f"The name '{name}' in {path} holds a byte that is not text, which a study file cannot "
                    "spell. Rename it."
                )
