"""The columns that a draft may use. What could identify someone is never among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import column_key
from retest.data.layout.rows import Layout, Rows
from retest.data.raw import Index, RawColumn, RawTable
from retest.study.draft import names
from retest.study.draft.answers import Answers, read_answers

_MOST_WORDS = 200
_LONGEST_ANSWER = 100
_PERSONAL = re.compile(
    r"\S@\S|://|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d|"
    r"\d[\d ()-]{7,}\d$|\d\d?[- ]?[a-z]{3}[- ]?\d\d|\w\.(?:jpe?g|png|pdf)$"
)
# Telephone and record numbers, and dates that lost their format.
_LARGEST_ANSWER = 1e8
_ROWS_COMPARED = 5_000


@dataclass(frozen=True, eq=False)
class Column:
    """`spaced` is the name in words. `places` put each cell on a line, for correlations."""

    raw: RawColumn
    spaced: str
    answers: Answers
    places: NDArray[np.float64]

    @property
    def name(self) -> str:
        return self.raw.name

    @property
    def label(self) -> str:
        """The file's label, if it says more than the name."""
        return "" if names.spaced(self.raw.label) == self.spaced else self.raw.label

    def sample(self) -> NDArray[np.float64]:
        """The places of some rows from all over the file."""
        return self.places[self.raw.index[:: len(self.raw.index) // _ROWS_COMPARED + 1]]


def describe(raw: RawColumn, person: Index, counts: NDArray[np.int64] | None = None) -> Column:
    return Column(raw, names.spaced(raw.name), *read_answers(raw, person, counts))


def named_once(table: RawTable) -> list[RawColumn]:
    return [
        column for column in table.columns if column.name and len(table.by_key[column_key(column.name)]) == 1
    ]


def usable_columns(rows: Rows, keys: Sequence[str], layout: Layout) -> list[Column]:
    """`keys` are the columns that tell the person, the occasion, the item or the count."""
    table, people = rows.table, len(layout.counts)
    header = {names.spaced(text) for column in table.columns for text in (column.name, column.label)}
    fields = [names.QUALTRICS_FIELD] if header & {"response id", "start date"} else []
    if any(name.startswith(("redcap ", "record id")) for name in header):
        fields.append(names.REDCAP_FIELD)
    columns = [
        describe(raw, rows.person, layout.weights)
        for raw in named_once(table)
        if raw.name not in keys
        and not any(field.fullmatch(names.spaced(text)) for field in fields for text in (raw.name, raw.label))
    ]
    return [column for column in columns if column.answers.given and not is_personal(column, people)]


def is_personal(column: Column, people: int) -> bool:
    """Names, addresses, dates and free text. 'Uses the phone', answered yes or no, is none of these."""
    answers = column.answers
    if answers.are_open or answers.are_closed:
        return answers.are_open
    if names.PRIVATE.search(column.spaced):
        return True
    if answers.are_numbers:
        return bool(len(answers.values) and answers.values[0] > _LARGEST_ANSWER)
    words = answers.words
    return (
        len(words) > _MOST_WORDS
        or len(words) >= max(0.8 * min(answers.given, people), 5)
        or any(len(word) > _LONGEST_ANSWER or _PERSONAL.search(word) for word in words)
    )
