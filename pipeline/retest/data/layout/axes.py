"""The occasions, raters or items that a column tells, and their order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from retest.data.account import Account
from retest.data.calendar import date_readings
from retest.data.cells import cell_text
from retest.data.coding.declared import declared_scale
from retest.data.coding.missing import without_missing
from retest.data.coding.observed import observe
from retest.data.coding.scale import Question, Scale
from retest.data.limits import MAX_CATEGORIES, MAX_ITEMS
from retest.data.numbers import read_numbers
from retest.data.raw import Index, RawColumn
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing


@dataclass(frozen=True)
class Axis:
    """`positions[t][r]` is where row r of table t stands among `names`, or -1 if its cell is blank."""

    names: tuple[str, ...]
    positions: Sequence[Index]
    labels: Mapping[str, str] = field(default_factory=dict)


def occasion_axis(column: RawColumn, declared: list[str] | dict[str, str] | None) -> Axis:
    """Declared order; else numbers and dates ascending, and text by first appearance."""
    held = set(map(cell_text, column.cells))
    declared = declared or [name for name in column.categories if column.ordered and name in held]
    labels = declared if isinstance(declared, dict) else dict.fromkeys(declared, "")
    question = _question([column], labels, MAX_CATEGORIES, "occasions")
    if question.categories:
        scale = declared_scale(question)
        if unused := [f"'{name}'" for p, name in enumerate(question.categories) if p not in scale.lookups[0]]:
            text = f"column '{column.name}' of {column.file} never holds {listing(unused, 8, 'or')}."
            raise RefusalError(Problem(f"{text} Remove that from the list.", ("data", "occasions")))
    else:
        observed = observe(question)
        codes = [code for code in observed.codes() if code in observed.spellings]
        numbers, _ = read_numbers(codes, column.decimal)
        if np.isnan(numbers).any():
            codes = _by_date(codes, column) or [code for code in dict.fromkeys(observed.keys[0]) if code]
        else:
            codes = [codes[position] for position in np.argsort(numbers, kind="stable")]
        scale = observed.scale(codes)
    return Axis(scale.categories, _positions(scale, [column]))


def rater_axis(columns: Sequence[RawColumn]) -> Axis:
    axis = item_axis(columns, "raters")
    names = tuple(axis.labels.get(code, code) for code in axis.names)
    return Axis(names if len(set(names)) == len(names) else axis.names, axis.positions)


def repeat_axis(person: Index, item: Index) -> Axis:
    """Numbers the rows that a subject has for an item."""
    order = np.lexsort((item, person))
    starts = np.flatnonzero(np.diff(person[order], prepend=-2) | np.diff(item[order], prepend=-2))
    position = np.empty(len(order), np.intp)
    position[order] = np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order)))
    position[(person < 0) | (item < 0)] = 0
    return Axis(tuple(str(at + 1) for at in range(position.max() + 1)), [position])


def item_axis(columns: Sequence[RawColumn], what: str = "items") -> Axis:
    """An item's id is its code, and its value label is its label."""
    observed = observe(_question(columns, {}, MAX_ITEMS, what))
    scale = observed.scale([code for code in observed.codes() if code in observed.spellings])
    labels = {code: label for code, label in zip(scale.codes, scale.categories, strict=True) if code != label}
    return Axis(scale.codes, _positions(scale, columns), labels)


def _question(columns: Sequence[RawColumn], declared: dict[str, str], limit: int, what: str) -> Question:
    if len({cell for column in columns for cell in column.cells}) > limit:
        raise RefusalError(
            f"{columns[0].file}, column '{columns[0].name}': its values would make more than the limit of "
            f"{limit:,} {what}. Check that the study file names the right column."
        )
    question = Question(
        name=columns[0].name,
        key=("data",),
        level="nominal",
        columns=columns,
        items=[None] * len(columns),
        categories=declared,
    )
    # Rows without their occasion or item are refused or counted where their answers are known.
    return without_missing(question, Account())


def _positions(scale: Scale, columns: Sequence[RawColumn]) -> list[Index]:
    return [
        lookup.astype(np.intp)[column.index] for lookup, column in zip(scale.lookups, columns, strict=True)
    ]


def _by_date(texts: Sequence[str], column: RawColumn) -> list[str] | None:
    """The texts in order of time, if all are dates written alike."""
    if not all(re.search(r"\d\d", text) for text in texts):
        return None
    orders = {tuple(text for _, text in sorted(zip(own, texts, strict=True))) for own in date_readings(texts)}
    if len(orders) > 1:
        text = (
            f"the dates in column '{column.name}' of {column.file} ({listing(texts, 4)}) could have the "
            "day or the month first. List them in order under 'occasions'."
        )
        raise RefusalError(Problem(text, ("data", "occasion")))
    return list(orders.pop()) if orders else None
