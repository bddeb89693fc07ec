"""The cells that say who or what a row is, and how people's ids are written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retest.data.cells import Cell, cell_text, folded, is_blank
from retest.data.people.labels import NOTE, TOKEN, WORDS, Sign, sign_of
from retest.data.raw import Mask, RawColumn, RawTable

_DIGIT = re.compile(r"\d")
_LINE_WITHOUT_DIGIT = re.compile(r"\n[^\d\n]+(?=\n)")


@dataclass(frozen=True)
class FirstCells:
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
        if "%" not in lines and WORDS.isdisjoint(TOKEN.findall(lines) if self._has_words else ()):
            return {}
        signs = {p: sign_of(c) for p, c in enumerate(self.column.cells) if isinstance(c, str)}
        found = {position: sign for position, sign in signs.items() if sign}
        # In TOTAL-01, TOTAL-02 and so on, the word is the name of the study.
        is_prefix = 2 * sum(sign == Sign.LIKELY for sign in found.values()) > len(self.column.cells)
        return {p: sign for p, sign in found.items() if sign != Sign.LIKELY or not is_prefix}

    @property
    def _has_words(self) -> bool:
        return bool(self.wordy or re.search(r"[^\W\d_]{2}", self._lines))

    @cached_property
    def _shapes(self) -> Counter[str]:
        return Counter(map(_shape, self.column.cells[:: len(self.column.cells) // 1000 + 1]))

    def is_unlike_others(self, row: int) -> bool:
        """Whether most ids are written alike, as P07 and P12 are, and this row's is not."""
        cell = self.column.cells[self.column.index[row]]
        are_alike = 2 * max(self._shapes.values()) > self._shapes.total() - len(self.signs)
        return (
            self.is_id
            and self.are_codes
            and are_alike
            and self._shapes[_shape(cell)] < min(3, max(self._shapes.values()))
        )

    def rows_of(self, positions: Sequence[int]) -> Mask:
        flagged = np.zeros(len(self.column.cells), bool)
        flagged[list(positions)] = True
        return flagged[self.column.index]

    def notes(self, table: RawTable) -> Mask:
        """Rows with a sentence here, which is no answer, and with nothing else."""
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
        found |= (is_marked | (is_phrase & (is_apart | is_odd))) & (once[column.index] | self.is_id)
        for other in table.columns if found.any() else ():
            if other is not column:
                own = other.take(found)
                # A note with a comma in it runs on into the next cell.
                runs_on = np.array([cell_text(cell).count(" ") > 1 for cell in own.cells], bool)[own.index]
                found[found] = ~own.filled() | (runs_on & is_marked[found])
        return found


def _shape(cell: Cell) -> str:
    return re.sub(r"\d+", "0", folded(cell))
