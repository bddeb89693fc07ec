"""The questions that are repeated down the rows, or in a file or sheet per occasion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from retest.data.layout.rows import Layout, Rows
from retest.data.raw import Index
from retest.study.draft import names
from retest.study.draft.batteries import batteries
from retest.study.draft.columns import Column, describe, is_personal
from retest.study.draft.entries import Repeat


def row_repeats(columns: Sequence[Column], rows: Rows) -> list[Repeat]:
    """What changes between someone's rows was asked again, and so were the steady items beside it."""
    repeats = [
        Repeat(column.spaced, {None: column})
        for column in columns
        if not names.DEMOGRAPHIC.fullmatch(column.spaced)
    ]
    asked_again = [repeat for repeat in repeats if _differs(repeat.first, rows, np.arange(len(rows.person)))]
    return [
        repeat
        for battery in batteries(asked_again)
        if any(_differs(each.first, rows, each.first.raw.index) for each in battery.repeats)
        for repeat in battery.repeats
    ]


def file_repeats(columns: Mapping[str | None, Sequence[Column]]) -> list[Repeat]:
    """The columns that have one name in several files."""
    by_stem: dict[str, dict[str | None, Column]] = {}
    for occasion, own in columns.items():
        for column in own:
            by_stem.setdefault(column.spaced, {})[occasion] = column
    return [
        Repeat(stem, found)
        for stem, found in by_stem.items()
        if len(found) > 1 and not names.DEMOGRAPHIC.fullmatch(stem)
    ]


def item_repeats(repeats: Sequence[Repeat], layout: Layout) -> list[Repeat]:
    """One column holds the answers to all items, which need not share a scale."""
    (rows,) = layout.rows
    found = []
    for repeat in repeats:
        for position, item in enumerate(layout.items):
            kept = rows.item == position
            columns = {
                occasion: describe(column.raw.take(kept), rows.person[kept])
                for occasion, column in repeat.columns.items()
            }
            is_named = len(repeats) == 1 and not item.isdigit()
            stem = names.spaced(item if is_named else f"{repeat.stem} {item}")
            found.append(replace(repeat, stem=stem, columns=columns, item=item))
    return [
        repeat
        for repeat in found
        if repeat.answers.given and not is_personal(repeat.first, len(layout.counts))
    ]


def _differs(column: Column, rows: Rows, values: Index) -> bool:
    """Whether two of a person's answered rows differ in `values`."""
    answered = column.raw.filled() & (rows.person >= 0)
    person, values = rows.person[answered], values[answered]
    last = np.zeros(rows.person.max() + 1, values.dtype)
    last[person] = values
    return bool((last[person] != values).any())
