"""`retest reshape`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retest.cli.console import StudyPath, refusing_plainly, say, showing_progress
from retest.errors import RefusalError
from retest.results.formatting import counted, listing, offer

if TYPE_CHECKING:
    from retest.data.panel import Measure, Panel


def reshape(
    study: StudyPath,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .xlsx or .sav file.")
    ],
    measure: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The measure or score. The one with the most items, unless given."),
    ] = None,
) -> None:
    """Write the long table: one row per person, item and occasion, with the variables beside it."""
    from retest.data.long_table import long_table
    from retest.render.long_file import check_format, write_long_file
    from retest.stages import read_study

    with refusing_plainly(), showing_progress() as progress:
        _protect_sources(study, output)
        check_format(output)
        progress("Reading the data")
        plan, panel = read_study(study)
        chosen = _choose(panel, measure)
        table = long_table(panel, chosen, "_".join(plan.study.data.ids) or "id")
        progress("Writing the long table")
        write_long_file(table, output)
    sizes = counted(table.people), counted(table.items, "item"), counted(table.occasions, "occasion")
    say(f"Wrote {chosen.name} to {output}: {' × '.join(sizes)} = {counted(table.rows, 'row')}.")
    if measure is None and (others := [name for name in panel.measures if name != chosen.name]):
        say(f"A long table holds one measure. For {listing(others, 12, 'or')}, add --measure NAME.")


def _protect_sources(study: Path, output: Path) -> None:
    from retest.study.file import read_study_file
    from retest.study.sources import data_paths

    file = read_study_file(study)
    with file.locating():
        sources = [study, *data_paths(file).values()]
    if output.exists() and any(source.exists() and output.samefile(source) for source in sources):
        raise RefusalError(
            f"{output} is a file that the study reads. Choose another name for the long table."
        )


def _choose(panel: "Panel", name: str | None) -> "Measure":
    if not panel.measures:
        raise RefusalError("The study has no measures, so it has no long table. Add one under 'measures'.")
    if name is None:
        return max(panel.measures.values(), key=lambda measure: len(measure.items))
    if name not in panel.measures:
        hint = offer(name, panel.measures)
        raise RefusalError(f"The study has no measure or score '{name}'.{hint}")
    return panel.measures[name]
