"""Totals, means and notes, which would otherwise pass for people.

A row is set aside only on the word of its own label. Numbers alone never remove one: they refuse it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from retest.data.cells import cell_text, column_key, folded, is_blank, quoted
from retest.data.numbers import is_number
from retest.data.people.arithmetic import Fit, fit_of, unlabelled_summaries
from retest.data.people.labels import NOTE, TOKEN, WORDS, Sign, sign_of
from retest.data.raw import Index, Mask, RawColumn, RawTable, Wanted
from retest.errors import Problem, RefusalError
from retest.results.formatting import listing

SUMMARY = "totals or other statistics"
NOTES = "a note or a heading"

# A draft comes back once it knows the id, so nothing is refused before.
_NO_STUDY = Wanted(frozenset())

_DIGIT = re.compile(r"\d")
_LINE_WITHOUT_DIGIT = re.compile(r"\n[^\d\n]+(?=\n)")
# Unlabelled summaries are looked for this near to either end.
_EDGE = 8
# More labels than this that could be a statistic are a way of naming people.
_MOST_SUSPECTS = 200


def without_summaries(table: RawTable, wanted: Wanted | None) -> RawTable:
    wanted = wanted or _NO_STUDY
    data, first = wanted.data, table.columns[0]
    ids = [column for name in data.ids for column in table.by_key.get(column_key(name), [])[:1]]
    occasion = table.by_key.get(column_key(data.occasion or ""), [])[:1]
    named = [_Labels(column, is_id=column in ids) for column in dict.fromkeys([*ids[::-1], first])]
    notes = np.logical_or.reduce([labels.notes(table) for labels in named])
    if data.summary_rows is not None:
        stated = set(map(folded, data.summary_rows))
        holders = (_holding(c, stated) for c in (first, *ids, *occasion))
        summaries = np.logical_or.reduce(list(holders))
    else:
        summaries = np.zeros(len(table.rows), bool)
        for column in () if data.occasions else occasion:
            summaries |= _holding(column, {folded(c) for c in column.cells if _is_sure(c)})
        keys = {*ids, *occasion, *table.by_key.get(column_key(data.item or ""), [])}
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


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(folded(text))


def _is_sure(cell: str | float) -> bool:
    return isinstance(cell, str) and sign_of(cell) == Sign.SURE


def _holding(column: RawColumn, texts: set[str]) -> Mask:
    return np.array([folded(cell) in texts for cell in column.cells], bool)[column.index]


@dataclass(frozen=True)
class _Labels:
    """A column that may say what a row is: an id column, or the file's first."""

    column: RawColumn
    is_id: bool

    @cached_property
    def _texts(self) -> list[str]:
        return [cell for cell in self.column.cells if isinstance(cell, str)]

    @cached_property
    def _lines(self) -> str:
        """One search of all cells is far quicker than one of each."""
        return "\n".join(["", *self._texts, ""])

    @cached_property
    def wordy(self) -> list[int]:
        """The positions of the cells that have no digit."""
        if not _LINE_WITHOUT_DIGIT.search(self._lines):
            return []
        cells = enumerate(self.column.cells)
        return [p for p, c in cells if isinstance(c, str) and not _DIGIT.search(c) and not is_blank(c)]

    @cached_property
    def are_codes(self) -> bool:
        """Whether people are told by numbers, or by ids such as P07."""
        names = [p for p in self.wordy if p not in self.signs]
        return 2 * len(names) < len(self.column.cells) - len(self.signs) - ("" in self.column.cells)

    @cached_property
    def signs(self) -> dict[int, Sign]:
        """The cells that name a statistic, by position."""
        lines = self._lines.casefold()
        if WORDS.isdisjoint(TOKEN.findall(lines) if self._has_words else ()):
            return {}
        signs = {p: sign_of(c) for p, c in enumerate(self.column.cells) if isinstance(c, str)}
        found = {position: sign for position, sign in signs.items() if sign}
        # In TOTAL-01, TOTAL-02 and so on, the word is the name of the study.
        is_prefix = 2 * sum(sign == Sign.LIKELY for sign in found.values()) > len(self.column.cells)
        return {p: sign for p, sign in found.items() if sign != Sign.LIKELY or not is_prefix}

    @property
    def _has_words(self) -> bool:
        return bool(self.wordy or re.search(r"[^\W\d_]{2}", self._lines))

    def rows_of(self, positions: Sequence[int]) -> Mask:
        flagged = np.zeros(len(self.column.cells), bool)
        flagged[list(positions)] = True
        return flagged[self.column.index]

    def notes(self, table: RawTable) -> Mask:
        """Rows with a sentence here, which no other row has, and with no answers."""
        found: Mask = np.zeros(len(table.rows), bool)
        if " " not in self._lines and "=" not in self._lines:
            return found
        column = self.column
        once = np.bincount(column.index) == 1
        marked = [p for p, c in enumerate(column.cells) if isinstance(c, str) and NOTE.match(c.strip())]
        phrases = [p for p, c in enumerate(column.cells) if isinstance(c, str) and c.strip().count(" ") > 1]
        is_apart = np.diff(table.rows, prepend=table.rows[0]) > 1
        is_marked, is_phrase = self.rows_of(marked), self.rows_of(phrases)
        is_odd = self.are_codes and 2 * len(phrases) < len(column.cells)
        found = (is_marked | (is_phrase & (is_apart | is_odd))) & once[column.index]
        for other in table.columns if found.any() else ():
            if other is not column:
                own = other.take(found)
                # A note with a comma in it runs on into the next cell.
                runs_on = np.array([cell_text(cell).count(" ") > 1 for cell in own.cells], bool)[own.index]
                found[found] = ~own.filled() | (runs_on & is_marked[found])
        return found


@dataclass(frozen=True)
class _Search:
    """`named[0]` is the id, if there is one. `among` are the rows that are not yet set aside."""

    table: RawTable
    named: Sequence[_Labels]
    keys: set[RawColumn]
    among: Mask
    wanted: Wanted

    def summaries(self) -> Mask:
        sure = self.among & (self._signs == Sign.SURE)
        suspects = np.flatnonzero(self.among & (self._signs > 0) & ~sure).tolist()
        fits = {row: self._fit(row) for row in suspects[:_MOST_SUSPECTS]}
        found: Mask = sure.copy()
        telling = [row for row, fit in fits.items() if fit.holds and fit.telling]
        found[telling] = self._is_named[telling]
        runs = np.cumsum(self._people)  # Rows with no person between them share a number.
        beside = ~self._people & np.isin(runs, runs[found])
        codes, unclear = self.named[0].are_codes, []
        for row in (row for row in suspects if not found[row]):
            fit = fits.get(row, Fit())
            if self._is_named[row] and beside[row] and codes and (fit.holds or not fit.numbers):
                found[row] = True
            elif (self._is_named[row] and (beside[row] or codes or self._signs[row] == Sign.LIKELY)) or (
                row in telling and not self.wanted.data.count
            ):
                unclear.append(row)
        if self.wanted is _NO_STUDY:
            return found
        unclear += self._unknown_labels(beside)
        if not unclear and not found.any():
            unclear += unlabelled_summaries(self._numeric, self._edges()) if len(self._edges()) else ()
        if unclear:
            raise self._refusal(sorted(unclear), found)
        return found

    def _names_rows(self, labels: _Labels) -> bool:
        """Total and Average can be answers, or the names of groups, but not among ids or numbers."""
        if labels.is_id:
            return True
        column = labels.column
        others = [cell for p, cell in enumerate(column.cells) if p not in labels.signs and cell != ""]
        if column.name in self.wanted:
            return bool(others) and all(map(is_number, others))
        return labels.are_codes or len(others) >= max(0.8 * (len(column.index) - len(labels.signs)), 3)

    @cached_property
    def _is_named(self) -> Mask:
        """Which rows name a statistic where no answer could stand."""
        flags = [
            each.rows_of(list(each.signs)) for each in self.named if each.signs and self._names_rows(each)
        ]
        return np.broadcast_to(np.logical_or.reduce(flags, initial=False), len(self.among))

    @cached_property
    def _signs(self) -> Index:
        signs = np.zeros(len(self.among), np.int8)
        for labels in (each for each in self.named if each.signs):
            most = Sign.SURE if self._names_rows(labels) else Sign.POSSIBLE
            own = np.zeros(len(labels.column.cells), np.int8)
            own[list(labels.signs)] = np.minimum(list(labels.signs.values()), most)
            is_answer = most != Sign.SURE and np.bincount(labels.column.index) > len(signs) / 10 + 2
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

    def _unknown_labels(self, beside: Mask) -> list[int]:
        odd = np.flatnonzero(self._odd)[:_MOST_SUSPECTS]
        fits = {row: self._fit(row) for row in odd.tolist()}
        telling = [row for row, fit in fits.items() if fit.holds and fit.telling]
        runs = np.cumsum(self._people)
        near = beside | np.isin(runs, runs[telling])
        return [row for row, fit in fits.items() if row in telling or (near[row] and fit.holds)]

    def _edges(self) -> Index:
        """The rows where an unlabelled summary could stand. An id such as P07 vouches for a person."""
        labels, size = self.named[0], len(self.among)
        rows = np.unique(np.r_[0:_EDGE, size - _EDGE : size].clip(0, size - 1))
        is_id = labels.is_id or not all(map(is_number, labels.column.cells[:3]))
        if labels.are_codes and is_id:
            cells = [labels.column.cells[position] for position in labels.column.index[rows].tolist()]
            return rows[[is_blank(cell) for cell in cells]]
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
        remedy = (
            f", or list all such rows by their labels, as in summary_rows: [{every}]" if all(labels) else ""
        )
        keep = (
            "leave people off that list"
            if known and all(labels)
            else "write 'summary_rows: []' if all are people"
        )
        text = (
            f"{self.table.file}, row {listing(places, 10)}: this could be a person, or a total or another "
            f"statistic of other rows. Delete it if it is no person{remedy}. Under 'data', {keep}."
        )
        return RefusalError(Problem(text, ("data",)))
