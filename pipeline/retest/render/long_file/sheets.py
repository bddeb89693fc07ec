"""The long table as .csv or .xlsx, in which text stays text."""

import errno
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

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
    from lxml.etree import SerialisationError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def as_text(cell: Any) -> Any:
        """openpyxl would take '=1+1' for a formula and '#N/A' for an error."""
        if isinstance(cell, str) and cell.startswith(("=", "#")):
            cell = WriteOnlyCell(sheet, cell)
            cell.data_type = "s"
        return cell

    table = _with_label_columns(table)
    book = Workbook(write_only=True)  # An ordinary workbook would hold every cell as an object.
    sheet = book.create_sheet("Long")
    sheet.freeze_panes = "A2"
    try:
        sheet.append([as_text(name) for name in distinct_names(column.name for column in table.columns)])
        for block in table.blocks([objects([*sheet_cells(column), None]) for column in table.columns]):
            for row in zip(*(cells.tolist() for cells in block), strict=True):
                sheet.append([as_text(cell) for cell in row])
        book.save(path)
    except SerialisationError as error:  # The sheet passes through a temporary file.
        raise OSError(errno.ENOSPC, "the disk for temporary files is full") from error


def _with_label_columns(table: LongTable) -> LongTable:
    """A sheet has no value labels, so they follow their codes in a column of their own."""

    def columns() -> Iterator[LongColumn]:
        for column in table.columns:
            yield column
            if column.labels and list(column.labels) != list(column.codes):
                yield replace(column, name=f"{column.name}_label", codes=column.labels)

    return replace(table, columns=list(columns()))
