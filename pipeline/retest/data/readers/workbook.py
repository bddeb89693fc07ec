"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from retest.data.cells import as_cell, folded
from retest.data.file import DataFile
from retest.data.limits import MAX_UNPACKED_BYTES, refuse_many_cells
from retest.data.raw import RawTable, Wanted
from retest.data.readers.grid import read_grid
from retest.data.readers.header import HEAD_ROWS, Row
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing, offer

_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(file: DataFile, wanted: Wanted | None, name: str | None) -> RawTable:
    try:
        _check_unpacked_size(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        names = [_named_sheet(file, book, name)] if name else _visible_sheets(book)
        sheets = [s for each in names if (s := book.get_sheet_by_name(each, load_merged_cells=False)).height]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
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
    return replace(read_grid(source, _rows(sheet), wanted), sheet=sheet.name, other_sheets=others)


def _check_unpacked_size(file: DataFile) -> None:
    """The library holds a sheet as one block, from its first cell to its last."""
    if not file.content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**30
            raise RefusalError(f"{file.name} unpacks to more than the limit of {limit} GB. Save it as .csv.")
        for part in filter(_WORKSHEET.fullmatch, archive.namelist()):
            if last := _LAST_CELL.search(archive.open(part).read(4096)):
                width = sum(26**power * (letter - 64) for power, letter in enumerate(reversed(last[1])))
                remedy = "Delete the rows and columns beyond the data, or save it as .csv."
                refuse_many_cells(f"A sheet of {file.name}", {"rows": int(last[2]), "columns": width}, remedy)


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
        found = [max(map(wanted.found_in, islice(_rows(sheet), HEAD_ROWS))) for sheet in sheets]
        sheets = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
        if len(sheets) > 1 and max(found):
            names = listing([f"'{sheet.name}'" for sheet in sheets])
            text = f"the sheets {names} of {file.name} could each hold the data. Name one with 'sheet'."
            raise RefusalError(Problem(text, ("data",)))
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for row in sheet.iter_rows(preserve_errors=True):
        yield [
            cell
            if isinstance(cell, (float, str))
            else cell.value
            if isinstance(cell, CellError)
            else as_cell(cell)
            for cell in row
        ]
