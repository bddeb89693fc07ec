"""A section on the history of a study, printed in full."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from retest.render.cells import FORMATTERS
from retest.render.text import Styled
from retest.results.report import Prose, Section
from retest.results.tables import Column, Row, Table


def section_text(section: Section) -> Iterator[Styled]:
    yield section.question or section.title, "bold"
    for finding in section.findings:
        yield f"\n  {finding.subject}: {finding.text}", ""
    for block in section.body:
        if isinstance(block, Prose):
            yield f"\n  {block.text}", ""
    for table in section.tables:
        yield f"\n\n{table.title}\n", "bold"
        yield _grid(table), ""
        if table.caption:
            yield f"\n{table.caption}", "dim"
    for note in section.notes:
        yield f"\n\n{note.text}", "dim"


def _grid(table: Table) -> str:
    """Intervals are left out, for lack of room."""
    columns = [column for column in table.columns if not column.name.endswith(("_low", "_high"))]
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for column in columns:
        grid.add_column(
            column.heading, justify="right" if column.kind in FORMATTERS else "left", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(_cell(column, row)) for column in columns))
    console = Console(color_system=None)
    with console.capture() as capture:
        console.print(grid)
    return capture.get().removesuffix("\n")


def _cell(column: Column, row: Row) -> str:
    cell = row[column.name]
    if column.kind in FORMATTERS:
        return FORMATTERS[column.kind](cell)
    return str(column.labels.get(cell, cell or ""))
