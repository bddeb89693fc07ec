"""The questions that are repeated down the rows, or in a file or sheet per occasion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from retest.data.layout.rows import Layout, Rows
from retest.data.raw import Index
from retest.study.draft import names
from retest.study.draft.batteries import batteries
from retest.study.draft.columns import Column, describe, is_personal
from retest.study.draft.entries import ONCE, Place, Repeat
from retest.study.draft.evidence import correlation, level_means


def row_repeats(columns: Sequence[Column], rows: Rows) -> list[Repeat]:
    """What changes between a subject's rows was asked again, and so were the steady items beside it."""
    asked = (c for c in columns if _differs(c, rows, np.arange(len(rows.person))) and not c.is_demographic)
    found = batteries([Repeat(column.spaced, {ONCE: column}) for column in asked])
    changing = (
        b for b in found if any(_differs(c, rows, c.raw.index) and not _is_design(c, rows) for c in b.asked)
    )
    return [repeat for battery in changing for repeat in battery.repeats]


def file_repeats(columns: Mapping[str | None, Sequence[Column]]) -> list[Repeat]:
    """The columns that have one name in several files."""
    by_stem: dict[str, dict[Place, Column]] = {}
    for occasion, own in columns.items():
        for column in (column for column in own if not column.is_demographic):
            by_stem.setdefault(column.spaced, {})[None, occasion] = column
    return [Repeat(stem, found) for stem, found in by_stem.items() if len(found) > 1]


def item_repeats(repeats: Sequence[Repeat], layout: Layout) -> list[Repeat]:
    """One column holds the answers to all items, which need not share a scale."""
    (rows,) = layout.rows
    found = []
    for repeat in repeats:
        for position, item in enumerate(layout.items):
            kept = rows.item == position
            columns = {
                place: describe(column.raw.take(kept), rows.person[kept], np.arange(0))
                for place, column in repeat.columns.items()
            }
            is_named = len(repeats) == 1 and not item.isdigit()
            stem = names.spaced(item if is_named else f"{repeat.stem} {item}")
            found.append(replace(repeat, stem=stem, columns=columns, item=item))
    return [each for each in found if each.answers.given and not is_personal(each.first, len(layout.counts))]


def _is_design(column: Column, rows: Rows) -> bool:
    """Whether the occasion, the rater or the item fixes its value, or all but does so for a time."""
    values, bar = column.sample(), 0.95 if names.role(column.name) else 0.9999
    levels = [axis[column.compared] + 1 for axis in (rows.occasion, rows.rater, rows.item)]
    return any(
        correlation(values, level_means(values, own)) > bar for own in levels if 2 * own.max() < len(own)
    )


def _differs(column: Column, rows: Rows, values: Index) -> bool:
    """Whether two of a person's answered rows differ in `values`."""
    answered = column.raw.filled() & (rows.person >= 0)
    person, values = rows.person[answered], values[answered]
    last = np.zeros(rows.person.max() + 1, values.dtype)
    last[person] = values
    return bool((last[person] != values).any())
