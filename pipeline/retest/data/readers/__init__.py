"""Readers give raw cells and the file's own metadata. Each loads its library only when it is used."""

from dataclasses import replace
from pathlib import PurePath

from retest.data.account import refuse_any
from retest.data.cells import UNCALCULATED, column_key
from retest.data.file import DataFile
from retest.data.people.platforms import without_previews, without_unopened_forms
from retest.data.people.summaries import without_summaries
from retest.data.raw import RawTable, Wanted
from retest.data.readers.encoding import TEXT
from retest.data.readers.ragged import checked_lengths
from retest.data.spec import NO_DATA
from retest.errors import RefusalError
from retest.results.formatting import listing

LABELLED = (".sav", ".zsav", ".por", ".dta")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(
    file: DataFile, wanted: Wanted | None = None, *, sheet: str | None = None, encoding: str | None = None
) -> RawTable:
    """The people's rows in a file: the wanted columns, or all."""
    data = wanted.data if wanted else NO_DATA
    table = _with_rows(_read(file, wanted, sheet, encoding))
    if data.decimal:
        table = table.with_decimal(data.decimal)
    stated = set(map(column_key, data.where))
    table = _with_rows(without_summaries(without_previews(table, stated, is_draft=wanted is None), wanted))
    table = checked_lengths(table, pad=data.short_rows == "pad")
    table = without_unopened_forms(table, stated, set(map(column_key, data.keys)))
    table = replace(
        table, columns=[c for c in table.columns if c.name and (wanted is None or c.name in wanted)]
    )
    if table.sheet:
        _refuse_uncalculated(table)
    return table


def _read(file: DataFile, wanted: Wanted | None, sheet: str | None, encoding: str | None) -> RawTable:
    suffix = PurePath(file.name).suffix.lower()
    if not file.content:
        raise RefusalError(f"{file.name} is empty. Export the data again.")
    if wanted and wanted.data.transpose and (file.frame is not None or suffix in LABELLED):
        return _on_its_side(_read(file, None, sheet, encoding), wanted)
    if file.frame is not None:
        from retest.data.readers.frame import read_frame

        return read_frame(file.frame, wanted)
    if suffix in LABELLED:
        from retest.data.readers.isolated import read_isolated

        return read_isolated(file, suffix, wanted, encoding)
    if suffix in WORKBOOKS:
        from retest.data.readers.workbook import read_workbook

        return read_workbook(file, wanted, sheet)
    if suffix in TEXT:
        from retest.data.readers.text import read_text

        return read_text(file, wanted, encoding)
    formats = listing([*LABELLED, *WORKBOOKS, *TEXT], 20, "or")
    raise RefusalError(f"{file.name} is not a kind of file that can be read. Save the data as {formats}.")


def _on_its_side(table: RawTable, wanted: Wanted) -> RawTable:
    """The subjects' columns share their value labels and missing codes, so those of the last serve."""
    from retest.data.readers.grid import read_grid

    rows = zip(*([c.name, *(c.cells[at] for at in c.index.tolist())] for c in table.columns), strict=True)
    turned, last = read_grid(table.file, rows, wanted), table.columns[-1]
    coding = {key: getattr(last, key) for key in ("value_labels", "missing_codes", "missing_ranges")}
    return replace(turned, columns=[replace(column, **coding) for column in turned.columns])


def _with_rows(table: RawTable) -> RawTable:
    if not len(table.rows) or not table.columns:
        raise RefusalError(f"{table.file} has column names but no rows of data. Export the data again.")
    return table


def _refuse_uncalculated(table: RawTable) -> None:
    problems = [
        f"{column.cite([column.cells.index(UNCALCULATED)], 'this formula')} was never calculated, so the "
        "file holds no value for it. Open it in Excel or LibreOffice, recalculate it and save it."
        for column in table.columns
        if UNCALCULATED in column.cells
    ]
    refuse_any(problems, table.file)
