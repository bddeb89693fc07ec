"""SPSS and Stata files, which carry labels and missing codes of their own."""

import datetime
import io
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyreadstat

from retest.data.cells import Cell, cell_key, cell_text, clock_text
from retest.data.file import DataFile
from retest.data.limits import refuse_many_cells, refuse_too_wide
from retest.data.numbers import likely_missing_codes, plain_number
from retest.data.people.platforms import columns_to_read
from retest.data.raw import Index, RawColumn, RawTable, Wanted, factorize
from retest.data.readers.isolated import damaged
from retest.errors import RefusalError

# The library holds every cell as a Python object, so a large file is read some columns at a time.
BATCH_CELLS = 25_000_000

# A date's display format, the moment that it counts from, and the seconds in one unit.
_CALENDARS = (
    (re.compile(r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR"), datetime.datetime(1582, 10, 14), 1.0),
    (re.compile(r"%-?t?d"), datetime.datetime(1960, 1, 1), 86_400.0),
    (re.compile(r"%-?t[cC]"), datetime.datetime(1960, 1, 1), 0.001),
)
_DURATION = re.compile(r"[DM]?TIME")


def read_labelled(file: DataFile, suffix: str, wanted: Wanted | None, encoding: str | None) -> RawTable:
    read = partial(_read, file, suffix, encoding)
    _, meta = read(metadataonly=True)
    refuse_too_wide(file.name, len(meta.column_names))
    labels = [label or "" for label in meta.column_labels]
    names = [meta.column_names[position] for position in columns_to_read(meta.column_names, labels, wanted)]
    sizes = {"rows": meta.number_rows or 0, "columns": len(names)}
    refuse_many_cells(file.name, sizes, "Export fewer of them.")
    size = max(BATCH_CELLS // (meta.number_rows or 1), 1)
    columns: list[RawColumn] = []
    for start in range(0, len(names), size):
        columns += _columns(file, *read(usecols=names[start : start + size]))
    if suffix == ".por":
        columns = [_with_lost_missing_codes(column) for column in columns]
    try:
        weight = _weight(file.content, meta.column_names) if suffix.endswith("sav") else None
        weight = _portable_weight(file.content) if suffix == ".por" else weight
    except (struct.error, ValueError):
        raise damaged(file, suffix) from None
    return RawTable(
        file=file.name,
        names=meta.column_names,
        labels=labels,
        columns=columns,
        rows=columns[0].rows,
        weight=weight,
    )


def _read(file: DataFile, suffix: str, encoding: str | None, **options: Any) -> tuple[Any, Any]:
    if b"ENCRYPTED" in file.content[:20]:
        raise RefusalError(f"{file.name} is protected by a password. Save a copy without one.")
    if _lacks_its_end(file.content, suffix):
        raise damaged(file, suffix)
    reader: Any = {".por": pyreadstat.read_por, ".dta": pyreadstat.read_dta}.get(suffix, pyreadstat.read_sav)
    if suffix != ".por":
        options |= {"user_missing": True, "encoding": encoding}
    try:
        # The library's own conversion fails the whole file on one date that is out of range.
        data, meta = reader(
            io.BytesIO(file.content), disable_datetime_conversion=True, output_format="dict", **options
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, IndexError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise RefusalError(
                f"The text in {file.name} cannot be decoded. Under 'data', give the right 'encoding', such "
                "as cp1252."
            ) from None
        raise damaged(file, suffix) from None
    if not meta.column_names or not all(meta.column_names):
        raise damaged(file, suffix)
    return data, meta


def _lacks_its_end(content: bytes, suffix: str) -> bool:
    """The library notices neither the lost rows of a portable file nor the lost labels of a Stata file."""
    end = content[-200:].rstrip(b"\r\n\x1a\0 ")
    if suffix == ".por":
        return not end.endswith(b"Z")
    return content.startswith(b"<stata_dta>") and not end.endswith(b"</stata_dta>")


def _columns(file: DataFile, data: dict[str, list[Any]], meta: Any) -> Iterator[RawColumn]:
    rows: Index = np.arange(1, max(map(len, data.values())) + 1)
    for name, values in data.items():
        as_cell = partial(
            _as_cell, meta.readstat_variable_types[name], _calendar(meta.original_variable_types[name])
        )
        if _DURATION.match(meta.original_variable_types[name] or ""):
            as_cell = partial(_as_duration, meta.missing_ranges.get(name, ()))
        distinct, index = factorize(values)
        labels = meta.variable_value_labels.get(name, {})
        ranges = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
        codes = [low for low, high in ranges if low == high]
        if meta.readstat_variable_types[name] != "string":
            codes += [
                tag for tag in (*meta.missing_user_values.get(name, ()), *labels) if isinstance(tag, str)
            ]
        yield RawColumn(
            file=file.name,
            name=name,
            cells=[as_cell(value) for value in distinct],
            index=index,
            rows=rows,
            label=cell_text(meta.column_names_to_labels.get(name) or ""),
            value_labels={
                cell_key(as_cell(code)): cell_text(text) for code, text in labels.items() if text.strip()
            },
            missing_codes=frozenset(cell_key(as_cell(code)) for code in codes),
            missing_ranges=tuple((low, high) for low, high in ranges if low != high),
            level_hint=meta.variable_measure.get(name, "").replace("unknown", ""),
        )


def _with_lost_missing_codes(column: RawColumn) -> RawColumn:
    """The library blanks a portable file's missing codes without naming them. Their labels give them away."""
    if "" not in column.cells or not column.value_labels:
        return column
    odd = likely_missing_codes(
        np.array([plain_number(code) for code in (*column.value_labels, *column.cells)])
    )
    return replace(
        column, missing_codes=frozenset(cell_key(code) for code in odd if code not in column.cells)
    )


def _calendar(display: str | None) -> tuple[datetime.datetime, float] | None:
    return next(((epoch, unit) for pattern, epoch, unit in _CALENDARS if pattern.match(display or "")), None)


def _as_cell(
    storage: str, calendar: tuple[datetime.datetime, float] | None, value: str | float | None
) -> Cell:
    if value is None:
        return ""
    if isinstance(value, str):
        # Text in a column of numbers is one of Stata's tagged missing values, .a to .z.
        return value if storage == "string" else f".{value}"
    if calendar:
        epoch, unit = calendar
        with suppress(OverflowError):
            return str(epoch + datetime.timedelta(seconds=round(value * unit))).removesuffix(" 00:00:00")
    # Single precision stores 3.14 as 3.140000104904175.
    return float(str(np.float32(value))) if storage == "float" and value % 1 else float(value)


def _as_duration(missing: Sequence[dict[str, float]], seconds: str | float | None) -> Cell:
    """A missing code stays the number that it is declared as."""
    if seconds is None or isinstance(seconds, str):
        return seconds or ""
    is_code = seconds < 0 or any(each["lo"] <= seconds <= each["hi"] for each in missing)
    return float(seconds) if is_code else clock_text(seconds)


def _portable_weight(content: bytes) -> str | None:
    """The records before the first variable each have a tag, and then a number in base 30 or a text."""
    flat = b"".join(line.ljust(80) for line in content[:4096].splitlines()).decode("latin-1")
    rest = flat.partition("SPSSPORT")[2][1:]
    for step in range(8):
        tag, rest = ("1", rest) if step < 2 else (rest[:1], rest[1:])  # The date and the time have no tag.
        if tag not in tuple("123456"):
            break
        digits, _, rest = rest.partition("/")
        length = 0 if tag in "45" else int(digits, 30)
        if tag == "6":
            return rest[:length]
        rest = rest[length:]
    return None


def _weight(content: bytes, names: list[str]) -> str | None:
    """The column of WEIGHT BY, which the library does not report. The header gives its 8-byte slot."""
    order = "<" if content[64] else ">"
    (slot,) = struct.unpack_from(f"{order}i", content, 76)
    if slot <= 0:
        return None
    offset = 176
    for _ in range(slot - 1):
        has_label, missing = struct.unpack_from(f"{order}2i", content, offset + 8)
        label = struct.unpack_from(f"{order}i", content, offset + 32)[0] if has_label else 0
        offset += 32 + has_label * (4 + -(-label // 4) * 4) + 8 * abs(missing)
    short = content[offset + 24 : offset + 32].rstrip()
    long = re.search(rb"[\t\0]" + re.escape(short) + rb"=([^\t\0\x07]+)", content)
    name = (long[1] if long else short).decode(errors="replace")
    return next((known for known in names if known.casefold() == name.casefold()), name)
