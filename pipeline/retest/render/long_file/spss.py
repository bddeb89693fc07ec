"""The long table as .sav, with labels and measurement levels."""

import errno
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.data.long_table import LongColumn, LongTable
from retest.render.long_file.cells import code_numbers, distinct_names, objects, sheet_cells
from retest.render.text import printable

_SPSS_KEYWORDS = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_SPSS_LEVELS = {"binary": "nominal", "nominal": "nominal", "ordinal": "ordinal", "continuous": "scale"}


def write_sav(table: LongTable, path: Path) -> None:
    import pandas as pd
    import pyreadstat

    names = distinct_names((column.name for column in table.columns), _spss_name)
    columns = dict(zip(names, table.columns, strict=True))
    lookups = dict(zip(names, map(_spss_cells, table.columns), strict=True))
    (whole,) = table.blocks(list(lookups.values()), table.rows)
    frame = pd.DataFrame(dict(zip(names, whole, strict=True)), copy=False)
    try:
        pyreadstat.write_sav(
            frame,
            str(path),
            column_labels=[_cut(column.label, 255) for column in table.columns],
            variable_value_labels={
                name: {
                    code: _cut(label, 120)
                    for code, label in zip(lookups[name].tolist(), column.labels, strict=False)
                }
                for name, column in columns.items()
                if column.labels
            },
            variable_measure={name: _SPSS_LEVELS[column.level] for name, column in columns.items()},
            variable_format={
                name: "F8.0" if np.abs(cells[:-1]).max(initial=0) < 1e7 else "F16.0"
                for name, cells in lookups.items()
                if cells.dtype != object and (cells[:-1] % 1 == 0).all()
            },
            row_compress=True,
        )
        if not _is_complete(path, table.rows):
            raise OSError(errno.ENOSPC, "it was cut short, as on a full disk")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError(None, str(error)) from error


def _is_complete(path: Path, rows: int) -> bool:
    """pyreadstat does not say when a write fails, so the last row is read back."""
    import pyreadstat

    try:
        with path.open("rb") as file:
            last, _ = pyreadstat.read_sav(file, row_offset=max(rows - 1, 0))
    except pyreadstat.ReadstatError:
        return False
    return len(last) == min(rows, 1)


def _spss_cells(column: LongColumn) -> NDArray[Any]:
    """Categories that are words are numbered from 1, so that they keep their order. Ids stay as they are."""
    numbers = code_numbers(column)
    if numbers is None and not column.labels:
        return objects([*sheet_cells(column), ""])
    is_ordered = numbers is not None and (column.level != "ordinal" or numbers == sorted(numbers))
    return np.array([*(numbers or () if is_ordered else range(1, len(column.codes) + 1)), np.nan])


def _spss_name(name: str) -> str:
    """Starts with a letter, holds only letters, digits and _, and leaves room in 64 bytes for a number."""
    name = re.sub(r"\W+", "_", name).strip("_")
    is_valid = name[:1].isalpha() and name.casefold() not in _SPSS_KEYWORDS
    return _cut(name if is_valid else f"v_{name}", 58).rstrip("_")


def _cut(text: str, most_bytes: int) -> str:
    return printable(text).encode()[:most_bytes].decode(errors="ignore")
