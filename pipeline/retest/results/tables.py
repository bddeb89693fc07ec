"""Tables with typed columns. An analysis defines each one once, and every format renders it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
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

    def fill(self, rows: Iterable[Mapping[str, Any]]) -> Self:
        """This table with its own columns of these rows. What is not given, NaN or infinite becomes None."""
        storers = {column.name: _STORERS.get(column.kind, _finite) for column in self.columns}
        storers |= {"note": worded} if "note" in storers else {}
        stored = (
            {
                name: None if (cell := row.get(name)) is None else store(cell)
                for name, store in storers.items()
            }
            for row in rows
        )
        return replace(self, rows=tuple(stored)).worded()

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


def _finite(cell: Any) -> float | None:
    return float(cell) if math.isfinite(cell) else None


def _whole_if_possible(cell: Any) -> float | None:
    value = _finite(cell)
    return int(value) if value is not None and value.is_integer() else value


_STORERS: dict[Kind, Callable[[Any], object]] = {
    Kind.TEXT: str,
    Kind.FLAG: bool,
    # A column with a row for each quantity may hold counts beside estimates.
    Kind.NUMBER: lambda cell: cell if type(cell) is int else _finite(cell),
    Kind.COUNT: _whole_if_possible,
    Kind.DEGREES: _whole_if_possible,
}
