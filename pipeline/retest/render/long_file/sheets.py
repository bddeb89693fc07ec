"""The long table as .csv or .xlsx, in which text stays text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from retest.data.long_table import LongColumn, LongTable
from retest.render.long_file.cells import distinct_names, objects, sheet_cells


def write_csv(table: LongTable, path: Path) -> None:
    table = _with_label_columns(table)
    names = distinct_names(column.name for column in table.columns)
    # Each cell brings the separator before it, so that a block of rows is a single join.
    separators = ["\n", *[","] * (len(names) - 1)]
    lookups = [
        objects([separator + _csv_field(cell) for cell in (*sheet_cells(column), "")])
        for separator, column in zip(separators, table.columns, strict=True)
    ]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(",".join(map(_csv_field, names)))
        for people, *others in table.blocks(lookups):
            ids = people if people.dtype == object else objects([f"\n{n}" for n in people.tolist()])
            file.write("".join(np.stack([ids, *others], axis=1).ravel().tolist()))
        file.write("\n")


def _csv_field(cell: str | float) -> str:
    if not isinstance(cell, str):
        return repr(cell).removesuffix(".0")
    # A spreadsheet would run such text as a formula.
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-]?[0-9.]*", cell)
    text = f"'{cell}" if is_formula else cell
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",;\t\n]', text) else text


def write_xlsx(table: LongTable, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    from retest.render.workbook_cells import write_text

    table = _with_label_columns(table)
    book = Workbook(path, {"constant_memory": True, "use_zip64": True})
    sheet = book.add_worksheet("Long")
    sheet.freeze_panes(1, 0)
    blocks = table.blocks([objects([*sheet_cells(column), None]) for column in table.columns])
    rows = (row for block in blocks for row in zip(*(cells.tolist() for cells in block), strict=True))
    for at, row in enumerate(chain([distinct_names(column.name for column in table.columns)], rows)):
        for position, cell in enumerate(row):
            if isinstance(cell, str):
                write_text(sheet, at, position, cell)
            elif cell is not None:
                sheet.write_number(at, position, cell)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _with_label_columns(table: LongTable) -> LongTable:
    """A sheet has no value labels, so they follow their codes in a column of their own."""

    def columns() -> Iterator[LongColumn]:
        for column in table.columns:
            yield column
            if column.labels and list(column.labels) != list(column.codes):
                yield replace(column, name=f"{column.name}_label", codes=column.labels)

    return replace(table, columns=list(columns()))
