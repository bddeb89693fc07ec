"""Readers give raw cells and the file's own metadata. Each loads its library only when it is used."""

from dataclasses import replace
from pathlib import PurePath

from retest.data.file import DataFile
from retest.data.raw import RawTable, Wanted
from retest.data.spec import DecimalMark
from retest.errors import RefusalError
from retest.results.formatting import listing

LABELLED = (".sav", ".zsav", ".por", ".dta")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT = (".csv", ".tsv", ".txt", ".dat")


def read_table(
    file: DataFile,
    wanted: Wanted | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
) -> RawTable:
    """The table in a file: the wanted columns, or all. The options are those of a study file's `data`."""
    suffix = PurePath(file.name).suffix.lower()
    if not file.content:
        raise RefusalError(f"{file.name} is empty. Export the data again.")
    if file.frame is not None:
        from retest.data.readers.frame import read_frame

        table = read_frame(file.frame, wanted)
    elif suffix in LABELLED:
        from retest.data.readers.labelled import read_labelled

        table = read_labelled(file, suffix, wanted, encoding)
    elif suffix in WORKBOOKS:
        from retest.data.readers.workbook import read_workbook

        table = read_workbook(file, wanted, sheet)
    elif suffix in TEXT:
        from retest.data.readers.text import read_text

        table = read_text(file, wanted, encoding, delimiter)
    else:
        formats = listing([*LABELLED, *WORKBOOKS, *TEXT], 20, "or")
        raise RefusalError(f"{file.name} is not a kind of file that can be read. Save the data as {formats}.")
    if not len(table.rows):
        raise RefusalError(f"{table.file} has column names but no rows of data. Export the data again.")
    if decimal:
        return replace(table, columns=[replace(column, decimal=decimal) for column in table.columns])
    return table
