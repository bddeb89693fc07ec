"""Totals, means and notes, which would otherwise pass for people.

A row is set aside only on the word of its own label. Numbers alone never remove one: they refuse it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from retest.data.cells import Cell, cell_text, column_key, folded, is_blank, quoted
from retest.data.numbers import is_number
from retest.data.people.arithmetic import Fit, fit_of, has_finer_numbers, sums_up, unlabelled_summaries
from retest.data.people.first_cells import FirstCells
from retest.data.people.labels import TOKEN, WORDS, Sign, sign_of
from retest.data.raw import Index, Mask, RawColumn, RawTable, Wanted
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing

SUMMARY = "totals or other statistics"
NOTES = "a note or a heading"

# A draft comes back once it knows the id, so nothing is refused before.
_NO_STUDY = Wanted(frozenset())

# Unlabelled summaries are looked for this near to either end.
_EDGE = 8
# More labels than this that could be a statistic are a way of naming people.
_MOST_SUSPECTS = 200


def without_summaries(table: RawTable, wanted: Wanted | None) -> RawTable:
    wanted = wanted or _NO_STUDY
    data, first = wanted.data, table.columns[0]
    ids, occasion, item = (
        _found(table, names) for names in (data.ids, [data.occasion, data.rater], [data.item])
    )
    named = [FirstCells(column, is_id=column in ids) for column in dict.fromkeys([*ids[::-1], first])]
    notes = np.logical_or.reduce([labels.notes(table) for labels in named])
    if data.summary_rows is not None:
        stated = set(map(folded, data.summary_rows))
        holders = (_holding(c, stated) for c in (first, *ids, *occasion))
        summaries = np.logical_or.reduce(list(holders))
    else:
        summaries = np.zeros(len(table.rows), bool)
        for column in () if data.occasions else occasion:
            summaries |= _holding(column, {folded(c) for c in column.cells if _is_sure(c)})
        keys = {*ids, *occasion, *item}
        summaries |= _Search(table, named, keys, ~(notes | summaries), wanted).summaries()
    if summaries.any():
        # Only the words that name a statistic are shown: the rest of a label could name someone.
        labels = (cell_text(c) for column in (first, *ids, *occasion) for c in column.take(summaries).cells)
        shown = dict.fromkeys(quoted(label) for label in labels if label and set(_tokens(label)) <= WORDS)
        rows = listing([str(row) for row in table.rows[summaries].tolist()])
        said = f" ({listing(list(shown))})" if shown else ""
        remark = f"In {table.file}, statistics of other rows were set aside: row {rows}{said}."
        table = replace(table, remarks=[*table.remarks, remark])
    return table.without(summaries, SUMMARY).without(notes[~summaries], NOTES)


def _found(table: RawTable, names: Sequence[str | None]) -> list[RawColumn]:
    """One that is absent is refused where the rows are laid out."""
    return [column for name in names if name for column in table.by_key.get(column_key(name), [])[:1]]


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(folded(text))


def _is_sure(cell: Cell) -> bool:
    return isinstance(cell, str) and sign_of(cell) == Sign.SURE


def _holding(column: RawColumn, texts: set[str]) -> Mask:
    return np.array([folded(cell) in texts for cell in column.cells], bool)[column.index]


@dataclass(frozen=True)
class _Search:
    """`named[0]` is the id, if there is one. `among` are the rows that are not yet set aside."""

    table: RawTable
    named: Sequence[FirstCells]
    keys: set[RawColumn]
    among: Mask
    wanted: Wanted

    def summaries(self) -> Mask:
        found: Mask = self.among & (self._signs == Sign.SURE)
        suspects = np.flatnonzero((self.among & (self._signs > 0) & ~found) | self._odd).tolist()
        fits = {row: self._fit(row) for row in suspects[:_MOST_SUSPECTS]}
        telling = [row for row, fit in fits.items() if fit.holds and fit.telling]
        codes = self.named[0].are_codes
        found[telling] = self._is_named[telling] & (codes | (self._signs[telling] == Sign.LIKELY))
        runs = np.cumsum(self._people)  # Rows with no person between them share a number.
        beside = ~self._people & np.isin(runs, runs[found]) & self._is_named
        # SD could be someone's initials, but not beside a total and with the numbers to match.
        agreeing = [row for row, fit in fits.items() if fit.holds or not fit.numbers] if codes else telling
        found[agreeing] |= beside[agreeing]
        if self.wanted is _NO_STUDY:
            return found
        unclear = self._is_named & self.among & (beside | codes | (self._signs == Sign.LIKELY))
        # The margins of a frequency table are refused where its counts are read.
        unclear[[] if self.wanted.data.count else telling] = True
        if not (unclear | found).any() and len(edges := self._edges()):
            unclear[list(unlabelled_summaries(self._numeric, edges))] = True
        unclear[self._strangers(unclear | found)] = True
        if (unclear & ~found).any():
            raise self._refusal(np.flatnonzero(unclear & ~found).tolist(), found)
        return found

    def _most(self, labels: FirstCells) -> Sign:
        """How far a column's word is taken. Total and Average can be answers, or the names of groups."""
        column = labels.column
        others = [cell for p, cell in enumerate(column.cells) if p not in labels.signs and cell != ""]
        rows = len(column.index) - labels.rows_of(list(labels.signs)).sum()
        if labels.is_id or (column.name not in self.wanted and len(others) >= max(0.8 * rows, 3)):
            return Sign.SURE
        return Sign.LIKELY if labels.are_codes and not self.named[0].is_id else Sign.NONE

    @cached_property
    def _is_named(self) -> Mask:
        """Which rows name a statistic where no answer could stand."""
        flags = [each.rows_of(list(each.signs)) for each in self.named if each.signs and self._most(each)]
        return np.broadcast_to(np.logical_or.reduce(flags, initial=False), len(self.among))

    @cached_property
    def _signs(self) -> Index:
        signs = np.zeros(len(self.among), np.int8)
        for labels in (each for each in self.named if each.signs):
            most = self._most(labels)
            own = np.zeros(len(labels.column.cells), np.int8)
            own[list(labels.signs)] = np.minimum(list(labels.signs.values()), most or Sign.POSSIBLE)
            is_answer = not most and np.bincount(labels.column.index) > len(signs) / 10 + 2
            signs = np.maximum(signs, np.where(is_answer, 0, own)[labels.column.index])
        return signs

    @cached_property
    def _odd(self) -> Mask:
        """Rows with a word where the others have a code: a statistic in another language, or a person."""
        labels = self.named[0]
        odd: Mask = self.among & (self._signs == 0) & labels.rows_of(labels.wordy if labels.are_codes else [])
        return odd

    @cached_property
    def _people(self) -> Mask:
        people: Mask = self.among & (self._signs == 0) & ~self._odd
        return people

    @cached_property
    def _numeric(self) -> list[RawColumn]:
        """The answers and variables that hold numbers."""
        used = (c for c in self.table.columns if not self.wanted.names or c.name in self.wanted)
        found = (c for c in used if c not in self.keys and any(map(is_number, c.cells[:20])))
        return list(found)

    def _fit(self, row: int) -> Fit:
        return fit_of(row, self._numeric, list(self._pools(row)))

    def _pools(self, row: int) -> Iterator[Index]:
        """Whom a row could sum up: everyone, the group above or below, or those of its occasion or item."""
        people = np.flatnonzero(self._people)
        groups = np.split(people, np.flatnonzero(np.diff(people) > 1) + 1)
        above, below = (
            [g for g in groups if len(g) and g[0] < row],
            [g for g in groups if len(g) and g[0] > row],
        )
        everyone = np.flatnonzero(self._people | self._odd)
        pools = [people, everyone[everyone != row], *above[-1:], *below[:1]]
        yield from pools
        for key in self.keys - {labels.column for labels in self.named if labels.is_id}:
            yield from (pool[key.index[pool] == key.index[row]] for pool in pools)

    def _strangers(self, summaries: Mask) -> list[int]:
        """The rows that adjoin summaries and look like no person, as a statistic of unknown name would."""
        rows = np.flatnonzero(self.among)
        found: list[int] = []
        for start in np.flatnonzero(summaries[rows])[:_MOST_SUSPECTS].tolist():
            for onward in (rows[start + 1 :], rows[:start][::-1]):
                found += takewhile(
                    lambda row: not summaries[row] and self._is_strange(row), onward[:_EDGE].tolist()
                )
        return found

    def _is_strange(self, row: int) -> bool:
        labels = self.named[0]
        if self._odd[row] or labels.is_unlike_others(row):
            return bool(self._fit(row).numbers)
        return not (labels.is_id and labels.are_codes) and has_finer_numbers(row, self._numeric)

    def _edges(self) -> Index:
        """The rows where an unlabelled summary could stand. An id such as P07 vouches for a person."""
        labels, size = self.named[0], len(self.among)
        rows = np.unique(np.r_[0:_EDGE, size - _EDGE : size].clip(0, size - 1))
        is_id = labels.is_id or not all(map(is_number, labels.column.cells[:3]))
        if labels.are_codes and is_id:
            cells = [labels.column.cells[position] for position in labels.column.index[rows].tolist()]
            unvouched = np.array([is_blank(cell) for cell in cells])
            # A formula that was dragged across the whole row adds up the ids too.
            unvouched |= all(map(is_number, cells)) and sums_up(labels.column, rows)
            return rows.compress(unvouched)
        highest = [np.nan_to_num(c.readings[0], nan=-np.inf)[c.index].argmax() for c in self._numeric[:2]]
        return np.unique(np.r_[rows, highest].astype(int))

    def _label(self, row: int) -> str:
        texts = (cell_text(each.column.cells[each.column.index[row]]) for each in self.named)
        return next((text for text in texts if text and not is_number(text)), "")

    def _refusal(self, rows: list[int], found: Mask) -> RefusalError:
        labels = [self._label(row) for row in rows]
        places = [
            f"{self.table.rows[row]} ({quoted(label)})" if label else str(self.table.rows[row])
            for row, label in zip(rows, labels, strict=True)
        ]
        known = [self._label(row) for row in np.flatnonzero(found).tolist()]
        every = ", ".join(dict.fromkeys(map(quoted, filter(None, [*known, *labels]))))
        remedy = "Delete it if it is no person, or add 'summary_rows: []' under 'data' if all are people."
        if all(labels):
            remedy = (
                "Under 'data', list the labels of all rows that are no people, as in summary_rows: "
                f"[{every}]. An empty list says that all are people."
            )
        text = (
            f"{self.table.file}, row {listing(places, 10)}: this could be a person, or a total or another "
            f"statistic of other rows. {remedy}"
        )
        return RefusalError(Problem(text, ("data",)))
