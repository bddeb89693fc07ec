"""`retest init`."""

import csv
import io
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retest.cli.console import refusing_plainly, say
from retest.errors import RefusalError
from retest.render.saving import written_whole

if TYPE_CHECKING:
    from retest.study.draft.entries import Choices
    from retest.study.draft.outline import Draft

_OPTIONS = """\
If something was asked more than once, say how:
  --pair A,B                      the columns A and B hold one question; once for each question
  --id COLUMN --occasion COLUMN   a row for each visit; or --rater, or --item
  retest init FIRST SECOND        a file for each occasion"""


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
    ids: Annotated[
        list[str] | None,
        typer.Option(
            "--id", metavar="COLUMN", help="What tells subjects apart. Repeat it for an id in parts."
        ),
    ] = None,
    occasion: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What tells a row's occasion.")
    ] = None,
    rater: Annotated[str | None, typer.Option(metavar="COLUMN", help="What tells a row's rater.")] = None,
    item: Annotated[str | None, typer.Option(metavar="COLUMN", help="What tells a row's item.")] = None,
    pair: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B", help="The columns of one question, in order. Repeat it for each question."
        ),
    ] = None,
) -> None:
    """Draft a commented study file from an export. Never overwrites."""
    from retest.study.draft import draft_study
    from retest.study.draft.entries import Choices, UndecidedError
    from retest.study.draft.text import study_text

    pairs = [next(csv.reader([" ".join(each.splitlines())], skipinitialspace=True)) for each in pair or ()]
    choices = Choices(tuple(ids or ()), occasion, rater, item, tuple(pairs))
    study = output or data[0].parent / f"{data[0].stem}.yaml"
    with refusing_plainly():
        _check_free(study)
        _check_names(data, study)
        try:
            draft = draft_study(data, study.parent, choices)
        except UndecidedError as undecided:
            raise RefusalError(*undecided.problems, _advice(data, output, undecided.likeliest)) from None
        with written_whole(study) as file:
            file.write_text(study_text(draft), encoding="utf-8")
            _check_free(study)  # Drafting from a large export takes a while.
    say(*(f"{line}\n" for line in _summary(draft)))
    if not draft.is_repeated:
        again = _advice(data, study.with_stem(f"{study.stem}-repeated"), draft.likeliest)
        say(f"Nothing looks repeated, so this study says nothing about agreement.\n{again}\n")
    shown = f'"{study}"' if " " in str(study) else study
    say(f"Wrote {study}. Next: retest run {shown}")


def _summary(draft: "Draft") -> list[str]:
    from retest.data.spec import PanelSpec
    from retest.results.formatting import counted, listing
    from retest.results.words import speaking
    from retest.study.review import measure_line

    with speaking(PanelSpec.model_validate({key: draft.mapping[key] for key in ("data", "measures")}).words):
        lines = [f"Found {counted(draft.subjects)}.", *(f"  {measure_line(each)}" for each in draft.measures)]
    lists = {
        "Variables": list(draft.sections["variables"]),
        "No total, as the items do not hold together": draft.unsummed,
        "Not used": draft.unused,
    }
    lines += [f"  {heading}: {listing(names, 20)}" for heading, names in lists.items() if names]
    if guesses := [f"  {guess}" for guess in draft.guesses]:
        lines += ["", "Check these guesses, and delete each from the draft to confirm it:", *guesses]
    for each in draft.left_out:
        lines += ["", f"{each.name} is left out, and stands in the draft as a comment:", str(each.coded)]
    return lines


def _advice(data: Sequence[Path], output: Path | None, likeliest: "Choices | None") -> str:
    from retest.data.cells import cell_text

    if likeliest is None:
        return f"\n{_OPTIONS}"
    options = [*(("id", name) for name in likeliest.id), *likeliest.facets.items()]
    for pair in likeliest.pair:
        csv.writer(line := io.StringIO(), lineterminator="").writerow(pair)
        options.append(("pair", line.getvalue()))
    words = [f"./{path}" if str(path).startswith("-") else str(path) for path in data]
    # Names match whatever their spaces, so one with a line break can be given on one line.
    words += [word for option, name in options for word in (f"--{option}", cell_text(name))]
    command = shlex.join(["retest", "init", *words, *(["-o", str(output)] if output else [])])
    return f"\n{_OPTIONS}\n\nThe likeliest is this. Check it, and run it if it is right:\n  {command}"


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
