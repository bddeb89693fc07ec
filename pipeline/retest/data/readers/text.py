"""Delimited text. The csv module shows each row as it is; pandas would pad a short one in silence."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from retest.data.file import DataFile
from retest.data.raw import RawTable, Wanted
from retest.data.readers.encoding import own_encoding, shared_encoding
from retest.data.readers.grid import read_grid
from retest.data.readers.header import HEAD_ROWS
from retest.data.spec import NO_DATA
from retest.errors import Problem, RefusalError

DELIMITERS = ",;\t|"
SAMPLE_CHARACTERS = 20_000

_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*(?:"|$)')
_ROW_NAME = re.compile(r'".*\n"\d+"[ \t]')
_SIGNATURES = {b"PK\x03\x04": ".xlsx", b"\xd0\xcf\x11\xe0": ".xls", b"$FL2": ".sav", b"<stata_dta>": ".dta"}


def read_text(file: DataFile, wanted: Wanted | None, encoding: str | None) -> RawTable:
    for signature, suffix in _SIGNATURES.items():
        if file.content.startswith(signature):
            raise RefusalError(
                f"{file.name} is not text but looks like a {suffix} file. Give it that ending."
            )
    used = own_encoding(file) or encoding or shared_encoding([file])
    delimiter = (wanted.data if wanted else NO_DATA).delimiter
    try:
        sample = _open(file, used).read(SAMPLE_CHARACTERS)
        if sample.count("\0") > len(sample) / 10:
            raise UnicodeError
        announced = _SEP_LINE.match(sample)
        separator = _given_delimiter(delimiter) or (
            announced[1] if announced else _detect_delimiter(file, sample)
        )
        rows = _rows(file, used, separator, skip=bool(announced))
        return replace(read_grid(file.name, _with_row_names(rows, sample), wanted), encoding=used)
    except UnicodeError:
        raise RefusalError(
            f"{file.name} is not text in the encoding {used}. Save it as 'CSV UTF-8', or give the right "
            "'encoding' under 'data', such as cp1252 or utf-16-le."
        ) from None


def _open(file: DataFile, encoding: str) -> io.TextIOWrapper:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        return io.TextIOWrapper(io.BytesIO(file.content), codec, newline="")
    except LookupError:
        text = f"'{encoding}' is not a known encoding. Use one such as utf-8, utf-16 or cp1252."
        raise RefusalError(Problem(text, ("data", "encoding"))) from None


def _rows(file: DataFile, encoding: str, delimiter: str, *, skip: bool) -> Iterator[list[str]]:
    text = _open(file, encoding)
    if skip:
        text.readline()
    # Unless it is strict, the reader takes all the rows after an unclosed quote for one cell.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    finished = 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error:
        raise RefusalError(
            f"{file.name}, line {finished + 1 + skip}: a cell opens with a quotation mark and does not end "
            f"with one, or is longer than {csv.field_size_limit():,} characters. If the file is cut short, "
            "export it again; otherwise correct the cell."
        ) from None


def _with_row_names(rows: Iterator[list[str]], sample: str) -> Iterator[list[str]]:
    """R's write.table starts each row with its number in quotes, and the header with nothing."""
    head = list(islice(rows, HEAD_ROWS))
    if _ROW_NAME.match(sample) and all(len(row) == len(head[0]) + 1 and row[-1] for row in head[1:]):
        head[0].insert(0, "")
    return chain(head, rows)


def _given_delimiter(delimiter: str | None) -> str | None:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter or "", delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        text = "this should be one character in quotes, such as ';', or the word tab."
        raise RefusalError(Problem(text, ("data", "delimiter")))
    return delimiter


def _detect_delimiter(file: DataFile, sample: str) -> str:
    unquoted = _QUOTED.sub("", sample)
    present = [delimiter for delimiter in DELIMITERS if delimiter in unquoted]
    if len(present) < 2:
        return present[0] if present else " " if file.name.lower().endswith(".txt") else ","
    import clevercsv

    dialect = clevercsv.Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise RefusalError(
            f"It is not clear what separates the columns of {file.name}. Give 'delimiter' under 'data'."
        )
    return str(dialect.delimiter)
