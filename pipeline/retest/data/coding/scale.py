"""The columns of one measure or variable, and the scale that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import IS_EVENT, cell_key
from retest.data.limits import MAX_CATEGORIES, MAX_GROUPS
from retest.data.panel import MISSING
from retest.data.raw import RawColumn
from retest.data.spec import DecimalMark, Level
from retest.errors import KeyPath, Problem, RefusalError


@dataclass(frozen=True, kw_only=True)
class Question:
    """The columns that share a scale, each with its item in `items`.

    `key` is the entry of the study file, and `categories` are those that it declares, as code: label.
    `decimal` is the mark that it states.
    """

    name: str
    key: KeyPath
    level: Level
    columns: Sequence[RawColumn]
    items: Sequence[str | None]
    categories: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()
    valid: Sequence[str] = ()
    decimal: DecimalMark | None = None

    @property
    def is_measure(self) -> bool:
        return self.key[0] == "measures"

    def columns_by_item(self) -> dict[str | None, list[RawColumn]]:
        twins: dict[str | None, list[RawColumn]] = {}
        for item, column in zip(self.items, self.columns, strict=True):
            twins.setdefault(item, []).append(column)
        return twins


@dataclass(frozen=True)
class Scale:
    """`lookups[c][i]` is the coded value of cell i of column c. The rest is as in `Coded`."""

    lookups: Sequence[NDArray[Any]]
    categories: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()

    def unanswered(self, shape: tuple[int, ...]) -> NDArray[Any]:
        dtype = self.lookups[0].dtype
        return np.full(shape, np.nan if dtype.kind == "f" else MISSING, dtype)


def own_categories(columns: Sequence[RawColumn], level: Level) -> dict[str, str]:
    """Those of pandas categoricals, as if declared, where they agree and say what the level needs to know."""
    widest = max((column.categories for column in columns), key=len)
    agree = all(
        c.categories and c.categories == tuple(filter(set(c.categories).__contains__, widest))
        for c in columns
    )
    ordered = all(column.ordered for column in columns)
    plain_event = any(cell_key(name) in IS_EVENT for name in widest)
    suits = {"nominal": True, "ordinal": ordered, "binary": ordered and not plain_event, "continuous": False}
    return dict.fromkeys(widest, "") if agree and suits[level] else {}


def position_lookup(positions: Sequence[int], categories: int) -> NDArray[Any]:
    return np.array(positions, dtype=np.min_scalar_type(-categories - 1))


def answer_keys(column: RawColumn, level: Level) -> list[str]:
    """The key of each cell. 1,5 and 1.50 are one point of an ordinal scale, but two nominal codes."""
    if level != "ordinal":
        return [cell_key(cell) for cell in column.cells]
    numbers, _ = column.readings
    return [
        cell_key(cell if np.isnan(n) else n) for cell, n in zip(column.cells, numbers.tolist(), strict=True)
    ]


def refuse_many_categories(question: Question, count: int) -> None:
    limit = MAX_CATEGORIES if question.is_measure else MAX_GROUPS
    if count > limit:
        text = (
            f"'{question.name}' has {count:,} different values, past the limit of {limit:,} "
            "categories. Check the column; if it holds quantities, use 'level: continuous'."
        )
        raise RefusalError(Problem(text, question.key))
