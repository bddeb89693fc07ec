"""A file's cells and its own metadata, before any of it is interpreted."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from operator import itemgetter
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import Cell, column_key, is_blank, quoted
from retest.data.numbers import read_numbers
from retest.data.spec import NO_DATA, DataSpec, DecimalMark
from retest.results.formatting import counted
from retest.results.report import Note

Value = TypeVar("Value")
Index = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True, eq=False)
class RawColumn:
    """Row r holds `cells[index[r]]`, so that each distinct cell is interpreted once. Every cell occurs.

    `rows` are the row numbers that the user sees. `value_labels` and `missing_codes` go by `cell_key`.
    `level_hint` is the measurement level that the file claims, which is often wrong.
    `categories` are those of a pandas categorical, which may be `ordered`.
    """

    file: str
    name: str
    cells: Sequence[Cell]
    index: Index
    rows: Index
    label: str = ""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    missing_codes: frozenset[str] = frozenset()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    level_hint: str = ""
    categories: tuple[str, ...] = ()
    ordered: bool = False
    decimal: DecimalMark | None = None

    @cached_property
    def readings(self) -> tuple[NDArray[np.float64], Mask]:
        """The number in each cell or NaN, and which cells could be read in two ways. Not to be changed."""
        return read_numbers(self.cells, self.decimal)

    def words(self) -> list[str]:
        """The cells that are no number."""
        return [str(self.cells[position]) for position in np.flatnonzero(np.isnan(self.readings[0])).tolist()]

    def filled(self) -> Mask:
        """Which rows are not blank."""
        return np.array([not is_blank(cell) for cell in self.cells], dtype=bool)[self.index]

    def take(self, rows: Mask) -> Self:
        if rows.all():
            return self
        index = self.index[rows]
        occurs = np.bincount(index, minlength=len(self.cells)) > 0
        cells = [cell for cell, kept in zip(self.cells, occurs.tolist(), strict=True) if kept]
        return replace(self, cells=cells, index=compact(occurs.cumsum()[index] - 1), rows=self.rows[rows])

    def emptied(self, rows: Mask) -> Self:
        """The column with nothing in these rows."""
        cells = list(dict.fromkeys([*self.cells, ""]))
        index = np.where(rows, cells.index(""), self.index.astype(np.intp))
        used, index = np.unique(index, return_inverse=True)
        return replace(self, cells=[cells[position] for position in used.tolist()], index=compact(index))

    def cite(self, positions: Sequence[int] | Index, shown: str = "") -> str:
        """The start of a message on some of `cells`: the file, the column and the first row with one."""
        holders = np.flatnonzero(np.isin(self.index, positions))
        first = holders[0]
        cell = self.cells[self.index[first]]
        others = f" (and {counted(len(holders) - 1, 'more row')})" if len(holders) > 1 else ""
        shown = shown or ("an empty cell" if is_blank(cell) else quoted(cell))
        return f"{self.file}, column '{self.name}', row {self.rows[first]}{others}: {shown}"


@dataclass(frozen=True)
class RaggedRow:
    """A text row with `cells` where the header has `width`. If it `is_in_place`, no answer can have moved."""

    cells: int
    width: int
    is_in_place: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class RawTable:
    """`names` is the whole header, and `columns` those that were read, in the file's order.

    `weight` is the column of SPSS's WEIGHT BY. `set_aside` counts, by reason, rows that hold no data.
    `other_sheets` are those of a workbook that hold a table too. `labels` are those of the whole header.
    `hidden` and `ragged` go by row number. `encoding` is that of a text file.
    """

    file: str
    names: Sequence[str]
    columns: Sequence[RawColumn]
    rows: Index
    weight: str | None = None
    sheet: str | None = None
    other_sheets: Sequence[str] = ()
    set_aside: Mapping[str, int] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    doubts: Sequence[Note] = ()
    labels: Sequence[str] = ()
    hidden: Sequence[int] = ()
    ragged: Mapping[int, RaggedRow] = field(default_factory=dict)
    encoding: str | None = None

    @cached_property
    def by_key(self) -> Mapping[str, list[RawColumn]]:
        """The columns under each `column_key`: more than one if the header repeats a name."""
        found: dict[str, list[RawColumn]] = {}
        for column in self.columns:
            found.setdefault(column_key(column.name), []).append(column)
        return found

    def take(self, rows: Mask) -> Self:
        if rows.all():
            return self
        numbers = self.rows[rows]
        return replace(
            self, columns=[replace(c.take(rows), rows=numbers) for c in self.columns], rows=numbers
        )

    def without(self, rows: Mask, reason: str) -> Self:
        """The table without these rows, which are counted."""
        if not rows.any():
            return self
        counts = {**self.set_aside, reason: self.set_aside.get(reason, 0) + int(rows.sum())}
        return replace(self.take(~rows), set_aside=counts)

    def with_decimal(self, mark: DecimalMark | None) -> Self:
        return replace(self, columns=[replace(c, decimal=mark) for c in self.columns]) if mark else self


@dataclass(frozen=True)
class Wanted:
    """The columns that a study asks for, by `column_key`. They also tell the header row and the sheet.

    `data` is what the study says of the files. `answers` are the keys of its categories and missing codes.
    """

    names: frozenset[str]
    patterns: Sequence[re.Pattern[str]] = ()
    data: DataSpec = NO_DATA
    answers: frozenset[str] = frozenset()

    def __contains__(self, name: Cell) -> bool:
        key = column_key(name)
        return key in self.names or any(pattern.fullmatch(key) for pattern in self.patterns)

    def found_in(self, header: Iterable[Cell]) -> int:
        """How many of the names and patterns this row answers."""
        keys = {column_key(cell) for cell in set(header)}
        return len(keys & self.names) + sum(any(map(pattern.fullmatch, keys)) for pattern in self.patterns)


def any_filled(columns: Sequence[RawColumn]) -> Mask:
    """Which rows have anything in these columns."""
    filled: Mask = np.logical_or.reduce([column.filled() for column in columns], initial=False)
    return filled


def numbering() -> defaultdict[Any, int]:
    """A mapping that gives each new key the next number, without a step in Python."""
    return defaultdict(count().__next__)


def numbered(values: Sequence[Value], positions: defaultdict[Value, int]) -> Index:
    """The number of each value in a `numbering`, by the quickest calls that there are."""
    index = itemgetter(*values)(positions) if len(values) > 1 else [positions[value] for value in values]
    if len(positions) <= 256:
        return np.frombuffer(bytearray(index), np.uint8)
    return np.frombuffer(array("I", index), np.uintc)


def factorize(values: Sequence[Value]) -> tuple[list[Value], Index]:
    """The distinct values in order of appearance, and each value's position among them."""
    positions = numbering()
    index = numbered(values, positions)
    return list(positions), compact(index)


def compact(index: Index) -> Index:
    """The same positions in the smallest type that holds them."""
    return index.astype(np.min_scalar_type(index.max(initial=0)))
