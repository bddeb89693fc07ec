"""The columns that a draft may use. What could identify someone is never among them."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import cell_key, column_key
from retest.data.layout.rows import Layout, Rows
from retest.data.raw import Index, RawColumn, RawTable
from retest.study.draft import names
from retest.study.draft.answers import Answers, read_answers
from retest.study.draft.evidence import is_counter, sample_rows

_MOST_WORDS = 200
_LONGEST_ANSWER = 100
_PERSONAL = re.compile(
    r"\S@\S|://|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d|"
    r"\d[\d ()-]{7,}\d$|\d\d?[- ]?[a-z]{3}[- ]?\d\d|\w\.(?:jpe?g|png|pdf)$"
)
# Telephone and record numbers, and dates that lost their format.
_LARGEST_ANSWER = 1e8


@dataclass(frozen=True, eq=False)
class Column:
    """`spaced` is the name in words. `places` put each cell on a line, and `compared` are some rows."""

    raw: RawColumn
    spaced: str
    answers: Answers
    places: NDArray[np.float64]
    compared: Index

    @property
    def name(self) -> str:
        return self.raw.name

    @property
    def label(self) -> str:
        """The file's label, if it says more than the name."""
        return "" if names.spaced(self.raw.label) == self.spaced else self.raw.label

    @property
    def is_demographic(self) -> bool:
        return bool(names.DEMOGRAPHIC.fullmatch(self.spaced))

    def sample(self) -> NDArray[np.float64]:
        return self.places[self.raw.index[self.compared]]

    @cached_property
    def separator(self) -> str | None:
        """What stands between ticked options. Unlike the digits of 3,4, each is also ticked alone."""
        cells = self.raw.cells if len(self.raw.cells) <= 2_000 else ()
        for mark in ";|,":
            lists = {
                at: cell.split(mark)
                for at, cell in enumerate(cells)
                if isinstance(cell, str) and mark in cell
            }
            times = Counter(cell_key(option) for own in lists.values() for option in own)
            are_sets = len(lists) > 2 and all(len(set(own)) == len(own) for own in lists.values())
            are_options = are_sets and len(times) < min(2 * len(times.keys() & map(cell_key, cells)), 40)
            if (
                are_options
                and max(times.values()) < len(lists)
                and np.isin(self.raw.index, [*lists]).mean() > 0.1
            ):
                return mark
        return None


def describe(raw: RawColumn, person: Index, compared: Index, counts: Index | None = None) -> Column:
    return Column(raw, names.spaced(raw.name), *read_answers(raw, person, counts), compared)


def named_once(table: RawTable) -> list[RawColumn]:
    return [own[0] for key, own in table.by_key.items() if key and len(own) == 1]


def usable_columns(rows: Rows, keys: Sequence[str], layout: Layout, stated: Container[str]) -> list[Column]:
    """Not the `keys` that place a row. The columns that the user `stated` are taken to be answers."""
    table, people = rows.table, len(layout.counts)
    header = {names.spaced(text) for column in table.columns for text in (column.name, column.label)}
    fields = [names.QUALTRICS_FIELD] if header & {"response id", "start date"} else []
    if any(name.startswith(("redcap ", "record id")) for name in header):
        fields.append(names.REDCAP_FIELD)
    compared = sample_rows(np.ones(len(table.rows), np.int64) if layout.weights is None else layout.weights)
    # With one row for each subject, numbers that never repeat may be ranks.
    is_wide = layout.weights is None and not (layout.occasions or layout.raters or layout.items)
    columns = [
        describe(raw, rows.person, compared, layout.weights)
        for raw in named_once(table)
        if raw.name not in keys
        and (is_wide or not is_counter(raw))
        and not any(field.fullmatch(names.spaced(text)) for field in fields for text in (raw.name, raw.label))
    ]
    return [
        c for c in columns if c.answers.given and (column_key(c.name) in stated or not is_personal(c, people))
    ]


def is_personal(column: Column, people: int) -> bool:
    """Names, addresses, dates and free text. 'Uses the phone', answered yes or no, is none of these."""
    answers = column.answers
    if not answers.are_closed and names.PRIVATE.search(column.spaced):
        return True
    if answers.are_open or answers.are_closed or column.separator:
        return answers.are_open and not column.separator
    if answers.are_numbers:
        return bool(len(answers.values) and answers.values[0] > _LARGEST_ANSWER)
    words = answers.words
    return (
        len(words) > _MOST_WORDS
        or len(words) >= max(0.8 * min(answers.given, people), 5)
        or any(len(word) > _LONGEST_ANSWER or _PERSONAL.search(word) for word in words)
    )
