"""Tables with typed columns. An analysis defines each one once, and every format renders it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import repeat
from math import isfinite
from typing import Any, Self

from retest.results.words import worded

# A cell is text, a number, a flag or None, as its column's kind says.
Row = dict[str, Any]


class Kind(Enum):
    """What a column holds, which decides how it is stored and rounded."""

    TEXT = auto()
    FLAG = auto()
    COUNT = auto()
    DEGREES = auto()
    STATISTIC = auto()
    NUMBER = auto()
    COEFFICIENT = auto()
    RATIO = auto()
    PERCENT = auto()
    POINTS = auto()
    P_VALUE = auto()


@dataclass(frozen=True)
class Column:
    """`labels` gives readers words for the fixed values of a text column, such as `stuart_maxwell`."""

    name: str
    heading: str
    kind: Kind = Kind.TEXT
    labels: Mapping[str, str] = field(default_factory=dict)

    def titled(self, heading: str) -> Self:
        return replace(self, heading=heading)

    def worded(self) -> Self:
        labels = {value: worded(label) for value, label in self.labels.items()}
        return replace(self, heading=worded(self.heading), labels=labels)


@dataclass(frozen=True)
class ByColumn:
    """Many rows as a list for each column, from which a table is filled in half the time."""

    cells: Mapping[str, Sequence[Any]]

    def column(self, name: str) -> Sequence[Any]:
        return self.cells.get(name) or [None] * max(map(len, self.cells.values()))

    def __iter__(self) -> Iterator[Row]:
        return map(dict, map(zip, repeat(list(self.cells)), zip(*self.cells.values(), strict=True)))


@dataclass(frozen=True)
class Table:
    """Flat rows of unrounded numbers. The `keys` pick out one row.

    On a page, a column that is empty throughout is left out, a key with one value moves to the
    caption, `x_low` and `x_high` side by side become one interval, and `note` becomes footnotes.
    One that `counts_answers` shows how many people gave which, and is withheld where they are too few.
    Its title, caption, headings, labels and notes may mark words as $people, which `fill` and `view` put in.
    """

    name: str
    title: str
    keys: tuple[Column, ...]
    values: tuple[Column, ...]
    caption: str = ""
    rows: tuple[Row, ...] = ()
    counts_answers: bool = False

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.keys + self.values

    def fill(self, *parts: Iterable[Mapping[str, Any]]) -> Self:
        """This table with its own columns of these rows. What is not given, NaN or infinite becomes None."""
        given = [part if isinstance(part, ByColumn) else list(part) for part in parts]
        stored = {column.name: _stored(column, _cells(column.name, given)) for column in self.columns}
        return replace(self, rows=tuple(ByColumn(stored))).worded()

    def where(self, **cells: object) -> Self:
        wanted = cells.items()
        return replace(self, rows=tuple(row for row in self.rows if wanted <= row.items()))

    def one(self, **cells: object) -> Row:
        (row,) = self.where(**cells).rows
        return row

    def view(self, title: str, *values: str | Column, caption: str = "") -> Self:
        """The same rows with fewer value columns, for the body of a section."""
        own = {column.name: column for column in self.values}
        kept = tuple(own[value] if isinstance(value, str) else value for value in values)
        return replace(self, title=title, values=kept, caption=caption).worded()

    def worded(self) -> Self:
        keys, values = (tuple(column.worded() for column in part) for part in (self.keys, self.values))
        return replace(self, title=worded(self.title), caption=worded(self.caption), keys=keys, values=values)


def _cells(name: str, parts: Iterable[ByColumn | list[Mapping[str, Any]]]) -> list[Any]:
    cells: list[Any] = []
    for part in parts:
        cells += part.column(name) if isinstance(part, ByColumn) else [row.get(name) for row in part]
    return cells


def _stored(column: Column, cells: Iterable[Any]) -> list[Any]:
    if column.kind in (Kind.TEXT, Kind.FLAG):
        store = worded if column.name == "note" else str if column.kind is Kind.TEXT else bool
        return [None if cell is None else store(cell) for cell in cells]
    # A column with a row for each quantity may hold counts beside estimates.
    whole = int if column.kind in (Kind.NUMBER, Kind.COUNT, Kind.DEGREES) else None
    numbers = [c if c is None or type(c) is whole else float(c) if isfinite(c) else None for c in cells]
    if column.kind in (Kind.COUNT, Kind.DEGREES):
        return [round(c) if type(c) is float and abs(c - round(c)) < 1e-9 else c for c in numbers]
    return numbers
