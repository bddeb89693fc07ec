"""The rows under a header: which of them hold data, and which are ragged."""

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

import numpy as np

from retest.data.cells import cell_text, folded
from retest.data.readers.header import Header, Row
from retest.data.readers.ragged import Lengths

# Small enough to stay in the processor's cache.
BLOCK_ROWS = 512


class Body:
    """Passes on the rows that hold data. `numbers` are their row numbers as the user sees them."""

    def __init__(self, header: Header) -> None:
        self.numbers = array("i")
        self.set_aside: Counter[str] = Counter()
        self._header = header
        self._first, self._width = header.named[0], header.named[-1] + 1
        self._headings = [self._words(row) for row in header.rows]
        self._suspect = {
            "",
            *(str(cell).strip().lower() for row in header.rows for cell in row[self._first :][:1]),
        }
        self.lengths = Lengths(self._width)

    def blocks(self, rows: Iterator[Row]) -> Iterator[list[Row]]:
        """Blocks of rows, each row as long as the header."""
        start = self._header.end + 1
        while block := list(islice(rows, BLOCK_ROWS)):
            numbers = range(start, start := start + len(block))
            if self._is_plain(block):
                self.numbers.frombytes(np.arange(numbers.start, numbers.stop, dtype=np.intc).tobytes())
                self.lengths.add_whole(block)
            else:
                block = list(self._sifted(block, numbers))
            if block:
                yield block

    def _is_plain(self, block: list[Row]) -> bool:
        """A look at the length and the first cell of each row clears nearly every block."""
        if set(map(len, block)) != {len(self._header.names)}:
            return False
        firsts = map(str, set(map(itemgetter(self._first), block)))
        return self._suspect.isdisjoint(map(str.lower, map(str.strip, firsts)))

    def _sifted(self, block: list[Row], numbers: range) -> Iterator[Row]:
        full = len(self._header.names)
        for number, row in zip(numbers, block, strict=True):
            if row.count("") == len(row) or not any(map(cell_text, row)):
                continue
            if self._repeats_header(row):
                self.set_aside["repeats the header"] += 1
                continue
            if len(row) < self._width or any(map(cell_text, row[full:])):
                self.lengths.add_ragged(number, row)
            else:
                self.lengths.add_whole([row])
            self.numbers.append(number)
            yield [*row[:full], *[""] * (full - len(row))]

    def _repeats_header(self, row: Row) -> bool:
        last = [folded(cell) for cell in row[self._width - 1 : self._width]]
        return any(heading[-1:] == last for heading in self._headings) and self._words(row) in self._headings

    def _words(self, row: Row) -> list[str]:
        return [folded(cell) for cell in row[self._first : self._width]]
