"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from retest.data.cells import UNCALCULATED, Cell, as_cell, folded
from retest.data.file import DataFile
from retest.data.limits import MAX_UNPACKED_BYTES, refuse_many_cells
from retest.data.raw import RawTable, Wanted
from retest.data.readers.grid import read_grid
from retest.data.readers.header import Row, column_letters, head_rows
from retest.data.readers.markup import SMALL_AREA, Markup, ods_markup, xlsx_markup
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing, offer

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(file: DataFile, wanted: Wanted | None, name: str | None) -> RawTable:
    try:
        _check_unpacked_size(file)
        # The library loads all sheets of an OpenDocument file as it opens it, and others one by one.
        markups = _markups(file, ())
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        names = [_named_sheet(file, book, name)] if name else _visible_sheets(book)
        markups = markups or _markups(file, names)
        loaded = (book.get_sheet_by_name(each, load_merged_cells=not markups) for each in names)
        sheets = [sheet for sheet in loaded if sheet.height]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, KeyError, ParseError):
        if _ENCRYPTED in file.content:
            raise RefusalError(f"{file.name} is protected by a password. Save a copy without one.") from None
        raise RefusalError(
            f"{file.name} is cut short, damaged, locked with a password or not a workbook. Open it in Excel "
            "and save it again, with no password."
        ) from None
    if not sheets:
        raise RefusalError(
            f"{file.name} is empty{f' on the sheet {name}' if name else ''}. Export the data again."
        )
    sheet = _data_sheet(file, sheets, wanted)
    source = file.name if len(book.sheet_names) == 1 else f"{file.name} (sheet '{sheet.name}')"
    others = [other.name for other in sheets if other is not sheet and min(other.height, other.width) > 1]
    merged = {} if markups else {top: end[0] for top, end in sheet.merged_cell_ranges}
    markup = markups.get(sheet.name) or Markup(merged)
    table = read_grid(source, _with_markup(_rows(sheet), markup), wanted)
    hidden = [] if wanted and wanted.data.transpose else [row + 1 for row in markup.hidden]
    return replace(table, sheet=sheet.name, other_sheets=others, hidden=hidden)


def _check_unpacked_size(file: DataFile) -> None:
    if not file.content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**30
            raise RefusalError(f"{file.name} unpacks to more than the limit of {limit} GB. Save it as .csv.")


def _markups(file: DataFile, names: Sequence[str]) -> dict[str, Markup]:
    """Those of all sheets in an .ods file, of the named ones in an .xlsx file, and none in an .xls file."""
    if not file.content.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        is_ods = "content.xml" in archive.namelist()
        markups = ods_markup(archive) if is_ods else {name: xlsx_markup(archive, name) for name in names}
    for name, markup in markups.items():
        _refuse_vast(f"{file.name} (sheet '{name}')", markup)
    return markups


def _refuse_vast(sheet: str, markup: Markup) -> None:
    """The library holds a sheet as one block, from its first cell to its last."""
    if not markup.columns:
        return
    sizes = {"rows": max(markup.rows) + 1, "columns": max(markup.columns) + 1}
    if sizes["rows"] * sizes["columns"] > SMALL_AREA + 4 * len(markup.rows) * len(markup.columns):
        row, column = markup.farthest
        raise RefusalError(
            f"{sheet}, cell {column_letters(column)}{row + 1}: this holds something, if only a space, far "
            "from the data. Delete all such cells, or copy the data to a new workbook."
        )
    refuse_many_cells(sheet, sizes, "Save it as .csv.")


def _visible_sheets(book: CalamineWorkbook) -> list[str]:
    return [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _named_sheet(file: DataFile, book: CalamineWorkbook, name: str) -> str:
    for known in book.sheet_names:
        if folded(known) == folded(name):
            return known
    hint = offer(name, book.sheet_names)
    raise RefusalError(Problem(f"{file.name} has no sheet '{name}'.{hint}", ("data", "sheet")))


def _data_sheet(file: DataFile, sheets: list[CalamineSheet], wanted: Wanted | None) -> CalamineSheet:
    """The one sheet with the most of the study's columns, or without a study the largest."""
    if wanted and len(sheets) > 1:
        found = [max(map(wanted.found_in, islice(_rows(sheet), head_rows(wanted)))) for sheet in sheets]
        sheets = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
        if len(sheets) > 1 and max(found):
            names = listing([f"'{sheet.name}'" for sheet in sheets])
            text = f"the sheets {names} of {file.name} could each hold the data. Name one with 'sheet'."
            raise RefusalError(Problem(text, ("data",)))
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    """From row 1 and column A, of which the library gives only the former."""
    margin: list[Cell] = [""] * (sheet.start or (0, 0))[1]
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for row in rows:
        if not {float, str}.issuperset(map(type, row)):
            row = [
                cell
                if type(cell) in (float, str)
                else cell.value
                if isinstance(cell, CellError)
                else as_cell(cell)
                for cell in row
            ]
        yield margin + row if margin else row


def _with_markup(rows: Iterator[Row], markup: Markup) -> Iterator[Row]:
    """A merged cell holds for all its rows, and a formula without a value is marked."""
    if not markup.merged and not markup.uncalculated:
        yield from rows
        return
    marks: defaultdict[int, dict[int, Cell]] = defaultdict(dict)
    for number, column in markup.uncalculated:
        marks[number][column] = UNCALCULATED
    spans = defaultdict(list)
    for (number, column), last in markup.merged.items():
        spans[number].append((column, last))
    held: dict[int, tuple[Cell, int]] = {}
    width = 0
    for number, row in enumerate(chain(rows, repeat(None))):
        if row is None and not marks:
            return
        width = len(row or ()) or width
        cells = list(row or [""] * width)
        held = {column: span for column, span in held.items() if span[1] >= number}
        for column, cell in ({c: span[0] for c, span in held.items()} | marks.pop(number, {})).items():
            if column < width:
                cells[column] = cell
        held |= {column: (cells[column], last) for column, last in spans.get(number, ()) if column < width}
        yield cells
